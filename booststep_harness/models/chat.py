"""The contract between a backend and the layer above it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Protocol, TypedDict

from booststep_harness.errors import BoostStepError
from booststep_harness.images import Image
from booststep_harness.storage.digest import digest

Finish = Literal["stop", "length", "filtered", "overflow", "cancelled"]


class _TextMessage(TypedDict):
    role: str
    content: str


class Message(_TextMessage, total=False):
    images: tuple[Image, ...]  # They are shown before the text.


def without_system_role(messages: list[Message]) -> list[Message]:
    """For a chat template that has none: the instructions open the first turn instead."""
    if messages[0]["role"] != "system":
        return messages
    system, first, *rest = messages
    return [{**first, "content": f"{system['content']}\n\n{first['content']}"}, *rest]


def _as_record(message: Message) -> dict[str, Any]:
    names = [image.name for image in message.get("images", ())]
    text = {"role": message["role"], "content": message["content"]}
    return {**text, "images": names} if names else text


@dataclass(frozen=True)
class Watch:
    """Lets a backend that sees a reply grow end it early. Another gives the whole reply."""

    name: str  # Two watches with one name would end every reply at the same place.
    has_seen_enough: Callable[[str], bool]  # It gets the text so far, without any thinking.


@dataclass(frozen=True)
class Request:
    model: str
    messages: list[Message]
    temperature: float
    max_tokens: int
    stop: tuple[str, ...] = ()
    sample: int = 0  # Tells apart requests that are meant to be drawn separately.
    n: int = 1  # The most replies wanted. A backend may give fewer.
    private: bool = False  # The messages must not be stored.
    affinity: str = ""  # Requests that share it do best on one replica.
    watch: Watch | None = None
    # The start of a reply and what follows it, whose likelihood is wanted in place of a reply.
    scored: tuple[str, str] | None = None

    @property
    def images(self) -> list[Image]:
        return [image for message in self.messages for image in message.get("images", ())]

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
        }

    @cached_property
    def key(self) -> str:
        return digest(self.as_record())


@dataclass(frozen=True)
class Tokens:
    input: int = 0
    cached_input: int = 0  # Part of the input.
    output: int = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(
            self.input + other.input,
            self.cached_input + other.cached_input,
            self.output + other.output,
        )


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

    @property
    def cut_off(self) -> bool:
        return self.finish != "stop"


class Backend(Protocol):
    gives_likelihoods: bool

    @property
    def takes_n(self) -> bool:
        """False once it is known that every request gets a single reply."""

    async def complete(self, request: Request) -> Reply:
        """One attempt. It fails with one of the errors below."""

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


class TryAgain(Exception):
    """The same request may be answered later."""


class Overloaded(TryAgain):
    """Every call to this endpoint should slow down."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RateLimited(Overloaded):
    """The endpoint turned the call away, which costs nothing."""
