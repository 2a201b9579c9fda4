"""The tree's critic: a model that says which of two attempts is the more promising."""

import re
from collections.abc import Sequence

from booststep_harness.errors import BoostStepError
from booststep_harness.models.checks import check_works
from booststep_harness.models.model import Model
from booststep_harness.problem import Example, Problem
from booststep_harness.strategies.prompts import Prompts

# A letter anywhere else could be an article, or the attempt that is being found fault with.
_VERDICT = re.compile(
    r"\W*(?:(?i:(?:the (?:correct|better) )?(?:answer|attempt)(?: is)?)\W+)*([AB])"
    r"(?: is (?:better|more likely to lead to the (?:right|correct) answer))?\W*"
)


async def prefers_first(
    critic: Model,
    prompts: Prompts,
    problem: Problem,
    attempts: tuple[str, str],
    examples: Sequence[Example] = (),
    sample: int = 0,
) -> bool | None:
    """None where it gives no verdict even when reminded.

    Unlike the judge, the critic is part of what is being measured, so that is an outcome of the
    strategy and not a failure of the run.
    """
    for remind in (False, True):
        messages = prompts.comparison(problem, *attempts, examples, remind)
        reply = await critic.ask(messages, sample=sample)
        if not reply.cut_off and (verdict := _VERDICT.fullmatch(reply.text)):
            return verdict[1] == "A"
    return None


async def check_critic(critic: Model, prompts: Prompts, timeout: float) -> None:
    async def ask(sample: int) -> None:
        problem, attempts = Problem("What is 2 + 3?"), ("Step 1: It is 5.", "Step 1: It is 6.")
        if await prefers_first(critic, prompts, problem, attempts, sample=sample) is None:
            raise BoostStepError("Given an easy case, it replied neither A nor B.")

    remedy = "Name one with critic_model, and with critic_base_url if another server has it."
    await check_works(ask, timeout, f"critic ({critic.name})", remedy)
