"""Intervals and tests. The unit is the problem: its repetitions are never counted as others.

`hits` gives, for each problem, how many of its `repeats` attempts were right.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np
from scipy import stats

ALPHA = 0.05
POWER = 0.8
GAIN_WHERE_NONE_IS_SEEN = 0.02
_Z = float(stats.norm.isf(ALPHA / 2))


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def accuracy(hits: Sequence[int], repeats: int = 1) -> Estimate:
    """Clopper and Pearson's interval. A mean of repeats varies less than one attempt does."""
    right = sum(hits) / repeats
    wrong = len(hits) - right
    low = stats.beta.ppf(ALPHA / 2, right, wrong + 1) if right else 0
    high = stats.beta.isf(ALPHA / 2, right + 1, wrong) if wrong else 1
    return Estimate(right / len(hits), float(low), float(high))


def gain(differences: Sequence[int], repeats: int = 1) -> Estimate:
    """Bonett and Price's interval for paired proportions: it adds one fixed and one broken."""
    padded = np.array([*differences, repeats, -repeats]) / repeats
    value = sum(differences) / repeats / len(differences)
    centre, margin = float(padded.mean()), _Z * float(padded.std()) / sqrt(len(padded))
    return Estimate(
        value, max(-1, min(value, centre - margin)), min(1, max(value, centre + margin))
    )


def p_value(differences: Sequence[int]) -> float:
    """Exact and two-sided, over all ways to swap the arms within problems.

    With one attempt at each problem, this is McNemar's test.
    """
    chances = np.ones(1)  # Of each sum of the positive differences.
    for size, problems in Counter(map(abs, filter(None, differences))).items():
        spread = np.zeros(size * problems + 1)
        spread[::size] = stats.binom.pmf(np.arange(problems + 1), problems, 0.5)
        chances = np.convolve(chances, spread)
    positive = sum(difference for difference in differences if difference > 0)
    smaller = min(positive, positive - sum(differences))
    return min(1.0, 2 * float(chances[: smaller + 1].sum()))


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected for their number, so that the chance of any false verdict stays at ALPHA."""
    order = np.argsort(p_values)
    corrected = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(1.0, float(corrected[rank])) for rank in np.argsort(order)]


def problems_to_decide(differences: Sequence[int], repeats: int, tests: int) -> int:
    """How many would show the observed gain with POWER, by Connor's formula for McNemar's test."""
    each = np.array(differences) / repeats
    size = abs(sum(differences)) / repeats / len(each) or GAIN_WHERE_NONE_IS_SEEN
    square = max(float(np.mean(each**2)), size / repeats)
    z_alpha, z_power = stats.norm.isf(ALPHA / tests / 2), stats.norm.ppf(POWER)
    spread = z_alpha * sqrt(square) + z_power * sqrt(max(0, square - size**2))
    # The second term allows for the steps of an exact test.
    return max(len(each) + 1, ceil((spread / size) ** 2 + 2 / size / repeats))
