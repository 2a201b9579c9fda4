"""traces.jsonl: each problem's solution. Once it is there, the strategy is not needed again."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from booststep_harness.calls.usage import Usage
from booststep_harness.datasets import Question
from booststep_harness.problem import Problem, Solution
from booststep_harness.runs import contents
from booststep_harness.storage.digest import digest

Trace = Mapping[str, Any]

USAGE_OF = {"solver": "usage", "critic": "critic_usage"}
_SOLUTION = TypeAdapter(Solution)


def trace_of(question: Question, solution: Solution, usage: Mapping[str, Usage]) -> dict[str, Any]:
    problem = _as_record(question.problem)
    return {
        "task": question.task,
        "id": question.id,
        "problem": None if question.problem.private else problem,
        "problem_checksum": _checksum(problem),
        "solution": asdict(solution),
        **{USAGE_OF[role]: spent.totals() for role, spent in usage.items()},
        "calls": {role: sorted(spent.keys) for role, spent in usage.items()},
    }


def solution_in(trace: Trace) -> Solution:
    return _SOLUTION.validate_python(trace["solution"])


class StoredTraces:
    def __init__(self, folder: Path) -> None:
        self.traces = contents.latest_records(folder, "traces")
        self.verdicts = contents.latest_records(folder, "verdicts")

    @property
    def has_continued(self) -> bool | None:
        """Whether they continued the model's own text. None where none had the choice."""
        counts = (trace["solution"].get("counts", {}) for trace in self.traces.values())
        return next((bool(each["continued"]) for each in counts if "continued" in each), None)

    def of(self, question: Question) -> Trace | None:
        """None unless it is of this very problem, since an id can come to name another."""
        if (trace := self.traces.get(key := (question.task, question.id))) is None:
            return None
        stored = trace.get("problem_checksum") or (trace["problem"] and _checksum(trace["problem"]))
        if stored:
            return trace if stored == _checksum(_as_record(question.problem)) else None
        # Earlier formats keep nothing of a private problem. Our id for one stands for its text.
        has_its_gold = question.gold and self.verdicts.get(key, {}).get("gold") == question.gold
        return trace if has_its_gold else None


def _as_record(problem: Problem) -> dict[str, Any]:
    return {**vars(problem), "images": [image.name for image in problem.images]}


def _checksum(problem: Mapping[str, Any]) -> str:
    asked = ("text", "instruction", "options", "answer_form", "images")
    return digest([problem.get(name) or None for name in asked])[:16]
