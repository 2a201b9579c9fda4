"""BoostStep's step (Zhang et al., 2025, section 3.3): try it, find one like it, then redo it."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace

from booststep_harness.bank import Bank, Retriever, open_bank
from booststep_harness.bank.bank import Keys
from booststep_harness.models.model import Model
from booststep_harness.problem import Example, Problem, Step
from booststep_harness.settings import Settings
from booststep_harness.strategies.chain import Chain
from booststep_harness.strategies.copying import copies_example

OPTIONS = ("bank", "query", "retriever", "threshold", "rank", "repairs")
_KEYS_FOR: dict[str, Keys] = {
    "first_try": "steps",
    "previous_step": "previous_steps",
    "path": "paths",
}


def open_indexed_bank(settings: Settings) -> Bank:
    bank = open_bank(settings.bank)
    bank.prepare(_KEYS_FOR[settings.query], settings.retriever)
    return bank


async def redone(
    chain: Chain, model: Model, first_try: Step, example: Example, sample: int = 0
) -> Step:
    (guided,) = await chain.next_steps(model, range(sample, sample + 1), example)
    own = (chain.problem.statement, *chain.texts, first_try.text)
    if chain.repairs and copies_example(guided.text, example, own):
        guided = replace(first_try, example=example, copied=guided.text)
    return replace(guided, first_try=first_try.text)


@dataclass(frozen=True)
class Guide:
    retriever: Retriever
    settings: Settings

    @classmethod
    async def for_problem(cls, bank: Bank, problem: Problem, settings: Settings) -> "Guide":
        guarding = bank.searcher.submit(
            Retriever.for_question, bank, problem.text, settings.retriever
        )
        return cls(await asyncio.wrap_future(guarding), settings)

    def search(self, query: str, keys: Keys = "steps") -> "Future[Example | None]":
        def accepted() -> Example | None:
            example = self.retriever.nearest(query, self.settings.rank, keys)
            return example if example and example.similarity >= self.settings.threshold else None

        return self.retriever.bank.searcher.submit(accepted)

    async def example_for(self, query: str, keys: Keys = "steps") -> Example | None:
        return await asyncio.wrap_future(self.search(query, keys))

    async def next_steps(self, chain: Chain, model: Model, samples: range) -> Sequence[Step]:
        if self.settings.query != "first_try":
            # The paper's ablations. What has been written is the query, so there is no first try.
            path = [chain.problem.text, *chain.texts]
            query = "\n".join(path) if self.settings.query == "path" else path[-1]
            example = await self.example_for(query, _KEYS_FOR[self.settings.query])
            return await chain.next_steps(model, samples, example)

        async def redo(first_try: Step, sample: int) -> Step:
            if (example := await self.example_for(first_try.text)) is None:
                return first_try  # A second call would send the same prompt again.
            return await redone(chain, model, first_try, example, sample)

        return await asyncio.gather(*map(redo, await chain.next_steps(model, samples), samples))
