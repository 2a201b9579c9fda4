"""A pool as a file. A kit's own pools and a user's have the same layout."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from booststep_harness.bank.solutions import read_solution
from booststep_harness.datasets.own_file import asked_in
from booststep_harness.dpmn.demonstrations import Demonstration
from booststep_harness.storage.files import replacing
from booststep_harness.storage.records import Record, read_records
from booststep_harness.storage.text import one_line

PEOPLE = "people"
_REASONING_FIELDS = ("reasoning", "rationale", "solution")


def read_pool(path: Path, written_by: str = PEOPLE) -> list[Demonstration]:
    """Rows that name no task are of one task, named after the file."""
    return [demonstration_in(row, path.name, written_by) for row in read_records(path)]


def write_pool(path: Path, pool: Iterable[Demonstration]) -> None:
    with replacing(path) as file:
        for example in pool:
            row = {
                "task": example.task,
                "question": example.problem.text,
                "options": example.problem.options,
                "answer_form": example.problem.answer_form,
                "reasoning": example.reasoning,
                "answer": example.answer,
                "written_by": example.written_by,
            }
            filled = {name: value for name, value in row.items() if value}
            file.write(json.dumps(filled, ensure_ascii=False).encode() + b"\n")


def demonstration_in(row: Record, task: str, written_by: str) -> Demonstration:
    def optional(*names: str) -> str:
        return "" if row.get(*names) is None else row.text(*names)

    problem, answer = asked_in(row)
    reasoning = optional(*_REASONING_FIELDS)
    if not reasoning and "\n####" in optional("answer"):  # GSM8K's layout.
        reasoning = read_solution(row).text
    return Demonstration(
        optional("task") or task,
        replace(problem, answer_form=optional("answer_form")),
        one_line(reasoning),
        answer,
        optional("written_by") or written_by,
    )
