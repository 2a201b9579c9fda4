"""prompts=FILE: YAML, or JSON, that gives new wording for any of the prompts."""

import re
from dataclasses import asdict
from pathlib import Path

import yaml

from booststep_harness.errors import BoostStepError, suggest
from booststep_harness.strategies.prompts import Prompts

# Inside double quotes, the \b of \boxed and the \f of \frac turn into control characters.
_MISREAD_LATEX = re.compile(r"[\x00-\x08\x0b-\x1f]|\t[a-z]")


def default_prompts_file() -> str:
    return yaml.safe_dump(asdict(Prompts()), sort_keys=False, default_style=">", width=96)


def read_prompts(file_name: str) -> Prompts:
    path = Path(file_name).expanduser()
    try:
        given = yaml.load(path.read_bytes(), yaml.BaseLoader)  # Every value stays text.
    except (OSError, RecursionError, yaml.YAMLError) as error:
        raise BoostStepError(
            f"Cannot read prompts={path}: {error}\n`booststep prompts` prints a file to start from."
        ) from None
    if not (given and isinstance(given, dict)):
        raise BoostStepError(f"{path} names no prompt. Write lines such as: role: 'You are ...'")
    known = asdict(Prompts())
    wording = {}
    for key, text in given.items():
        if (name := key.lower()) not in known:
            raise BoostStepError(f"{path}: there is no prompt '{key}'. {suggest(key, known)}")
        if not isinstance(text, str):
            raise BoostStepError(f"{path}: '{key}' is not text. Put it in single quotes.")
        if _MISREAD_LATEX.search(text):
            raise BoostStepError(
                f"{path}: '{key}' holds a control character, as a backslash makes inside double "
                "quotes. Double each backslash, or use single quotes."
            )
        wording[name] = text.strip()
    return Prompts(**wording)
