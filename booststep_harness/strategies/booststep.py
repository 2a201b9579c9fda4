"""BoostStep (Zhang et al., 2025): each step is guided by a similar step from the bank."""

from dataclasses import replace

from booststep_harness.models.model import Model
from booststep_harness.problem import Problem, Solution
from booststep_harness.settings import Settings
from booststep_harness.strategies.chain import Chain
from booststep_harness.strategies.guide import OPTIONS, Guide, open_indexed_bank
from booststep_harness.strategies.strategy import Strategy


class BoostStep(Strategy):
    options = (*OPTIONS, "max_steps")

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._bank = open_indexed_bank(settings)
        self.resources["bank"] = self._bank.facts()

    async def solve(self, problem: Problem, model: Model) -> Solution:
        guide = await Guide.for_problem(self._bank, problem, self.settings)
        chain = Chain.start(problem, self.prompts, self.settings)
        while not chain.is_over:
            (step,) = await guide.next_steps(chain, model, range(1))
            chain = chain.plus(step)
        solution = await chain.concluded(model)
        return replace(solution, excluded_bank_problems=guide.retriever.excluded_problems())
