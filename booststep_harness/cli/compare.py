"""`booststep compare`, `estimate` and `reproduce`: the commands that run a grid of arms."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from booststep_harness.cli.options import (
    baseline_option,
    explain_errors_flag,
    metric_option,
    model_args_option,
    model_option,
)
from booststep_harness.cli.output import json_flag

Decorator = Callable[[Any], Any]


def _all_of(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


_grid_options = _all_of(
    click.option("--tasks", required=True, help="Tasks or groups, such as math500,amc12."),
    click.option(
        "--strategies", default="zero_shot,few_shot,booststep", show_default=True, help="The arms."
    ),
    click.option(
        "--sweep",
        "sweeps",
        multiple=True,
        metavar="OPTION=A,B,...",
        help="An arm for each value, in each strategy that reads the option. May be repeated.",
    ),
)
_run_options = _all_of(
    click.option(
        "--output",
        "-o",
        required=True,
        type=click.Path(file_okay=False, path_type=Path),
        help="The folder for the runs and the report. Naming it again resumes.",
    ),
    model_option,
    model_args_option,
    click.option("--limit", type=click.IntRange(min=1), help="The first N problems of each task."),
    click.option("--seeds", metavar="A,B,...", help="Run every arm once for each. By default 42."),
    click.option(
        "--same-spend",
        is_flag=True,
        help="Also run self-consistency at each arm's spend, for about the dearest arm's cost.",
    ),
    baseline_option,
    metric_option,
    explain_errors_flag,
    json_flag,
)
_pilot_size = click.IntRange(min=2)


@click.command()
@_grid_options
@_run_options
def compare(tasks: str, strategies: str, sweeps: tuple[str, ...], **flags: Any) -> None:
    """Run strategies on tasks, and report their gains and costs."""
    from booststep_harness.cli.grid_job import GridJob

    job = GridJob(**flags)
    job.compare(job.grid(tasks, strategies, sweeps))


@click.command()
@_grid_options
@_run_options
@click.option("--pilot", default=10, type=_pilot_size, help="Problems from each task (10).")
def estimate(
    tasks: str, strategies: str, sweeps: tuple[str, ...], pilot: int, **flags: Any
) -> None:
    """Project a comparison's cost from a small paid pilot.

    It takes the flags of compare, which then reuses the pilot's calls.
    """
    from booststep_harness.cli.grid_job import GridJob

    job = GridJob(**flags)
    job.estimate(job.grid(tasks, strategies, sweeps), pilot)


@click.command()
@click.argument("name")
@_run_options
@click.option("--pilot", type=_pilot_size, help="Only estimate, from N problems of each task.")
def reproduce(name: str, pilot: int | None, **flags: Any) -> None:
    """Run a paper's table, and print its figures beside ours.

    NAME is a recipe in `booststep list recipes`, or a file.
    """
    from booststep_harness.cli.grid_job import GridJob
    from booststep_harness.report.recipes import read_recipe

    recipe, job = read_recipe(name), GridJob(**flags)
    if pilot:
        job.estimate(recipe.arms(job.options), pilot)
    else:
        job.compare(recipe.arms(job.options), recipe)
