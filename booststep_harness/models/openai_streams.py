"""Reads a reply as it arrives: up to a limit, and only until a watcher has seen enough."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import openai

from booststep_harness.limits import REPLY_BYTES
from booststep_harness.models.chat import CallFailed
from booststep_harness.models.openai_replies import CANCELLED, Completion

Stream = openai.AsyncStream[object]

_TEXT_FIELDS = ("content", "refusal", "reasoning_content", "reasoning")
# A look costs as much as the text is long, so a long one has to grow more between two of them.
_GROWTH_BETWEEN_LOOKS = 1.002


class RefusedInTheStream(Exception):
    """vLLM and SGLang accept some requests, and only then find the fault in them."""


class _Assembly:
    def __init__(self) -> None:
        self.pieces: dict[str, list[str]] = defaultdict(list)
        self.facts: dict[str, Any] = {}
        self.finish_reason: str | None = None
        self.size = self.content_length = 0

    def add(self, chunk: Any) -> None:
        self.facts |= {
            k: chunk[k] for k in ("model", "usage", "system_fingerprint") if chunk.get(k)
        }
        (choice,) = chunk.get("choices") or [{}]
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        delta = choice.get("delta") or {}
        for name in _TEXT_FIELDS:
            if isinstance(piece := delta.get(name), str):
                self.pieces[name].append(piece)
                self.size += len(piece) or 1
                self.content_length += len(piece) * (name == "content")

    def text(self, name: str) -> str:
        self.pieces[name] = ["".join(self.pieces[name])]
        return self.pieces[name][0]

    def completion(self) -> Completion:
        if self.finish_reason is None:
            raise ValueError("the stream was cut")
        message = {name: self.text(name) for name in list(self.pieces)}
        choice = {"message": message, "finish_reason": self.finish_reason}
        return Completion.of({**self.facts, "choices": [choice]})


async def read_reply(stream: Stream, has_seen_enough: Callable[[str], bool]) -> Completion:
    """Raises ValueError where it is not whole. A server may ignore a request to stream."""
    async with stream:
        if "event-stream" in stream.response.headers.get("content-type", ""):
            return await _read_events(stream, has_seen_enough)
        body = bytearray()
        # The class of a broken connection depends on the client's release and transport.
        with suppress(Exception):
            async for piece in stream.response.aiter_bytes():
                body += piece
                if len(body) > REPLY_BYTES:
                    break
        _check_size(len(body))
        return Completion.read(body)


async def _read_events(stream: Stream, has_seen_enough: Callable[[str], bool]) -> Completion:
    assembly, seen = _Assembly(), 0
    while True:
        try:
            assembly.add(await anext(stream))
        except Exception as error:  # Its end, or a fault of any class, as above.
            if type(error) is openai.APIError and not assembly.content_length:
                raise RefusedInTheStream from None
            return assembly.completion()
        _check_size(assembly.size)
        if assembly.content_length > seen * _GROWTH_BETWEEN_LOOKS and not assembly.finish_reason:
            seen = assembly.content_length
            if has_seen_enough(assembly.text("content")):
                assembly.finish_reason, assembly.facts["usage"] = CANCELLED, None
                return assembly.completion()


def _check_size(size: int) -> None:
    if size > REPLY_BYTES:
        raise CallFailed(
            f"A reply is over {REPLY_BYTES:,} bytes. Lower max_tokens or samples, and check that "
            "the server keeps to max_tokens."
        )
