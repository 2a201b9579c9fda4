"""Compares answers with Math-Verify, in a process that ends itself when one takes too long."""

import asyncio
import json
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeVar

from booststep_harness.answers.notation import in_one_notation, is_same_text, safe_to_read
from booststep_harness.errors import BoostStepError
from booststep_harness.limits import ANSWER_NESTING

T = TypeVar("T")

TIMEOUT = 5.0
# Run by its path: with -m, a file in the user's working folder could shadow a library.
_WORKER = Path(__file__).with_name("symbolic_worker.py")


def _is_too_deep(answer: str) -> bool:
    depths = accumulate((mark in "{[(") - (mark in "}])") for mark in answer)
    return max(depths, default=0) > ANSWER_NESTING


class SymbolicChecker:
    """Safe to call from any thread.

    It does not use multiprocessing, which would run the user's script again in the worker.
    """

    def __init__(self, timeout: float = TIMEOUT) -> None:
        self._timeout = timeout
        self._lock = threading.Lock()
        self._worker: subprocess.Popen[bytes] | None = None
        # Its own thread: in the default pool, waiting comparisons would hold up name look-ups.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="booststep-symbolic")

    async def in_background(self, comparing: Callable[[], T]) -> T:
        """Runs a function that calls `equal`, without stalling the calls in flight."""
        return await asyncio.wrap_future(self._thread.submit(comparing))

    def equal(
        self, gold: str, answer: str, absolute: float = 0, relative: float = 0
    ) -> bool | None:
        """None where the comparison was too deep or slow. Tolerances apply to plain numbers."""
        if gold.strip() == answer.strip():
            return True
        if _is_too_deep(answer):
            return None
        written = safe_to_read(gold, answer)
        verdict: bool | None = self._ask("equal", *written, absolute, relative)
        if verdict is False and (rewritten := in_one_notation(*written)) != written:
            verdict = is_same_text(*rewritten) or self._ask("equal", *rewritten, absolute, relative)
        return verdict

    def value(self, answer: str) -> float | None:
        """The number that it is, if it is one and that is found in time."""
        values: list[float] | None = None if _is_too_deep(answer) else self._ask("values", answer)
        return values[0] if values else None

    def _ask(self, *question: object) -> Any:
        with self._lock:
            self._worker = self._worker or self._start()
            assert self._worker.stdin and self._worker.stdout
            self._worker.stdin.write(json.dumps(question).encode() + b"\n")
            self._worker.stdin.flush()
            if verdict := self._worker.stdout.readline():
                return json.loads(verdict)
            self._end_worker()
            return None

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        if worker := self._worker:
            worker.kill()  # Frees a thread that is waiting on it with the lock.
        with self._lock:
            self._end_worker()

    def _end_worker(self) -> None:
        if self._worker:
            self._worker.kill()
            self._worker.communicate()
            self._worker = None

    def _start(self) -> "subprocess.Popen[bytes]":
        worker = subprocess.Popen(
            [sys.executable, _WORKER, str(self._timeout)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C must not end a comparison and pass for a timeout.
        )
        assert worker.stdout
        # Math-Verify answers False to its own internal errors, which would silently score 0.
        if worker.stdout.readline().strip() != b"true":
            worker.communicate()
            raise BoostStepError(
                f"Math-Verify does not work here. To see why, run: {sys.executable} {_WORKER} 5"
            )
        return worker
