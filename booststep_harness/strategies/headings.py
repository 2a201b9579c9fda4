"""Step headings: writing them, and cutting one step out of a reply that runs on."""

import re
from collections.abc import Iterable

# A line that begins "Step 1 gave us" is a sentence. A heading has marks before or after it.
_HEADING = re.compile(
    r"""^[ \t]*(?:[-*>][ \t]+)?
        (?P<before>(?:\#{1,6}[ \t]*)?(?:\*{1,3}|__?|\\textbf\{)?)
        step[ \t]*(?P<number>\d{1,4})\b
        (?P<after>[*_}]{0,3}[ \t]*(?:[:)\uff1a\u2013\u2014]|\.(?!\d)|-[ \t]|\r?$)[*_}]{0,3}
                | [*_}]{1,3})?""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_LEFTOVER_MARKS = "#*-_ \t\r"


def with_heading(number: int, step: str) -> str:
    return f"Step {number}: {step}"


def with_headings(steps: Iterable[str]) -> str:
    return "\n\n".join(with_heading(number, step) for number, step in enumerate(steps, 1))


def stops_after(number: int) -> tuple[str, ...]:
    """The usual spellings of the next heading. OpenAI takes four stop strings at most."""
    return tuple(f"{start}Step {number + 1}" for start in ("\n", "\n**", "# ", "# **"))


def headings_in(text: str) -> list[re.Match[str]]:
    return [h for h in _HEADING.finditer(text) if h["before"] or h["after"] is not None]


def cut_step(reply: str, number: int) -> tuple[str, bool]:
    """Step `number` without its heading, and whether another step was seen to follow it.

    A reply may open with a greeting or repeat earlier steps, and may misnumber its step or give it
    no heading. Where it has no heading with this number, its first piece of text is the step.
    """
    headings = headings_in(reply)
    starts = [0, *(heading.end() for heading in headings)]
    ends = [*(heading.start() for heading in headings), len(reply)]
    pieces = [tidy(reply[start:end]) for start, end in zip(starts, ends, strict=True)]
    numbers = [None, *(int(heading["number"]) for heading in headings)]

    written = [position for position, piece in enumerate(pieces) if piece]
    if not written:
        return "", False
    own = [position for position in written if numbers[position] == number]
    position = (own or written)[0]
    text, *run_on = re.split(rf"(?<=[.!?$\])]) +\**Step {number + 1}\**:", pieces[position])
    return tidy(text), bool(run_on) or position + 1 < len(pieces)


def tidy(piece: str) -> str:
    """Drops the marks that stood before the next heading, and half a pair of asterisks."""
    lines = piece.strip().split("\n")
    while lines and not lines[-1].strip(_LEFTOVER_MARKS):
        lines.pop()
    if lines and lines[0].count("**") == 1 and lines[0].rstrip(" :.\r").endswith("**"):
        lines[0] = lines[0].replace("**", "")
    return "\n".join(lines).strip()
