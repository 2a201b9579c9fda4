"""Adds our models to VLMEvalKit. The start-up hook calls these as VLMEvalKit is imported.

Users of stock models run this too, so the rest of our package is imported only when it is needed.
"""

import functools
import importlib
import inspect
import sys
from pathlib import Path
from typing import Any

from booststep_harness.strategy_names import strategy_names

_NAME = "booststep"


def _build(**options: Any) -> Any:
    from booststep_harness.hosts.vlmeval.model import BoostStep

    return BoostStep(**options)


def register_models() -> None:
    supported = sys.modules["vlmeval.config"].supported_VLM
    supported.setdefault(_NAME, functools.partial(_build))
    for strategy in strategy_names():
        supported.setdefault(f"{_NAME}_{strategy}", functools.partial(_build, strategy=strategy))
    vars(sys.modules["vlmeval.api"]).setdefault("BoostStep", _build)


def register_job() -> None:
    """Our models need a whole dataset at once, and to see what becomes of their answers."""
    inference = sys.modules["vlmeval.inference"]
    stock_job = inference.infer_data_job

    @functools.wraps(stock_job)
    def job(
        model: Any, work_dir: Any, model_name: str, dataset: Any, *args: Any, **kwargs: Any
    ) -> Any:
        named = inference.supported_VLM.get(model_name)
        if getattr(named, "func", None) is not _build and not hasattr(model, "answer_dataset"):
            return stock_job(model, work_dir, model_name, dataset, *args, **kwargs)
        from booststep_harness.hosts.vlmeval.job import Job

        # The command line and the judge's settings are local variables of VLMEvalKit's runner.
        runner = sys._getframe(1).f_locals
        ours = Job(work_dir, model_name, dataset, runner.get("args"), runner.get("judge_kwargs"))
        model = ours.prepare(
            named if isinstance(model, str) else lambda: model, kwargs.get("limit")
        )
        return stock_job(model, work_dir, model_name, dataset, *args, **kwargs)

    inference.infer_data_job = job  # type: ignore[attr-defined]
    for name in ("MathVision", "MathVerse"):
        if dataset_class := getattr(importlib.import_module("vlmeval.dataset"), name, None):
            _watch_grading(dataset_class)


def record_of(sheet: Path) -> Path:
    """What we handed over for this sheet of predictions."""
    return sheet.with_name(f"{sheet.stem}_{_NAME}.json")


def _watch_grading(dataset_class: Any) -> None:
    stock = inspect.getattr_static(dataset_class, "evaluate")
    is_class_method = isinstance(stock, classmethod)
    stock_evaluate = stock.__func__ if is_class_method else stock

    @functools.wraps(stock_evaluate)
    def evaluate(self: Any, eval_file: Any, **judge: Any) -> Any:
        sheet = Path(eval_file)
        if not (sheet.name.startswith(_NAME) or record_of(sheet).exists()):
            return stock_evaluate(self, eval_file, **judge)
        from booststep_harness.hosts.vlmeval import failures, logs, scoring, verdicts

        logs.hide_keys_in_logs()
        with failures.ending_on_failure(sheet.stem, in_runner="args" in sys._getframe(1).f_locals):
            score = stock_evaluate(self, eval_file, **judge)
            verdicts.refuse_failed(sheet, judge.get("model", ""))
            if not judge.get("use_verifier"):
                scoring.record_scores(sheet, dataset_class.__name__, judge.get("model", ""), score)
        return score

    bind: Any = classmethod
    dataset_class.evaluate = bind(evaluate) if is_class_method else evaluate
