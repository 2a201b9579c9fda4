"""Puts a streamed chat completion together, and hangs up once its watcher has seen enough."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import openai

from booststep_harness.models.openai_replies import CANCELLED, Completion

_TEXT_FIELDS = ("content", "refusal", "reasoning_content", "reasoning")


@dataclass
class _Assembly:
    message: dict[str, str] = field(default_factory=dict)
    finish_reason: str | None = None
    model: str | None = None
    usage: object = None

    def add(self, chunk: Any) -> bool:
        """Whether the content has grown."""
        self.model = chunk.get("model") or self.model
        self.usage = chunk.get("usage") or self.usage
        (choice,) = chunk.get("choices") or [{}]
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        delta = choice.get("delta") or {}
        for name in _TEXT_FIELDS:
            if delta.get(name) is not None:
                self.message[name] = self.message.get(name, "") + delta[name]
        return bool(delta.get("content"))


async def read_stream(
    stream: "openai.AsyncStream[object]", has_seen_enough: Callable[[str], bool]
) -> Completion:
    """Raises ValueError where the stream ends before its reply does."""
    assembly = _Assembly()
    async with stream:
        while True:
            try:
                if "event-stream" not in stream.response.headers.get("content-type", ""):
                    return Completion.read(await stream.response.aread())  # It does not stream.
                has_grown = assembly.add(await anext(stream))
            except Exception:
                # Its end, or a fault, whose class depends on the client's release and transport.
                break
            is_open = has_grown and not assembly.finish_reason
            if is_open and has_seen_enough(assembly.message["content"]):
                assembly.finish_reason, assembly.usage = CANCELLED, None
                break
    if assembly.finish_reason is None:
        raise ValueError("the stream was cut")
    choice = {"message": assembly.message, "finish_reason": assembly.finish_reason}
    return Completion.of({"choices": [choice], "model": assembly.model, "usage": assembly.usage})
