"""BoostStep's examples at a fraction of its calls: it is zero_shot until a step has an example.

The solution is streamed, and each finished step is a first try. At the first one with an example,
the stream is cancelled, and the model goes on from the steps before it with the example in view.
Where a comparison holds zero_shot's reply already, that is read instead, so a problem with no
example costs nothing more and cannot differ.
"""

import asyncio
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import Any

from booststep_harness.strategies import (
    Chain,
    Example,
    Finder,
    Library,
    Message,
    Model,
    Problem,
    Reply,
    RetrieverName,
    Solution,
    Step,
    Strategy,
    Watch,
    copies_example,
    final_answer,
    may_have_ended_a_step,
    only_announces,
    option,
    steps_in,
    with_heading,
    with_headings,
)
from booststep_harness.strategies.booststep import GuidedOptions, GuidedPrompts


class Lookahead(Strategy):
    class Options(GuidedOptions):
        retriever: RetrieverName = option("lexical", "As for `booststep`, with another default.")
        max_steps: int = option(20, "The steps that may retrieve an example.", ge=1)

    class Prompts(GuidedPrompts):
        ask_for_the_rest = "Go on from Step {number} to the end."
        _used_only_in_turns = ("ask_for_the_rest",)

    revision = 3

    def __init__(self, settings: Any) -> None:
        super().__init__(settings)
        self.library = Library(self.options, "steps")
        self.resources["bank"] = self.library.facts

    async def solve(self, problem: Problem, model: Model) -> Solution:
        finder = await self.library.for_problem(problem)
        reader = _Reader(finder, self.options.threshold, self.options.max_steps)
        rule = f"{self.library.facts['checksum'][:16]} {self.options}"
        messages, watch = self.prompts.whole_solution(problem), Watch(rule, reader.has_seen_enough)
        reply = await model.stream(messages, watch)
        solution = _solution((), reply)
        for position, first_try in enumerate(reader.steps_of(reply)):
            if example := await asyncio.wrap_future(reader.search(first_try)):
                kept = solution.steps[:position]
                solution = await self._branch(problem, model, reply, kept, first_try, example)
                break
        return replace(solution, excluded_bank_problems=finder.excluded)

    async def _branch(
        self,
        problem: Problem,
        model: Model,
        first: Reply,
        kept: tuple[Step, ...],
        first_try: str,
        example: Example,
    ) -> Solution:
        """One example guides the rest. Later steps tend to retrieve the same problem again."""
        prompts, texts = self.prompts, [step.text for step in kept]
        guidance = prompts.up_to_its_key_step(prompts.use_example, example)
        reply, counts = await self._rest(problem, model, texts, guidance)
        solution = _solution(kept, reply)
        before, (redone, *later) = kept, solution.steps[len(kept) :] or [Step("")]
        redone = replace(redone, first_try=first_try, example=example)
        own = (problem.statement, *texts, first_try)
        rest = "\n\n".join(step.text for step in (redone, *later))
        if self.settings.repairs and _copies(redone.text, rest, example, own):
            # The solution that had no example stands. It is paid for again if it was cancelled.
            if first.finish == "cancelled":
                first = await model.ask(prompts.whole_solution(problem))
            solution = _solution((), first)
            before, later = solution.steps[: len(kept)], list(solution.steps[len(kept) :])
            stands = later.pop(0) if later else Step("")
            redone = replace(stands, first_try=first_try, example=example, copied=rest)
        return replace(solution, steps=(*before, redone, *later), counts=counts)

    async def _rest(
        self, problem: Problem, model: Model, kept: list[str], guidance: str
    ) -> tuple[Reply, dict[str, int]]:
        """What follows the kept steps, and the record of how they were given."""
        prompts, number = self.prompts, len(kept) + 1
        messages = prompts.whole_solution(problem, guidance)
        if not kept:
            return await model.ask(messages), {}
        if (await Chain.begin(problem, model, prompts, self.options)).is_continued:
            reply = await model.ask([*messages, prompts.unfinished(kept)])
            return replace(reply, text=with_heading(number, reply.text)), {"continued": 1}
        messages += [
            Message(role="assistant", content=with_headings(kept)),
            Message(role="user", content=prompts.numbered(prompts.ask_for_the_rest, number)),
        ]
        return await model.ask(messages), {"continued": 0}


def _solution(kept: tuple[Step, ...], reply: Reply) -> Solution:
    earlier = [step.text for step in kept]
    texts = steps_in(reply.text, earlier, is_whole=True)
    steps = [Step(text, reply.cut_off and n == len(texts)) for n, text in enumerate(texts, 1)]
    return Solution("\n\n".join([*earlier, reply.text]), reply.cut_off, (*kept, *steps))


def _copies(step: str, rest: str, example: Example, own: tuple[str, ...]) -> bool:
    ending = rf"\boxed{{{final_answer(rest) or ''}}}"
    return copies_example(step, example, own) or copies_example(ending, example, own)


@dataclass
class _Reader:
    """Of one reply, as it grows."""

    finder: Finder
    threshold: float
    max_steps: int
    _searches: dict[str, "Future[Example | None]"] = field(default_factory=dict)
    _awaited: list["Future[Example | None]"] = field(default_factory=list)
    _seen: int = 0

    def has_seen_enough(self, text: str) -> bool:
        """It never waits for a search, which would hold up every other stream."""
        if len(text) < self._seen or may_have_ended_a_step(text, self._seen):
            finished = self._first_tries(text, is_whole=False)
            self._awaited = list(map(self.search, finished))
        self._seen = len(text)
        return any(search.done() and search.result() for search in self._awaited)

    def steps_of(self, reply: Reply) -> list[str]:
        return self._first_tries(reply.text, is_whole=reply.finish != "cancelled")

    def _first_tries(self, text: str, is_whole: bool) -> list[str]:
        steps = steps_in(text, (), is_whole)[: self.max_steps]
        ends = (n for n, step in enumerate(steps) if only_announces(step, steps[:n]))
        return steps[: next(ends, None)]

    def search(self, step: str) -> "Future[Example | None]":
        if step not in self._searches:
            self._searches[step] = self.finder.search(step, self.threshold)
        return self._searches[step]
