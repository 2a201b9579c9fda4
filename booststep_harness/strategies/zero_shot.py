"""One call and no examples: the plain chain of thought."""

from booststep_harness.models.model import Model
from booststep_harness.problem import Problem, Solution
from booststep_harness.strategies.strategy import Strategy


class ZeroShot(Strategy):
    async def solve(self, problem: Problem, model: Model) -> Solution:
        reply = await model.ask(self.prompts.whole_solution(problem))
        return Solution(reply.text, reply.cut_off)
