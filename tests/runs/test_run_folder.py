import json
import resource
import shutil
from pathlib import Path

import pytest

from booststep_harness.calls.chat import Message
from booststep_harness.datasets import Question
from booststep_harness.errors import BoostStepError, IncompleteRun
from booststep_harness.images import Image
from booststep_harness.problem import Problem, Solution
from booststep_harness.runs.run import Run
from booststep_harness.runs.settings import load_settings
from booststep_harness.storage.journal import Journal
from booststep_harness.strategies.strategy import Strategy
from booststep_harness.strategies.zero_shot import ZeroShot

from scripted import error
from shared_data import read_jsonl

STORED_RUNS = Path(__file__).parents[1] / "stored_runs"
EARLIER_ZERO_SHOT = STORED_RUNS / "comparison_1/arms/zero_shot/seed=42"


def test_a_finished_run_replays_with_no_call_and_the_same_totals(run, server, dead_url, tmp_path):
    first, paid = run(3, run_dir="run")
    second, replayed = run(3, run_dir="run", base_url=dead_url)
    assert second == first
    assert replayed["usage"]["solver"] == {**paid["usage"]["solver"], "reused_calls": 3}
    for name in ("calls", "traces", "verdicts"):
        assert len(read_jsonl(tmp_path / f"run/{name}.jsonl")) == 3
    assert json.loads((tmp_path / "run/run.json").read_text())["finished"] is True


def test_a_folder_of_format_1_resumes_whole(run, server, tmp_path):
    shutil.copytree(STORED_RUNS / "format_1", tmp_path / "run")
    (result,), summary = run(
        {"How long is the diagonal of a 3 by 4 rectangle?": "5"},
        strategy="booststep",
        bank=str(STORED_RUNS / "bank.jsonl"),
        judge_base_url=server.url,
        run_dir="run",
    )
    assert server.requests == []
    assert (result.grade.answer, result.grade.judge) == ("5.0", True)
    assert [usage["reused_calls"] for usage in summary["usage"].values()] == [1, 4]
    assert (summary["settings"]["max_tokens"], summary["settings"]["repairs"]) == (4096, False)


def test_earlier_work_goes_on_only_with_the_defaults_that_it_had(run, server, tmp_path):
    """Without their traces, these problems are unfinished. Our prompts must find their calls."""
    shutil.copytree(EARLIER_ZERO_SHOT, tmp_path / "run")
    problems = {t["problem"]["text"]: "-7" for t in read_jsonl(tmp_path / "run/traces.jsonl")}
    (tmp_path / "run/traces.jsonl").unlink()
    calls = (tmp_path / "run/calls.jsonl").read_bytes()
    with pytest.raises(BoostStepError, match="add repairs=false,max_tokens=4096"):
        run(problems, run_dir="run")
    results, _ = run(problems, repairs=False, max_tokens=4096, run_dir="run")
    assert ([result.grade.answer for result in results], server.requests) == (["-7", "-7"], [])
    assert (tmp_path / "run/calls.jsonl").read_bytes() == calls


def test_steps_of_an_earlier_release_are_not_finished_with_new_prompts(run, server, tmp_path):
    shutil.copytree(STORED_RUNS / "format_1", tmp_path / "run")
    calls = (tmp_path / "run/calls.jsonl").read_bytes()
    options = {"strategy": "booststep", "bank": str(STORED_RUNS / "bank.jsonl"), "run_dir": "run"}
    with pytest.raises(BoostStepError, match="booststep has changed"):
        run(1, repairs=False, max_tokens=4096, continue_text=False, **options)
    assert (server.requests, (tmp_path / "run/calls.jsonl").read_bytes()) == ([], calls)


def test_a_changed_strategy_regrades_its_finished_work_and_adds_none(run, server, monkeypatch):
    run(2, run_dir="run")
    monkeypatch.setattr(ZeroShot, "revision", 99)
    monkeypatch.setattr(ZeroShot, "solve", None)
    results, _ = run({"Question 0": "1", "Question 1": "2"}, run_dir="run")
    assert [result.grade.symbolic for result in results] == [True, False]
    with pytest.raises(BoostStepError, match=r"zero_shot has changed.*1 more.*Nothing is deleted"):
        run(3, run_dir="run")
    assert len(server.requests) == 2


def test_an_id_that_now_names_another_problem_is_solved_again(run, server):
    server.solver = lambda asked: rf"\boxed{{{asked.problem}}}"
    for text in ("1", "2"):
        (result,), _ = run([Question("task", "id", Problem(text), text)], run_dir="run")
        assert result.grade.symbolic


def test_a_folder_of_format_2_resumes_whole(run, server, tmp_path):
    """Two processes wrote it, with the tree, options and an image."""
    shutil.copytree(STORED_RUNS / "format_2", tmp_path / "run")
    (image,) = map(Image.read, tmp_path.glob("run/images/*"))
    problems = [Problem("How long?", options=("4", "5")), Problem("How dark?", images=(image,))]
    questions = [Question("task", problem.text, problem, "B") for problem in problems]
    bank = str(STORED_RUNS / "bank.jsonl")
    results, _ = run(questions, strategy="tree", bank=bank, run_dir="run", max_cost=9)
    assert server.requests == []
    assert [result.grade.answer for result in results] == ["5", "5"]


def test_earlier_work_is_not_mixed_with_other_wording(run, server, tmp_path):
    shutil.copytree(EARLIER_ZERO_SHOT, tmp_path / "run")
    trace, _ = read_jsonl(tmp_path / "run/traces.jsonl")
    question = Question(trace["task"], "new", Problem("Which city?", is_maths=False), "Paris")
    with pytest.raises(BoostStepError, match="prompts have changed"):
        run([question], repairs=False, max_tokens=4096, run_dir="run")
    assert server.requests == []


def test_replies_are_not_reused_outside_their_folder(run, server):
    run()
    server.solver = lambda asked: r"\boxed{2}"
    (result,), _ = run()
    assert result.grade.answer == "2"


def test_samples_are_distinct_and_each_is_stored(run, server):
    class FourSamples(Strategy):
        async def solve(self, problem, model):
            messages = [Message(role="user", content=problem.text)]
            replies = [await model.ask(messages, sample=n) for n in (0, 1, 2, 3, 0)]
            return Solution("".join(reply.text for reply in replies))

    server.solver = lambda asked: str(len(server.requests))
    for _ in range(2):
        (result,), _ = run(strategy=FourSamples, temperature=0.3, repairs=False, run_dir="run")
        assert (result.solution.text, len(server.requests)) == ("12341", 4)


def test_a_torn_last_record_costs_one_call(run, server, tmp_path):
    run(3, run_dir="run")
    calls = tmp_path / "run/calls.jsonl"
    calls.write_bytes(calls.read_bytes()[:-20])
    run(3, run_dir="run")
    assert (len(server.requests), len(read_jsonl(calls))) == (4, 3)


def test_a_damaged_record_is_named_and_nothing_is_changed(run, tmp_path):
    run(3, run_dir="run")
    calls = tmp_path / "run/calls.jsonl"
    damaged = b"oops" + calls.read_bytes()
    calls.write_bytes(damaged)
    with pytest.raises(BoostStepError, match=r"calls\.jsonl, line 1 is damaged"):
        run(3, run_dir="run")
    assert calls.read_bytes() == damaged


def test_a_full_disk_leaves_only_whole_records(tmp_path):
    journal = Journal(tmp_path / "journal.jsonl")
    journal.append({"n": 1})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(BoostStepError, match="Cannot write"):
            journal.append({"n": "2" * 200})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    journal.append({"n": 3})
    journal.close()
    assert read_jsonl(tmp_path / "journal.jsonl") == [{"n": 1}, {"n": 3}]


def test_other_settings_are_refused_by_name(run):
    run(run_dir="run")
    with pytest.raises(BoostStepError, match="model was gpt-4o and is now other"):
        run(run_dir="run", model="other")


def test_a_bank_counts_by_its_content(run, write_bank):
    row = {"problem": "Add.", "Step 1": "Carry one."}
    options = {"strategy": "booststep", "run_dir": "run"}
    run(bank=write_bank(row), **options)
    run(bank=write_bank(row, name="moved.jsonl"), **options)
    with pytest.raises(BoostStepError, match="bank was"):
        run(bank=write_bank(row, row), **options)


def test_a_folder_whose_first_call_failed_takes_the_corrected_settings(run, server):
    server.solver = lambda asked: r"\boxed{1}" if asked.body["model"] == "gpt-4o" else error(404)
    with pytest.raises(BoostStepError):
        run(run_dir="run", model="gpt4o")
    (result,), _ = run(run_dir="run")
    assert result.grade.symbolic


def test_two_runs_cannot_share_a_folder(run, server):
    settings = load_settings({"strategy": "zero_shot", "base_url": server.url, "run_dir": "run"})
    with Run(settings), pytest.raises(BoostStepError, match="Another run is using"):
        run(run_dir="run")


def test_a_folder_of_other_files_is_left_alone(run, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/calls.jsonl").write_text("my own")
    with pytest.raises(BoostStepError, match="holds other files"):
        run(run_dir="mine")
    assert [path.read_text() for path in (tmp_path / "mine").iterdir()] == ["my own"]


def test_a_newer_format_is_refused(run, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/run.json").write_text('{"format_version": 4, "identity": {}}')
    with pytest.raises(BoostStepError, match=r"format version 4\. Upgrade"):
        run(run_dir="run")


def test_a_new_run_points_out_an_unfinished_one_with_the_same_settings(run, server, capsys):
    def pointed_out(**options):
        capsys.readouterr()
        run(**options)
        return [line for line in capsys.readouterr().err.splitlines() if "unfinished run" in line]

    server.solver = lambda asked: error(401) if asked.problem == "Question 1" else r"\boxed{1}"
    with pytest.raises(IncompleteRun):
        run(2, run_dir="elsewhere/stopped")
    (line,) = pointed_out()
    assert line.endswith("elsewhere/stopped")
    assert not pointed_out(temperature=1)
    assert not pointed_out(run_dir="elsewhere/stopped")
    assert not pointed_out()
