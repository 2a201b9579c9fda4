"""Adds our model and tasks to lm-eval. The start-up hook calls these as lm-eval is imported.

Users of stock models run this too, so it imports nothing else of ours.
"""

import functools
import os
import sys
from pathlib import Path
from typing import Any

TASKS_DIR = Path(__file__).parents[2] / "task_configs" / "lm_eval"


def register_model() -> None:
    from lm_eval.api.registry import model_registry

    if "booststep" not in model_registry:
        target = "booststep_harness.hosts.lm_eval.model:BoostStepLM"
        model_registry.register("booststep", target=target)


def register_tasks() -> None:
    manager = sys.modules["lm_eval.tasks.manager"]
    if hasattr(manager, "discover_plugin_task_paths"):
        return  # This lm-eval finds them through our entry point.
    stock_init = manager.TaskManager.__init__

    @functools.wraps(stock_init)
    def init(
        self: Any, verbosity: Any = None, include_path: Any = None, *args: Any, **kwargs: Any
    ) -> None:
        one_path = isinstance(include_path, str | os.PathLike) and include_path
        theirs = [include_path] if one_path else include_path or []
        # Later paths win, so the user's own tasks still replace ours.
        stock_init(self, verbosity, [TASKS_DIR, *theirs], *args, **kwargs)
        self.include_path = include_path

    manager.TaskManager.__init__ = init


def register_task_preview() -> None:
    """Lets our model see all of a run's tasks first, so that a refusal costs nothing."""
    evaluator = sys.modules["lm_eval.evaluator"]
    stock_evaluate = evaluator.evaluate

    @functools.wraps(stock_evaluate)
    def evaluate(*args: Any, **kwargs: Any) -> Any:
        given = {**dict(zip(("lm", "task_dict"), args, strict=False)), **kwargs}
        if preview := getattr(given.get("lm"), "preview_tasks", None):
            tasks = given.get("task_dict", {}).get("tasks", {})
            preview(tasks, given.get("system_instruction") or "")
        return stock_evaluate(*args, **kwargs)

    evaluator.evaluate = evaluate  # type: ignore[attr-defined]
