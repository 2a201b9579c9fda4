"""Asks a model for one of a few fixed replies, as the judge and the tree's critic do."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import count
from typing import Generic, TypeVar

from booststep_harness.errors import BoostStepError
from booststep_harness.models.chat import CallFailed, Message
from booststep_harness.models.model import Model

T = TypeVar("T")

TRIES_FOR_A_READABLE_VERDICT = 3


@dataclass(frozen=True)
class Verdicts(Generic[T]):
    role: str
    replies: tuple[str, str]
    read: Callable[[str], T | None]

    async def ask(self, model: Model, instructions: str, case: str, first_sample: int = 0) -> T:
        reminder = "Reply with a single character: {} or {}.".format(*self.replies)
        paid_tries = 0
        for retry in count():
            messages = [
                Message(
                    role="system", content=f"{instructions} {reminder if retry else ''}".strip()
                ),
                Message(role="user", content=case),
            ]
            call = await model.call(messages, sample=first_sample + retry)
            if not call.reply.cut_off and (verdict := self.read(call.reply.text)) is not None:
                return verdict
            paid_tries += not call.reused  # So that a resumed run asks again.
            if paid_tries == TRIES_FOR_A_READABLE_VERDICT:
                break
        said = "something" if model.private else repr(call.reply.text[:80])
        raise CallFailed(
            f"The {self.role} replied {said}, which is neither {' nor '.join(self.replies)}. "
            f"Try again, or choose another {self.role}_model."
        )


async def check_works(
    ask: Callable[[int], Awaitable[object]], timeout: float, who: str, remedy: str
) -> None:
    """Gets one verdict, before anything is paid for answers that would need more."""
    sample = time.time_ns() // 1000  # New each time, since a stored reply would prove nothing.
    try:
        await asyncio.wait_for(ask(sample), timeout)
    except (BoostStepError, asyncio.TimeoutError) as error:
        cause = str(error) or f"It gave no verdict within timeout={timeout:g} seconds."
        raise BoostStepError(f"The {who} does not work. {cause}\n{remedy}") from None
