"""One call and no examples: the plain chain of thought."""

from booststep_harness.models.model import Model
from booststep_harness.problem import Problem, Solution
from booststep_harness.strategies.last_request import concluded
from booststep_harness.strategies.strategy import Strategy


class ZeroShot(Strategy):
    options = ("repairs",)

    async def solve(self, problem: Problem, model: Model) -> Solution:
        reply = await model.ask(self.prompts.whole_solution(problem))
        return await concluded(problem, reply, self.prompts, model, self.settings.repairs)
