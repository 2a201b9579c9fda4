"""A stock task's verdicts are those of lm-eval's own grader."""

import datasets
import pytest


@pytest.fixture
def gsm8k(monkeypatch, server):
    rows = [{"question": f"How many is {n}?", "answer": f"Count. #### {n}"} for n in range(1, 5)]
    split = datasets.Dataset.from_list(rows)
    splits = datasets.DatasetDict(train=split, test=split)
    monkeypatch.setattr(datasets, "load_dataset", lambda *_, **__: splits)
    server.solver = lambda asked: r"\boxed{2}" if asked.step else r"\boxed{1}"


def test_a_stock_task_is_compared_under_its_own_metrics(booststep, gsm8k, server, arms_in):
    report = booststep(
        "compare --tasks gsm8k --strategies zero_shot,stepwise --same-spend -o out --json"
    )
    assert report["tasks"][0]["grader"] == "lm-eval's exact_match,strict-match"
    stepwise = arms_in(report)["stepwise"]
    assert (stepwise["contrast"]["fixed"], stepwise["contrast"]["broken"]) == (1, 1)
    assert stepwise["accuracy"]["value"] == stepwise["same_spend"]["accuracy"]["value"] == 0.25
    assert not server.judge_requests
    assert "25.0" in booststep("report out --metric exact_match,flexible-extract")
