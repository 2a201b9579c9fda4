"""A benchmark's problem with what the grader needs."""

from dataclasses import dataclass, field

from booststep_harness.answers.marking import Marking
from booststep_harness.problem import Problem


@dataclass(frozen=True)
class Question:
    """Strategies see only the problem."""

    task: str
    id: str
    problem: Problem
    gold: str | None  # A letter where there are options. None where the host alone grades.
    marking: Marking = field(default_factory=Marking)
    repeat: int = 0  # How often the host has asked it before, to average over samples.
