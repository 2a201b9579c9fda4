"""What a run reports about itself, beside the scores."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from booststep_harness.answers import task_metrics
from booststep_harness.answers.choices import has_duplicates
from booststep_harness.answers.grading import Grade, mean_measures
from booststep_harness.datasets import Question
from booststep_harness.models.endpoints import critic_endpoint, solver_endpoint
from booststep_harness.models.usage import Span, seconds_covered
from booststep_harness.problem import Solution
from booststep_harness.settings import OUR_BACKENDS, Settings
from booststep_harness.storage.digest import digest
from booststep_harness.strategies.strategy import Strategy


@dataclass(frozen=True)
class Result:
    question: Question
    solution: Solution
    grade: Grade
    spans: Sequence[Span] = ()  # Of the solver's calls.


def solver_identity(settings: Settings) -> dict[str, Any]:
    """What shapes every reply."""
    names = {"model", "backend", "temperature", "max_tokens"}
    if settings.backend != "openai":
        names.add("dtype")
    if settings.backend not in OUR_BACKENDS:
        names.add("backend_args")
    return settings.model_dump(include=names)


def identity(settings: Settings, strategy: Strategy) -> dict[str, Any]:
    """What must stay the same on resuming. Data counts by its content, wherever it has moved."""
    names = ["strategy", *solver_identity(settings), "prompts", *strategy.options]
    checksums = {name: facts["checksum"] for name, facts in strategy.resources.items()}
    return {name: checksums.get(name, getattr(settings, name)) for name in names}


def settings_in_effect(settings: Settings, strategy: Strategy) -> dict[str, Any]:
    names = {*identity(settings, strategy), "concurrency", "max_cost", "price_in", "price_out"}
    names |= {"logical_consistency", "switch_rate"}
    urls = {}
    if settings.backend == "openai":
        names |= {"max_attempts", "timeout"}
        urls["base_url"] = solver_endpoint(settings).url
    else:
        names |= {"device", "trust_remote_code"}
    if strategy.uses_critic and (critic := critic_endpoint(settings)):
        urls["critic_base_url"] = critic.url
    return {**settings.model_dump(include=names), **urls}


def summarise_tasks(results: Sequence[Result]) -> dict[str, dict[str, Any]]:
    tasks = dict.fromkeys(result.question.task for result in results)
    return {task: _summarise([r for r in results if r.question.task == task]) for task in tasks}


def _content(question: Question) -> tuple[str | None, ...]:
    problem = question.problem
    return (problem.statement, question.gold, *(image.name for image in problem.images))


def _summarise(results: Sequence[Result]) -> dict[str, Any]:
    questions = [result.question for result in results]
    solutions = [result.solution for result in results]
    steps = [step for solution in solutions for step in solution.steps]
    guided = sum(step.example is not None for step in steps)
    outcomes = Counter(result.grade.outcome for result in results)
    own_counts: Counter[str] = Counter()
    for solution in solutions:
        own_counts.update(solution.counts)
    graded = [(r.question.gold, r.question.marking, r.grade) for r in results]
    items = [task_metrics.item(gold, rules, grade) for gold, rules, grade in graded if gold]
    seconds = seconds_covered(span for result in results for span in result.spans)
    return {
        **own_counts,
        **mean_measures([result.grade for result in results]),
        **task_metrics.measure(items),
        "seconds_per_problem": seconds / len(results),
        "problems": len(results),
        "problems_checksum": digest([_content(q) for q in questions]),
        "unanswered": outcomes["unanswered"],
        "truncated": outcomes["truncated"],
        "steps": len(steps),
        "steps_with_example": guided,
        "example_rate": guided / len(steps) if steps else None,
        "copied_steps": sum(step.copied is not None for step in steps),
        "final_answer_requests": sum(solution.stalled is not None for solution in solutions),
        "excluded_bank_problems": sum(len(s.excluded_bank_problems) for s in solutions),
        "boxes_differ": sum(result.grade.boxes_differ for result in results),
        "duplicate_options": sum(has_duplicates(q.problem.options) for q in questions),
        "symbolic_timeouts": sum(result.grade.symbolic_timed_out for result in results),
    }
