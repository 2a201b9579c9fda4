"""The user's own file of questions and answers."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from pathlib import Path

from booststep_harness.answers.boxes import final_answer
from booststep_harness.datasets.question import Question
from booststep_harness.problem import LETTERS, Problem
from booststep_harness.storage.records import PROBLEM_FIELDS, Record, read_records

_ANSWER_FIELDS = ("answer", "final_answer", "correct_answer", "correct", "gold", "target")
_OPTION_FIELDS = ("options", "choices")
_AFTER_HASHES = re.compile(r"^#### *(.+)\Z", re.MULTILINE)
_IN_DOLLARS = re.compile(r"\$([^$]+)\$")


def own_questions(path: Path, task: str) -> Iterator[Question]:
    places: dict[str, str] = {}
    for number, row in enumerate(read_records(path), 1):
        name = str(number) if row.get("id") is None else row.text("id")
        if places.setdefault(name, row.place) != row.place:
            raise row.error(f"the id '{name}' is also that of {places[name]}. Change one.")
        yield Question(task, name, *asked_in(row))


def asked_in(row: Record) -> tuple[Problem, str]:
    """The problem and its answer, which is a letter where there are options."""
    problem = Problem(row.text(*PROBLEM_FIELDS).strip(), options=_options(row))
    answer = _answer(row)
    if not (problem.text and answer):
        raise row.error("the question or the answer is empty. Fill it in or delete the row.")
    return problem, _letter(answer, problem.options, row)


def _answer(row: Record) -> str:
    if row.get(*_ANSWER_FIELDS) is None and row.get("solution") is not None:
        if boxed := final_answer(row.text("solution")):
            return boxed
        raise row.error(r"the solution has no \boxed{} answer. Add one, or an 'answer' field.")
    text = row.text(*_ANSWER_FIELDS).strip()
    found = _AFTER_HASHES.search(text) or _IN_DOLLARS.fullmatch(text)
    return found[1].strip() if found else final_answer(text) or text


def _options(row: Record) -> tuple[str, ...]:
    if row.get(*_OPTION_FIELDS) is not None:
        options = row.texts(*_OPTION_FIELDS)
    else:
        columns = ((letter, f"option_{letter}", f"choice_{letter}") for letter in LETTERS)
        filled = takewhile(lambda names: row.get(*names) is not None, columns)
        options = tuple(row.text(*names) for names in filled)
        if options and any(row.get(*names) is not None for names in islice(columns, 3)):
            raise row.error(
                f"option {LETTERS[len(options)]} is empty but a later one is not. Fill it."
            )
    if len(options) == 1 or len(options) > len(LETTERS):
        raise row.error(f"it has {len(options)} options. Give from 2 to {len(LETTERS)}, or none.")
    labels = [
        re.match(rf"\s*(?:\({letter}\)|{letter}[).:])", option, re.IGNORECASE)
        for letter, option in zip(LETTERS, options, strict=False)
    ]
    if all(labels):
        options = tuple(label.string[label.end() :] for label in labels if label)
    return tuple(option.strip() for option in options)


def _letter(answer: str, options: tuple[str, ...], row: Record) -> str:
    letters, texts = LETTERS[: len(options)], [option.strip("$") for option in options]
    if not options or answer in letters:
        return answer
    if answer.strip("$") in texts:
        return letters[texts.index(answer.strip("$"))]
    if (letter := answer.strip("().").upper()) in letters:
        return letter
    raise row.error(
        f"the answer '{answer}' is neither an option's letter nor its text. Write the letter: "
        "a position would be ambiguous, as it may count from 0 or from 1."
    )
