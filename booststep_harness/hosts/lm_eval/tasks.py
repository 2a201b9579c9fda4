"""The functions that task_configs/lm_eval/*.yaml name."""

import atexit
import functools
from typing import Any

from datasets import Dataset

from booststep_harness.answers.boxes import final_answer
from booststep_harness.answers.grading import Grade
from booststep_harness.answers.symbolic import SymbolicChecker
from booststep_harness.console import hide_tracebacks_of_user_errors, say
from booststep_harness.datasets import load_questions
from booststep_harness.strategies.prompts import SOLVE_WHOLE

hide_tracebacks_of_user_errors()


class GradedText(str):
    """A solution with its grade. lm-eval carries only text from a model to its task."""

    grade: Grade


def load(benchmark: str, **_model_args_and_metadata: Any) -> dict[str, Dataset]:
    rows = [
        {"id": question.id, "problem": question.problem.text, "answer": question.gold}
        for question in load_questions(benchmark)
    ]
    return {"test": Dataset.from_list(rows)}


def prompt(doc: dict[str, str]) -> str:
    """For lm-eval's own models. With ours, each strategy writes its own instructions."""
    return f"{doc['problem']}\n\n{SOLVE_WHOLE}"


def target(doc: dict[str, str]) -> str:
    # Given a column's name instead, lm-eval would be free to read an answer as a Python list.
    return doc["answer"]


def score(doc: dict[str, str], results: list[str]) -> dict[str, float]:
    (text,) = results
    if isinstance(text, GradedText):
        return text.grade.metrics()
    checker = _checker_for_other_models()
    answer = final_answer(text)
    return {
        "symbolic_acc": float(bool(answer and checker.equal(doc["answer"], answer))),
        "unanswered": float(answer is None),
    }


@functools.cache
def _checker_for_other_models() -> SymbolicChecker:
    say(
        "There is no judge_acc or truncated rate, because this model's calls have no run folder. "
        "For both, use --model booststep with strategy=zero_shot."
    )
    checker = SymbolicChecker()
    atexit.register(checker.close)
    return checker
