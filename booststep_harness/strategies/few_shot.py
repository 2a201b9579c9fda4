"""One call, with the whole solutions of the bank's most similar problems."""

import asyncio
from dataclasses import asdict, replace
from itertools import islice

from booststep_harness.bank import Retriever, open_bank
from booststep_harness.models.model import Model
from booststep_harness.problem import Example, Problem, Solution
from booststep_harness.settings import Settings
from booststep_harness.strategies.last_request import concluded
from booststep_harness.strategies.strategy import Strategy


class FewShot(Strategy):
    options = ("bank", "retriever", "shots", "rank", "repairs")

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._bank = open_bank(settings.bank)
        self._bank.prepare("statements", settings.retriever)
        self.resources["bank"] = self._bank.facts()

    async def solve(self, problem: Problem, model: Model) -> Solution:
        searching = self._bank.searcher.submit(self._search, problem.text)
        examples, excluded = await asyncio.wrap_future(searching)
        reply = await model.ask(self.prompts.whole_solution(problem, examples))
        return replace(
            await concluded(problem, reply, self.prompts, model, self.settings.repairs),
            excluded_bank_problems=excluded,
            details={"examples": [asdict(example) for example in examples]},
            counts={"examples_shown": len(examples)},
        )

    def _search(self, question: str) -> tuple[list[Example], tuple[str, ...]]:
        retriever = Retriever.for_question(self._bank, question, self.settings.retriever)
        first = self.settings.rank - 1
        similar = islice(retriever.similar_problems(question), first, first + self.settings.shots)
        return list(similar), retriever.excluded_problems()
