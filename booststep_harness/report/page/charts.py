"""Where things go in the page's charts. charts.html draws them."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, floor, log10

from booststep_harness.report.results import ArmResult, TaskResult
from booststep_harness.runs.spend import common_unit

_MOST_INTERVALS = 5


@dataclass(frozen=True)
class Axis:
    ticks: list[float]

    @classmethod
    def around(cls, values: Iterable[float]) -> "Axis":
        low, high = min(known := list(values)), max(known)
        rough = (high - low or 1) / _MOST_INTERVALS
        power = 10 ** floor(log10(rough))
        step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough)
        first = floor(low / step)
        return cls(
            [round(n * step, 12) for n in range(first, max(first + 1, ceil(high / step)) + 1)]
        )

    def at(self, value: float, start: float = 0, end: float = 100) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(start + share * (end - start), 2)


@dataclass(frozen=True)
class Scatter:
    unit: str
    x: Axis
    y: Axis
    points: list[tuple[ArmResult, float]]
    votes: list[tuple[ArmResult, float]]  # The arms that have self-consistency beside them.


def scatter(task: TaskResult) -> Scatter:
    unit = common_unit([arm.spend for arm in task.arms])
    # Dollars for one problem are too small to read.
    scale = (1000 if unit == "dollars" else 1) / task.problems
    points = [(arm, arm.spend.in_unit(unit) * scale) for arm in task.arms]
    votes = {
        arm.arm: (arm, x * vote.spend_ratio, vote.accuracy.value)
        for arm, x in points
        if (vote := arm.same_spend) and vote.unit == unit
    }.values()
    heights = [end for arm in task.arms for end in (arm.accuracy.low, arm.accuracy.high)]
    is_estimate = unit != "calls" and any(arm.spend.estimated_calls for arm in task.arms)
    return Scatter(
        ("Dollars for 1,000 problems" if unit == "dollars" else f"{unit.title()} a problem")
        + " (partly estimated)" * is_estimate,
        Axis.around([0, *(x for _, x in points), *(x for _, x, _ in votes)]),
        Axis.around(100 * y for y in [*heights, *(y for _, _, y in votes)]),
        points,
        [(arm, x) for arm, x, _ in votes],
    )


def gain_axis(task: TaskResult) -> Axis:
    gains = [arm.contrast.gain for arm in task.arms if arm.contrast]
    return Axis.around([0, *(100 * end for gain in gains for end in (gain.low, gain.high))])


def short(value: float) -> str:
    return f"{value / 1000:g}k" if value >= 1000 else f"{value:g}"
