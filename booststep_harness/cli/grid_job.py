"""What `compare`, `estimate` and `reproduce` do with their common flags."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from lm_eval.utils import handle_arg_string

from booststep_harness.cli.options import listed, options_given
from booststep_harness.cli.output import show
from booststep_harness.cli.reporting import ERRORS, ErrorAnalysis, publish
from booststep_harness.console import in_dollars, say
from booststep_harness.errors import BoostStepError
from booststep_harness.hosts.lm_eval.comparison import Comparison
from booststep_harness.report import projection
from booststep_harness.report.error_analysis import analyst_in
from booststep_harness.report.exports import Part, as_text
from booststep_harness.report.pairing import check_baseline
from booststep_harness.report.recipes import Recipe
from booststep_harness.report.reproduction import Reproduction
from booststep_harness.runs import Host
from booststep_harness.runs.comparison_folder import ComparisonFolder
from booststep_harness.runs.grid import PlannedArm, plan_arms
from booststep_harness.settings import load_settings


@dataclass
class GridJob:
    output: Path
    model: str | None
    model_args: str
    limit: int | None
    seeds: str | None
    same_spend: bool
    baseline: str | None
    metric: str | None
    explain_errors: bool
    as_json: bool

    @cached_property
    def options(self) -> dict[str, Any]:
        return options_given(self.model, self.model_args)

    def grid(self, tasks: str, strategies: str, sweeps: Sequence[str]) -> list[PlannedArm]:
        values: dict[str, list[Any]] = {}
        for sweep in sweeps:
            name, _, rest = sweep.partition("=")
            own = map(handle_arg_string, listed(rest, f"--sweep {name}="))
            values.setdefault(name.strip(), []).extend(own)
        names = listed(strategies, "--strategies")
        return plan_arms(names, self.options, values, listed(tasks, "--tasks"))

    def compare(self, arms: Sequence[PlannedArm], recipe: Recipe | None = None) -> None:
        folder, comparison = self._checked(arms)
        own = load_settings(self.options)
        paper = Reproduction(recipe, comparison.tasks.members, own, self.limit) if recipe else None
        with folder.locked():
            comparison.run(self.baseline or (arms[0].name if recipe else None))
            if self.same_spend:
                say(
                    f"The arms are done. `booststep report {folder.path}` reports them as they are."
                )
                comparison.run_same_spend()
            errors = None
            if self.explain_errors:
                settings = load_settings({**arms[0].options, "run_dir": str(folder.path / ERRORS)})
                errors = ErrorAnalysis(settings, folder.host_for(ERRORS, settings, Host()))
            publish([str(folder.path)], folder.path, None, self.metric, errors, self.as_json, paper)
            say(f"All work in this folder has taken {_paid(folder)}.")

    def estimate(self, arms: Sequence[PlannedArm], size: int) -> None:
        folder, comparison = self._checked(arms)
        with folder.locked():
            rows = projection.project(comparison.pilot(size), len(self._seeds), self.same_spend)
        parts: list[Part] = [projection.projection_table(rows), projection.METHOD]
        if self.explain_errors:
            parts.append("--explain-errors adds a call to the judge for each wrong answer.")
        if (
            (limit := arms[0].settings.max_cost)
            and (total := rows[-1].dollars)
            and total.high > limit
        ):
            parts.append(f"max_cost={limit:g} may stop the comparison before it ends.")
        show({"format_version": 1, "rows": list(map(asdict, rows))}, [as_text(parts)], self.as_json)
        say(f"So far: {_paid(folder)}. The full run reuses them if it has --output {self.output}")

    @property
    def _seeds(self) -> list[int]:
        if self.seeds is None:
            return [load_settings(self.options).seed]
        given = listed(self.seeds, "--seeds")
        return list(dict.fromkeys(load_settings({"seed": seed}).seed for seed in given))

    def _checked(self, arms: Sequence[PlannedArm]) -> tuple[ComparisonFolder, Comparison]:
        check_baseline(self.baseline, [arm.name for arm in arms])
        if self.explain_errors:
            analyst_in(arms[0].settings)
        if self.same_spend and all(arm.settings.strategy == "self_consistency" for arm in arms):
            raise BoostStepError("Every arm is self-consistency already. Leave out --same-spend.")
        folder = ComparisonFolder(self.output)
        return folder, Comparison(folder, arms, self._seeds, self.limit)


def _paid(folder: ComparisonFolder) -> str:
    paid = folder.paid()
    dollars = f"{'about ' * (paid.is_estimate and bool(paid.dollars))}{in_dollars(paid.dollars)}"
    return f"{paid.calls:,} calls and {dollars}, with {paid.shared_calls:,} more calls shared"
