"""Rewrites two answers into one notation, where Math-Verify cannot read one or tell they agree.

No rule drops anything that could tell a right answer from a wrong one. Most apply only where the
other answer shows that this is safe.
"""

import re
from collections.abc import Callable

_CHARACTERS = str.maketrans(
    {
        **{chr(0xFF01 + n): chr(0x21 + n) for n in range(94)},  # Full-width ASCII.
        **{"\N{MINUS SIGN}": "-", "°": r"^\circ ", "²": "^2", "³": "^3", "$": " ", "~": " "},
        **{
            character: f"\\{command} "
            for character, command in zip(
                "∞\N{UNION}∩π≤≥⩽⩾≠\N{MULTIPLICATION SIGN}·÷±∈∀∃",
                "infty cup cap pi leq geq leq geq neq times cdot div pm in forall exists".split(),  # noqa: SIM905
                strict=True,
            )
        },
    }
)
_FUNCTIONS = "(?:arc)?(?:sin|cos|tan|cot)|sec|csc|log|ln|exp"
_SPELLINGS = [
    (re.compile(pattern, re.DOTALL), replacement)
    for pattern, replacement in (
        # Backslashes that were escaped once too seldom or too often on their way through JSON.
        (r"\f(?=rac)", r"\\f"),
        (r"\t(?=ext|imes|heta|an)", r"\\t"),
        (r"\r(?=ight)", r"\\r"),
        (r"\\\\(?=(?:d?frac|sqrt|pi|infty|left|right|big+|cdot|times)\b)(?!.*\\end)", r"\\"),
        (r"<sup>(.*?)</sup>", r"^{\1}"),
        (r"<sub>(.*?)</sub>", r"_{\1}"),
        (r"\\(?:left|right|[bB]igg?[lr]?)(?![a-zA-Z])|\\displaystyle", ""),
        (r"(?:(?<!\\)\\[ ,;:]|\\q?quad|\s)+", " "),
        (rf"\\(?:text|mathrm|operatorname)\{{\s*({_FUNCTIONS})\s*\}}", r"\\\1 "),
        (r"\\([lg])e(?:q|qslant)?(?![a-z])", r"\\\1eq "),
        (r"\\[dt]frac", r"\\frac"),
        (r"√\s*(\d+|\w)", r"\\sqrt{\1}"),
        (r"([(,]\s*)\+\s*(?=\\infty)", r"\1"),
        (r"([_^])\{(\w)\}(?!\d)", r"\1\2"),
        (r"(?<!\.)\.(?=\s*(?:[\])]|$))", ""),
        (r"^(\d+)[ ^{]*(?:\\text\{ ?)?(?:st|nd|rd|th)\b[} ]*(?:\\text\{ ?)?[a-zA-Z]*\}?$", r"\1"),
    )
]
_UNIT_WITHIN_A_LIST = re.compile(r"(?<=[\d}])(?:\s|\\[ ,;])*\\(?:text|mbox)\{[^{}\d]*\}(?=\s*[,;])")
_COLUMN = re.compile(r"\\begin\{([pb]matrix)\}((?:(?!\\end)[^&])*)\\end\{\1\}")
_DEGREES = re.compile(r"(?<![\d.])(\d+(?:\.\d+)?)\s*\^\s*(?:\\circ|\{\s*\\circ\s*\})")
_LABEL = re.compile(
    r"""(?:^|,|;|\band\b)\s*
        (?: [A-Za-z](?:_\w)?\s*= | [A-Za-z]{2}[A-Za-z ]*(?:\ \d)?\s*: )""",
    re.VERBOSE,
)
_TUPLES = re.compile(r"\(([^=]+)\)\s*=\s*\(([^=]+)\)")
_TOP_COMMA = re.compile(r",(?![^(]*\))")
_RANGING = re.compile(
    r"""(?: (?:,\s*)?\b(?:for\s+(?:all(?:\s+positive)?|any|some|every)|where\s+(?P<first>[a-zA-Z])
                          \s+is\s+(?:an?|any)(?:\s+arbitrary)?)
            \s+(?:integer|real(?:\s+number)?|constant)s?(?:\s+(?P<last>[a-zA-Z]))?
          | (?:,|\(|\bfor\s+(?:all|any|some)|\bwhere)\s*
            (?P<member>[a-zA-Z])\s*\\in\s*(?:\\mathbb\s*)?\{?[ZR]\}?\s*\)? )\s*$""",
    re.VERBOSE,
)
_DEFINITION = re.compile(r"([a-zA-Z])\(([a-zA-Z])\)\s*=")
_TEXT = re.compile(r"\\(?:text|mathrm|mbox)\s*\{([^{}]*)\}")
_COMMAND_OR_LETTER = re.compile(r"\\[a-zA-Z]+|[a-zA-Z]")
_PIECE = re.compile(r"\d+|\S")
_CONSTANTS = frozenset("ei")

Pair = tuple[str, str]


def safe_to_read(gold: str, answer: str) -> Pair:
    r"""Without the two forms in which Math-Verify accepts wrong answers.

    It takes all that follows the first unit of `3\text{ cm}, 5\text{ cm}` for a unit, and does not
    match the names of `(a, b) = (1, 2)` with those of `a = 2, b = 1`.
    """
    return _in_either_order(_unpacked, *(_UNIT_WITHIN_A_LIST.sub("", t) for t in (gold, answer)))


def in_one_notation(gold: str, answer: str) -> Pair:
    pair = _respelt(gold), _respelt(answer)
    for rule in (_parameter_renamed, _argument_renamed, _in_radians, _column_as_tuple, _unpacked):
        pair = _in_either_order(rule, *pair)
    return pair[0], _unlabelled(*pair)


def is_same_text(first: str, second: str) -> bool:
    """But for spaces, other than those that part two numbers."""
    return bool(first) and _PIECE.findall(first) == _PIECE.findall(second)


def _in_either_order(rule: Callable[[str, str], str], first: str, second: str) -> Pair:
    """A rule rewrites its first argument, given its second."""
    second = rule(second, first)
    return rule(first, second), second


def _respelt(answer: str) -> str:
    answer = answer.replace(r"\$", "").translate(_CHARACTERS)
    for pattern, replacement in _SPELLINGS:
        answer = pattern.sub(replacement, answer.strip(" \n"))
    return answer.strip()


def _parameter_renamed(own: str, other: str) -> str:
    """`3t for some integer t` is `3k`. Two stated ranges might differ, so those are left."""
    words = _TEXT.sub(r" \1 ", own)
    if not (ranging := _RANGING.search(words)) or _RANGING.search(_TEXT.sub(r" \1 ", other)):
        return own
    own, letter = words[: ranging.start()].strip(), next(filter(None, ranging.groups()), "")
    unmatched = _letters(other.rpartition("=")[2]) - _letters(own)
    if letter not in _letters(other) and len(unmatched) == 1:
        return _renamed(own, letter, *unmatched)
    return own


def _argument_renamed(own: str, other: str) -> str:
    ours, theirs = _DEFINITION.match(own), _DEFINITION.match(other)
    if ours and theirs and ours[1] == theirs[1] and theirs[2] not in _letters(own):
        return _renamed(own, ours[2], theirs[2])
    return own


def _in_radians(own: str, other: str) -> str:
    is_in_radians = r"\pi" in other and r"\circ" not in other
    return _DEGREES.sub(r"\\frac{\1\\pi}{180}", own) if is_in_radians else own


def _column_as_tuple(own: str, other: str) -> str:
    if (column := _COLUMN.fullmatch(own)) and other.startswith("("):
        entries = filter(str.strip, column[2].split(r"\\"))
        return f"({', '.join(entries)})"
    return own


def _unpacked(own: str, other: str) -> str:
    """`(a, b) = (1, 2)` is `a = 1, b = 2`."""
    if (tuples := _TUPLES.fullmatch(own)) and other.count("=") > 1:
        names, values = map(_TOP_COMMA.split, tuples.groups())
        if len(names) == len(values):
            return ", ".join(map("{}={}".format, names, values))
    return own


def _unlabelled(gold: str, answer: str) -> str:
    """A bare list has no order, so it cannot say which label belongs to which value."""
    words = _TEXT.sub(r" \1 ", answer).strip()
    if "," in gold and not re.search(r"[=:(\[]|,\S?\d{3}", gold) and _LABEL.match(words):
        return _LABEL.sub(", ", words).lstrip(", ")
    return answer


def _letters(text: str) -> set[str]:
    return {each for each in _COMMAND_OR_LETTER.findall(text) if len(each) == 1} - _CONSTANTS


def _renamed(text: str, old: str, new: str) -> str:
    return _COMMAND_OR_LETTER.sub(lambda found: new if found[0] == old else found[0], text)
