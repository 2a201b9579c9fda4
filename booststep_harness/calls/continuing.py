"""Finds out whether a model can be given its own unfinished text to go on with."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from booststep_harness.calls.chat import CallFailed, Message, Reply
from booststep_harness.calls.habits import has_thought

TOKENS_FOR_A_TRIAL = 256
_QUESTION = Message(role="user", content="Count from 1 to 5 on one line.")
_START = Message(role="assistant", content="1, 2, 3,", is_unfinished=True)


async def is_able_to_continue(
    backend_can: Callable[[], Awaitable[bool | None]],
    ask: Callable[..., Awaitable[Reply]],
) -> bool:
    """A model that thinks is not, since text that is already begun leaves it no place to."""
    if await backend_can() is False:
        return False
    with suppress(CallFailed):
        plain = await ask(_QUESTION)  # It also outlasts a server that is still starting.
        # A reply that is cut off may be all thinking, with its opening mark in the prompt.
        if plain.cut_off or has_thought(plain) or not await backend_can():
            return False
        rest = await ask(_QUESTION, _START)
        return rest.text.startswith("4") and not has_thought(rest)
    return False
