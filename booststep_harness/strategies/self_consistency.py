"""Self-consistency (Wang et al., 2023): sample several solutions and take the commonest answer."""

import asyncio
from dataclasses import asdict, replace

from booststep_harness.answers.boxes import final_answer
from booststep_harness.answers.symbolic import SymbolicChecker
from booststep_harness.answers.voting import Ballot
from booststep_harness.models.model import Model
from booststep_harness.problem import Problem, Solution
from booststep_harness.settings import Settings
from booststep_harness.strategies.last_request import concluded
from booststep_harness.strategies.strategy import Strategy


class SelfConsistency(Strategy):
    options = ("samples", "repairs")
    default_temperature = 0.7

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._checker = SymbolicChecker()

    async def solve(self, problem: Problem, model: Model) -> Solution:
        messages = self.prompts.whole_solution(problem)
        ballot = Ballot(problem.options, self._checker)
        samples: list[Solution] = []
        while needed := ballot.fewest_to_decide(self.settings.samples - len(samples)):
            replies = await model.draw(messages, range(len(samples), len(samples) + needed))
            repairs = self.settings.repairs
            endings = (concluded(problem, each, self.prompts, model, repairs) for each in replies)
            for sample in await asyncio.gather(*endings):
                await ballot.cast(len(samples), final_answer(sample.text))
                samples.append(sample)
        if ballot.leader:
            chosen = samples[ballot.leader.voters[0]]
        else:
            chosen = min(samples, key=lambda sample: sample.cut_off)  # Truncated only if all were.
        votes = [
            {**asdict(each), "weight": each.weight / len(samples)} for each in ballot.candidates
        ]
        return replace(
            chosen,
            details={"votes": votes},
            counts={"samples": len(samples)},
            confidence=max((vote["weight"] for vote in votes), default=0),
        )

    def close(self) -> None:
        self._checker.close()
