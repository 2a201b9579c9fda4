"""The run folder: what it holds, who may use it, and with which settings. See docs/runs.md."""

import json
import re
import secrets
import shlex
import shutil
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from booststep_harness.errors import BoostStepError
from booststep_harness.storage.digest import digest
from booststep_harness.storage.files import home, replacing, writing_to
from booststep_harness.storage.journal import Journal

FORMAT_VERSION = 1
DEFAULT_PARENT = "booststep_runs"
_MANIFEST = "run.json"
_CALLS_OF = {"solver": "calls.jsonl", "judge": "judge_calls.jsonl", "critic": "critic_calls.jsonl"}
_LONGEST_NAME = 60
# A stored identity that lacks one of these was made with this value.
_IMPLIED = {"query": "first_try", "rank": 1, "prompts": None}


class RunFolder:
    def __init__(self, run_dir: str | None, identity: dict[str, Any]) -> None:
        """`identity` is all that shapes the answers. A folder with work in it has only one."""
        self.path = Path(run_dir or _new_name(identity)).expanduser().absolute()
        self._is_ours_to_remove = run_dir is None
        self._identity = identity
        self._notes_of_unfinished = home() / "unfinished" / digest(identity)
        self._note = self._notes_of_unfinished / digest(str(self.path))
        with ExitStack() as on_failure:
            on_failure.callback(self._lock().release)
            self._check_manifest()
            self._open_files = on_failure.pop_all()

    @property
    def has_calls(self) -> bool:
        return _holds_calls(self.path)

    def calls_of(self, role: str) -> Journal:
        return self._journal(_CALLS_OF[role])

    def per_problem_writer(self, name: str) -> Callable[[dict[str, Any]], None]:
        """Appends a problem's record, unless it is already that problem's last."""
        journal = self._journal(f"{name}.jsonl")
        last = {(record["task"], record["id"]): digest(record) for record in journal.recover()}

        def write(record: dict[str, Any]) -> None:
            if last.get((record["task"], record["id"])) != digest(record):
                journal.append(record)

        return write

    def other_unfinished_runs(self) -> list[Path]:
        notes = (note for note in self._notes_of_unfinished.glob("[!.]*") if note != self._note)
        folders = (Path(note.read_text(encoding="utf-8")) for note in notes)
        return sorted(filter(_holds_calls, folders))

    def mark_started(self, summary: dict[str, Any]) -> None:
        self._write_manifest(summary, finished=False)
        with replacing(self._note) as file:
            file.write(str(self.path).encode())

    def mark_finished(self, summary: dict[str, Any]) -> None:
        self._write_manifest(summary, finished=True)
        self._note.unlink(missing_ok=True)

    def close(self) -> None:
        self._open_files.close()
        if not self.has_calls:
            self._note.unlink(missing_ok=True)
            if self._is_ours_to_remove:
                shutil.rmtree(self.path, ignore_errors=True)

    def _journal(self, file_name: str) -> Journal:
        journal = Journal(self.path / file_name)
        self._open_files.callback(journal.close)
        return journal

    def _lock(self) -> FileLock:
        manifest = self.path / _MANIFEST
        if not manifest.exists() and any(self.path.glob("[!.]*")):
            raise BoostStepError(
                f"run_dir={self.path} holds other files and no {_MANIFEST}. "
                "Name a run folder, an empty folder or a new one."
            )
        lock = FileLock(self.path / ".lock", thread_local=False)
        with writing_to(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                raise BoostStepError(
                    f"Another run is using {self.path}. Wait for it, or choose another run_dir."
                ) from None
        return lock

    def _check_manifest(self) -> None:
        path = self.path / _MANIFEST
        if not path.exists():
            return
        try:
            manifest = json.loads(path.read_bytes())
            version, stored = manifest["format_version"], manifest["identity"]
        except (ValueError, KeyError, TypeError):
            raise BoostStepError(
                f"{path} does not describe a run. Restore it, or choose another run_dir."
            ) from None
        if version != FORMAT_VERSION:
            raise BoostStepError(
                f"{self.path} has format version {version}. Upgrade booststep-harness to open it."
            )
        stored = {**_IMPLIED, **stored}
        changes = [
            f"  {name} was {stored.get(name, 'unused')} and is now {value}"
            for name, value in self._identity.items()
            if stored.get(name) != value
        ]
        if changes and self.has_calls:
            lines = [f"{self.path} holds a run with other settings:", *changes]
            raise BoostStepError(
                "\n".join([*lines, "Use the old ones to resume it, or choose another run_dir."])
            )

    def _write_manifest(self, summary: dict[str, Any], finished: bool) -> None:
        manifest = {
            "format_version": FORMAT_VERSION,
            "finished": finished,
            "identity": self._identity,
            **summary,
        }
        with replacing(self.path / _MANIFEST) as file:
            file.write(json.dumps(manifest, indent=2).encode() + b"\n")


def resume_option(run_dir: str | Path) -> str:
    """What to add to a command to resume this folder, ready to paste into a shell."""
    return f"run_dir={shlex.quote(str(run_dir))}"


def _holds_calls(folder: Path) -> bool:
    calls = folder / _CALLS_OF["solver"]
    return calls.is_file() and calls.stat().st_size > 0


def _new_name(identity: dict[str, Any]) -> Path:
    model = re.sub(r"[^\w.-]", "_", Path(identity["model"]).name)[:_LONGEST_NAME]
    parts = (time.strftime("%Y%m%d-%H%M%S"), identity["strategy"], model, secrets.token_hex(2))
    return Path(DEFAULT_PARENT, "-".join(parts))
