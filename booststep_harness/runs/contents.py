"""Reads a run folder, whichever processes wrote it and whether or not they have finished."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from booststep_harness.storage.journal import whole_records

CALLS_OF = {"solver": "calls.jsonl", "judge": "judge_calls.jsonl", "critic": "critic_calls.jsonl"}


def worker_folder(folder: Path, worker: int) -> Path:
    return folder / "workers" / str(worker) if worker else folder


def workers(folder: Path) -> list[int]:
    return [0, *sorted(int(p.name) for p in folder.glob("workers/*") if p.name.isdigit())]


def holds_calls(folder: Path) -> bool:
    files = (worker_folder(folder, worker) / CALLS_OF["solver"] for worker in workers(folder))
    return any(file.is_file() and file.stat().st_size for file in files)


def calls(folder: Path, role: str) -> Iterator[dict[str, Any]]:
    for worker in workers(folder):
        yield from whole_records(worker_folder(folder, worker) / CALLS_OF[role])


def latest_records(folder: Path, name: str) -> dict[tuple[str, str], dict[str, Any]]:
    """Each problem's last trace or verdict."""
    latest: dict[tuple[str, str], dict[str, Any]] = {}
    for worker in workers(folder):
        own = whole_records(worker_folder(folder, worker) / f"{name}.jsonl")
        for problem, record in {(r["task"], r["id"]): r for r in own}.items():
            if record.get("at", 0) >= latest.get(problem, {}).get("at", 0):
                latest[problem] = record
    return latest
