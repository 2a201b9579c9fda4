"""Step headings: writing them, and cutting one step out of a reply that runs on."""

import re
from collections.abc import Iterable

_WORD = r"step|schritt|[ée]tape|paso|passo|stap|шаг|步骤|步驟|ステップ|단계"
_GAP = r"[^\S\r\n]"  # Models also write narrow and non-breaking spaces.
_PICTURES = (
    rf"(?:(?:[\u2190-\u2bff\ufe0f\U0001f300-\U0001faff]|\d\ufe0f?\u20e3){_GAP}{{0,2}}){{0,3}}"
)
# A line that begins "Step 1 gave us" is a sentence. A heading has marks before or after it. A bare
# number needs the marks of a title, since a plain "1." starts a list inside a step.
_HEADING = re.compile(
    rf"""^{_GAP}*(?:[-*>]{_GAP}+)?
        (?P<before>(?P<title>\#{{1,6}}{_GAP}*)?{_PICTURES}(?P<bold>\*{{1,3}}|__?|\\textbf\{{)?{_PICTURES})
        (?: (?:{_WORD}){_GAP}* | 第{_GAP}*(?=\w{{1,4}}?{_GAP}*步)
          | (?(title)|(?<=\*\*))(?=\d{{1,2}}[.)](?!\d)) )
        (?P<number>\d{{1,4}}(?![\da-z]) | [一二三四五六七八九十]) (?:{_GAP}*步)?
        (?P<after>[*_}}]{{0,3}}{_GAP}*(?:[:)\uff1a\u2013\u2014]|\.(?!\d)|-{_GAP}|\r?$)[*_}}]{{0,3}}
                | [*_}}]{{1,3}})?""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_NUMERALS = "一二三四五六七八九十"
_LEFTOVER_MARKS = "#*-_ \t\r"
_CLOSING_MARKS = re.compile(r"([^*]*[^*\s])\*\*(?![\w(-])")  # Not those of a power, as in 2**3.


def with_heading(number: int, step: str) -> str:
    return f"Step {number}: {step}"


def with_headings(steps: Iterable[str]) -> str:
    return "\n\n".join(with_heading(number, step) for number, step in enumerate(steps, 1))


def stops_after(number: int) -> tuple[str, ...]:
    """The usual spellings of the next heading. OpenAI takes four stop strings at most."""
    return tuple(f"{start}Step {number + 1}" for start in ("\n", "\n**", "# ", "# **"))


def headings_in(text: str) -> list[re.Match[str]]:
    return [h for h in _HEADING.finditer(text) if h["before"] or h["after"] is not None]


def number_of(heading: re.Match[str]) -> int:
    return _NUMERALS.find(heading["number"]) + 1 or int(heading["number"])


def cut_step(reply: str, number: int) -> tuple[str, bool]:
    """Step `number` without its heading, and whether another step was seen to follow it.

    A reply may open with a greeting or repeat earlier steps, and may misnumber its step or give it
    no heading. Where it has no heading with this number, its first piece of text is the step.
    """
    headings = headings_in(reply)
    starts = [0, *(heading.end() for heading in headings)]
    ends = [*(heading.start() for heading in headings), len(reply)]
    pieces = [tidy(reply[start:end]) for start, end in zip(starts, ends, strict=True)]
    numbers = [None, *map(number_of, headings)]

    written = [position for position, piece in enumerate(pieces) if piece]
    if not written:
        return "", False
    own = [position for position in written if numbers[position] == number]
    position = (own or written)[0]
    text, *run_on = re.split(rf"(?<=[.!?$\])]) +\**Step {number + 1}\**:", pieces[position])
    if not re.search(rf"^ *{number + 1}[.)]\s", text, re.MULTILINE):  # Or it opens a list.
        text = re.sub(rf"^{number}\. +", "", text)
    return tidy(text), bool(run_on) or position + 1 < len(pieces)


def tidy(piece: str) -> str:
    """Drops the marks that stood before the next heading, and half a pair of asterisks."""
    lines = piece.strip().split("\n")
    while lines and not lines[-1].strip(_LEFTOVER_MARKS):
        lines.pop()
    if lines and lines[0].count("**") % 2 and (half := _CLOSING_MARKS.match(lines[0])):
        lines[0] = half[1] + lines[0][half.end() :]
    return "\n".join(lines).strip()
