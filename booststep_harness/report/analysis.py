"""Pairs the arms on each task, and works out the report's figures."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from booststep_harness.report import statistics
from booststep_harness.report.arm import Arm, Attempt, TaskRun
from booststep_harness.report.diagnostics import diagnose
from booststep_harness.report.finding import Found
from booststep_harness.report.pairing import baselines, check_baseline, check_tasks, metric_for
from booststep_harness.report.results import (
    ALL_TASKS,
    ArmFacts,
    ArmResult,
    Contrast,
    Report,
    SameSpend,
    TaskResult,
)
from booststep_harness.report.same_spend import Rival, rival_of, spend_ratio
from booststep_harness.runs.spend import common_unit

# What went wrong in a solution, by its run folder and its trace's task and id.
ErrorKinds = Mapping[tuple[object, ...], str]

_PRIVATE_TO_A_MACHINE = ("base_url", "critic_base_url", "judge_base_url")


@dataclass(frozen=True)
class PairedTask:
    """All of it is by the arm's name."""

    name: str
    metric: str
    runs: Mapping[str, TaskRun]
    baselines: Mapping[str, str]
    rivals: Mapping[str, Rival]

    @property
    def first(self) -> TaskRun:
        return next(iter(self.runs.values()))

    def differences(self, run: TaskRun, baseline: TaskRun) -> list[int]:
        before = baseline.hits(self.metric)
        return [hits - before[name] for name, hits in run.hits(self.metric).items()]


def key_of(attempt: Attempt) -> tuple[object, ...]:
    return attempt.folder, attempt.trace["task"], attempt.trace["id"]


def pair(found: Found, baseline: str | None = None, metric: str | None = None) -> list[PairedTask]:
    baseline = baseline or found.baseline
    check_baseline(baseline, [arm.name for arm in found.arms])
    check_tasks(found.arms)
    paired = []
    for task in dict.fromkeys(task for arm in found.arms for task in arm.tasks):
        arms = [arm for arm in found.arms if task in arm.tasks]
        chosen = metric_for(task, arms, metric)
        rivals = {arm.name: rival_of(arm, task, chosen, found) for arm in arms}
        paired.append(
            PairedTask(
                task,
                chosen,
                {arm.name: arm.tasks[task] for arm in arms},
                {name: arm.name for name, arm in baselines(arms, baseline).items()},
                {name: rival for name, rival in rivals.items() if rival},
            )
        )
    return paired


def analyse(
    arms: Sequence[Arm],
    tasks: Sequence[PairedTask],
    errors: ErrorKinds | None = None,
    error_analyst: str | None = None,
) -> Report:
    facts = [
        ArmFacts(
            arm.name,
            {k: v for k, v in arm.settings.items() if k not in _PRIVATE_TO_A_MACHINE},
            arm.seconds,
        )
        for arm in arms
    ]
    return Report(
        facts, [_task_result(t, errors) for t in [*tasks, *_pooled(tasks)]], error_analyst
    )


def _pooled(tasks: Sequence[PairedTask]) -> list[PairedTask]:
    """All tasks as one, where they have the same arms, metric and repetitions."""
    first = tasks[0]
    shapes = {(task.metric, task.first.repeats, *task.runs) for task in tasks}
    if len(tasks) < 2 or len(shapes) > 1:
        return []
    # A problem that two tasks share, as math500 and math500_level5 do, is one problem.
    places: dict[str, tuple[int, str]] = {}
    for number, task in enumerate(tasks):
        for name, (attempt, *_) in task.first.problems.items():
            places.setdefault(attempt.problem_checksum, (number, name))
    graders = {first.metric: "; ".join(dict.fromkeys(t.first.graders[t.metric] for t in tasks))}

    def as_one(runs: Sequence[TaskRun]) -> TaskRun:
        return TaskRun(graders, {key: runs[n].problems[name] for key, (n, name) in places.items()})

    rivals = {
        arm: Rival(sorted({n for r in own for n in r.samples}), as_one([r.run for r in own]))
        for arm in first.runs
        if len(own := [task.rivals[arm] for task in tasks if arm in task.rivals]) == len(tasks)
    }
    runs = {arm: as_one([task.runs[arm] for task in tasks]) for arm in first.runs}
    return [replace(first, name=ALL_TASKS, runs=runs, rivals=rivals)]


def _task_result(task: PairedTask, errors: ErrorKinds | None) -> TaskResult:
    contrasts, results = _contrasts(task), []
    for name, run in task.runs.items():
        outcomes = [attempt.verdict["outcome"] for attempt in run.attempts]
        wrong = (attempt for attempt in run.attempts if not attempt.right[task.metric])
        baseline = task.runs[task.baselines[name]] if name in task.baselines else None
        results.append(
            ArmResult(
                name,
                _accuracy(run, task.metric),
                contrasts.get(name),
                fmean(outcome == "unanswered" for outcome in outcomes),
                fmean(outcome == "truncated" for outcome in outcomes),
                run.spend,
                _same_spend(task, run, task.rivals[name]) if name in task.rivals else None,
                diagnose(run, baseline, task.metric),
                None if errors is None else _count_kinds(wrong, errors),
            )
        )
    run = task.first
    grader = run.graders[task.metric]
    return TaskResult(task.name, task.metric, grader, len(run.problems), run.repeats, results)


def _count_kinds(wrong: Iterable[Attempt], errors: ErrorKinds) -> dict[str, int]:
    kinds = [errors.get(key_of(attempt), "other") for attempt in wrong]
    return {kind: kinds.count(kind) for kind in ("approach", "step", "other")}


def _accuracy(run: TaskRun, metric: str) -> statistics.Estimate:
    return statistics.accuracy(list(run.hits(metric).values()), run.repeats)


def _contrasts(task: PairedTask) -> dict[str, Contrast]:
    repeats = task.first.repeats
    differences = {
        arm: task.differences(task.runs[arm], task.runs[baseline])
        for arm, baseline in task.baselines.items()
    }
    p_values = list(map(statistics.p_value, differences.values()))
    contrasts = {}
    for (arm, own), p_value, corrected in zip(
        differences.items(), p_values, statistics.holm(p_values), strict=True
    ):
        is_decided = corrected <= statistics.ALPHA
        contrasts[arm] = Contrast(
            task.baselines[arm],
            statistics.gain(own, repeats),
            sum(difference > 0 for difference in own),
            sum(difference < 0 for difference in own),
            p_value,
            corrected,
            ("better" if sum(own) > 0 else "worse") if is_decided else "inconclusive",
            None if is_decided else statistics.problems_to_decide(own, repeats, len(p_values)),
        )
    return contrasts


def _same_spend(task: PairedTask, run: TaskRun, rival: Rival) -> SameSpend:
    return SameSpend(
        list(rival.samples),
        spend_ratio(rival.run, run),
        common_unit([rival.run.spend, run.spend]),
        _accuracy(rival.run, task.metric),
        statistics.gain(task.differences(run, rival.run), run.repeats),
    )
