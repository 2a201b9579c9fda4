"""A paper's table as a comparison to run, with the figures that the paper printed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from booststep_harness.errors import BoostStepError, suggest
from booststep_harness.report import wording
from booststep_harness.report.exports import Part
from booststep_harness.report.results import ArmResult, Report, TaskResult
from booststep_harness.report.tables import Table
from booststep_harness.runs.grid import Options, PlannedArm, refuse_reserved
from booststep_harness.settings import load_settings
from booststep_harness.storage.files import PACKAGE_DIR

RECIPES = PACKAGE_DIR / "task_configs" / "recipes"

Measure = Literal["accuracy", "consistency", "depth", "confidence", "ece", "switch"]
# How each is found, what it is multiplied by, and its decimal places.
_MEASURES: dict[Measure, tuple[Callable[[ArmResult], float | None], int, int]] = {
    "accuracy": (lambda arm: arm.accuracy.value, 100, 1),
    "consistency": (lambda arm: arm.diagnostics.logical_consistency, 100, 1),
    "depth": (lambda arm: arm.diagnostics.depth, 1, 1),
    "confidence": (lambda arm: arm.diagnostics.confidence, 1, 2),
    "ece": (lambda arm: arm.diagnostics.calibration_error, 1, 2),
    "switch": (lambda arm: arm.diagnostics.switch_rate, 100, 1),
}


class Row(BaseModel):
    model_config = ConfigDict(extra="forbid")

    options: dict[str, Any]
    paper: dict[str, dict[Measure, float]] = Field(min_length=1)  # By task.

    @field_validator("paper", mode="before")
    @classmethod
    def _a_number_is_an_accuracy(cls, tasks: object) -> object:
        if not isinstance(tasks, dict):
            return tasks
        return {task: f if isinstance(f, dict) else {"accuracy": f} for task, f in tasks.items()}


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format_version: Literal[1] = 1
    title: str
    model: str | None = None  # The paper's, where it says.
    judge: str | None = None
    notes: list[str] = []
    options: dict[str, Any] = {}  # For every row, unless the user sets them.
    rows: dict[str, Row] = Field(min_length=1)  # The first is the baseline.

    def arms(self, given: Options) -> list[PlannedArm]:
        refuse_reserved(list(given))
        if fixed := sorted({name for row in self.rows.values() for name in row.options} & {*given}):
            raise BoostStepError(
                f"The recipe's rows set {fixed[0]}. Leave it out, or edit a copy of the recipe."
            )
        is_chosen = "model" in load_settings(given).model_fields_set
        model = {} if is_chosen or self.model is None else {"model": self.model}
        return [
            PlannedArm(name, {**model, **self.options, **given, **row.options}, tuple(row.paper))
            for name, row in self.rows.items()
        ]

    def beside(
        self, report: Report, members: Mapping[str, Sequence[str]], departures: Sequence[str]
    ) -> list[Part]:
        """`members` gives the tasks of each name. A group's figure is their unweighted mean."""
        by_name = {task.task: task for task in report.tasks}
        rows = [
            {"Arm": name, "Task": task, **cells}
            for name, row in self.rows.items()
            for task, figures in row.paper.items()
            for cells in _cells(name, [by_name[each] for each in members[task]], figures)
        ]
        lines = [*self._differences(report), *departures]
        unlike = [f"This is not the paper's setting: {'; '.join(lines)}."] if lines else []
        return [Table.of(self.title, rows), *unlike, *self.notes]

    def _differences(self, report: Report) -> Iterator[str]:
        settings = report.arms[0].settings
        if self.model and settings["model"] != self.model:
            yield f"the model is {settings['model']}, not {self.model}"
        graders = {task.grader for task in report.tasks}
        if self.judge and graders != {f"the judge {self.judge}"}:
            yield f"the grader is {' and '.join(sorted(graders))}, not the judge {self.judge}"


def _cells(
    arm: str, tasks: Sequence[TaskResult], figures: Mapping[Measure, float]
) -> Iterator[dict[str, str]]:
    results = [result for task in tasks for result in task.arms if result.arm == arm]
    for measure, theirs in figures.items():
        find, scale, places = _MEASURES[measure]
        values = [value for result in results if (value := find(result)) is not None]
        ours = scale * fmean(values) if len(values) == len(results) else None
        has_interval = measure == "accuracy" and len(results) == 1
        yield {
            "Measure": measure,
            "Problems": f"{sum(task.problems for task in tasks):,}",
            "Ours": wording.interval(results[0].accuracy)
            if has_interval
            else wording.decimal(ours, places),
            "Paper": wording.decimal(theirs, places),
            "Difference": wording.ABSENT if ours is None else f"{ours - theirs:+.{places}f}",
        }


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.yaml"))


def read_recipe(name: str) -> Recipe:
    path = RECIPES / f"{name}.yaml" if name in recipe_names() else Path(name).expanduser()
    if not path.is_file():
        raise BoostStepError(
            f"There is no recipe or file '{name}'. {suggest(name, recipe_names())}"
        )
    try:
        return Recipe.model_validate(yaml.safe_load(path.read_bytes()))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        cause = "; ".join(faults)
    except yaml.YAMLError as error:
        cause = str(error)
    raise BoostStepError(f"{path} is not a recipe: {cause}.\nStart from a copy of one in {RECIPES}")
