"""One call a step and no examples: BoostStep without the bank."""

from booststep_harness.models.model import Model
from booststep_harness.problem import Problem, Solution
from booststep_harness.strategies.chain import Chain
from booststep_harness.strategies.strategy import Strategy


class Stepwise(Strategy):
    options = ("max_steps", "repairs")

    async def solve(self, problem: Problem, model: Model) -> Solution:
        chain = Chain.start(problem, self.prompts, self.settings)
        while not chain.is_over:
            (step,) = await chain.next_steps(model, range(1))
            chain = chain.plus(step)
        return await chain.concluded(model)
