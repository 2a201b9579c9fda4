"""--model-args: the same options, in the same spelling, as lm-eval's --model_args."""

from typing import Any

import click

model_args_option = click.option(
    "--model-args",
    "--model_args",
    default="",
    metavar="NAME=VALUE,...",
    help="Options as for lm_eval, such as model=gpt-4o,base_url=URL.",
)


def parse_model_args(text: str) -> dict[str, Any]:
    from lm_eval.utils import simple_parse_args_string

    return dict(simple_parse_args_string(text))
