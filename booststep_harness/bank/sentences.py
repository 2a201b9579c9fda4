"""Splits a written solution into sentences without breaking decimals or LaTeX."""

import re

DRAWING = re.compile(r"\[asy\].*?\[/asy\]", re.DOTALL)

_MATHS_OR_FULL_STOP = re.compile(
    r"""(?P<maths>\$\$.*?\$\$ | \$(?:\\.|[^$\\])*\$ | \\\[.*?\\\] | \\\(.*?\\\)
                | \\begin\{(?P<environment>[\w*]+)\}.*?\\end\{(?P=environment)\})
      | \\.
      | (?P<stop>[.!?][)"']*(?=\s))""",
    re.DOTALL | re.VERBOSE,
)
# MATH puts the full stop inside the formula, as in "so $x = 2.$ Then".
_FORMULA_ENDS_SENTENCE = re.compile(r"\.[\s}]*(?:\$+|\\[\])]|\\end\{[\w*]+\})\Z")
_SENTENCE_GOES_ON = re.compile(r"\s*[a-z,;]")
_ABBREVIATION = re.compile(r"\b(?:i\.e|e\.g|Mr|Mrs|Ms|Dr|vs)\.\Z")
_LOOK_BEHIND = 40


def split_sentences(solution: str) -> tuple[str, ...]:
    text = DRAWING.sub("", solution)
    ends = [0]
    for match in _MATHS_OR_FULL_STOP.finditer(text):
        tail = text[max(0, match.end() - _LOOK_BEHIND) : match.end()]
        if match["maths"]:
            ended = bool(_FORMULA_ENDS_SENTENCE.search(tail))
        else:
            ended = bool(match["stop"]) and not _ABBREVIATION.search(tail)
        if ended and not _SENTENCE_GOES_ON.match(text, match.end()):
            ends.append(match.end())
    pieces = (text[start:end].strip() for start, end in zip(ends, [*ends[1:], None], strict=True))
    return tuple(filter(None, pieces))
