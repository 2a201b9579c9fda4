"""Solves and grades questions concurrently, storing each piece of work as it is done."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from types import TracebackType
from typing import Any

from booststep_harness import __version__
from booststep_harness.answers.grading import Grader
from booststep_harness.answers.judge import Judge
from booststep_harness.console import say
from booststep_harness.datasets import Question
from booststep_harness.errors import BoostStepError, IncompleteRun, Interrupted
from booststep_harness.models.caller import Caller
from booststep_harness.models.connections import (
    Connection,
    check_solver,
    connect_endpoint,
    connect_solver,
)
from booststep_harness.models.endpoints import DEFAULT_JUDGE, judge_endpoint
from booststep_harness.models.model import Model
from booststep_harness.runs import progress
from booststep_harness.runs.folder import RunFolder, resume_option
from booststep_harness.runs.loop import BackgroundLoop
from booststep_harness.runs.summary import Result, identity, settings_in_effect, summarise_tasks
from booststep_harness.settings import Settings
from booststep_harness.strategies import strategy_named

_MOST_CAUSES_SHOWN = 3


def check_before_running(settings: Settings) -> None:
    """The checks that need no file, no server and no time."""
    strategy_named(settings.strategy)
    check_solver(settings)
    judge_endpoint(settings)


class Run:
    """Use as a context manager: leaving it releases the folder and says how to resume."""

    def __init__(self, settings: Settings) -> None:
        check_before_running(settings)
        self._settings = settings
        self._judge_endpoint = judge_endpoint(settings)
        self._judge_name = settings.judge_model or DEFAULT_JUDGE
        self._strategy = strategy_named(settings.strategy)(settings)
        self._results: list[Result] = []
        self._callers: dict[str, Caller] = {}
        with ExitStack() as opened:
            self._folder = RunFolder(settings.run_dir, identity(settings, self._strategy))
            opened.callback(self._folder.close)
            # Before any other file, since a folder with files and no manifest is not ours.
            self._folder.mark_started(self._description())
            self._announce()
            self._write_trace = self._folder.per_problem_writer("traces")
            self._write_verdict = self._folder.per_problem_writer("verdicts")
            self._loop = BackgroundLoop()
            opened.callback(self._loop.close)
            self._grader = Grader(self._open_judge(opened))
            opened.callback(self._grader.close)
            solver = self._open("solver", connect_solver(settings), opened)
            self._model = Model(solver, settings.model, settings.temperature, settings.max_tokens)
            self._opened = opened.pop_all()

    def __enter__(self) -> "Run":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        with self._opened:
            if error is None:
                self._folder.mark_finished(self.summary())
                say(f"Finished. Calls, traces and verdicts are in {self._folder.path}")
                return
        if not self._folder.has_calls:
            if isinstance(error, KeyboardInterrupt):
                raise Interrupted("Interrupted before any answer had arrived.") from None
            return
        resume = f"All finished calls are kept. {self._how_to_resume()}"
        if isinstance(error, KeyboardInterrupt):
            raise Interrupted(f"Interrupted. {resume}") from None
        if isinstance(error, BoostStepError):
            raise IncompleteRun(f"{error}\n{resume}") from None
        say(resume)

    def evaluate(self, questions: Sequence[Question]) -> list[Result]:
        """A result for every question, or an error once all that can be finished is."""
        results = self._loop.wait_for(self._evaluate_all(questions))
        self._results += results
        return results

    def summary(self) -> dict[str, Any]:
        usage = {role: caller.usage.summary() for role, caller in self._callers.items()}
        return {**self._description(), "usage": usage, "tasks": summarise_tasks(self._results)}

    def _description(self) -> dict[str, Any]:
        judge = self._judge_endpoint
        return {
            "version": __version__,
            "run_dir": str(self._folder.path),
            "settings": {
                **settings_in_effect(self._settings, self._strategy),
                "judge_model": self._judge_name if judge else "none",
                "judge_base_url": judge.url if judge else None,
            },
            **self._strategy.resources(),
        }

    def _announce(self) -> None:
        say(f"{'Resuming' if self._folder.has_calls else 'Run folder:'} {self._folder.path}")
        say(f"If this run stops, nothing finished is lost. {self._how_to_resume()}")
        for path in self._folder.other_unfinished_runs():
            say(
                "An unfinished run has the same settings. To continue it instead of paying again, "
                f"press Ctrl-C and use {resume_option(path)}"
            )

    def _how_to_resume(self) -> str:
        return f"To resume, run the same command with {resume_option(self._folder.path)}"

    def _open(self, role: str, connection: Connection, opened: ExitStack) -> Caller:
        opened.callback(lambda: self._loop.wait_for(connection.backend.close()))
        opened.callback(self._loop.cancel_all)  # Runs first: no call may outlive its backend.
        caller = connection.recording_in(self._folder.calls_of(role), self._settings)
        self._callers[role] = caller
        return caller

    def _open_judge(self, opened: ExitStack) -> Judge | None:
        settings = self._settings
        if (endpoint := self._judge_endpoint) is None:
            cause = "judge_model=none" if settings.judge_model else "No judge key or URL is set"
            say(f"{cause}, so there is no judge_acc. symbolic_acc needs no judge.")
            return None
        caller = self._open("judge", connect_endpoint(endpoint, settings), opened)
        judge = Judge(caller, self._judge_name)
        say(f"Checking the judge, {judge.name} at {endpoint.url}")
        self._loop.wait_for(judge.check(settings.timeout))
        return judge

    async def _evaluate_all(self, questions: Sequence[Question]) -> list[Result]:
        tasks = [asyncio.create_task(self._evaluate(question)) for question in questions]
        await progress.watch(tasks, [caller.usage for caller in self._callers.values()])
        failures = [error for task in tasks if (error := task.exception())]
        for failure in failures:
            if not isinstance(failure, BoostStepError):
                raise failure
        if failures:
            causes = Counter(map(str, failures)).most_common(_MOST_CAUSES_SHOWN)
            count = f"No score: {len(failures)} of {len(tasks)} problems could not be finished."
            raise IncompleteRun("\n".join([count, *(cause for cause, _ in causes)]))
        return [task.result() for task in tasks]

    async def _evaluate(self, question: Question) -> Result:
        which = {"task": question.task, "id": question.id}
        model = replace(self._model)
        solution = await self._strategy.solve(question.problem, model)
        self._write_trace(
            {
                **which,
                "problem": asdict(question.problem),
                "solution": asdict(solution),
                "usage": model.usage.totals(),
            }
        )
        grade = await self._grader.grade(question.problem, question.gold, solution)
        judge = self._grader.judge
        self._write_verdict(
            {**which, "gold": question.gold, "judge_model": judge and judge.name, **asdict(grade)}
        )
        return Result(question, solution, grade)
