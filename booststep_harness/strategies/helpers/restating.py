"""Tells when a model has found its answer, and a step only states it or goes over it."""

import re
from collections.abc import Sequence

from booststep_harness.answers.boxes import final_answer

_LONGEST_ANNOUNCEMENT = 150  # Characters. More may be reasoning in words.
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|\n\s*\n")
_CHECKS = re.compile(
    r"\W*(?:(?:now|to|let's|let us|we need to|further|final)\W+)*(?:verif|confirm|double.check)",
    re.IGNORECASE,
)
_IS_DONE = re.compile(
    r"(?:since )?we have already (?!know)|\bno (?:further|additional) steps", re.I
)
_CONCLUDES = re.compile(r"\banswer (?:is|has been)\b|\bis (?:indeed|confirmed)\b", re.IGNORECASE)


def only_announces(step: str, earlier: Sequence[object]) -> bool:
    """Whether it boxes what earlier steps found. It has no working for an example to improve."""
    if not (earlier and (answer := final_answer(step))):
        return False
    rest = step.replace(answer, "")
    return "=" not in rest and len(rest) <= _LONGEST_ANNOUNCEMENT


def only_restates(steps: Sequence[str]) -> bool:
    """Whether the last step goes over the one before it, and ends on the same value.

    A false alarm would end a solution before its answer, so one sign is never enough.
    """
    endings = [_ending(step) for step in steps[-2:]]
    values = [_NUMBER.findall(ending)[-1:] for ending in endings]
    if len(values) < 2 or not values[0] or values[0] != values[1]:
        return False
    before, last = steps[-2:]
    signs = (
        _CHECKS.match(last),
        _IS_DONE.search(last),
        _CONCLUDES.search(endings[-1]),
        _CHECKS.match(before) or _CONCLUDES.search(endings[-2]),
        endings[-1] == endings[-2],
    )
    return sum(map(bool, signs)) >= 2


def _ending(step: str) -> str:
    """Its last sentence that has a number."""
    sentences = _SENTENCE_END.split(step.strip())
    return next((each for each in reversed(sentences) if _NUMBER.search(each)), "")
