"""Whether answers are right as often as their confidence says."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil
from statistics import fmean

BINS = 10

Scored = tuple[float, bool]  # An answer's confidence, and whether it was right.


@dataclass(frozen=True)
class Bin:
    confidence: float
    accuracy: float
    problems: int


def reliability(answers: Iterable[Scored]) -> list[Bin]:
    """Those of the bins (0, 0.1], (0.1, 0.2], ... that hold an answer. The first also holds 0."""
    bins: dict[int, list[Scored]] = {}
    for confidence, right in answers:
        bins.setdefault(max(1, ceil(round(confidence * BINS, 9))), []).append((confidence, right))
    return [
        Bin(fmean(c for c, _ in held), fmean(right for _, right in held), len(held))
        for _, held in sorted(bins.items())
    ]


def expected_calibration_error(answers: Iterable[Scored]) -> float:
    bins = reliability(answers)
    gaps = sum(abs(each.accuracy - each.confidence) * each.problems for each in bins)
    return gaps / sum(each.problems for each in bins)
