"""Turns the LaTeX in a text into MathML, which browsers draw without a script or a font of ours."""

import re
from functools import lru_cache

from math_core import LatexError, LatexToMathML

# The limits keep a stray delimiter from costing time, and deep nesting from filling the stack.
_FORMULA = re.compile(
    r"""(?<!\\)(?:
        \$\$(?P<display>[^$]{1,1500}?)\$\$
      | \\\[(?P<bracketed>.{1,1500}?)\\\]
      | \\\((?P<parenthesised>.{1,1500}?)\\\)
      | \$(?P<inline>(?:\\.|[^\\$\n]){1,1500}?)\$(?!\d)
      | (?P<environment>\\begin\{(?P<name>(?:align|equation|gather)\*?)\}
            .{1,1500}?\\end\{(?P=name)\})
      | (?P<box>\\boxed\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}\}){0,200}\}){1,200}\})
    )""",
    re.VERBOSE | re.DOTALL,
)
_ON_ITS_OWN_LINE = ("display", "bracketed", "environment")
_CONVERTER = LatexToMathML(macros={"mbox": r"\text{#1}"}, fancy_error=False)

Piece = str | tuple[str, str]  # Text, or a formula's source and its MathML.


def pieces_of(text: str) -> list[Piece]:
    """What cannot be read as maths stays text."""
    pieces: list[Piece] = []
    position = 0
    for match in _FORMULA.finditer(text):
        kind = str(match.lastgroup)
        if markup := _mathml(match[kind], kind in _ON_ITS_OWN_LINE):
            # A formula on its own line already ends that line.
            end = match.end() + (kind in _ON_ITS_OWN_LINE and text.startswith("\n", match.end()))
            pieces += [text[position : match.start()], (text[match.start() : end], markup)]
            position = end
    return [*pieces, text[position:]]


@lru_cache(maxsize=20_000)
def _mathml(source: str, display: bool) -> str | None:
    try:
        return _CONVERTER.convert_with_local_state(source, displaystyle=display)
    except LatexError:
        return None
