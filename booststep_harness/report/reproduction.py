"""Our figures beside those that a recipe's paper printed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from booststep_harness.report import wording
from booststep_harness.report.exports import Part
from booststep_harness.report.recipes import Measure, Recipe
from booststep_harness.report.results import ArmResult, PaperFigure, Report
from booststep_harness.report.tables import Cells, Table
from booststep_harness.runs.grid import PAID_METRICS
from booststep_harness.settings import Settings

# How each is found, what it is multiplied by, and its decimal places.
_MEASURES: dict[str, tuple[Callable[[ArmResult], float | None], int, int]] = {
    "accuracy": (lambda arm: arm.accuracy.value, 100, 1),
    "consistency": (lambda arm: arm.diagnostics.logical_consistency, 100, 1),
    "depth": (lambda arm: arm.diagnostics.depth, 1, 1),
    "confidence": (lambda arm: arm.diagnostics.confidence, 1, 2),
    "ece": (lambda arm: arm.diagnostics.calibration_error, 1, 2),
    "switch": (lambda arm: arm.diagnostics.switch_rate, 100, 1),
}
# Options that change no answer, or that are compared with the paper's on their own.
_INCIDENTAL = {
    *("model", "judge_model", "base_url", "judge_base_url", "critic_base_url", "backend", "device"),
    *("concurrency", "max_attempts", "timeout", "max_cost", "price_in", "price_out", "run_dir"),
    *PAID_METRICS,
}


@dataclass(frozen=True)
class Reproduction:
    recipe: Recipe
    members: Mapping[str, Sequence[str]]  # The tasks of each name, which may be a group's.
    settings: Settings  # The user's own, from flags and variables.
    limit: int | None

    def figures(self, report: Report) -> list[PaperFigure]:
        return [
            self._figure(report, arm, task, measure, theirs)
            for arm, row in self.recipe.rows.items()
            for task, measures in row.paper.items()
            for measure, theirs in measures.items()
        ]

    def parts(self, report: Report) -> list[Part]:
        table = Table.of(self.recipe.title, [_cells(each, report) for each in report.paper or ()])
        differences = "; ".join(self._differences(report))
        unlike = [f"This is not the paper's setting: {differences}."] if differences else []
        return [table, *unlike, *self.recipe.notes]

    def _figure(
        self, report: Report, arm: str, name: str, measure: Measure, theirs: float
    ) -> PaperFigure:
        """A group's is the unweighted mean of its tasks'."""
        find, scale, _ = _MEASURES[measure]
        tasks = [task for task in report.tasks if task.task in self.members[name]]
        values = [find(result) for task in tasks for result in task.arms if result.arm == arm]
        ours = None if None in values else scale * fmean(value or 0 for value in values)
        return PaperFigure(arm, name, measure, sum(task.problems for task in tasks), ours, theirs)

    def _differences(self, report: Report) -> Iterator[str]:
        recipe, model = self.recipe, report.arms[0].settings["model"]
        if recipe.model and model != recipe.model:
            yield f"the model is {model}, not {recipe.model}"
        graders = {task.grader for task in report.tasks}
        if recipe.judge and graders != {f"the judge {recipe.judge}"}:
            yield f"the grader is {' and '.join(sorted(graders))}, not the judge {recipe.judge}"
        if self.limit:
            yield f"--limit is {self.limit}"
        in_every_row = set.intersection(*(set(row.options) for row in recipe.rows.values()))
        own = self.settings.model_dump(exclude_defaults=True, exclude=_INCIDENTAL | in_every_row)
        yield from (f"{name} is {value}" for name, value in own.items())


def _cells(figure: PaperFigure, report: Report) -> Cells:
    places = _MEASURES[figure.measure][2]
    intervals = (
        wording.interval(result.accuracy)
        for task in report.tasks
        for result in task.arms
        if (task.task, result.arm, "accuracy") == (figure.task, figure.arm, figure.measure)
    )
    gap = wording.ABSENT if figure.ours is None else f"{figure.ours - figure.paper:+.{places}f}"
    return {
        "Arm": figure.arm,
        "Task": figure.task,
        "Measure": figure.measure,
        "Problems": f"{figure.problems:,}",
        "Ours": next(intervals, wording.decimal(figure.ours, places)),
        "Paper": wording.decimal(figure.paper, places),
        "Difference": gap,
    }
