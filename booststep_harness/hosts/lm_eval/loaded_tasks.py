"""lm-eval's tasks, loaded once for all the arms of a comparison."""

import random
from collections.abc import Sequence
from typing import Any

from lm_eval import evaluator
from lm_eval.tasks import TaskManager

from booststep_harness.errors import BoostStepError, suggest
from booststep_harness.hosts.lm_eval.model import BoostStepLM
from booststep_harness.hosts.lm_eval.requests import check_task
from booststep_harness.runs.grid import Options

# Its defaults. A stock task may shuffle its options as it loads, and a resumed run needs the same.
_LOADING_SEED, _FEW_SHOT_SEED = 0, 1234


class LoadedTasks:
    def __init__(self, names: Sequence[str], options: Options, limit: int | None) -> None:
        self._limit = limit
        manager = our_tasks(options)
        if not set(names) <= set(manager.all_tasks):
            ours = manager.all_tasks
            manager = TaskManager(metadata=dict(options))  # That is slow.
            for name in names:
                if name not in manager.all_tasks:
                    raise BoostStepError(f"Unknown task '{name}'. {suggest(name, ours)}")
        self._tasks: dict[str, Any] = {}
        self.members: dict[str, list[str]] = {}  # For a group, its tasks.
        for name in names:
            random.seed(_LOADING_SEED)
            loaded = manager.load([name])["tasks"]
            self.members[name] = list(loaded)
            self._tasks |= loaded
        for name, task in self._tasks.items():
            check_task(name, task.OUTPUT_TYPE, getattr(task, "features", None) or ())
            task.set_config(key="num_fewshot", value=0)  # The strategy writes the prompts.
            task.set_fewshot_seed(seed=_FEW_SHOT_SEED)

    def named(self, names: Sequence[str]) -> dict[str, Any]:
        return {task: self._tasks[task] for name in names for task in self.members[name]}

    def evaluate(self, model: BoostStepLM, names: Sequence[str]) -> None:
        """Its scores are then in the run folder."""
        model.preview_tasks(self.named(names), "")
        tasks = {"tasks": self.named(names), "groups": {}, "group_map": {}}
        evaluator.evaluate(model, tasks, limit=self._limit, bootstrap_iters=0, log_samples=False)

    def requests(self, model: BoostStepLM, names: Sequence[str]) -> list[Any]:
        """Those that `evaluate` would make."""
        model.preview_tasks(self.named(names), "")
        for task in self.named(names).values():
            task.build_all_requests(limit=self._limit)
        return [request for task in self.named(names).values() for request in task.instances]


def our_tasks(options: Options) -> TaskManager:
    return TaskManager(include_defaults=False, metadata=dict(options))
