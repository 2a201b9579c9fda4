"""An answer's words, without the LaTeX that only styles or spaces them."""

import re

from booststep_harness.storage.text import one_line

_STYLE = r"\\(?:text[a-z]*|math(?:rm|bf|it|sf|tt)|mbox|boldsymbol)\s*"
_STYLED = re.compile(_STYLE + r"\{([^{}]*)\}")
_SPACING = re.compile(r"\\[ ,:;]|\\q?quad(?![a-z])|~")
_UNSEEN = re.compile(r"\\(?:left|right|displaystyle)(?![a-z])|\\!|(?<!\\)\$|\*\*")
_ESCAPED = re.compile(r"\\([%$&#_])|\{([-,:])\}")
_DEEPEST_STYLING = 4


def plain(answer: str) -> str:
    """Braces that carry meaning stay, so that two different formulas stay different."""
    for _ in range(_DEEPEST_STYLING):
        answer = _STYLED.sub(r"\1", answer)
    answer = _ESCAPED.sub(r"\1\2", _SPACING.sub(" ", _UNSEEN.sub("", answer)))
    return one_line(answer).removesuffix(".").rstrip()


def unbraced(answer: str) -> str:
    return one_line(re.sub(rf"{_STYLE}|[{{}}]", "", plain(answer)))
