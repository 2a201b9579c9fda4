"""The bank file layout: one JSON object per line with `problem`, `Step 1`, `Step 2`, ..."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from booststep_harness.errors import BoostStepError
from booststep_harness.limits import BANK_STEPS
from booststep_harness.storage.files import replacing
from booststep_harness.storage.records import PROBLEM_FIELDS, Record, read_records

_NUMBERED_STEP = re.compile(r"\s*step[\s_-]*(\d+)\W*", re.IGNORECASE)


class Entry(NamedTuple):
    problem: str
    steps: tuple[str, ...]


def read_bank_file(path: Path) -> list[Entry]:
    entries, steps = [], 0
    for row in read_records(path):
        entries.append(Entry(row.text(*PROBLEM_FIELDS), numbered_steps(row)))
        if (steps := steps + len(entries[-1].steps)) > BANK_STEPS:
            raise row.error(f"the bank has over {BANK_STEPS:,} steps. Use a part of it.")
    if not steps:
        raise BoostStepError(
            f"{path} holds no steps. Each line of a bank looks like "
            '{"problem": "...", "Step 1": "...", "Step 2": "..."}. '
            "`booststep bank build` makes one from whole solutions."
        )
    return entries


def write_bank_file(path: Path, entries: Iterable[Entry]) -> None:
    with replacing(path) as file:
        for problem, steps in entries:
            row = {"problem": problem, **{f"Step {n}": step for n, step in enumerate(steps, 1)}}
            file.write(json.dumps(row, ensure_ascii=False).encode() + b"\n")


def numbered_steps(record: Record) -> tuple[str, ...]:
    # The authors' loader takes any key that contains "Step". Tables pad short rows with nulls.
    keys = [
        key
        for key, value in record.fields.items()
        if ("Step" in key or _NUMBERED_STEP.fullmatch(key)) and not _is_padding(value)
    ]
    # A tool that sorts keys puts Step 10 before Step 2. Keys with no number keep their places.
    numbers = {key: int(match[1]) for key in keys if (match := _NUMBERED_STEP.fullmatch(key))}
    in_order = iter(sorted(numbers, key=numbers.__getitem__))
    return tuple(record.text(next(in_order) if key in numbers else key) for key in keys)


def _is_padding(value: object) -> bool:
    return value is None or isinstance(value, float)  # NaN is the only float that records hold.
