"""One call a step and no examples: BoostStep without the bank."""

from booststep_harness.strategies import (
    Chain,
    ChainOptions,
    Model,
    Problem,
    Solution,
    StepPrompts,
    Strategy,
)


class Stepwise(Strategy):
    Options = ChainOptions
    Prompts = StepPrompts
    revision = 2

    async def solve(self, problem: Problem, model: Model) -> Solution:
        chain = await Chain.begin(problem, model, self.prompts, self.options)
        while not chain.is_over:
            (step,) = await chain.next_steps(model)
            chain = chain.plus(step)
        return chain.solution()
