"""Chooses the human pool from training splits, or from the user's files."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from booststep_harness.answers.boxes import final_answer
from booststep_harness.bank.catalog import NAMED_SOLUTIONS, existing_file, published_source
from booststep_harness.bank.sentences import DRAWING
from booststep_harness.datasets import Question, mmlu, superglue
from booststep_harness.datasets.question import in_turns
from booststep_harness.dpmn.demonstrations import Demonstration, search_text
from booststep_harness.dpmn.pool_files import PEOPLE, demonstration_in, read_pool
from booststep_harness.errors import BoostStepError
from booststep_harness.problem import Problem
from booststep_harness.storage.digest import digest
from booststep_harness.storage.downloads import local_files
from booststep_harness.storage.records import read_records
from booststep_harness.storage.text import one_line

# AQuA's writers end by naming the letter, in many ways.
_NAMES_THE_LETTER = re.compile(
    r"(?i:\W*\b(?:the|so|hence|thus|correct|answer|ans|option|choice|is)\b)*\W*\b[A-E]\W*\Z"
)
_LONGEST_NAMING = 60


def _without_reasoning(questions: Iterable[Question]) -> Iterator[Demonstration]:
    return (Demonstration(q.task, q.problem, "", str(q.gold), PEOPLE) for q in questions)


def _superglue() -> Iterator[Demonstration]:
    for task, part in superglue.PARTS.items():
        yield from _without_reasoning(part.questions("train", task))


def _mmlu() -> Iterator[Demonstration]:
    # Its subjects have no training split, only these two beside the test.
    return _without_reasoning(q for split in ("dev", "val") for q in mmlu.questions(split, "mmlu"))


def _math() -> Iterator[Demonstration]:
    for worked in NAMED_SOLUTIONS["math"]():
        if (answer := final_answer(worked.text)) and not DRAWING.search(worked.problem):
            reasoning = one_line(DRAWING.sub("", worked.text))
            yield Demonstration("math", Problem(worked.problem), reasoning, answer, PEOPLE)


def _published(task: str, *local_names: str) -> Iterator[Demonstration]:
    path, *_ = local_files(*local_names) or [published_source(f"{task}_train").fetch()]
    for row in read_records(path):
        with suppress(BoostStepError):  # A user cannot mend a published row, and there are plenty.
            yield demonstration_in(row, task, PEOPLE)


def _aqua() -> Iterator[Demonstration]:
    for example in _published("aqua", "aqua/train.json", "aqua/dev.json"):
        text = example.reasoning
        naming = _NAMES_THE_LETTER.search(text, max(0, len(text) - _LONGEST_NAMING))
        yield replace(example, reasoning=text[: naming.start()] if naming else text)


NAMED_SOURCES: dict[str, Callable[[], Iterable[Demonstration]]] = {
    "superglue": _superglue,
    "mmlu": _mmlu,
    "math": _math,
    "gsm8k": lambda: _published("gsm8k", "gsm8k/train*.jsonl"),
    "aqua": _aqua,
}


def open_source(name: str) -> Iterable[Demonstration]:
    if name in NAMED_SOURCES:
        return NAMED_SOURCES[name]()
    return read_pool(existing_file(name, "source", NAMED_SOURCES))


def choose_pool(
    examples: Iterable[Demonstration], size: int, longest: int
) -> tuple[list[Demonstration], dict[str, int]]:
    """Distinct examples that fit, as evenly from each task as it allows, and those too long."""
    by_task: dict[str, dict[str, Demonstration]] = defaultdict(dict)
    too_long: dict[str, int] = defaultdict(int)
    for example in examples:
        if example.tokens > longest:
            too_long[example.task] += 1
        else:
            by_task[example.task].setdefault(digest(search_text(example.problem)), example)
    shuffled = ([own[key] for key in sorted(own)] for own in by_task.values())
    return in_turns(shuffled)[:size], dict(too_long)
