"""BoostStep (Zhang et al., 2025, section 3.3): try a step, find one like it, then redo it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from booststep_harness.bank import open_bank
from booststep_harness.models.model import Model
from booststep_harness.problem import Problem, Solution, Step
from booststep_harness.settings import Settings
from booststep_harness.strategies.stepwise import ask_step, solve_in_steps
from booststep_harness.strategies.strategy import Strategy


class BoostStep(Strategy):
    options = ("bank", "threshold", "max_steps")

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._bank = open_bank(settings.bank)

    def resources(self) -> dict[str, dict[str, Any]]:
        bank = self._bank
        facts = {"checksum": bank.checksum, "problems": len(bank.entries), "steps": len(bank.steps)}
        return {"bank": facts}

    async def solve(self, problem: Problem, model: Model) -> Solution:
        retriever = self._bank.retriever_for(problem.text)

        async def next_step(so_far: Sequence[str]) -> Step:
            first_try = await ask_step(problem, model, so_far)
            example = retriever.nearest(first_try.text)
            if example is None or example.similarity < self.settings.threshold:
                return first_try  # A second call would send the same prompt again.
            guided = await ask_step(problem, model, so_far, example)
            return replace(guided, first_try=first_try.text, example=example)

        solution = await solve_in_steps(problem, model, next_step, self.settings.max_steps)
        return replace(solution, excluded_bank_problems=retriever.excluded_problems())
