"""The model as a strategy sees it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from booststep_harness.models.caller import Caller
from booststep_harness.models.chat import Message, Reply, Request
from booststep_harness.models.usage import Usage


@dataclass(frozen=True)
class Model:
    caller: Caller
    name: str
    temperature: float
    max_tokens: int
    # Not copied by dataclasses.replace, so each copy meters only its own calls.
    usage: Usage = field(default_factory=Usage, init=False)

    async def ask(
        self, messages: Sequence[Message], stop: Sequence[str] = (), sample: int = 0
    ) -> Reply:
        """Asking the same thing again gives the same reply, unless `sample` differs.

        `stop` only saves tokens. A backend may be unable to use it, so cut the reply as well.
        """
        request = Request(
            self.name, list(messages), self.temperature, self.max_tokens, tuple(stop), sample
        )
        call = await self.caller.call(request)
        self.usage.add(call)
        return call.reply
