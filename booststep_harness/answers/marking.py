"""Whether an answer is right by rule, under its benchmark's allowances."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from booststep_harness.answers import plain_forms
from booststep_harness.answers.choices import Choice, choose
from booststep_harness.answers.symbolic import SymbolicChecker
from booststep_harness.answers.wording import plain, unbraced
from booststep_harness.problem import LETTERS, Problem

_LIST_MARKS = re.compile(r"\\(?:begin|end)\{[a-z]+\}|\\(?:left|right)(?![a-z])")
_IN_BRACKETS = re.compile(r"(?:[^=]*=)?\s*(?:[\[(]|\\\{)(.*)(?:[\])]|\\\})(?:\^\S+)?", re.DOTALL)
_BETWEEN_ITEMS = re.compile(r"(?<!\\)[,;&]|\\\\")
_ROUNDED = re.compile(r"(?P<number>-?(?P<digits>\d+\.(?P<decimals>\d{2,}))) ?(?P<percent>%)?")
_RATIO = re.compile(r"^(\d+) ?: ?(\d+)$")
_FEWEST_ROUNDED_DIGITS = 3

Spelling = Literal["", "number", "words", "brackets", "phrase"]
SPELL: dict[Spelling, Callable[[str], str | None]] = {
    "number": plain_forms.as_number,
    "words": plain_forms.as_words,
    "brackets": plain_forms.as_brackets,
    "phrase": plain_forms.as_phrase,
}


@dataclass(frozen=True)
class Marking:
    """What a benchmark accepts beyond the gold answer's own value."""

    unit: str = ""  # It may follow the answer.
    several: bool = False  # The gold answer is a list, and any order is right.
    absolute_tolerance: float = 0.0
    relative_tolerance: float = 0.0
    words: tuple[str, ...] = ()  # The answer is a word: any of these, in any letter case.
    spelling: Spelling = ""  # Or any of them once spelt in this way, which no judge may overrule.
    metrics: tuple[str, ...] = ()  # The benchmark's customary ones, from task_metrics.py.
    group: str = ""  # The subject or the larger question, for those metrics.

    def for_the_judge(self) -> str:
        notes = (
            self.unit and f"The reference answer is in {self.unit}. The unit may be left out.",
            self.several and "Every item of the reference answer is needed, in any order.",
            self.absolute_tolerance
            and f"A number within {self.absolute_tolerance:g} of the reference matches.",
            self.relative_tolerance
            and f"A number within {self.relative_tolerance:.0%} of the reference matches.",
        )
        return " ".join(note for note in notes if isinstance(note, str) and note)


@dataclass(frozen=True)
class Mark:
    right: bool
    timed_out: bool = False
    choice: Choice | None = None


def mark(
    problem: Problem, gold: str, marking: Marking, answer: str, checker: SymbolicChecker
) -> Mark:
    if gold in LETTERS[: len(problem.options)]:
        choice = choose(answer, problem.options, checker)
        return Mark(choice.is_option(gold, problem.options), choice.timed_out, choice)
    if spell := SPELL.get(marking.spelling):
        return Mark(bool(spelt := spell(answer)) and spelt in map(spell, marking.words))
    if marking.words:
        return Mark(unbraced(answer).strip("()").lower() in marking.words)
    equal = _equal(gold, marking, answer, checker)
    return Mark(bool(equal), timed_out=equal is None)


def spaced_list(items: str) -> str:
    """Math-Verify would read the commas in 27,108,135 as those of one large number."""
    return re.sub(r"(?<![\\{]),\s*(?!\\!)", ", ", items)


def _equal(gold: str, marking: Marking, answer: str, checker: SymbolicChecker) -> bool | None:
    tolerances = (marking.absolute_tolerance, marking.relative_tolerance)
    if marking.unit:
        answer = plain(answer).replace(plain(marking.unit), "") or answer
    if not marking.several:
        equal = checker.equal(gold, answer, *tolerances)
        return _rounds_to(gold, answer, checker) if equal is False else equal
    if not any(tolerances):
        return checker.equal(spaced_list(gold), spaced_list(answer))
    return _pair_off(_items(gold), _items(answer), tolerances, checker)


def _rounds_to(gold: str, answer: str, checker: SymbolicChecker) -> bool:
    """Whether the gold answer is the exact answer given, rounded.

    With fewer digits a wrong answer would match by chance, and so might one that is itself a
    decimal. Votes and options do not use this: there, neither side is known to be rounded.
    """
    rounded = _ROUNDED.fullmatch(plain(gold))
    if not rounded or len(rounded["digits"].replace(".", "").strip("0")) < _FEWEST_ROUNDED_DIGITS:
        return False
    if "." in plain(answer) or (value := checker.value(_RATIO.sub(r"\1/\2", answer))) is None:
        return False
    readings = (value, value * 100) if rounded["percent"] and "%" not in answer else (value,)
    return any(f"{each:.{len(rounded['decimals'])}f}" == rounded["number"] for each in readings)


def _items(text: str) -> list[str]:
    text = _LIST_MARKS.sub("", text).strip()
    inside = _IN_BRACKETS.fullmatch(text)
    return [item for item in _BETWEEN_ITEMS.split(inside[1] if inside else text) if item.strip()]


def _pair_off(
    golds: list[str], items: list[str], tolerances: tuple[float, float], checker: SymbolicChecker
) -> bool:
    """Whether each gold item can be given its own matching item. Tolerances can overlap."""
    from scipy.optimize import linear_sum_assignment

    if len(golds) != len(items):
        return False
    misses = [[not checker.equal(gold, item, *tolerances) for item in items] for gold in golds]
    pairs = zip(*linear_sum_assignment(misses), strict=True)
    return not any(misses[gold][item] for gold, item in pairs)
