"""Takes lettered options out of a question that has them written into its text."""

import re
from itertools import pairwise

from booststep_harness.problem import LETTERS

_LABEL = re.compile(r"^[ \t]*(?:\(([A-Z])\)|([A-Z])[).:])[ \t]*", re.MULTILINE)
_HEADING = re.compile(r"\s*(?:Choices|Options):?\s*\Z")
_CUE = re.compile(r"(?:(?:Answer|A):)?\s*(?:Let's think step by step\W*)?")


def split_options(text: str) -> tuple[str, tuple[str, ...]]:
    """The question without its last run of lines lettered A, B, ..., and those options."""
    run: list[re.Match[str]] = []
    found: list[re.Match[str]] = []
    for label in _LABEL.finditer(text):
        letter = label[1] or label[2]
        if letter == "A":
            run = [label]
        elif run and len(run) < len(LETTERS) and letter == LETTERS[len(run)]:
            found = run = [*run, label]
    if not found:
        return text.strip(), ()
    last, _, after = text[found[-1].end() :].partition("\n")
    options = [text[a.end() : b.start()] for a, b in pairwise(found)] + [last]
    stem = _HEADING.sub("", text[: found[0].start()]).strip()
    rest = "" if _CUE.fullmatch(after.strip()) else after.strip()
    return f"{stem}\n{rest}".strip(), tuple(option.strip() for option in options)
