"""Finds out whether a model can be given its own unfinished text to go on with."""

from contextlib import suppress
from dataclasses import replace

from booststep_harness.calls.caller import Caller
from booststep_harness.calls.chat import CallFailed, Message, Request
from booststep_harness.calls.habits import has_thought

TRIAL_QUESTION = Message(role="user", content="Count from 1 to 5 on one line.")
_START = Message(role="assistant", content="1, 2, 3,", is_unfinished=True)
_TOKENS_FOR_A_TRIAL = 256


def trials_of(question: Request) -> tuple[Request, Request]:
    """The question as it is, and with its reply begun."""
    plain = replace(question, temperature=0, max_tokens=_TOKENS_FOR_A_TRIAL, sample=0)
    return plain, replace(plain, messages=[*plain.messages, _START])


async def is_able_to_continue(caller: Caller, plain: Request, begun: Request) -> bool:
    """A model that thinks is not, since text that is already begun leaves it no place to."""
    if await caller.backend_can_continue() is False:
        return False
    with suppress(CallFailed):
        whole = (await caller.call(plain)).reply  # It also outlasts a server that is starting.
        # A reply that is cut off may be all thinking, with its opening mark in the prompt.
        if whole.cut_off or has_thought(whole) or not await caller.backend_can_continue():
            return False
        rest = (await caller.call(begun)).reply
        return rest.text.startswith("4") and not has_thought(rest)
    return False
