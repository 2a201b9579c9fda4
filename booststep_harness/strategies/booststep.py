"""BoostStep (Zhang et al., 2025): each step is guided by a similar step from the bank."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal

from booststep_harness.strategies import (
    BankOptions,
    Chain,
    ChainOptions,
    Example,
    Finder,
    Library,
    Model,
    Problem,
    Solution,
    Step,
    StepPrompts,
    Strategy,
    copies_example,
    only_announces,
    option,
    usual_threshold,
)


class GuidedOptions(ChainOptions, BankOptions):
    threshold: float = option(
        usual_threshold,
        "The least similarity at which a step's example is used. 0 accepts any.",
        shown="the retriever's; 0.7 for `tfidf`",
        ge=0,
        le=1,
    )


class GuidedPrompts(StepPrompts):
    use_example = (
        "Here is part of a solution to a different problem. See how its key step is worked out, "
        "and use the same technique if it helps."
    )

    @staticmethod
    def up_to_its_key_step(introduction: str, example: Example) -> str:
        *earlier, key_step = example.steps
        lines = [introduction, f"Example problem: {example.problem}"]
        lines += [f"Example step {number}: {step}" for number, step in enumerate(earlier, 1)]
        return "\n".join([*lines, f"Key step: {key_step}"])


class BoostStep(Strategy):
    class Options(GuidedOptions):
        query: Literal["first_try", "path", "previous_step"] = option(
            "first_try", "What retrieves an example: `first_try`, `path` or `previous_step`."
        )

    Prompts: ClassVar[type[GuidedPrompts]] = GuidedPrompts
    revision = 2
    # What each kind of query is compared with in the bank.
    keys_for: ClassVar[dict[str, Any]] = {
        "first_try": "steps",
        "previous_step": "previous_steps",
        "path": "paths",
    }

    def __init__(self, settings: Any) -> None:
        super().__init__(settings)
        self.library = self.open_library()
        self.resources |= {"bank": self.library.facts} if self.library else {}

    def open_library(self) -> Library | None:
        return Library(self.options, self.keys_for[self.options.query])

    async def solve(self, problem: Problem, model: Model) -> Solution:
        assert self.library
        finder = await self.library.for_problem(problem)
        chain = await Chain.begin(problem, model, self.prompts, self.options)
        while not chain.is_over:
            (step,) = await self.next_steps(chain, finder, model, range(1))
            chain = chain.plus(step)
        return replace(chain.solution(), excluded_bank_problems=finder.excluded)

    async def next_steps(
        self, chain: Chain, finder: Finder, model: Model, samples: range
    ) -> Sequence[Step]:
        """Section 3.3: make a first try, find a step like it, and redo it beside that example."""
        query, threshold = self.options.query, self.options.threshold
        if query != "first_try":
            # The paper's ablations. What has been written is the query, so there is no first try.
            path = [chain.problem.text, *chain.texts]
            written = "\n".join(path) if query == "path" else path[-1]
            example = await finder.step_like(written, threshold, self.keys_for[query])
            return await self._guided(chain, model, samples, example)

        async def boosted(first_try: Step, sample: int) -> Step:
            if self.settings.repairs and only_announces(first_try.text, chain.steps):
                return first_try
            example = await finder.step_like(first_try.text, threshold)
            if example is None:
                return first_try  # A second call would send the same prompt again.
            (step,) = await self._guided(chain, model, range(sample, sample + 1), example)
            own = (chain.problem.statement, *chain.texts, first_try.text)
            if self.settings.repairs and copies_example(step.text, example, own):
                step = replace(first_try, example=example, copied=step.text)
            return replace(step, first_try=first_try.text)

        first_tries = await chain.next_steps(model, samples)
        return await asyncio.gather(*map(boosted, first_tries, samples))

    async def _guided(
        self, chain: Chain, model: Model, samples: range, example: Example | None
    ) -> list[Step]:
        prompts = self.prompts
        guidance = prompts.up_to_its_key_step(prompts.use_example, example) if example else ""
        steps = await chain.next_steps(model, samples, guidance)
        return [replace(step, example=example) for step in steps]
