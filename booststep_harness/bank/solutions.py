"""Reads worked solutions as PRM800K, MATH, GSM8K and users lay them out."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from booststep_harness.bank.layout import numbered_steps
from booststep_harness.storage.records import PROBLEM_FIELDS, Record, read_records
from booststep_harness.storage.text import encodable

_PRM800K_ANSWER = re.compile(r"\s*# Answer\s+(.*?)\s*\Z", re.DOTALL)
_GSM8K_ANSWER = re.compile(r"\s*^#### *(.+?)\s*\Z", re.MULTILINE)
_GSM8K_CALCULATION = re.compile(r"<<[^<>]*>>")
_SOLUTION_FIELDS = ("solution", "rationale", "reasoning", "answer")


@dataclass(frozen=True)
class Worked:
    problem: str
    text: str
    steps: tuple[str, ...]  # Empty where the source does not split its solutions.
    place: str


def read_solutions(paths: Iterable[Path]) -> Iterator[Worked]:
    solved_in_prm800k: set[str] = set()
    for record in (record for path in paths for record in read_records(path)):
        if not isinstance(record.get("label"), dict):
            yield read_solution(record)
        # It has up to dozens of attempts at one problem, which would crowd out other examples.
        elif (worked := _prm800k(record)) and worked.problem not in solved_in_prm800k:
            solved_in_prm800k.add(worked.problem)
            yield worked


def read_solution(record: Record) -> Worked:
    problem = record.text(*PROBLEM_FIELDS)
    steps = numbered_steps(record) if record.get("steps") is None else record.texts("steps")
    if steps := tuple(filter(None, map(str.strip, steps))):
        return Worked(problem, "\n".join(steps), steps, record.place)
    text = record.text(*_SOLUTION_FIELDS).strip()
    if final := _GSM8K_ANSWER.search(text):
        lines = _GSM8K_CALCULATION.sub("", text[: final.start()]).split("\n")
        *earlier, last = [line.strip() for line in lines if line.strip()] or [""]
        steps = (*earlier, _with_answer(last, final[1]))
        return Worked(problem, "\n".join(steps), steps, record.place)
    if not text or (len(text.split()) == 1 and record.get(*_SOLUTION_FIELDS[:-1]) is None):
        raise record.error("there is no worked solution. Put one in a field named 'solution'.")
    return Worked(problem, text, (), record.place)


def _prm800k(record: Record) -> Worked | None:
    """None unless its labellers followed it to the right answer and found no step wrong."""
    try:
        label, problem = record.fields["label"], record.fields["question"]["problem"]
        if label["finish_reason"] != "solution":
            return None
        texts = [_approved_text(step) for step in label["steps"]]
    except (KeyError, IndexError, TypeError, ValueError):
        raise record.error("it has a 'label' but not PRM800K's layout. Remove it.") from None
    if not texts or None in texts:
        return None
    *earlier, last = (encodable(str(text)).strip() for text in texts)
    if final := _PRM800K_ANSWER.search(last):
        last = _with_answer(last[: final.start()], final[1])
    steps = tuple(filter(None, [*earlier, last]))
    return Worked(encodable(problem), "\n".join(steps), steps, record.place)


def _approved_text(step: dict[str, Any]) -> str | None:
    # Records hold numbers as text.
    if step["chosen_completion"] is not None:
        chosen = step["completions"][int(step["chosen_completion"])]
        return None if chosen["rating"] == "-1" else str(chosen["text"])
    if written := step["human_completion"]:
        return written if isinstance(written, str) else str(written["text"])
    return next((c["text"] for c in step["completions"] or () if c["rating"] == "1"), None)


def _with_answer(last_step: str, answer: str) -> str:
    """In a box, since a model copies the way that its example ends."""
    formula = answer[1:-1] if len(answer) > 2 and answer[0] == answer[-1] == "$" else answer
    return rf"{last_step} The answer is $\boxed{{{formula}}}$.".lstrip()
