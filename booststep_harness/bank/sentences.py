"""Splits a written solution into sentences or clauses without breaking decimals or LaTeX."""

import re

DRAWING = re.compile(r"\[asy\](?:(?!\[asy\]).)*?\[/asy\]", re.DOTALL)

# A formula that is never closed ends the search at the next of its kind, or it would be quadratic.
_MATHS_OR_FULL_STOP = re.compile(
    r"""(?P<maths>\$\$.*?\$\$ | \$(?:\\.|[^$\\])*\$
                | \\\[(?:(?!(?<!\\)\\\[).)*?\\\] | \\\((?:(?!(?<!\\)\\\().)*?\\\)
                | \\begin\{(?P<environment>[\w*]+)\}.{0,5000}?\\end\{(?P=environment)\})
      | \\.
      | (?P<stop>[.!?][)"']*(?=\s))
      | (?P<pause>;(?=\s) | ,(?=\s+(?:so|which|thus|hence|giving|and\ (?:so|then|thus|hence))\b)
                | (?<=\S)(?=[ ]*\n) )""",
    re.DOTALL | re.VERBOSE,
)
# MATH puts the full stop inside the formula, as in "so $x = 2.$ Then".
_FORMULA_ENDS_SENTENCE = re.compile(r"\.[\s}]*(?:\$+|\\[\])]|\\end\{[\w*]+\})\Z")
_SENTENCE_GOES_ON = re.compile(r"\s*[a-z,;]")
_ABBREVIATION = re.compile(r"\b(?:i\.e|e\.g|Mr|Mrs|Ms|Dr|vs)\.\Z")
_LOOK_BEHIND = 40


def split_sentences(solution: str) -> tuple[str, ...]:
    return tuple(piece.strip() for piece in _split(solution, at_pauses=False))


def split_clauses(solution: str) -> tuple[str, ...]:
    """Also splits lines, and sentences that chain inferences. Joined, the pieces are the text."""
    return _split(solution, at_pauses=True)


def _split(solution: str, at_pauses: bool) -> tuple[str, ...]:
    text = DRAWING.sub("", solution).strip()
    ends = [0]
    for match in _MATHS_OR_FULL_STOP.finditer(text):
        tail = text[max(0, match.end() - _LOOK_BEHIND) : match.end()]
        if match["maths"]:
            ended = bool(_FORMULA_ENDS_SENTENCE.search(tail))
        else:
            ended = bool(match["stop"]) and not _ABBREVIATION.search(tail)
        paused = at_pauses and match["pause"] is not None
        if paused or (ended and not _SENTENCE_GOES_ON.match(text, match.end())):
            ends.append(match.end())
    pieces = (text[start:end] for start, end in zip(ends, [*ends[1:], None], strict=True))
    return tuple(filter(None, pieces))
