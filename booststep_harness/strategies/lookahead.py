"""BoostStep's examples at a fraction of its calls.

The whole remaining solution is streamed, and each finished step is a first try. Steps with no
example stand. At the first step with one, the stream is cancelled and that step is redone.
"""

import asyncio
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

from booststep_harness.models.chat import Reply, Watch
from booststep_harness.models.model import Model
from booststep_harness.problem import Example, Problem, Solution, Step
from booststep_harness.settings import Settings
from booststep_harness.storage.digest import digest
from booststep_harness.strategies.chain import Chain
from booststep_harness.strategies.guide import Guide, open_indexed_bank, redone
from booststep_harness.strategies.step_stream import may_have_ended_a_step, steps_in
from booststep_harness.strategies.strategy import Strategy


class Lookahead(Strategy):
    options = ("bank", "retriever", "threshold", "rank", "max_steps", "repairs")
    default_retriever = "lexical"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.model_copy(update={"query": "first_try"}))
        self._bank = open_indexed_bank(self.settings)
        self.resources["bank"] = self._bank.facts()
        rule = [self._bank.checksum, settings.threshold, settings.rank, settings.max_steps]
        if settings.retriever != "tfidf":  # Stored calls are found by this name.
            rule.append(settings.retriever)
        self._watch_name = digest(rule)[:16]

    async def solve(self, problem: Problem, model: Model) -> Solution:
        guide = await Guide.for_problem(self._bank, problem, self.settings)
        chain = Chain.start(problem, self.prompts, self.settings)
        while not chain.is_over:
            reader = _Reader(chain, guide)
            messages = self.prompts.remaining_steps(problem, chain.texts)
            reply = await model.stream(messages, Watch(self._watch_name, reader.has_seen_enough))
            chain = await reader.take(reply, model)
        solution = await chain.concluded(model)
        written = tuple(step for step in solution.steps if step.text or step.example)
        return replace(
            solution, steps=written, excluded_bank_problems=guide.retriever.excluded_problems()
        )


@dataclass
class _Reader:
    """Of one reply, which continues `chain`."""

    chain: Chain
    guide: Guide
    _searches: dict[str, "Future[Example | None]"] = field(default_factory=dict)
    _awaited: list["Future[Example | None]"] = field(default_factory=list)
    _seen: int = 0

    def has_seen_enough(self, text: str) -> bool:
        """It never waits for a search, which would hold up every other stream."""
        if len(text) < self._seen or may_have_ended_a_step(text, self._seen):
            chain, self._awaited = self.chain, []
            for step in steps_in(text, chain.texts, is_whole=False):
                self._awaited.append(self._search(step))
                if (chain := chain.plus(Step(step))).is_over:
                    return True
        self._seen = len(text)
        return any(search.done() and search.result() for search in self._awaited)

    async def take(self, reply: Reply, model: Model) -> Chain:
        """The chain with the reply's steps, up to the first that is redone."""
        chain, is_cancelled = self.chain, reply.finish == "cancelled"
        texts = steps_in(reply.text, chain.texts, is_whole=not is_cancelled)
        for position, text in enumerate(texts, 1):
            is_last = position == len(texts) and not is_cancelled
            step = Step(text, cut_off=is_last and reply.cut_off)
            if example := await asyncio.wrap_future(self._search(text)):
                return chain.plus(await redone(chain, model, step, example))
            if (chain := chain.plus(step)).is_over:
                return chain
        if is_cancelled and texts:
            return chain
        # The model has stopped without an answer. An empty step has the chain ask for one.
        return chain.plus(Step("", cut_off=reply.cut_off))

    def _search(self, step: str) -> "Future[Example | None]":
        if step not in self._searches:
            self._searches[step] = self.guide.search(step)
        return self._searches[step]
