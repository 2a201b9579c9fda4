"""The tree search of BoostStep's appendix B, which is a beam with a pairwise critic."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from booststep_harness.answers.boxes import final_answer
from booststep_harness.errors import BoostStepError
from booststep_harness.models.model import Model
from booststep_harness.problem import Example, Problem, Solution
from booststep_harness.settings import Settings
from booststep_harness.strategies.chain import Chain
from booststep_harness.strategies.critic import prefers_first
from booststep_harness.strategies.guide import OPTIONS, Guide, open_indexed_bank
from booststep_harness.strategies.headings import with_headings
from booststep_harness.strategies.strategy import Strategy
from booststep_harness.strategies.tournament import best_of


class Tree(Strategy):
    options = (
        *OPTIONS,
        *("max_steps", "width", "children", "critic_model", "reasoner_examples", "critic_examples"),
    )
    default_temperature = 0.3
    uses_critic = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._bank = None
        if settings.reasoner_examples or settings.critic_examples:
            self._bank = open_indexed_bank(settings)
            self._bank.prepare("steps", settings.retriever)
            self.resources["bank"] = self._bank.facts()

    @classmethod
    def completed(cls, settings: Settings) -> Settings:
        if settings.children < settings.width:
            raise BoostStepError(
                f"A level cannot keep width={settings.width} of children={settings.children}. "
                "children counts all of a level's candidates, so raise it."
            )
        return super().completed(settings)

    async def solve(self, problem: Problem, model: Model) -> Solution:
        bank = self._bank
        guide = await Guide.for_problem(bank, problem, self.settings) if bank else None
        search = _Search(
            Chain.start(problem, self.prompts, self.settings), model, guide, self.settings
        )
        solution = await search.run()
        excluded = guide.retriever.excluded_problems() if guide else ()
        winners = [made["winner"] for level in search.levels for made in level["comparisons"]]
        counts = {"comparisons": len(winners), "comparisons_with_no_verdict": winners.count(None)}
        details = {"levels": search.levels}
        return replace(solution, excluded_bank_problems=excluded, details=details, counts=counts)


@dataclass
class _Search:
    root: Chain
    model: Model
    guide: Guide | None
    settings: Settings
    levels: list[dict[str, Any]] = field(default_factory=list)

    async def run(self) -> Solution:
        width = self.settings.width
        parents, finished = [self.root], list[Chain]()
        while parents:
            # A finished chain keeps its place in the beam until the end.
            places = width - len(finished)
            wanted = -(-places * self.settings.children // width) if self.levels else width
            kept = await self._select(await self._expand(parents, wanted), places)
            finished += [chain for chain in kept if chain.is_over]
            parents = [chain for chain in kept if not chain.is_over]
        return await self._final_choice(finished)

    async def _expand(self, parents: Sequence[Chain], wanted: int) -> list[tuple[int, Chain]]:
        """Distinct children, each with its parent's position."""

        async def children_of(position: int, parent: Chain) -> list[tuple[int, Chain]]:
            samples = range(len(range(position, wanted, len(parents))))
            if self.guide and self.settings.reasoner_examples:
                steps = await self.guide.next_steps(parent, self.model, samples)
            else:
                steps = await parent.next_steps(self.model, samples)
            distinct: dict[object, Chain] = {}
            for step in steps:
                distinct.setdefault((*step.text.split(), step.cut_off), parent.plus(step))
            return [(position, child) for child in distinct.values()]

        families = await asyncio.gather(*(children_of(*each) for each in enumerate(parents)))
        # The first child of each parent comes first, so that a tie keeps the beam diverse.
        return [f[n] for n in range(max(map(len, families))) for f in families if n < len(f)]

    async def _select(self, children: Sequence[tuple[int, Chain]], places: int) -> list[Chain]:
        children = [each for each in children if not _is_dead_end(each[1])] or children
        chains = [chain for _, chain in children]
        candidates = [{"parent": parent, **asdict(chain.steps[-1])} for parent, chain in children]
        attempts = [(with_headings(chain.texts), chain.texts[-1]) for chain in chains]
        return [chains[position] for position in await self._best(attempts, places, candidates)]

    async def _final_choice(self, finished: Sequence[Chain]) -> Solution:
        solutions = await asyncio.gather(*(chain.concluded(self.model) for chain in finished))
        answered = [solution for solution in solutions if final_answer(solution.text)]
        if len({final_answer(solution.text) for solution in answered}) < 2:
            return (answered or solutions)[0]
        attempts = [(solution.text, solution.steps[-1].text) for solution in answered]
        (best,) = await self._best(attempts, 1, [{"solution": text} for text, _ in attempts])
        return answered[best]

    async def _best(
        self, attempts: Sequence[tuple[str, str]], keep: int, candidates: list[dict[str, Any]]
    ) -> list[int]:
        """`attempts` holds each candidate's whole text and its latest step."""
        examples = [await self._critic_example(latest) for _, latest in attempts]

        async def first_wins(a: int, b: int) -> bool | None:
            assert self.model.critic
            # In one order for both askings, so that a server's cache can serve the second.
            shown = [example for n in sorted((a, b)) if (example := examples[n])]
            texts = (attempts[a][0], attempts[b][0])
            root = self.root
            return await prefers_first(self.model.critic, root.prompts, root.problem, texts, shown)

        kept, winners = await best_of(len(attempts), keep, first_wins)
        self.levels.append(
            {
                "candidates": [
                    {**candidate, "critic_example": example and asdict(example)}
                    for candidate, example in zip(candidates, examples, strict=True)
                ],
                "comparisons": [{"a": a, "b": b, "winner": w} for (a, b), w in winners.items()],
                "kept": kept,
            }
        )
        return kept

    async def _critic_example(self, step: str) -> Example | None:
        if self.guide and self.settings.critic_examples:
            return await self.guide.example_for(step)
        return None


def _is_dead_end(chain: Chain) -> bool:
    return chain.is_over and not chain.has_answer and chain.stalled != "step_limit"
