"""Compares answers with Math-Verify, in a process that ends itself when one takes too long."""

import json
import subprocess
import sys
import threading
from pathlib import Path

from booststep_harness.errors import BoostStepError

TIMEOUT = 5.0
# Run by its path: with -m, a file in the user's working folder could shadow a library.
_WORKER = Path(__file__).with_name("symbolic_worker.py")


class SymbolicChecker:
    """Safe to call from any thread.

    It does not use multiprocessing, which would run the user's script again in the worker.
    """

    def __init__(self, timeout: float = TIMEOUT) -> None:
        self._timeout = timeout
        self._lock = threading.Lock()
        self._worker: subprocess.Popen[bytes] | None = None

    def equal(self, gold: str, answer: str) -> bool | None:
        """None where the comparison did not end in time."""
        if gold.strip() == answer.strip():
            return True
        with self._lock:
            self._worker = self._worker or self._start()
            assert self._worker.stdin and self._worker.stdout
            self._worker.stdin.write(json.dumps([gold, answer]).encode() + b"\n")
            self._worker.stdin.flush()
            if verdict := self._worker.stdout.readline():
                return bool(json.loads(verdict))
            self._end_worker()
            return None

    def close(self) -> None:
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
