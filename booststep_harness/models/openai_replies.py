"""Reads a chat completion, and refuses one that is not whole."""

import json

from pydantic import BaseModel, Field

from booststep_harness.models import ollama
from booststep_harness.models.chat import Finish, Tokens

CANCELLED = "cancelled by us"
# Any other reason is some server's word for an ordinary end.
_FINISH: dict[str | None, Finish] = {
    "length": "length",
    "model_length": "length",
    "repetition": "length",  # vLLM has ended a loop.
    "content_filter": "filtered",
    CANCELLED: "cancelled",
}
_SERVER_GAVE_UP = ("abort", "error", "insufficient_system_resource")


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None


class Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None

    @property
    def is_whole(self) -> bool:
        explained = self.reasoning or self.message.refusal or self.finish != "stop"
        has_reply = self.message.content is not None or bool(explained)
        return has_reply and self.finish_reason not in _SERVER_GAVE_UP

    @property
    def content(self) -> str:
        return self.message.content or self.message.refusal or ""

    @property
    def reasoning(self) -> str:
        return self.message.reasoning_content or self.message.reasoning or ""

    @property
    def finish(self) -> Finish:
        return _FINISH.get(self.finish_reason, "stop")


class _PromptDetails(BaseModel):
    cached_tokens: int | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _PromptDetails | None = None


class Completion(BaseModel):
    """The client's own types accept any shape without checking it, so they cannot do this job."""

    choices: list[Choice] = Field(min_length=1)
    usage: _Usage | None = None
    model: str | None = None
    system_fingerprint: str | None = None
    timings: object = None  # Only llama.cpp sends these.

    @classmethod
    def read(cls, body: bytes | bytearray) -> "Completion":
        try:
            return cls.of(json.loads(body))
        except RecursionError:
            raise ValueError("it is nested too deeply") from None

    @classmethod
    def of(cls, body: object) -> "Completion":
        """Raises ValueError for a body that says nothing about what the model would answer."""
        completion = cls.model_validate(body)
        whole = [choice for choice in completion.choices if choice.is_whole]
        # Ollama gives no reason where its model has died in the middle of a reply.
        has_died = completion.system_fingerprint == ollama.FINGERPRINT and not any(
            choice.finish_reason for choice in whole
        )
        if has_died or not whole:
            raise ValueError("the server gave up on the reply")
        return completion.model_copy(update={"choices": whole})

    @property
    def counts_one_choice_of_several(self) -> bool:
        """llama.cpp reports the tokens of its first choice alone."""
        return self.timings is not None and len(self.choices) > 1

    @property
    def tokens(self) -> Tokens | None:
        usage = self.usage
        if usage is None or usage.prompt_tokens is None or usage.completion_tokens is None:
            return None
        cached = (usage.prompt_tokens_details or _PromptDetails()).cached_tokens or 0
        written = usage.completion_tokens
        if self.counts_one_choice_of_several:
            lengths = [len(choice.reasoning + choice.content) or 1 for choice in self.choices]
            written = round(written * sum(lengths) / lengths[0])
        return Tokens(usage.prompt_tokens, min(cached, usage.prompt_tokens), written)
