"""Two designs for where lookahead puts its example, which docs/results.md sets beside ours.

Usage: booststep compare --strategies zero_shot,placements.py:WhereSamplesDisagree,...
"""

from dataclasses import replace

from booststep_harness.strategies import Solution, steps_in
from booststep_harness.strategies.lookahead import Lookahead

LONG_SOLUTION = 1800  # Characters.


class WhereSamplesDisagree(Lookahead):
    """A problem that has an example uses it only if a second sample gives another answer."""

    async def _branch(self, problem, model, first, kept, first_try, example):
        messages, vote = self.prompts.whole_solution(problem), self.vote(problem)
        sampler = replace(model, temperature=0.7)
        for reply in (await model.ask(messages), await sampler.ask(messages)):
            await vote.add(Solution(reply.text, reply.cut_off))
        model.usage.absorb(sampler.usage)
        if vote.winner().confidence == 1:
            return vote.samples[0]
        return await super()._branch(problem, model, first, kept, first_try, example)


class WhereItIsLong(Lookahead):
    """A long solution is taken for an unsure one, and gets its best example, however weak."""

    async def solve(self, problem, model):
        reply = await model.ask(self.prompts.whole_solution(problem))
        plain = Solution(reply.text, reply.cut_off, steps_in(reply.text, (), is_whole=True))
        if len(reply.text) < LONG_SOLUTION:
            return plain
        finder = await self.library.for_problem(problem)
        examples = [await finder.step_like(step.text, 0) for step in plain.steps]
        best = max(range(len(examples)), key=lambda n: examples[n].similarity if examples[n] else 0)
        kept, first_try = plain.steps[:best], plain.steps[best].text
        return await self._branch(problem, model, reply, kept, first_try, examples[best])
