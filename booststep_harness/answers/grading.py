"""Grades a solution twice, by the judge and by Math-Verify, and keeps the outcomes distinct."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

from booststep_harness.answers.boxes import boxes
from booststep_harness.answers.judge import Judge
from booststep_harness.answers.symbolic import SymbolicChecker
from booststep_harness.problem import Problem, Solution


@dataclass(frozen=True)
class Grade:
    outcome: Literal["answered", "unanswered", "truncated"]
    answer: str | None
    judge: bool | None  # None where there is no judge.
    symbolic: bool
    symbolic_timed_out: bool = False
    boxes_differ: bool = False

    def metrics(self) -> dict[str, float]:
        judged = {} if self.judge is None else {"judge_acc": float(self.judge)}
        return {
            **judged,
            "symbolic_acc": float(self.symbolic),
            "unanswered": float(self.outcome == "unanswered"),
            "truncated": float(self.outcome == "truncated"),
        }


class Grader:
    def __init__(self, judge: Judge | None) -> None:
        self.judge = judge
        self._checker = SymbolicChecker()
        # Its own thread: in the default pool, waiting comparisons would hold up name look-ups.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="booststep-symbolic")

    async def grade(self, problem: Problem, gold: str, solution: Solution) -> Grade:
        found = boxes(solution.text)
        if not found:
            return Grade(
                "truncated" if solution.cut_off else "unanswered",
                answer=None,
                judge=False if self.judge else None,
                symbolic=False,
            )
        answer = found[-1]
        judged = await self.judge.accepts(problem.text, gold, answer) if self.judge else None
        equal = await asyncio.wrap_future(self._thread.submit(self._checker.equal, gold, answer))
        return Grade("answered", answer, judged, bool(equal), equal is None, len(set(found)) > 1)

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        self._checker.close()
