"""One attempt at a call to one server."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import openai

from booststep_harness.backends.endpoints import Endpoint
from booststep_harness.backends.openai import ollama, quirks
from booststep_harness.backends.openai.client import (
    client_for,
    listed_models,
    llama_cpp_slots,
    model_owners,
    storable,
)
from booststep_harness.backends.openai.dialect import Dialect
from booststep_harness.backends.openai.errors import Refusal
from booststep_harness.backends.openai.replies import Choice, Completion
from booststep_harness.backends.openai.streams import Stream, read_reply
from booststep_harness.backends.openai.token_estimates import TokenEstimates
from booststep_harness.calls.chat import (
    EndpointUnusable,
    Reply,
    Sending,
    TimedOut,
    Tokens,
    TryAgain,
)
from booststep_harness.calls.served_names import is_release_of
from booststep_harness.calls.thinking import split_thinking
from booststep_harness.errors import suggest

_MOST_MODELS_LISTED = 10


class OpenAIBackend:
    gives_likelihoods = False
    knows_its_template = False

    def __init__(self, endpoint: Endpoint, found_slots: Callable[[int], None]) -> None:
        self._endpoint, self._found_slots = endpoint, found_slots
        self._client = client_for(endpoint)
        self._dialect = Dialect(endpoint)
        self._estimates = TokenEstimates()
        self._has_worked = False
        self._ollama_context: int | None = None
        self._owners: asyncio.Task[set[str] | None] | None = None

    @property
    def takes_n(self) -> bool:
        return "n" not in self._dialect.refused

    async def can_continue(self) -> bool | None:
        if self._endpoint.is_openai:
            return False
        self._owners = listing = self._owners or asyncio.create_task(self._identify())
        if (owners := await asyncio.shield(listing)) is None:
            self._owners = None
            return None
        return bool(owners & quirks.CONTINUING_SERVERS)

    async def complete(self, request: Sending, limit_tokens: bool = True) -> Reply:
        prompt_tokens = self._estimates.for_prompt(request)
        body = self._dialect.body(request, prompt_tokens, limit_tokens)
        try:
            completion = await self._post(body, request)
        except Refusal as refusal:
            if refusal.after_text and not refusal.says(quirks.SHARED_CONTEXT_IS_FULL):
                raise TryAgain(refusal.described(self._endpoint), billed="likely") from None
            if self._dialect.learn_from(refusal, request, body, prompt_tokens):
                return await self.complete(request, limit_tokens)
            return await self._after(refusal, request, body)
        return await self._read(completion, request, body)

    async def close(self) -> None:
        await self._client.close()

    async def _identify(self) -> set[str] | None:
        owners = await model_owners(self._client)
        if "llamacpp" in (owners or ()) and (slots := await llama_cpp_slots(self._client)) > 0:
            self._found_slots(slots)
        return owners

    async def _post(self, body: dict[str, Any], request: Sending) -> Completion:
        async def post() -> Completion:
            stream = await self._client.post(
                "/chat/completions", body=body, cast_to=object, stream=True, stream_cls=Stream
            )
            return await read_reply(stream, request)

        try:
            return await asyncio.wait_for(post(), request.timeout)
        except TimeoutError:
            message = f"no whole reply within timeout={request.timeout:g} seconds"
            raise TimedOut(message, billed="likely") from None
        except openai.APIStatusError as error:
            raise Refusal(error.status_code, error.body, error.response.headers) from None
        except openai.APIConnectionError as error:
            cause = error.__cause__ or error
            was_sent = "connect to" not in str(cause).lower()
            message = self._with_remedy(f"the connection failed ({cause})")
            raise TryAgain(message, "perhaps" if was_sent else "no", is_outage=True) from None
        except ValueError:
            message = self._with_remedy("its reply is not a whole chat completion")
            raise TryAgain(message, billed="perhaps") from None

    async def _after(self, refusal: Refusal, request: Sending, body: dict[str, Any]) -> Reply:
        """For a refusal that no change of dialect explains."""
        model, limit = request.model, body.get("max_tokens") or body.get("max_completion_tokens")
        if refusal.says(quirks.SHARED_CONTEXT_IS_FULL):
            raise refusal.explained(self._endpoint)
        if refusal.status is None and "stream" in body:
            # Without a stream, the refusal has a status to go by.
            return await self.complete(replace(request, watch=None, ends_loops=False))
        if refusal.says(quirks.CUT_OFF):
            tokens = Tokens(self._estimates.for_prompt(request), output=limit or request.max_tokens)
            return Reply("", "length", tokens, model, tokens_are_estimated=True)
        if refusal.status not in quirks.BUSY and refusal.says(quirks.OVER_THE_CONTEXT):
            if limit:
                return await self.complete(request, limit_tokens=False)
            return Reply("", "overflow", Tokens(), model)
        if quirks.FILTERED_FOR_GOOD.match(refusal.code):
            return Reply("", "filtered", Tokens(), model)
        if refusal.names_no_model:
            raise await self._unknown_model(refusal, model)
        if "n" in body and refusal.may_be_about_n:
            reply = await self.complete(replace(request, n=1))
            self._dialect.stop_sending("n", model)
            return replace(reply, refused_parameters=self._dialect.record)
        raise refusal.explained(self._endpoint)

    async def _read(self, completion: Completion, request: Sending, body: dict[str, Any]) -> Reply:
        model, n = request.model, body.get("n", 1)
        served_model = storable(completion.model or model)
        if not self._has_worked:
            await self._refuse_substitute(model, served_model)
        self._has_worked = True
        # Some servers ignore it, and with some the token counts would be estimates.
        if n > 1 and (len(completion.choices) == 1 or completion.counts_one_choice_of_several):
            self._dialect.stop_sending("n", model)
        choices = completion.choices[:n]
        first, *others = (self._reply(choice, served_model, request.start) for choice in choices)
        reply = replace(
            first,
            tokens=completion.tokens,
            others=tuple(others),
            stated_cost=completion.usage.dollars if completion.usage else None,
            service_tier=completion.service_tier or body.get("service_tier"),
        )
        if completion.system_fingerprint == ollama.FINGERPRINT:
            context = self._ollama_context or await ollama.context_of(self._client, model)
            self._ollama_context = context
            if context and self._estimates.for_prompt(request) > context:
                return Reply("", "overflow", reply.tokens, served_model)
        self._estimates.learn(request, reply)
        if reply.tokens is None and "stream" in body:
            self._dialect.counts_streams &= reply.finish != "stop"
            tokens = self._estimates.for_reply(request, reply)
            return replace(reply, tokens=tokens, tokens_are_estimated=True)
        return reply

    def _reply(self, choice: Choice, served_model: str, start: str) -> Reply:
        thinking, text = split_thinking(storable(choice.text))
        text = text.removeprefix(storable(start)).lstrip()  # llama.cpp sends it back.
        thinking = storable(choice.reasoning) + thinking
        return Reply(text, choice.finish, None, served_model, thinking, self._dialect.record)

    async def _refuse_substitute(self, model: str, served_model: str) -> None:
        """A server of one model, such as llama.cpp, answers to any name."""
        if is_release_of(served_model, model):
            return
        listed = await listed_models(self._client)
        if model not in listed and (served_model.startswith(model) or [*listed] == [served_model]):
            raise EndpointUnusable(
                f"{self._endpoint.url} serves '{served_model}', not '{model}'. "
                f"If that is the one you mean, set {self._endpoint.model_setting}={served_model}"
            )

    async def _unknown_model(self, refusal: Refusal, model: str) -> Exception:
        endpoint, listed = self._endpoint, await listed_models(self._client)
        if listed and model not in listed:
            remedy = f"It has no {endpoint.model_setting}={model}. "
            remedy += suggest(model, listed, most_listed=_MOST_MODELS_LISTED)
        else:
            remedy = (
                f"Check {endpoint.model_setting}={model}, and {endpoint.url_setting}, "
                "which usually ends in /v1."
            )
        return EndpointUnusable(f"{refusal.described(endpoint)}\n{remedy}")

    def _with_remedy(self, cause: str) -> str:
        endpoint = self._endpoint
        remedy = f"Check {endpoint.url_setting}, and that the server is running."
        return storable(f"{endpoint.url}: {cause}.\n") + remedy
