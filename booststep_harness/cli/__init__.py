"""The `booststep` command. Each command imports what it needs, so that --help is quick."""

import sys

import click

from booststep_harness import __version__
from booststep_harness.cli.bank import bank
from booststep_harness.cli.compare import compare, estimate, reproduce
from booststep_harness.cli.doctor import doctor
from booststep_harness.cli.dpmn import dpmn
from booststep_harness.cli.listing import list_command
from booststep_harness.cli.report import report, show_command
from booststep_harness.errors import BoostStepError, Interrupted


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except (BoostStepError, Interrupted) as error:
            from booststep_harness.console import say

            say(str(error))
            sys.exit(130 if isinstance(error, Interrupted) else 1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="booststep")
def main() -> None:
    """Does a prompting strategy help your model, by how much, and at what cost?"""


@main.command()
def prompts() -> None:
    """Print the prompts, as a file to edit for prompts=FILE."""
    from booststep_harness.strategies.prompt_files import default_prompts_file

    click.echo(default_prompts_file(), nl=False)


_EXPERIMENTS = (compare, estimate, report, reproduce, show_command)
for command in (*_EXPERIMENTS, bank, doctor, dpmn, list_command):
    main.add_command(command)
