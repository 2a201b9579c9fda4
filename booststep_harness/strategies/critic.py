"""The tree's critic: a model that says which of two attempts is the more promising."""

import re
from collections.abc import Sequence

from booststep_harness.models.model import Model
from booststep_harness.models.verdicts import Verdicts, check_works
from booststep_harness.problem import Example, Problem
from booststep_harness.strategies.prompts import Prompts

# A letter anywhere else could be an article, or the attempt that is being found fault with.
_VERDICT = re.compile(
    r"\W*(?:(?i:answer|attempt)\W+)*([AB])"
    r"(?: is (?:better|more likely to lead to the (?:right|correct) answer))?\W*"
)


def _first_wins(reply: str) -> bool | None:
    verdict = _VERDICT.fullmatch(reply)
    return verdict[1] == "A" if verdict else None


_VERDICTS = Verdicts("critic", ("A", "B"), _first_wins)


async def prefers_first(
    critic: Model,
    prompts: Prompts,
    problem: Problem,
    attempts: tuple[str, str],
    examples: Sequence[Example] = (),
    sample: int = 0,
) -> bool:
    return await _VERDICTS.ask(critic, *prompts.comparison(problem, *attempts, examples), sample)


async def check_critic(critic: Model, prompts: Prompts, timeout: float) -> None:
    problem, attempts = Problem("What is 2 + 3?"), ("Step 1: It is 5.", "Step 1: It is 6.")
    await check_works(
        lambda sample: prefers_first(critic, prompts, problem, attempts, sample=sample),
        timeout,
        who=f"critic ({critic.name})",
        remedy="Name one with critic_model, and with critic_base_url if another server has it.",
    )
