"""The terms of mathematical text: its words, and the shapes of its formulas.

`x^2+y^2=1` and `a^2 + b^2 = 25` have one shape, and LaTeX that only lays a formula out has none.
"""

import re
from itertools import groupby, pairwise

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from booststep_harness.bank.sentences import DRAWING

# A product is written with a sign or without one, so the sign says nothing.
_LAYOUT = re.compile(
    r"""\\(?:left|right|[bB]igg?|q?quad|displaystyle|text[a-z]*|math(?:rm|it)|mbox|boxed
            |cdot|times|[lc]?dots[a-z]?)(?![a-z])
      | \\begin\{(?:align|eq|array|cases|gather)\w*\*?\} | \\end\{\w+\*?\}
      | \\[^a-zA-Z] | [$&{}*]""",
    re.VERBOSE,
)
# The d of \dfrac, and the braces of x^{2}.
_OTHER_SPELLING = re.compile(r"(?<=\\)[dt](?=frac|binom)|(?<=\^)\{(?=[23]\})")
_TOKEN = re.compile(
    r"""(?P<command>\\[a-zA-Z]+) | (?P<word>[^\W\d_][^\W\dA-Z_]+) | (?P<number>\d+(?:\.\d+)?)
      | (?P<variable>[a-z]) | (?P<point>[A-Z]) | \^[23](?!\d) | [-+/^_=<>!|()%]""",
    re.VERBOSE,
)
_SHAPE_OF = {"number": "0", "variable": "x", "point": "X"}
_STEM = 6


def maths_terms(text: str) -> list[str]:
    tokens = _TOKEN.finditer(_LAYOUT.sub(" ", _OTHER_SPELLING.sub("", DRAWING.sub(" ", text))))
    words: list[str] = []
    terms: list[str] = []
    for are_words, run in groupby(tokens, key=lambda token: token.lastgroup == "word"):
        if are_words:
            words += (token[0].lower() for token in run)
        else:
            formula = list(run)
            shape = [_SHAPE_OF.get(token.lastgroup or "", token[0]) for token in formula]
            terms += (token[0] for token in formula if token.lastgroup in ("command", "number"))
            terms += map(" ".join, zip(shape, shape[1:], shape[2:], strict=False))
    stems = [word.removesuffix("s")[:_STEM] for word in words if word not in ENGLISH_STOP_WORDS]
    return [*terms, *stems, *map(" ".join, pairwise(stems))]
