"""Compares answers with Math-Verify, in a process that ends itself when one takes too long."""

import json
import subprocess
import sys
import threading

from booststep_harness.errors import BoostStepError

TIMEOUT = 5.0
_WORKER = "booststep_harness.answers.symbolic_worker"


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
            if self._worker is None or self._worker.poll() is not None:
                self._worker = self._start()
            assert self._worker.stdin and self._worker.stdout
            self._worker.stdin.write(json.dumps([gold, answer]).encode() + b"\n")
            self._worker.stdin.flush()
            if verdict := self._worker.stdout.readline():
                return bool(json.loads(verdict))
            self._worker.communicate()
            return None

    def close(self) -> None:
        if worker := self._worker:
            worker.kill()
            with self._lock, worker:
                self._worker = None

    def _start(self) -> "subprocess.Popen[bytes]":
        worker = subprocess.Popen(
            [sys.executable, "-m", _WORKER, str(self._timeout)],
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
                f"Math-Verify does not work here. To see why, run: {sys.executable} -m {_WORKER} 5"
            )
        return worker
