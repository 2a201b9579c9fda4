"""Finds a bank by its name or its path."""

import json
from collections.abc import Callable
from pathlib import Path

from booststep_harness.bank.bank import Bank
from booststep_harness.bank.layout import Entry, read_bank_file
from booststep_harness.bank.sentences import split_sentences
from booststep_harness.errors import BoostStepError, suggest
from booststep_harness.storage.downloads import Source, local_copy
from booststep_harness.storage.files import PACKAGE_DIR
from booststep_harness.storage.records import read_records

_BANK_DATA = PACKAGE_DIR / "bank_data"


def published_source(name: str) -> Source:
    catalog = json.loads((_BANK_DATA / "sources.json").read_text(encoding="utf-8"))
    return Source(**catalog[name]["source"])


def _math_train() -> list[Entry]:
    path = local_copy("math/train.jsonl.gz") or published_source("math_train").fetch()
    rows = {row.text("unique_id"): row for row in read_records(path)}
    # PRM800K's split adds 4,500 of MATH's test problems. Sorting gives both files one order.
    return [
        Entry(rows[name].text("problem"), split_sentences(rows[name].text("solution")))
        for name in sorted(rows)
        if name.startswith("train/")
    ]


NAMED_BANKS: dict[str, Callable[[], list[Entry]]] = {
    "paper": lambda: read_bank_file(published_source("paper").fetch()),
    "math_train": _math_train,
    "starter": lambda: read_bank_file(_BANK_DATA / "starter.jsonl"),
}


def open_bank(name_or_path: str) -> Bank:
    if name_or_path in NAMED_BANKS:
        return Bank(name_or_path, NAMED_BANKS[name_or_path]())
    path = Path(name_or_path).expanduser()
    if not path.is_file():
        raise BoostStepError(
            f"bank={name_or_path} is not a named bank, and there is no file {path.absolute()}. "
            f"{suggest(name_or_path, NAMED_BANKS)}"
        )
    return Bank(name_or_path, read_bank_file(path))
