"""Marks a task's error in its log, where the summarizer finds it."""

from collections.abc import Iterator
from contextlib import contextmanager

from booststep_harness.console import say
from booststep_harness.errors import BoostStepError

FAILURE_HEADING = "This task failed:"


@contextmanager
def logging_failure() -> Iterator[None]:
    try:
        yield
    except BoostStepError as error:
        say(f"{FAILURE_HEADING}\n{error}")
        raise
