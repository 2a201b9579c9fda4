"""The model as a strategy sees it."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from booststep_harness.calls.caller import Caller
from booststep_harness.calls.chat import Message, Reply, Request, Watch, without_system_role
from booststep_harness.calls.continuing import TRIAL_QUESTION, is_able_to_continue, trials_of
from booststep_harness.calls.options import RequestOptions
from booststep_harness.calls.thinking import needs_own_system_message
from booststep_harness.calls.usage import Usage
from booststep_harness.errors import BoostStepError
from booststep_harness.problem import Problem, Solution

_SAMPLES_IN_A_REPEAT = 1_000_000


async def _unchanged(solution: Solution) -> Solution:
    return solution


@dataclass(frozen=True)
class Model:
    caller: Caller
    name: str
    temperature: float = 0
    max_tokens: int | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)
    temperature_is_given: bool = False
    private: bool = False  # Its prompts are not stored.
    affinity: str = ""  # Names its problem, which then stays on one replica.
    repeat: int = 0  # Above 0 where a host asks the same question again, for another sample.
    critic: "Model | None" = None  # Set for a strategy that has `uses_critic`.
    has_continued: bool | None = None  # What the run's stored solutions did, if they chose.
    # The run's repairs. It applies them to what a strategy returns, so only a vote needs this.
    repaired: Callable[[Solution], Awaitable[Solution]] = _unchanged
    # Not copied by dataclasses.replace, so each copy meters only its own calls.
    usage: Usage = field(default_factory=Usage, init=False)

    @classmethod
    def of(cls, caller: Caller, name: str, options: RequestOptions) -> "Model":
        is_given = "temperature" in options.model_fields_set
        return cls(
            caller, name, options.temperature, options.max_tokens, options.other_fields, is_given
        )

    async def ask(
        self, messages: Sequence[Message], stop: Sequence[str] = (), sample: int = 0
    ) -> Reply:
        """Asking the same thing again gives the same reply, unless `sample` differs.

        `stop` only saves tokens. A backend may be unable to use it, so cut the reply as well.
        """
        return await self._metered(self._request(messages, stop, sample))

    async def stream(self, messages: Sequence[Message], watch: Watch) -> Reply:
        """A reply that may end as `cancelled` once the watch has seen enough, or may be whole.

        Where `ask` has paid for the whole reply already, here or in another arm, it is that one.
        """
        whole = self._request(messages, (), 0)
        watched = replace(whole, watch=watch)
        is_free = self.caller.holds(whole) and not self.caller.holds(watched)
        return await self._metered(whole if is_free else watched)

    async def can_continue(self, problem: Problem) -> bool:
        """Whether a last message may have `is_unfinished`. Two short calls serve the whole run."""
        if self.has_continued is False:
            return False
        is_able = await is_able_to_continue(self.caller, *self.trials(problem))
        if self.has_continued and not is_able:
            raise BoostStepError(
                f"The stored solutions continued {self.name}'s own text, which this server does "
                "not do. Resume on the kind of server that began the run, or name a new folder."
            )
        return is_able

    def trials(self, problem: Problem) -> tuple[Request, Request]:
        """They hold the user's instruction, which may be what turns thinking on."""
        system = [Message(role="system", content=problem.instruction)] * bool(problem.instruction)
        return trials_of(self._request([*system, TRIAL_QUESTION], (), 0))

    async def log_likelihood(
        self, messages: Sequence[Message], lead_in: str, answer: str
    ) -> float | None:
        """That a reply which starts with `lead_in` goes on with `answer`.

        It needs `caller.gives_likelihoods`, and is None where the prompt exceeds the context.
        """
        request = replace(self._request(messages, (), 0), scored=(lead_in, answer))
        return (await self._metered(request)).log_likelihood

    async def draw(
        self, messages: Sequence[Message], samples: range, stop: Sequence[str] = ()
    ) -> list[Reply]:
        """A reply for each sample number. Where the server allows, the prompt is paid for once."""
        request = self._request(messages, stop, samples[0], n=len(samples))

        async def singly(numbers: range) -> list[Reply]:
            return await asyncio.gather(*(self.ask(messages, stop, sample) for sample in numbers))

        if self.caller.gives_one_reply_to(request):
            first, rest = await asyncio.gather(self._metered(request), singly(samples[1:]))
            return [first, *rest]
        reply = await self._metered(request)
        return [reply, *reply.others, *await singly(samples[1 + len(reply.others) :])]

    def _request(
        self, messages: Sequence[Message], stop: Sequence[str], sample: int, n: int = 1
    ) -> Request:
        if messages[1:] and needs_own_system_message(
            self.name, self.fields, messages[0]["content"]
        ):
            messages = without_system_role(list(messages))
        return Request(
            self.name,
            list(messages),
            self.temperature,
            self.max_tokens,
            tuple(stop),
            sample + self.repeat * _SAMPLES_IN_A_REPEAT,
            n,
            self.private,
            self.affinity,
            fields=self.fields,
            temperature_is_given=self.temperature_is_given,
        )

    async def _metered(self, request: Request) -> Reply:
        answer = await self.caller.call(request)
        self.usage.add(request.key, answer.calls)
        return answer.reply
