"""Reads the records of a data file: JSON Lines or one JSON array, gzipped or not."""

import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from booststep_harness.errors import BoostStepError
from booststep_harness.storage.text import encodable


@dataclass(frozen=True)
class Record:
    fields: dict[str, Any]
    place: str

    def text(self, name: str) -> str:
        """A required field, named in any letter case."""
        respelt = (key for key in self.fields if key.strip().lower() == name.lower())
        value = self.fields.get(name if name in self.fields else next(respelt, name))
        if value is None:
            found = ", ".join(self.fields) or "none"
            raise self.error(f"'{name}' is missing or null (fields: {found}). Add it.")
        if not isinstance(value, str):
            raise self.error(f"'{name}' is a {type(value).__name__}. Write it as one string.")
        return encodable(value)

    def error(self, cause: str) -> BoostStepError:
        return BoostStepError(f"{self.place}: {cause}")


def read_records(path: Path) -> Iterator[Record]:
    content = _read_text(path)
    if content.lstrip().startswith("["):
        for number, value in enumerate(_parse(content, path, first_line=1), 1):
            yield _record(value, f"{path}, item {number}")
        return
    # Not splitlines(), which also breaks at separators that JSON allows inside a string.
    for number, line in enumerate(content.split("\n"), 1):
        if line.strip():
            yield _record(_parse(line, path, first_line=number), f"{path}, line {number}")


def _read_text(path: Path) -> str:
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            return file.read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BoostStepError(f"{path}, line {line}: not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise BoostStepError(f"Cannot read {path}: {error}. Replace the file.") from None


def _parse(content: str, path: Path, first_line: int) -> Any:
    try:
        # Numbers keep their spelling, so that an answer of 0.50 is not retyped.
        return json.loads(content, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        raise BoostStepError(
            f"{path}, line {first_line + error.lineno - 1}, column {error.colno}: not valid JSON "
            f"({error.msg}). Write one JSON object per line, with each backslash doubled."
        ) from None


def _record(value: object, place: str) -> Record:
    if not isinstance(value, dict):
        raise BoostStepError(f"{place}: not a JSON object. Write each record as {{...}}.")
    return Record(value, place)
