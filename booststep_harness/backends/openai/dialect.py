"""The request that one server takes, as its refusals have shown. A refusal costs nothing."""

from typing import Any

from booststep_harness.backends.endpoints import Endpoint
from booststep_harness.backends.openai import quirks
from booststep_harness.backends.openai.errors import Refusal
from booststep_harness.calls.chat import (
    CallFailed,
    Message,
    Sending,
    refusal_of_given,
    without_system_role,
)
from booststep_harness.console import say

_SMALLEST_USEFUL_LIMIT = 256
_MARGIN_ON_A_PROMPT = 1.25
_LIMITS = ("max_tokens", "max_completion_tokens")


class Dialect:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._provider = quirks.provider_at(endpoint.url)
        self.refused: set[str] = set()
        self.counts_streams = True  # Until a whole stream has come with no tokens.
        self._companions: dict[str, Any] = {}
        self._cap: int | None = None  # On the tokens of a reply.
        self._context: int | None = None
        # A limit that it refuses without saying what it takes. Left out, its own lower one holds.
        self._too_high: int | None = None

    @property
    def record(self) -> tuple[str, ...]:
        capped = [f"max_tokens over {self._cap}"] if self._cap else []
        return (*sorted(self.refused), *capped)

    def body(self, request: Sending, prompt_tokens: int, limit_tokens: bool) -> dict[str, Any]:
        ignored = request.given.keys() & {*self._provider.ignores, *self.refused}
        if ignored:
            raise refusal_of_given(request, ignored)
        messages = request.messages
        if "system" in self.refused:
            messages = without_system_role(messages)
        body = {
            "model": request.model,
            "messages": list(map(_as_sent, messages)),
            "temperature": request.temperature,
            **self._companions,
            **request.fields,
            **(quirks.CONTINUE if request.start else {}),
        }
        limit = min(request.max_tokens, self._cap or request.max_tokens)
        # vLLM and SGLang count the limit against the context. Left out, they fit the reply in.
        fits = self._context is None or limit + prompt_tokens / _MARGIN_ON_A_PROMPT <= self._context
        if limit_tokens and fits and limit < (self._too_high or limit + 1):
            body[_LIMITS["max_tokens" in self.refused]] = limit
        if request.stop:
            body["stop"] = request.stop
        if request.n > 1:
            body["n"] = request.n
        is_wanted = request.watch or (request.ends_loops and self.counts_streams)
        if is_wanted and not ("stream" in self.refused or self._provider.bills_cancelled_streams):
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        return {name: value for name, value in body.items() if name not in self.refused}

    def learn_from(
        self, refusal: Refusal, request: Sending, body: dict[str, Any], prompt_tokens: int
    ) -> bool:
        """Whether the next body will differ in what was refused."""
        limit = next((body[name] for name in _LIMITS if name in body), None)
        if refusal.says(quirks.TOO_LARGE_FOR_THE_RATE):
            self._ask_for_less(refusal, request, body, limit, prompt_tokens)
            return True
        if not refusal.is_invalid_request:
            return False
        if limit and refusal.says(quirks.OVER_THE_OUTPUT_CAP) and self._is_about_the_limit(refusal):
            if cap := refusal.cap_below(limit):
                self._lower_cap(cap, request.model)
            else:
                self._too_high = min(limit, self._too_high or limit)
            return True
        if refusal.says(quirks.OVER_THE_CONTEXT):
            self._context = refusal.number(quirks.CONTEXT) or self._context
            return False
        for pattern, fields in quirks.COMPANIONS.items():
            if refusal.says(pattern) and not fields.keys() & body.keys():
                self._companions |= fields
                return True
        return self._leave_out(refusal, request, body)

    def stop_sending(self, field: str, model: str) -> None:
        if field not in self.refused:
            self.refused.add(field)
            self.counts_streams &= field != "stream_options"
            say(f"{model} refuses '{field}', so {quirks.INSTEAD_OF[field]}. Results record this.")

    def _leave_out(self, refusal: Refusal, request: Sending, body: dict[str, Any]) -> bool:
        sent = {*body, body["messages"][0]["role"]} - {"n"}
        ours = [name for name in quirks.INSTEAD_OF if name in sent and name not in request.given]
        named = refusal.fields_named([*ours, *request.given])
        # Where a server takes only one of two fields, ours gives way to the user's.
        if field := next((name for name in named if name in ours), None):
            self.stop_sending(field, request.model)
        elif named:
            raise refusal_of_given(request, named, refusal.described(self._endpoint))
        return bool(named)

    def _ask_for_less(
        self,
        refusal: Refusal,
        request: Sending,
        body: dict[str, Any],
        limit: int | None,
        prompt_tokens: int,
    ) -> None:
        """It would not fit in a whole minute's tokens, so waiting cannot help."""
        if "n" in body:
            self.stop_sending("n", request.model)
            return
        rate = refusal.number(quirks.RATE)
        room = rate - round(prompt_tokens * _MARGIN_ON_A_PROMPT) if rate else limit or 0
        lower = room if limit and room < limit else (limit or 0) // 2
        if lower < _SMALLEST_USEFUL_LIMIT:
            raise CallFailed(
                f"{refusal.described(self._endpoint)}\nOne call exceeds the account's tokens a "
                "minute. Raise that limit with the provider, or use a shorter prompt."
            )
        self._lower_cap(lower, request.model)

    def _lower_cap(self, cap: int, model: str) -> None:
        if cap < (self._cap or cap + 1):
            self._cap = cap
            say(f"{model} takes at most max_tokens={cap}, so that is sent. Results record this.")

    @staticmethod
    def _is_about_the_limit(refusal: Refusal) -> bool:
        return refusal.param in _LIMITS or refusal.says(quirks.NAMES_THE_LIMIT)


def _as_sent(message: Message) -> dict[str, Any]:
    images = message.get("images", ())
    parts = [{"type": "image_url", "image_url": {"url": image.data_url}} for image in images]
    text = message["content"]
    content = [*parts, {"type": "text", "text": text}] if parts else text
    return {"role": message["role"], "content": content}
