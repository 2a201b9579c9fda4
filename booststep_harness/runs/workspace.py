"""What any paid work needs: a folder that keeps each call, the callers and an event loop."""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine, Iterable
from contextlib import ExitStack
from types import TracebackType
from typing import Any, TypeVar

from booststep_harness import __version__
from booststep_harness.console import say
from booststep_harness.errors import BoostStepError, IncompleteRun, Interrupted
from booststep_harness.models.budget import Budget
from booststep_harness.models.caller import Caller
from booststep_harness.models.chat import Tokens
from booststep_harness.models.connections import Connection
from booststep_harness.models.usage import Usage
from booststep_harness.runs import progress
from booststep_harness.runs.folder import RunFolder
from booststep_harness.runs.host import NO_HOST, Host
from booststep_harness.runs.loop import BackgroundLoop
from booststep_harness.settings import Settings

T = TypeVar("T")

_MOST_CAUSES_SHOWN = 3


class Workspace:
    """Use as a context manager: leaving it releases the folder and says how to resume."""

    def __init__(
        self,
        settings: Settings,
        identity: dict[str, Any],
        describe: Callable[[], dict[str, Any]] | None,
        host: Host = NO_HOST,
    ) -> None:
        """Without `describe`, it adds calls to another's run and leaves that run's summary."""
        self._host = host
        self._settings = settings
        self._describe = describe
        self._callers: dict[str, Caller] = {}
        self.usage: dict[str, Usage] = {}
        self._serve: Callable[[], bool] | None = None
        with ExitStack() as opened:
            self.folder = RunFolder(settings.run_dir, identity, host.shard)
            opened.callback(self.folder.close)
            limit = settings.max_cost
            self._budget = Budget(limit, self.folder, host.spent_elsewhere) if limit else None
            if describe:
                self.folder.mark_started(self.summary())
                self._announce()
            self._loop = BackgroundLoop()
            opened.callback(self._loop.close)
            self._opened = opened.pop_all()

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        with self._opened:
            self._loop.cancel_all()  # No call may outlive its backend.
            if error is None:
                if self._describe:
                    self.folder.mark_finished(self.summary())
                    say(f"Finished. The run folder is {self.folder.path}")
                return
        if not self.folder.has_calls:
            if isinstance(error, KeyboardInterrupt):
                raise Interrupted("Interrupted before any answer had arrived.") from None
            return
        resume = f"All finished calls are kept. {self._how_to_resume()}"
        if isinstance(error, KeyboardInterrupt):
            raise Interrupted(f"Interrupted. {resume}") from None
        if isinstance(error, BoostStepError):
            raise IncompleteRun(f"{error}\n{resume}") from None
        say(resume)

    def on_leaving(self, close: Callable[[], None]) -> None:
        """It is called once no work is left running."""
        self._opened.callback(close)

    def abandon(self) -> None:
        """Ends all work, so that every thread that waits for some returns."""
        self._loop.cancel_all()

    def caller(self, role: str, model: str, connection: Connection) -> Caller:
        self.on_leaving(lambda: self._loop.wait_for(connection.backend.close()))
        self._serve = connection.serve or self._serve
        if self._budget and connection.pricing(model, Tokens(input=1)) is None:
            is_solver = model == self._settings.model
            remedy = "Add price_in and price_out" if is_solver else f"Choose another {role}_model"
            raise BoostStepError(
                f"max_cost needs the price of the {role}, {model}, which is not known. "
                f"{remedy}, or remove max_cost."
            )
        store = self.folder.calls_of(role, connection.pricing, self._host.lenders.get(role, ()))
        self._callers[role] = connection.recording_in(store, self._budget, self._settings)
        self.usage[role] = self._callers[role].usage
        return self._callers[role]

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        return self._loop.wait_for(work, meanwhile=self._serve)

    def finish_all(self, problems: Iterable[Coroutine[Any, Any, T]], otherwise: str) -> list[T]:
        """A result for each, or an error once all that can be finished is."""
        return self.wait_for(self._finish_all(problems, otherwise))

    def summary(self) -> dict[str, Any]:
        usage = {role: usage.summary() for role, usage in self.usage.items()}
        where = {"version": __version__, "run_dir": str(self.folder.path)}
        if self._host.name:
            where["graded_by"] = self._host.name
        return {**where, **(self._describe() if self._describe else {}), "usage": usage}

    async def _finish_all(
        self, problems: Iterable[Coroutine[Any, Any, T]], otherwise: str
    ) -> list[T]:
        tasks = [asyncio.create_task(problem) for problem in problems]
        # A host with a thread for each problem shows its own progress.
        await (
            asyncio.wait(tasks) if len(tasks) == 1 else progress.watch(tasks, self.usage.values())
        )
        failures = [error for task in tasks if (error := task.exception())]
        for caller in self._callers.values() if failures else ():
            await caller.drain()
        for failure in failures:
            if not isinstance(failure, BoostStepError):
                raise failure
        if failures:
            causes = Counter(map(str, failures)).most_common(_MOST_CAUSES_SHOWN)
            count = f"{otherwise}: {len(failures)} of {len(tasks)} problems could not be finished."
            raise IncompleteRun("\n".join([count, *(cause for cause, _ in causes)]))
        return [task.result() for task in tasks]

    def _announce(self) -> None:
        say(f"{'Resuming' if self.folder.has_calls else 'Run folder:'} {self.folder.path}")
        say(f"If this run stops, nothing finished is lost. {self._how_to_resume()}")
        if (option_for := self._host.option_for_folder) is None:
            return
        for path in self.folder.other_unfinished_runs():
            say(
                "An unfinished run has the same settings. To continue it instead of paying again, "
                f"press Ctrl-C and use {option_for(path)}"
            )

    def _how_to_resume(self) -> str:
        return f"To resume, run the same command with {self._host.resume_with(self.folder.path)}"
