"""An evaluator for our tasks: each benchmark's own rules and customary metrics, with no judge."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

from opencompass.openicl.icl_evaluator import BaseEvaluator

from booststep_harness.answers import task_metrics
from booststep_harness.answers.boxes import final_answer
from booststep_harness.answers.grading import grade_by_rule
from booststep_harness.answers.symbolic import SymbolicChecker
from booststep_harness.hosts.opencompass.datasets import known_questions
from booststep_harness.problem import LETTERS


class ByRule(BaseEvaluator):  # type: ignore[misc]
    def score(self, predictions: Sequence[str], test_set: Any) -> dict[str, Any]:
        items, details = [], []
        with closing(SymbolicChecker()) as checker:
            for prediction, row in zip(predictions, test_set, strict=True):
                question = next(q for q in known_questions(row["problem"]) if q.id == row["id"])
                gold, marking = row["solution"], question.marking
                answer = prediction if prediction in LETTERS else final_answer(prediction)
                grade = grade_by_rule(question.problem, gold, marking, answer, checker)
                items.append(task_metrics.item(gold, marking, grade))
                details.append({"pred": prediction, "answer": gold, "correct": grade.symbolic})
        shares = {"accuracy": task_metrics.accuracy(items), **task_metrics.measure(items)}
        return {**{name: 100 * share for name, share in shares.items()}, "details": details}
