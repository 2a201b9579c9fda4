"""`booststep doctor`."""

import sys
from dataclasses import asdict

import click

from booststep_harness.cli.options import listed, model_args_option, model_option, options_given
from booststep_harness.cli.output import json_flag, show


@click.command()
@model_option
@model_args_option
@click.option("--tasks", help="Also load these tasks and the bank, downloading what is missing.")
@json_flag
def doctor(model: str | None, model_args: str, tasks: str | None, as_json: bool) -> None:
    """Check the hosts, endpoints, judge and data, and say what to fix.

    It makes one short call to each server.
    """
    from booststep_harness.cli.checks import run_checks

    findings = []
    names = listed(tasks, "--tasks") if tasks else []
    for finding in run_checks(options_given(model, model_args), names):
        findings.append(finding)
        if not as_json:
            first, *rest = finding.detail.splitlines()
            lines = [f"{finding.state:<5}{finding.subject}: {first}", *(f"     {x}" for x in rest)]
            show(None, lines, as_json=False)
    if as_json:
        show(list(map(asdict, findings)), (), as_json=True)
    sys.exit(any(finding.state == "FIX" for finding in findings))
