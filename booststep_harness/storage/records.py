"""Reads the records of a data file, one at a time: JSON Lines, JSON, CSV, TSV or Parquet."""

import csv
import gzip
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from booststep_harness.errors import BoostStepError
from booststep_harness.limits import FILE_BYTES, LINE_CHARACTERS
from booststep_harness.storage.text import encodable

PROBLEM_FIELDS = ("problem", "question")
_SEPARATORS = ",;\t|"
_MOST_LINES_ABOVE_A_HEADER = 20
_LONGEST_CELL = 30_000_000  # A cell may hold an image.


@dataclass(frozen=True)
class Record:
    """Fields may be named in any letter case, and with spaces for underscores."""

    fields: dict[str, Any]
    place: str

    def get(self, *names: str) -> Any:
        """The first of these fields that has a value, or None."""
        if (value := self.fields.get(names[0])) is not None:
            return value
        respelt = {_spelling(key): value for key, value in self.fields.items()}
        values = (respelt.get(_spelling(name)) for name in names)
        return next((value for value in values if value is not None), None)

    def text(self, *names: str) -> str:
        return self._as_text(self._required(names), names[0])

    def texts(self, *names: str) -> tuple[str, ...]:
        """A list of strings. A table's cell spells one in JSON."""
        values = self._required(names)
        if isinstance(values, str):
            with suppress(ValueError, RecursionError):
                values = _loads(values)
        if not isinstance(values, list):
            raise self.error(f"""'{names[0]}' is not a list. Write it as ["...", "..."].""")
        return tuple(self._as_text(value, names[0]) for value in values)

    def error(self, cause: str) -> BoostStepError:
        return BoostStepError(f"{self.place}: {cause}")

    def _required(self, names: Sequence[str]) -> Any:
        if (value := self.get(*names)) is None:
            found = ", ".join(self.fields) or "none"
            spelt = set(map(_spelling, self.fields))
            name = next((name for name in names if _spelling(name) in spelt), names[0])
            raise self.error(f"'{name}' is missing or null (fields: {found}). Add it.")
        return value

    def _as_text(self, value: object, name: str) -> str:
        if not isinstance(value, str | int):
            raise self.error(f"'{name}' is a {type(value).__name__}. Write it as one string.")
        return encodable(str(value))


def read_records(path: Path) -> Iterator[Record]:
    kind = Path(path.name.lower().removesuffix(".gz")).suffix
    if kind in (".xlsx", ".xls", ".ods", ".numbers"):
        raise BoostStepError(f"{path} is a spreadsheet. Save it as CSV (UTF-8).")
    if path.is_file():
        _check_size(path.stat().st_size, path)
    return {".csv": _table, ".tsv": _table, ".parquet": _parquet}.get(kind, _json)(path)


def _check_size(size: int, path: Path) -> None:
    if size > FILE_BYTES:
        raise BoostStepError(f"{path} holds over {FILE_BYTES:,} bytes. Use a part of it.")


def _spelling(name: str) -> str:
    return re.sub(r"[\s_]+", "_", name.strip().lower())


def _lines(path: Path) -> Iterator[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    number = size = 0
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
            while line := file.readline(LINE_CHARACTERS + 1):
                number += 1
                if len(line) > LINE_CHARACTERS:
                    raise BoostStepError(
                        f"{path}, line {number}: over {LINE_CHARACTERS:,} characters. "
                        "Write one record on each line."
                    )
                _check_size(size := size + len(line), path)
                line.encode()  # Decoding reads ahead, so it could not name the line.
                yield line
    except UnicodeEncodeError:
        raise BoostStepError(f"{path}, line {number}: not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise BoostStepError(f"Cannot read {path}: {error}. Check or replace the file.") from None


def _json(path: Path) -> Iterator[Record]:
    lines = _lines(path)
    is_first = True
    for number, line in enumerate(lines, 1):
        if not (start := line.strip()):
            continue
        if is_first and (start == "{" or start.startswith("[")):
            whole = _parse("".join([line, *lines]), path, number)
            for item, value in enumerate(whole if isinstance(whole, list) else [whole], 1):
                yield _record(value, f"{path}, item {item}")
        else:
            yield _record(_parse(line.rstrip("\n"), path, number), f"{path}, line {number}")
        is_first = False


def _loads(content: str) -> Any:
    # Numbers keep their spelling, so that an answer of 0.50 is not retyped.
    return json.loads(content, parse_int=str, parse_float=str)


def _parse(content: str, path: Path, first_line: int) -> Any:
    try:
        return _loads(content)
    except json.JSONDecodeError as error:
        raise BoostStepError(
            f"{path}, line {first_line + error.lineno - 1}, column {error.colno}: not valid JSON "
            f"({error.msg}). Write one JSON object per line, with each backslash doubled."
        ) from None
    except RecursionError:
        raise BoostStepError(
            f"{path}, line {first_line}: it is nested too deeply. Write flat records."
        ) from None


def _record(value: object, place: str) -> Record:
    if not isinstance(value, dict):
        raise BoostStepError(f"{place}: not a JSON object. Write each record as {{...}}.")
    return Record(value, place)


def _table(path: Path) -> Iterator[Record]:
    lines = _lines(path)
    top = list(islice(lines, _MOST_LINES_ABOVE_A_HEADER + 1))
    skipped, separator = _find_header(top, path)
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    rows = csv.reader(chain(top[skipped:], lines), delimiter=separator, strict=True)
    place = f"{path}, line {skipped + 1}"
    try:
        header = [name.strip() for name in next(rows)]
        ((commonest, times),) = Counter(map(_spelling, filter(None, header))).most_common(1)
        if times > 1:
            raise BoostStepError(f"{place}: two columns are named '{commonest}'. Rename one.")
        while True:
            place = f"{path}, line {skipped + rows.line_num + 1}"
            if (row := next(rows, None)) is None:
                return
            if any(cell.strip() for cell in row[len(header) :]):
                raise BoostStepError(
                    f"{place}: more cells than the header has. "
                    f"Put double quotes around a cell that holds {separator!r}."
                )
            cells = [cell.strip() or None for cell in row]
            if any(cells) and [cell or "" for cell in cells] != header:
                named = {name: cell for name, cell in zip_longest(header, cells) if name}
                yield Record(named, place)
    except csv.Error as error:
        raise BoostStepError(
            f"{place}: not valid CSV ({error}). Close each quote, and double those inside a cell."
        ) from None


def _find_header(top: Sequence[str], path: Path) -> tuple[int, str]:
    """The first line that names a column of problems among others, and its separator."""
    for skipped, line in enumerate(top):
        for separator in _SEPARATORS:
            names = {_spelling(name.strip().strip('"')) for name in line.split(separator)} - {""}
            if len(names) > 1 and names.intersection(PROBLEM_FIELDS):
                return skipped, separator
    raise BoostStepError(
        f"{path} has no header that names a 'problem' or 'question' column and another. "
        "Start it with a line such as: question,answer"
    )


def _parquet(path: Path) -> Iterator[Record]:
    import pyarrow.parquet

    try:
        batches = pyarrow.parquet.ParquetFile(path).iter_batches(batch_size=1024)
        for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
            yield Record(_loads(json.dumps(row, default=str)), f"{path}, row {number}")
    except (OSError, pyarrow.ArrowException) as error:
        raise BoostStepError(f"Cannot read {path}: {error} Check or replace the file.") from None
