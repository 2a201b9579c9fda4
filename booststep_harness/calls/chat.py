"""The contract between a backend and the layer above it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Protocol, TypedDict

from booststep_harness.errors import BoostStepError
from booststep_harness.images import Image
from booststep_harness.options import spelt
from booststep_harness.storage.digest import digest

Finish = Literal["stop", "length", "filtered", "overflow", "cancelled"]

# A server that refuses one of these gives the same replies without it.
HARMLESS_REFUSALS = frozenset({"max_tokens", "n", "stop", "stream", "stream_options"})


class _TextMessage(TypedDict):
    role: str
    content: str


class Message(_TextMessage, total=False):
    images: tuple[Image, ...]  # They are shown before the text.
    is_unfinished: bool  # The model's own, and the last. The reply is the rest of it.


def without_system_role(messages: list[Message]) -> list[Message]:
    """For a chat template that has none: the instructions open the first turn instead."""
    if messages[0]["role"] != "system":
        return messages
    system, first, *rest = messages
    return [{**first, "content": f"{system['content']}\n\n{first['content']}"}, *rest]


def _as_record(message: Message) -> dict[str, Any]:
    names = [image.name for image in message.get("images", ())]
    extras = {"images": names, "is_unfinished": message.get("is_unfinished")}
    text = {"role": message["role"], "content": message["content"]}
    return {**text, **{name: value for name, value in extras.items() if value}}


@dataclass(frozen=True)
class Watch:
    """Lets a backend that sees a reply grow end it early. Another gives the whole reply."""

    name: str  # Two watches with one name would end every reply at the same place.
    has_seen_enough: Callable[[str], bool]  # It gets the text so far, without any thinking.


@dataclass(frozen=True)
class Request:
    """What a strategy asks for."""

    model: str
    messages: list[Message]
    temperature: float
    max_tokens: int | None  # With None, the limit follows the model.
    stop: tuple[str, ...] = ()
    sample: int = 0  # Tells apart requests that are meant to be drawn separately.
    n: int = 1  # The most replies wanted. A backend may give fewer.
    private: bool = False  # The messages must not be stored.
    affinity: str = ""  # Names its problem. Requests that share it do best on one replica.
    watch: Watch | None = None
    # The start of a reply and what follows it, whose likelihood is wanted in place of a reply.
    scored: tuple[str, str] | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)  # The user's, such as top_p.
    temperature_is_given: bool = False

    @property
    def images(self) -> list[Image]:
        return [image for message in self.messages for image in message.get("images", ())]

    @property
    def start(self) -> str:
        """What the model is to go on from, if anything."""
        last = self.messages[-1]
        return last["content"] if last.get("is_unfinished") else ""

    @property
    def given(self) -> Mapping[str, Any]:
        """What the user chose, and so must not be left out."""
        own = {"temperature": self.temperature} if self.temperature_is_given else {}
        return {**own, **self.fields}

    def as_record(self) -> dict[str, Any]:
        """The fields of the key. One added later must be left out while it has its default."""
        return {
            "model": self.model,
            "messages": list(map(_as_record, self.messages)),
            "temperature": float(self.temperature),
            "max_tokens": self.max_tokens,
            "stop": self.stop,
            "sample": self.sample,
            **({"n": self.n} if self.n > 1 else {}),
            **({"watch": self.watch.name} if self.watch else {}),
            **({"scored": self.scored} if self.scored else {}),
            **({"fields": dict(self.fields)} if self.fields else {}),
        }

    @cached_property
    def key(self) -> str:
        return digest(self.as_record())


@dataclass(frozen=True)
class Sending(Request):
    """One attempt at a request, as the model's earlier replies have shaped it."""

    max_tokens: int
    timeout: float = 600
    opens_thinking: bool = False  # The server's template has begun the thinking.
    ends_loops: bool = False  # The limit is high, so a reply that loops is worth ending early.


@dataclass(frozen=True)
class Tokens:
    input: int = 0
    cached_input: int = 0  # Part of the input.
    output: int = 0
    reasoning: int = 0  # Part of the output, where the server counts it apart.
    cache_written: int = 0  # Part of the input.

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(*map(sum, zip(vars(self).values(), vars(other).values(), strict=True)))


@dataclass(frozen=True)
class Reply:
    text: str
    finish: Finish
    tokens: Tokens | None  # None where the server did not report them.
    served_model: str
    thinking: str = ""
    refused_parameters: tuple[str, ...] = ()
    others: tuple["Reply", ...] = ()  # The rest of `n` replies. This one holds the tokens of all.
    tokens_are_estimated: bool = False  # A stream that is cancelled reports none.
    log_likelihood: float | None = None  # Of what the request asked to have scored.
    stated_cost: float | None = None  # Dollars, where the server says what it has billed.
    service_tier: str | None = None

    @property
    def cut_off(self) -> bool:
        return self.finish != "stop"

    @property
    def choices(self) -> tuple["Reply", ...]:
        return (self, *self.others)


class Backend(Protocol):
    gives_likelihoods: bool
    # It sees the chat template, so it can keep stop strings and watches out of the thinking.
    knows_its_template: bool

    @property
    def takes_n(self) -> bool:
        """False once it is known that every request gets a single reply."""

    async def can_continue(self) -> bool | None:
        """Whether it takes an unfinished message. None while its server is away."""

    async def complete(self, request: Sending) -> Reply:
        """At most one billed attempt. It fails with one of the errors below."""

    async def close(self) -> None: ...


class CallFailed(BoostStepError):
    """This request cannot be answered, though others may be."""


class EndpointUnusable(BoostStepError):
    """No request can be answered until the user does something."""


def refuse_images(requests: Iterable[Request], model: str) -> None:
    if any(request.images for request in requests):
        raise EndpointUnusable(
            f"This backend cannot show images to {model}. Serve the model and use backend=openai, "
            "or use backend=vlmeval in VLMEvalKit."
        )


def refusal_of_given(request: Request, names: Iterable[str], cause: str = "") -> EndpointUnusable:
    values = " and ".join(f"{name}={spelt(request.given[name])}" for name in names)
    return EndpointUnusable(
        f"{cause}\n{request.model} does not take {values}, and a run without it would not be the "
        "one that you asked for. Change that option, or leave it out.".lstrip()
    )


class TryAgain(Exception):
    """The same request may be answered later."""

    def __init__(
        self,
        message: str,
        billed: Literal["no", "perhaps", "likely"] = "no",
        is_outage: bool = False,  # The server is away, whatever the request.
    ) -> None:
        super().__init__(message)
        self.billed, self.is_outage = billed, is_outage
        self.has_another_server = False  # A replica that has not failed can take it at once.


class TimedOut(TryAgain):
    """Every call to this endpoint should slow down."""


class Overloaded(TryAgain):
    """The endpoint turned the call away, which costs nothing. Every call should slow down."""

    def __init__(
        self,
        message: str,
        retry_after: float | None = None,
        is_outage: bool = False,
        is_full: bool = False,  # It can never hold as many calls as it had.
    ) -> None:
        super().__init__(message, is_outage=is_outage)
        self.retry_after, self.is_full = retry_after, is_full
