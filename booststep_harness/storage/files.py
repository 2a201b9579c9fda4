"""Where our files live, and how a whole file is written."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout
from platformdirs import user_cache_dir

from booststep_harness.errors import BoostStepError

PACKAGE_DIR = Path(__file__).parent.parent


def home() -> Path:
    """The folder of downloads and indexes. Nothing in it was paid for."""
    return Path(os.environ.get("BOOSTSTEP_HOME") or user_cache_dir("booststep")).expanduser()


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Explains a full disk or a read-only folder."""
    try:
        yield
    except OSError as error:
        raise BoostStepError(
            f"Cannot write {path}: {error.strerror or error}. Free some space there, or choose "
            "another folder (run_dir for a run, BOOSTSTEP_HOME for downloads and indexes)."
        ) from None


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Writes a file that readers see either whole or not at all."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                yield file
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def refuse_other_files(folder: Path, marker: str, kind: str) -> None:
    """A folder is ours to write in if it is empty, or holds the file that marks its kind."""
    # In this order, since another process may be creating the marker and then other files.
    if any(folder.glob("[!.]*")) and not (folder / marker).exists():
        raise BoostStepError(
            f"{folder} holds other files and no {marker}. "
            f"Name {kind}, an empty folder or a new one."
        )


@contextmanager
def sole_use_of(folder: Path) -> Iterator[None]:
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(folder / ".lock").acquire(blocking=False)
        except Timeout:
            raise BoostStepError(
                f"Another command is using {folder}. Wait for it, or name another folder."
            ) from None
    with lock:
        yield
