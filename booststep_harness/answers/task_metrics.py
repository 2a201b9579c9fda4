"""The customary metrics of some benchmarks, and calibration. Most are no mean over problems."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import TypedDict

from booststep_harness.answers.calibration import expected_calibration_error
from booststep_harness.answers.grading import Grade
from booststep_harness.answers.marking import Marking
from booststep_harness.answers.plain_forms import as_phrase


class Item(TypedDict):
    """What these need of one problem. It is JSON, since hosts log it."""

    right: bool  # By rule, as the benchmarks' own graders go.
    accepted: bool  # By the judge, where there is one.
    gold: str
    choice: str | None
    group: str
    overlap: float
    confidence: float | None
    metrics: Sequence[str]


def item(gold: str, marking: Marking, grade: Grade) -> Item:
    overlaps = (_overlap(grade.answer or "", accepted) for accepted in marking.words)
    return Item(
        right=bool(grade.symbolic),
        accepted=bool(grade.symbolic if grade.judge is None else grade.judge),
        gold=gold,
        choice=grade.choice,
        group=marking.group,
        overlap=max(overlaps, default=0),
        confidence=grade.confidence,
        metrics=marking.metrics,
    )


def accuracy(items: Sequence[Item]) -> float:
    return fmean(each["right"] for each in items)


def macro_acc(items: Sequence[Item]) -> float:
    return fmean(map(accuracy, _groups(items)))


def question_em(items: Sequence[Item]) -> float:
    return fmean(all(each["right"] for each in group) for group in _groups(items))


def token_f1(items: Sequence[Item]) -> float:
    return fmean(each["overlap"] for each in items)


def macro_f1(items: Sequence[Item]) -> float:
    from sklearn.metrics import f1_score

    golds, choices = [each["gold"] for each in items], [each["choice"] or "" for each in items]
    labels = sorted({*golds, *choices} - {""})
    return float(f1_score(golds, choices, labels=labels, average="macro", zero_division=0))


def f1a(items: Sequence[Item]) -> float:
    """Of the answers that are true. No reply counts as the wrong one, as it does for accuracy."""
    from sklearn.metrics import f1_score

    is_true = [each["gold"] == "A" for each in items]
    called_true = [true == each["right"] for true, each in zip(is_true, items, strict=True)]
    return float(f1_score(is_true, called_true, zero_division=0))


def score(items: Sequence[Item]) -> float:
    """The mean of a task's other metrics, as SuperGLUE's overall score takes it."""
    return fmean(METRICS[name](items) for name in items[0]["metrics"] if name != "score")


def ece(items: Sequence[Item]) -> float:
    return expected_calibration_error((each["confidence"] or 0, each["accepted"]) for each in items)


METRICS: dict[str, Callable[[Sequence[Item]], float]] = {
    metric.__name__: metric
    for metric in (accuracy, macro_acc, question_em, token_f1, macro_f1, f1a, score, ece)
}


def names_for(first: Item) -> list[str]:
    """The metrics that a task with this problem reports."""
    own = [name for name in first["metrics"] if name != "accuracy"]  # That is symbolic_acc.
    return own if first["confidence"] is None else [*own, "ece"]


def measure(items: Sequence[Item]) -> dict[str, float]:
    return {name: METRICS[name](items) for name in names_for(items[0])} if items else {}


def _groups(items: Sequence[Item]) -> list[list[Item]]:
    groups = defaultdict(list)
    for each in items:
        groups[each["group"]].append(each)
    return list(groups.values())


def _overlap(answer: str, accepted: str) -> float:
    given, wanted = (Counter(as_phrase(text).split()) for text in (answer, accepted))
    return 2 * (given & wanted).total() / ((given + wanted).total() or 1)
