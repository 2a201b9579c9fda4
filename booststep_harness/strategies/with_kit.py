"""What DPMN and its baseline share: a kit, and a weighted vote over support sets."""

import asyncio
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from booststep_harness.answers.boxes import final_answer
from booststep_harness.answers.symbolic import SymbolicChecker
from booststep_harness.answers.voting import Ballot
from booststep_harness.dpmn.demonstrations import NEXT_INPUT, Attempt, Demonstration
from booststep_harness.dpmn.kit_folder import prepare_command
from booststep_harness.dpmn.support import Candidates, SupportSet
from booststep_harness.errors import BoostStepError
from booststep_harness.extras import require_extra
from booststep_harness.models.chat import Reply
from booststep_harness.models.model import Model
from booststep_harness.problem import Problem, Solution
from booststep_harness.settings import Settings
from booststep_harness.strategies.prompts import Prompts
from booststep_harness.strategies.strategy import Strategy

TEMPERATURE = 0.7


async def replies_after(
    sets: Sequence[Sequence[Demonstration]], problem: Problem, model: Model, prompts: Prompts
) -> list[Reply]:
    """One for each set, all at once."""
    chats = [prompts.after_examples(problem, examples) for examples in sets]
    if any(chat != chats[0] for chat in chats):
        asked = (model.ask(chat, [NEXT_INPUT], sample) for sample, chat in enumerate(chats))
        return await asyncio.gather(*asked)
    if model.temperature:
        return await model.draw(chats[0], range(len(chats)), [NEXT_INPUT])
    return [await model.ask(chats[0], [NEXT_INPUT])] * len(chats)


@dataclass(frozen=True)
class _Chosen:
    """Without the candidates, which hold a number for every example in the pools."""

    mix: float | None
    weights: list[float]
    examples: list[list[Demonstration]]
    records: list[list[dict[str, Any]]]
    excluded: tuple[str, ...]


class KitStrategy(Strategy):
    options: ClassVar[tuple[str, ...]] = ("kit", "k", "prompt_tokens", "seed")

    def __init__(self, settings: Settings) -> None:
        from booststep_harness.dpmn.kit import Kit

        super().__init__(settings)
        self.kit = Kit(settings)
        self.resources["kit"] = self.kit.facts()
        self._checker = SymbolicChecker()

    @classmethod
    def completed(cls, settings: Settings) -> Settings:
        if settings.kit is None:
            raise BoostStepError(
                f"strategy={settings.strategy} needs a kit, which holds the examples and the "
                "trained router. Make one for your model, then add kit=my_kit:\n"
                f"  {prepare_command('my_kit', settings.model)}\n"
                "To try the method first, add kit=starter."
            )
        require_extra("dpmn", "DPMN")
        # The sets differ in their prompts, so a temperature of 0 wastes nothing.
        is_given = "temperature" in settings.model_fields_set
        return settings if is_given else settings.model_copy(update={"temperature": TEMPERATURE})

    @abstractmethod
    def choose(self, candidates: Candidates) -> tuple[float | None, list[SupportSet]]:
        """λ, where there is one, and the sets to ask with."""

    async def solve(self, problem: Problem, model: Model) -> Solution:
        chosen = await self.kit.in_background(lambda: self._choose_for(problem))
        replies = await replies_after(chosen.examples, problem, model, self.prompts)
        texts = [Attempt.read(reply.text, reply.cut_off).with_box for reply in replies]
        ballot = Ballot(problem.options, self._checker)
        for voter, (text, weight) in enumerate(zip(texts, chosen.weights, strict=True)):
            await ballot.cast(voter, final_answer(text), weight)
        leader = ballot.leader
        # With no answer, it is truncated only if all were.
        voters = leader.voters if leader else range(len(replies))
        best = max(voters, key=lambda n: (not replies[n].cut_off, chosen.weights[n]))
        shortfall = max(self.settings.k - len(examples) for examples in chosen.examples)
        sets = [
            {"weight": weight, "answer": final_answer(text), "text": text, "examples": records}
            for weight, text, records in zip(chosen.weights, texts, chosen.records, strict=True)
        ]
        votes = [asdict(candidate) for candidate in ballot.candidates]
        return Solution(
            texts[best],
            replies[best].cut_off,
            excluded_bank_problems=chosen.excluded,
            details={"lambda": chosen.mix, "shortfall": shortfall, "sets": sets, "votes": votes},
            counts={"problems_short_of_examples": int(shortfall > 0)},
            confidence=min(1, leader.weight) if leader else 0,
        )

    def close(self) -> None:
        self.kit.close()
        self._checker.close()

    def _choose_for(self, problem: Problem) -> _Chosen:
        candidates = self.kit.candidates(problem)
        mix, sets = self.choose(candidates)
        return _Chosen(
            mix,
            [each.weight for each in sets],
            list(map(candidates.shown, sets)),
            [[_record(candidates, position) for position in each.positions] for each in sets],
            tuple(self.kit.pools.examples[n].problem.text for n in candidates.excluded),
        )


def _record(candidates: Candidates, position: int) -> dict[str, Any]:
    example = candidates.pools.examples[position]
    return {
        "pool": "human" if candidates.pools.is_human[position] else "self",
        "similarity": round(float(candidates.similarities[position]), 4),
        "input": example.asked.removeprefix("Input: "),
        "reasoning": example.reasoning,
        "answer": example.spelt_answer,
    }
