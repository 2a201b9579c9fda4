"""VLMEvalKit's runner logs an exception and exits with 0. Where there is no score, we end it."""

from collections.abc import Iterator
from contextlib import contextmanager

from booststep_harness.console import say
from booststep_harness.errors import BoostStepError

RESUME = "--reuse"


@contextmanager
def ending_on_failure(run_name: str, in_runner: bool) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not in_runner:
            raise
        say(str(error) if isinstance(error, BoostStepError) else repr(error))
        say(f"INCOMPLETE: there is no score for {run_name}.")
        raise SystemExit(1) from None
