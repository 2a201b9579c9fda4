"""Earlier steps as the start of the model's reply, on servers that can go on with one."""

import json
import re
from itertools import groupby
from pathlib import Path

import pytest

from booststep_harness.errors import BoostStepError

from scripted import ScriptedServer, completion, error

KEY_STEP = "Complete the square on the left side."
STEPS = ["Draw it.", KEY_STEP, r"So \boxed{1}."]
SOLUTION = f"Step 1: Draw it.\n\nStep 2: {KEY_STEP}\n\nStep 3: So \\boxed{{1}}."


def start_of(asked):
    return asked.last if asked.body.get("continue_final_message") else ""


def is_trial(asked):
    return "Count from 1 to 5" in asked.text


def writing(echoes=False, thinking="", counts_on=" 4, 5"):
    def solver(asked):
        start = start_of(asked)
        if is_trial(asked):
            return start * echoes + counts_on if start else f"{thinking}1, 2, 3, 4, 5"
        first = int((re.findall(r"Step (\d+)", asked.last) or [1])[-1])
        steps = [STEPS[0], "Guided." if asked.has_example else KEY_STEP, STEPS[2]]
        rest = "\n\n".join(f"Step {n}: {step}" for n, step in enumerate(steps, 1) if n >= first)
        if start:
            step = rest.removeprefix(f"Step {first}:")
            return completion(start * echoes + step)
        return thinking + rest

    return solver


@pytest.fixture
def server(server):
    server.owner, server.solver = "vllm", writing()
    return server


@pytest.fixture
def bank(write_bank):
    return write_bank({"problem": "Another", "Step 1": KEY_STEP})


def starts(server):
    return [start_of(asked) for asked in server.solver_requests if not is_trial(asked)]


@pytest.mark.parametrize(("owner", "echoes"), [("vllm", 0), ("sglang", 0), ("llamacpp", 1)])
def test_each_step_goes_on_from_the_text_so_far(owner, echoes, run, server):
    server.owner, server.solver = owner, writing(echoes)
    (result,), summary = run(strategy="stepwise")
    assert starts(server) == [SOLUTION[: SOLUTION.index(f"Step {n}:") + 7] for n in (1, 2, 3)]
    last = server.requests[-1].body
    assert [message["role"] for message in last["messages"]] == ["system", "user", "assistant"]
    assert last["add_generation_prompt"] is False and "is_unfinished" not in last["messages"][-1]
    assert result.solution.text == SOLUTION
    assert summary["tasks"]["task"]["continued"] == 1


@pytest.mark.parametrize(
    ("slots", "options", "steps_in_a_row"),
    [(1, {}, 3), (40, {"concurrency": 1}, 3), (1, {"concurrency": 3}, 1), (0, {}, 1)],
)
def test_a_problem_keeps_its_slot_from_step_to_step(
    slots, options, steps_in_a_row, run, server, monkeypatch
):
    monkeypatch.setattr("booststep_harness.calls.limiter._SECONDS_A_SLOT_IS_KEPT", 1)
    server.owner, server.solver = "llamacpp", writing(echoes=True)
    server.properties = {"total_slots": slots}
    run(3, strategy="stepwise", **options)
    problems = [asked.problem for asked in server.solver_requests if not is_trial(asked)]
    assert min(len(list(steps)) for _, steps in groupby(problems)) == steps_in_a_row


@pytest.mark.parametrize("strategy", ["booststep", "lookahead", "tree"])
def test_a_step_is_redone_from_the_steps_before_it(strategy, run, server, bank):
    (result,), summary = run(strategy=strategy, bank=bank, retriever="tfidf")
    guided = {start_of(asked) for asked in server.solver_requests if asked.has_example}
    assert guided == {"Step 1: Draw it.\n\nStep 2:"}
    assert [step.text for step in result.solution.steps] == [STEPS[0], "Guided.", STEPS[2]]
    assert summary["tasks"]["task"]["continued"] == 1


def test_two_trial_calls_serve_a_run_and_its_resumption(run, server):
    run(5, strategy="stepwise", run_dir="run")
    run(7, strategy="stepwise", run_dir="run")
    assert (sum(map(is_trial, server.requests)), len(server.requests)) == (2, 2 + 7 * 3)


def test_a_finished_run_replays_with_its_trials_in_the_totals(run, dead_url):
    _, paid = run(2, strategy="stepwise", run_dir="run")
    _, replayed = run(2, strategy="stepwise", run_dir="run", base_url=dead_url)
    assert paid["usage"]["solver"]["calls"] == 2 + 2 * 3
    assert replayed["usage"]["solver"] == {**paid["usage"]["solver"], "reused_calls": 8}


def refuse_to_continue(body):
    return error(400, "The template cannot do that") if "continue_final_message" in body else None


@pytest.mark.parametrize(
    ("change", "options", "trials"),
    [
        ({"owner": "library"}, {}, 0),
        ({}, {"continue_text": False}, 0),
        ({"solver": writing(thinking="<think>Hm.</think>")}, {}, 1),
        ({"solver": writing(counts_on="assistant\nYou stopped at 3.")}, {}, 2),
        ({"refusal": refuse_to_continue}, {}, 1),
    ],
    ids=["another server", "turned off", "it thinks", "it begins anew", "it refuses"],
)
def test_turns_remain_where_continuing_would_not_work(change, options, trials, run, server):
    vars(server).update(change)
    results, summary = run(2, strategy="stepwise", **options)
    assert (sum(map(is_trial, server.requests)), starts(server)) == (trials, [""] * 6)
    assert {result.solution.text for result in results} == {SOLUTION}
    assert summary["tasks"]["task"]["continued"] == 0


@pytest.mark.parametrize(
    ("strategy", "prompt"), [("stepwise", "ask_for_step"), ("lookahead", "ask_for_the_rest")]
)
def test_the_users_wording_of_turns_is_not_left_unused(strategy, prompt, run, server, bank):
    Path("mine.yaml").write_text(f"{prompt}: Kindly do Step {{number}}.")
    run(strategy=strategy, prompts="mine.yaml", bank=bank, retriever="tfidf")
    assert any(asked.last.endswith("Kindly do Step 2.") for asked in server.requests)


def test_one_replica_that_cannot_continue_decides_for_all(run, server):
    other = ScriptedServer(writing())
    try:
        _, summary = run(2, strategy="stepwise", base_url=f"{server.url};{other.url}")
    finally:
        other.close()
    assert summary["tasks"]["task"]["continued"] == 0


def test_a_run_that_began_in_turns_stays_in_turns(run, server):
    server.owner = "library"
    run(1, strategy="stepwise", run_dir="run")
    server.owner = "vllm"
    run(2, strategy="stepwise", run_dir="run")
    assert starts(server) == [""] * 6


def test_a_continued_run_is_not_finished_in_turns(run, server):
    run(1, strategy="stepwise", run_dir="run")
    server.owner, paid = "library", len(server.requests)
    with pytest.raises(BoostStepError, match="Resume on the kind of server that began"):
        run(2, strategy="stepwise", run_dir="run")
    assert len(server.requests) == paid


def test_a_run_from_before_the_option_is_graded_again_for_nothing(run, server, bank):
    options = {"strategy": "lookahead", "bank": bank, "retriever": "tfidf", "run_dir": "run"}
    run(continue_text=False, **options)
    manifest, paid = json.loads(Path("run/run.json").read_text()), len(server.requests)
    del manifest["identity"]["continue_text"]
    manifest["identity"]["revision"] = 2
    Path("run/run.json").write_text(json.dumps(manifest))
    (result,), summary = run({"Question 0": "2"}, **options)
    assert (result.grade.symbolic, len(server.requests)) == (False, paid)
    assert summary["settings"]["continue_text"] is False
