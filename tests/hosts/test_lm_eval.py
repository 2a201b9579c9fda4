"""Through lm-eval's own simple_evaluate, in this process."""

import asyncio
import math
import pickle
from pathlib import Path

import pytest
from lm_eval.api.model import LM
from lm_eval.api.registry import get_model
from lm_eval.tasks import TaskManager

from booststep_harness.datasets import BENCHMARKS, OWN_FILE
from booststep_harness.errors import BoostStepError
from booststep_harness.settings import Settings

from scripted import completion


def scores(results):
    row = results["results"]["booststep_demo"]
    return {name.removesuffix(",none"): value for name, value in row.items()}


class Stock(LM):
    """Stands for any of lm-eval's own models."""

    def __init__(self, reply):
        super().__init__()
        self.reply, self.prompts = reply, []

    def generate_until(self, requests):
        self.prompts += [request.args[0] for request in requests]
        return [self.reply(request.doc) for request in requests]

    loglikelihood = loglikelihood_rolling = None


@pytest.fixture
def always_right(server, demo_gold):
    server.solver = lambda asked: rf"Step 1: \boxed{{{demo_gold[asked.problem]}}}"
    return f"base_url={server.url},strategy=zero_shot"


def test_scores_rates_and_standard_errors_are_what_the_replies_imply(evaluate, server, demo_gold):
    def solver(asked):
        kind, gold = list(demo_gold).index(asked.problem) % 10, demo_gold[asked.problem]
        if kind >= 8:
            return completion("Well", finish="length")
        if kind == 7:
            return f"It is {gold}."
        return rf"With $n=3$: \boxed{{{gold if kind < 6 else gold + '+1'}}}"

    server.solver = solver
    got = scores(evaluate(f"base_url={server.url},judge_base_url={server.url},strategy=zero_shot"))
    expected = {"judge_acc": 0.7, "symbolic_acc": 0.6, "unanswered": 0.1, "truncated": 0.2}
    for metric, rate in expected.items():
        assert got[metric] == pytest.approx(rate)
        assert got[f"{metric}_stderr"] == pytest.approx(math.sqrt(rate * (1 - rate) / 19))


def test_the_results_hold_the_usage_the_bank_and_the_settings(evaluate, server, always_right):
    results = evaluate({"base_url": server.url, "bank": "starter", "threshold": 0}, limit=4)
    ours = results["config"]["booststep"]
    assert ours["usage"]["solver"]["calls"] == len(server.requests) == 8
    assert ours["usage"]["solver"]["input_tokens"] == 800
    assert ours["usage"]["solver"]["cost_usd"] == pytest.approx(8 * 350 / 1e6)
    assert ours["tasks"]["booststep_demo"]["example_rate"] == 1
    assert (ours["bank"]["problems"], len(ours["bank"]["checksum"])) == (105, 64)
    assert ours["settings"].items() >= {"strategy": "booststep", "model": "gpt-4o"}.items()
    assert pickle.loads(pickle.dumps(results["samples"])) == results["samples"]


def test_use_cache_never_carries_answers_between_models(evaluate, server, always_right):
    def score(*args, **kwargs):
        return scores(evaluate(*args, use_cache="cache", **kwargs))["symbolic_acc"]

    assert score(always_right) == 1
    assert score(None, model=Stock(lambda doc: r"\boxed{-1}")) == 0
    assert score(always_right) == 1
    server.solver = lambda asked: r"\boxed{-2}"  # A new checkpoint under the old name.
    assert score(always_right) == 0
    assert score(None, model=Stock(lambda doc: pytest.fail("Its own cache must still work"))) == 0


def test_a_stock_model_is_told_to_use_a_box_and_gets_symbolic_acc(evaluate):
    model = Stock(lambda doc: rf"\boxed{{0 + {doc['answer']}}}" if doc["id"] < "demo-06" else "?")
    got = scores(evaluate(None, model=model))
    assert (got["symbolic_acc"], got["unanswered"], "judge_acc" in got) == (0.25, 0.75, False)
    assert r"\boxed{}" in model.prompts[0]


@pytest.mark.parametrize("template", [False, True])
def test_a_system_instruction_reaches_the_system_message(template, evaluate, server, always_right):
    results = evaluate(always_right, system_instruction="Be brief.", apply_chat_template=template)
    assert scores(results)["symbolic_acc"] == 1
    assert server.requests[0].body["messages"][0]["content"].startswith("Be brief.\n\n")


def test_gen_kwargs_apply_or_are_refused(evaluate, server, always_right):
    results = evaluate(always_right, gen_kwargs="temperature=0.6,max_gen_toks=99", limit=1)
    assert server.requests[0].body.items() >= {"temperature": 0.6, "max_tokens": 99}.items()
    assert results["config"]["booststep"]["settings"]["temperature"] == 0.6
    with pytest.raises(BoostStepError, match="cannot apply top_p"):
        evaluate(always_right, gen_kwargs="top_p=0.9")
    with pytest.raises(BoostStepError, match="Remove one of them"):
        evaluate(always_right + ",temperature=0.3", gen_kwargs="temperature=0.6")


def test_the_task_configs_state_the_defaults_of_the_options():
    task = TaskManager(include_defaults=False).load(["booststep_demo"])["tasks"]["booststep_demo"]
    defaults = Settings()
    assert task.config.generation_kwargs == {
        "until": [],
        "temperature": defaults.temperature,
        "max_gen_toks": defaults.max_tokens,
    }


@pytest.mark.parametrize("output_type", ["generate_until", "loglikelihood"])
def test_a_task_with_another_grader_is_refused_before_any_call(
    output_type, evaluate, server, always_right
):
    from datasets import Dataset

    task = {
        "task": "theirs",
        "custom_dataset": lambda **_: {"test": Dataset.from_list([{"q": "1+1?", "a": "2"}])},
        "test_split": "test",
        "output_type": output_type,
        "doc_to_text": "q",
        "doc_to_target": "a",
    }
    with pytest.raises(BoostStepError, match=r"(?s)cannot run theirs.*math500"):
        evaluate(always_right, tasks=["booststep_demo", task])
    assert server.requests == []


def test_it_runs_inside_a_running_event_loop_as_in_a_notebook(evaluate, always_right):
    async def cell():
        return evaluate(always_right, limit=2)

    assert scores(asyncio.run(cell()))["symbolic_acc"] == 1


def test_stock_models_and_tasks_are_untouched():
    assert get_model("dummy").__name__ == "DummyLM"
    stock = TaskManager.__new__(TaskManager)
    TaskManager.__init__.__wrapped__(stock)
    ours = set(TaskManager(include_defaults=False).all_tasks)
    assert ours == {*BENCHMARKS, OWN_FILE, "booststep_table1", "booststep_superglue"}
    assert "gsm8k" in stock.all_tasks and not ours & set(stock.all_tasks)


@pytest.mark.parametrize("spell", [str, Path, lambda path: [path]])
def test_the_users_own_task_wins_over_ours(spell, tmp_path):
    (tmp_path / "mine.yaml").write_text("task: math500\n")
    manager = TaskManager(include_defaults=False, include_path=spell(tmp_path))
    assert manager.task_index["math500"].yaml_path == tmp_path / "mine.yaml"
    assert "booststep_demo" in manager.all_tasks
