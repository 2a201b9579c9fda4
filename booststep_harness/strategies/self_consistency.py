"""Self-consistency (Wang et al., 2023): sample several solutions and take the commonest answer."""

from dataclasses import asdict

from booststep_harness.answers.boxes import final_answer
from booststep_harness.answers.symbolic import SymbolicChecker
from booststep_harness.answers.voting import Ballot
from booststep_harness.models.chat import Reply
from booststep_harness.models.model import Model
from booststep_harness.problem import Problem, Solution
from booststep_harness.settings import Settings
from booststep_harness.strategies.strategy import Strategy


class SelfConsistency(Strategy):
    options = ("samples",)
    default_temperature = 0.7

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._checker = SymbolicChecker()

    async def solve(self, problem: Problem, model: Model) -> Solution:
        messages = self.prompts.whole_solution(problem)
        ballot = Ballot(problem.options, self._checker)
        replies: list[Reply] = []
        while needed := ballot.fewest_to_decide(self.settings.samples - len(replies)):
            for reply in await model.draw(messages, range(len(replies), len(replies) + needed)):
                await ballot.cast(len(replies), final_answer(reply.text))
                replies.append(reply)
        if ballot.leader:
            chosen = replies[ballot.leader.voters[0]]
        else:
            chosen = min(replies, key=lambda reply: reply.cut_off)  # Truncated only if all were.
        votes = [
            {**asdict(each), "weight": each.weight / len(replies)} for each in ballot.candidates
        ]
        return Solution(
            chosen.text,
            chosen.cut_off,
            details={"votes": votes},
            counts={"samples": len(replies)},
            confidence=max((vote["weight"] for vote in votes), default=0),
        )

    def close(self) -> None:
        self._checker.close()
