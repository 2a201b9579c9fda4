"""Which option an answer picks: by its letter or its value, and never by being nearest."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from booststep_harness.answers.symbolic import SymbolicChecker
from booststep_harness.answers.wording import plain, unbraced
from booststep_harness.problem import LETTERS

_LEAD_IN = r"(?:(?i:option|choice|answer)(?: is)?:? ?)*"
_LETTER_ALONE = re.compile(_LEAD_IN + r"[(\[]? ?([A-Za-z]) ?[)\].]?")
_LETTER_BESIDE_A_VALUE = re.compile(
    _LEAD_IN + r"(?:\(([A-Z])\).+|\(([a-z])\) .+|([A-Z])(?:\)|[.:] ).+)|.+ \(([A-Z])\)"
)
_SECOND_LETTER = re.compile(r"\(([A-Z])\)|[).] ?(?:,|or|and) ([A-Z])\b")
WORDS_ALONE = re.compile(r"[^\d\\]*[^\W\d]{4}[^\d\\]*")
_AMOUNT = re.compile(r"(?:Rs\.? ?|\$ ?)?(-?[\d.,/]+)(?: ?[^\W\d]{3}[^\d]*)?")
_ROOT = re.compile(r"√ ?(\w+|\([^()]*\))")


@dataclass(frozen=True)
class Choice:
    letter: str | None  # None where the answer is no option.
    by: Literal["letter", "text", "value"]  # Only a value is open to interpretation.
    timed_out: bool = False

    def is_option(self, letter: str, options: Sequence[str]) -> bool:
        """Of two options with the same text, a value picks both and a letter picks one."""
        if self.letter is None or self.by == "letter":
            return self.letter == letter
        return option_text(options, self.letter) == option_text(options, letter)


def option_text(options: Sequence[str], letter: str) -> str:
    return _spelling(options[LETTERS.index(letter)])


def has_duplicates(options: Sequence[str]) -> bool:
    return len(set(map(_spelling, options))) < len(options)


def choose(answer: str, options: Sequence[str], checker: SymbolicChecker) -> Choice:
    lettered = dict(zip(LETTERS, options, strict=False))
    words = unbraced(answer)
    alone = _LETTER_ALONE.fullmatch(words)
    if alone and alone[1] in lettered:
        return Choice(alone[1], "letter")
    # Before a lower-case letter, since an option may be the variable a or the number e.
    for spell in (_spelling, lambda text: _spelling(text).lower()):
        if same := [letter for letter, text in lettered.items() if spell(text) == spell(answer)]:
            return Choice(_only(same, options), "text")
    if labelled := alone or _LETTER_BESIDE_A_VALUE.fullmatch(words):
        letter = "".join(labelled.groups("")).upper()
        others = set(map("".join, _SECOND_LETTER.findall(words))) - {letter}
        return Choice(letter if letter in lettered and not others else None, "letter")
    verdicts = {
        letter: checker.equal(_as_maths(text), answer)
        for letter, text in lettered.items()
        if not WORDS_ALONE.fullmatch(plain(text))  # As products of letters, "mean" is "name".
    }
    equal = (letter for letter, verdict in verdicts.items() if verdict)
    return Choice(_only(equal, options), "value", None in verdicts.values())


def _only(letters: Iterable[str], options: Sequence[str]) -> str | None:
    """An answer that fits two different options picks neither."""
    first_with_text = {option_text(options, letter): letter for letter in reversed(list(letters))}
    return first_with_text.popitem()[1] if len(first_with_text) == 1 else None


def _spelling(text: str) -> str:
    return plain(text).lstrip(": ").replace(" ", "").replace("dfrac", "frac")


def _as_maths(option: str) -> str:
    text = plain(option).lstrip(": ").replace("\u2013", "-").replace("\u2212", "-")
    if amount := _AMOUNT.fullmatch(text):
        return amount[1]
    return _ROOT.sub(r"\\sqrt{\1}", text)
