"""Solves and grades questions concurrently, storing each piece of work as it is done."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from booststep_harness.answers.grading import Grade, Grader
from booststep_harness.answers.judge import Judge
from booststep_harness.backends.connections import check_solver, connect_solver
from booststep_harness.backends.endpoints import critic_endpoint, judge_endpoint
from booststep_harness.backends.options import Role
from booststep_harness.calls.checks import check_works
from booststep_harness.calls.model import Model
from booststep_harness.calls.usage import Usage
from booststep_harness.console import say
from booststep_harness.datasets import Question
from booststep_harness.errors import BoostStepError
from booststep_harness.limits import QUESTION_CHARACTERS
from booststep_harness.options import Effect
from booststep_harness.problem import Problem, Solution
from booststep_harness.runs.evidence import evidence_of
from booststep_harness.runs.host import NO_HOST, Host
from booststep_harness.runs.identity import (
    check_wording,
    earlier_work,
    identity_of,
    loaded_strategy,
)
from booststep_harness.runs.judging import with_judge
from booststep_harness.runs.naming import with_models
from booststep_harness.runs.probes import reasoning_depth, switches
from booststep_harness.runs.repairs import Repairs
from booststep_harness.runs.settings import Settings, options_of
from booststep_harness.runs.summary import Result, settings_in_effect, summarise_tasks
from booststep_harness.runs.traces import USAGE_OF, StoredTraces, solution_in, trace_of
from booststep_harness.runs.workspace import Workspace


def check_before_running(settings: Settings, host: Host = NO_HOST) -> None:
    """The checks that need no file, no server and no time."""
    kind = settings.strategy.kind
    options_of(settings.strategy)
    kind.check(settings.strategy_options)
    if kind.default_temperature and not (settings.solver.temperature or kind.may_be_greedy):
        raise BoostStepError(
            f"At temperature=0, strategy={settings.run.strategy} would pay for the same sample "
            f"several times. Raise it, or leave it out to get {kind.default_temperature}."
        )
    check_solver(settings, host.models)
    if judge_endpoint(settings) is None and settings.run.logical_consistency:
        raise BoostStepError(
            "logical_consistency needs the judge. Set OPENAI_API_KEY or judge_base_url, and leave "
            "out judge_model=none."
        )
    if kind.uses_critic:
        critic_endpoint(settings)


class Run:
    """Use as a context manager: leaving it releases the folder and says how to resume."""

    def __init__(
        self,
        settings: Settings,
        host: Host = NO_HOST,
        judged: bool = True,
        expected: Sequence[Question] = (),
    ) -> None:
        """`judged` is false where the host grades every answer by itself.

        A folder that cannot take the `expected` questions is refused before it is touched.
        """
        check_before_running(settings, host)
        self._needs_judge = judged or settings.run.logical_consistency
        roles: list[Role] = ["solver", "critic"]
        settings = with_models(settings, [*roles, "judge"] if self._needs_judge else roles)
        self.settings = settings
        self._results: list[Result] = []
        self._are_checked, self._checking = False, threading.Lock()
        with ExitStack() as opened:
            self._strategy = opened.enter_context(loaded_strategy(settings))
            identity = identity_of(settings, self._strategy)
            self._earlier = earlier = earlier_work(settings, identity)
            if earlier:
                earlier.check(expected, StoredTraces(earlier.folder))
                identity = earlier.manifest["identity"]
                made_with = f", which were made with {earlier.options}" * bool(earlier.options)
                say(f"Grading the stored solutions of an earlier release{made_with}.")
            self._defaults = sorted(
                settings.values([Effect.ANSWERS]).keys() - settings.given.keys()
            )
            self._space = space = opened.enter_context(
                Workspace(settings, identity, self._description, host)
            )
            self.folder = space.folder.path
            self._stored = StoredTraces(self.folder)
            self._write_trace = space.folder.per_problem_writer("traces", self._stored.traces)
            self._write_verdict = space.folder.per_problem_writer("verdicts", self._stored.verdicts)
            self._judge = self._open_judge() if self._needs_judge else None
            self._grader = Grader(self._judge if judged else None)
            self.checker = self._strategy.checker = self._grader.checker = space.commons.checker
            self.wait_for, self.results_of = space.wait_for, space.results_of
            solver = connect_solver(settings, host.models, space.commons.held)
            self._model = replace(
                space.model("solver", settings, solver), has_continued=self._stored.has_continued
            )
            if self._strategy.uses_critic:
                own = None if critic_endpoint(settings) else solver
                self._model = replace(self._model, critic=space.model("critic", settings, own))
            self._opened = opened.pop_all()

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *exception: Any) -> None:
        self._opened.__exit__(*exception)

    def evaluate(self, questions: Sequence[Question]) -> list[Result]:
        """A result for every question, or an error once all that can be finished is."""
        self.check(questions)
        names = [f"{question.task}:{question.id}" for question in questions]
        results = self._space.finish_all(map(self.solve, questions), "No score", names)
        self._results += results
        return results

    def check(self, questions: Sequence[Question]) -> None:
        """All that must be known before these are paid for."""
        for question in questions:
            if len(question.problem.statement) > QUESTION_CHARACTERS:
                raise BoostStepError(
                    f"Question {question.id} of {question.task} has over {QUESTION_CHARACTERS:,} "
                    "characters. Shorten it or leave it out."
                )
        if self._earlier:
            self._earlier.check(questions, self._stored)
        elif not self._are_checked and not all(map(self._stored.of, questions)):
            check_wording(questions, self._stored, self.folder, self.settings.solver.model)
            self._check_other_models()

    def check_judge(self, settings: Settings) -> None:
        """For a host that will call this judge itself, after all the answers are paid for."""
        if settings.judge.model != "none" and self._judge is None:
            settings = with_judge(settings.with_options(run_dir=str(self.folder)))
            self._check_judge(Judge(self._space.model("judge", settings)))

    def abandon(self) -> None:
        self._space.abandon()

    @property
    def usage(self) -> dict[str, Usage]:
        return self._space.usage

    def absorb(self, results: Sequence[Result], usage: Mapping[str, Usage]) -> None:
        """Adds work that `evaluate` did not do, such as another process's, to the summary."""
        self._results += results
        for role, spent in usage.items():
            self.usage.setdefault(role, Usage()).absorb(spent)

    def summary(self) -> dict[str, Any]:
        return self._space.summary()

    def _description(self) -> dict[str, Any]:
        settings, defaults = settings_in_effect(self.settings, self._needs_judge), self._defaults
        if earlier := self._earlier:
            made_with = earlier.manifest["identity"]
            settings |= {name: made_with.get(name) for name in earlier.changed if name in settings}
            defaults = earlier.manifest.get("defaults", [])
        return {
            "defaults": defaults,
            "settings": settings,
            **self._strategy.resources,
            "tasks": summarise_tasks(self._results),
        }

    def _open_judge(self) -> Judge | None:
        if judge_endpoint(self.settings):
            return Judge(self._space.model("judge", self.settings))
        cause = "judge_model=none" if self.settings.judge.model else "No judge key or URL is set"
        self._say_once(f"{cause}, so there is no judge_acc. symbolic_acc needs no judge.")
        return None

    def _check_other_models(self) -> None:
        """Before the first solution is paid for. Grading stored ones puts nothing at risk."""
        with self._checking:
            if self._are_checked:
                return
            if self._judge:
                self._check_judge(self._judge)
            if critic := self._model.critic:
                self._say_once(f"Checking the critic, {critic.name}")
                ask, timeout = partial(self._strategy.check_critic, critic), self._timeout
                remedy = (
                    "Name one with critic_model, and with critic_base_url if another server has it."
                )
                self._space.wait_for(check_works(ask, timeout, f"critic ({critic.name})", remedy))
            self._are_checked = True

    def _check_judge(self, judge: Judge) -> None:
        self._say_once(f"Checking the judge, {judge.name}")
        self._space.wait_for(judge.check(self._timeout))

    def _say_once(self, message: str) -> None:
        """For all the arms that run together."""
        self._space.commons.held.once(message, lambda: say(message))

    @property
    def _timeout(self) -> float | None:
        return self.settings.limits.timeout

    async def solve(self, question: Question) -> Result:
        """Solves and grades it. `check` comes first, and `absorb` adds it to the summary."""
        problem = question.problem
        own: dict[str, Any] = {
            "private": problem.private,
            "affinity": f"{question.task} {question.id}",
        }
        critic = self._model.critic and replace(self._model.critic, **own)
        repeat = question.repeat if self._model.temperature else 0
        repairs = Repairs(problem, self._strategy.prompts, self.settings.run.repairs)
        model = replace(self._model, **own, repeat=repeat, critic=critic, repaired=repairs)
        repairs.model = model
        solution, usage = self._stored_solution(question) or await self._solved(question, model)
        grade = await self._grader.grade(problem, question.gold, question.marking, solution)
        grade = await self._probed(grade, problem, solution, replace(model))
        judge = self._grader.judge
        self._write_verdict(
            {
                **{"task": question.task, "id": question.id, "gold": question.gold},
                **{"judge_model": judge and judge.name, **asdict(grade)},
                **evidence_of(question, grade),
            }
        )
        return Result(question, solution, grade, usage.spans)

    async def _solved(self, question: Question, model: Model) -> tuple[Solution, Usage]:
        solution = await self._strategy.solve(question.problem, model)
        if not isinstance(solution, Solution):
            raise BoostStepError(
                f"{self.settings.run.strategy} returned a {type(solution).__name__}. Return "
                "Solution(reply.text, reply.cut_off)."
            )
        solution = await model.repaired(solution)
        usage = {"solver": model.usage, **({"critic": model.critic.usage} if model.critic else {})}
        self._write_trace(trace_of(question, solution, usage))
        return solution, model.usage

    def _stored_solution(self, question: Question) -> tuple[Solution, Usage] | None:
        if (trace := self._stored.of(question)) is None:
            return None
        usages = {}
        for role, model in (("solver", self._model), ("critic", self._model.critic)):
            if model is None or USAGE_OF[role] not in trace:
                continue
            usage = model.caller.reuse(trace["calls"][role]) if "calls" in trace else None
            if usage is None and "calls" in trace and not self._earlier:
                return None  # It rests on a reply that may be better now, such as an overflow.
            if usage is None:
                model.caller.usage.absorb(usage := Usage.of_totals(trace[USAGE_OF[role]]))
            usages[role] = usage
        solution = solution_in(trace)
        if "continued" in solution.counts:  # These belong to no problem, but to the run's totals.
            for trial in self._model.trials(question.problem):
                self._model.caller.reuse([trial.key])
        return solution, usages["solver"]

    async def _probed(
        self, grade: Grade, problem: Problem, solution: Solution, model: Model
    ) -> Grade:
        grade = replace(grade, confidence=solution.confidence, depth=reasoning_depth(solution))
        if grade.answer is None:
            return grade
        if self._judge and self.settings.run.logical_consistency:
            consistent = await self._judge.finds_support(problem, solution.text)
            grade = replace(grade, consistent=consistent)
        if self.settings.run.switch_rate:
            prompts, checker = self._strategy.prompts, self.checker
            switched = await switches(problem, solution, model, prompts, checker)
            grade = replace(grade, switched=switched)
        return grade
