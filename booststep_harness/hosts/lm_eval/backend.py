"""backend=hf, vllm, sglang and so on: one of lm-eval's own models answers a strategy's calls."""

import inspect
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from booststep_harness.errors import BoostStepError
from booststep_harness.models.chat import Finish, Reply, Request, Tokens, without_system_role
from booststep_harness.models.connections import LOCAL_BATCH_SIZE, MOST_CALLS_IN_FLIGHT
from booststep_harness.models.thinking import (
    OPEN,
    billed_with,
    split_thinking,
    stopped_while_thinking,
)
from booststep_harness.settings import Settings
from booststep_harness.storage.text import encodable

# lm-eval batches only calls with the same token limit, so limits near the context are rounded.
_LIMIT_STEP = 64
# Text can be tokenized again in slightly fewer tokens than it was written in.
_SHARE_OF_THE_LIMIT_THAT_IS_CUT_OFF = 0.98


class LmEvalModels:
    def names(self) -> Collection[str]:
        import lm_eval.models  # noqa: F401 (it fills the registry)
        from lm_eval.api.registry import model_registry

        return set(model_registry.keys()) - {"booststep"}

    def load(self, settings: Settings) -> "LmEvalModel":
        try:
            return LmEvalModel(settings)
        except Exception as error:
            raise BoostStepError(
                f"lm-eval cannot load backend={settings.backend} with model={settings.model}. "
                f"{type(error).__name__}: {error}\n"
                "Check that the model exists and has a chat template, and any backend.NAME=VALUE."
            ) from None


@dataclass(frozen=True)
class _Prompt:
    rendered: Any  # Text, or for a model behind an API the messages in lm-eval's wrapping.
    length: int | None
    limit: int
    refused: tuple[str, ...]

    @property
    def opens_thinking(self) -> bool:
        return isinstance(self.rendered, str) and self.rendered.rstrip().endswith(OPEN)


class LmEvalModel:
    def __init__(self, settings: Settings) -> None:
        from lm_eval.api.registry import get_model

        kind = get_model(settings.backend)
        takes = {
            name for base in kind.__mro__ for name in inspect.signature(base.__init__).parameters
        }
        pads_batches = any(base.__name__ == "HFLM" for base in kind.__mro__)
        self.is_local = "pretrained" in takes and "base_url" not in takes
        self.batch_size = settings.concurrency or (
            LOCAL_BATCH_SIZE if pads_batches or not self.is_local else MOST_CALLS_IN_FLIGHT
        )
        ours: dict[str, Any] = {
            "pretrained" if "pretrained" in takes else "model": settings.model,
            "batch_size" if self.is_local else "num_concurrent": self.batch_size,
            "dtype": settings.dtype,
            "trust_remote_code": settings.trust_remote_code,
        }
        if settings.device != "auto":
            ours["device"] = settings.device
        elif pads_batches:
            ours["device"] = ""  # It then takes a GPU if there is one. Its default insists on one.
        accepted = {name: value for name, value in ours.items() if name in takes}
        self._lm = kind(**{**accepted, **settings.backend_args})
        self._lm.apply_chat_template([{"role": "user", "content": "Is there a template?"}])
        self._name = settings.model
        self._thinks = False

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        replies = self._generate(requests, use_stop=not self._thinks)
        if again := [n for n, reply in enumerate(replies) if stopped_while_thinking(reply)]:
            whole = self._generate([requests[n] for n in again], use_stop=False)
            for position, reply in zip(again, whole, strict=True):
                replies[position] = billed_with(replies[position], reply)
        return replies

    def _generate(self, requests: Sequence[Request], use_stop: bool) -> list[Reply]:
        from lm_eval.api.instance import Instance

        prompts = [self._prompt(request) for request in requests]
        instances = [
            Instance(
                "generate_until", {}, (prompt.rendered, _sampling(request, prompt, use_stop)), 0
            )
            for request, prompt in zip(requests, prompts, strict=True)
            if prompt.limit > 0
        ]
        quiet = "disable_tqdm" in inspect.signature(self._lm.generate_until).parameters
        flags = {"disable_tqdm": True} if quiet else {}
        texts = iter(self._lm.generate_until(instances, **flags) if instances else ())
        overflow = Reply("", "overflow", Tokens(), self._name)
        return [self._reply(p, next(texts)) if p.limit > 0 else overflow for p in prompts]

    def _prompt(self, request: Request) -> _Prompt:
        messages = request.messages
        refused: tuple[str, ...] = ()
        rendered = self._lm.apply_chat_template(messages)
        # Where a template has no system role, lm-eval drops that message and our instructions.
        if isinstance(rendered, str) and messages[0]["content"].strip() not in rendered:
            rendered = self._lm.apply_chat_template(without_system_role(messages))
            refused = ("system",)
        length, limit = self._length(rendered), request.max_tokens
        # Left to itself, lm-eval would make room for the reply by cutting off the problem.
        if length is not None and (room := self._lm.max_length - length) < limit:
            limit = room - room % _LIMIT_STEP if room > _LIMIT_STEP else room
        return _Prompt(rendered, length, limit, refused)

    def _reply(self, prompt: _Prompt, content: str) -> Reply:
        written = self._length(content)
        tokens = None
        finish: Finish = "stop"
        if prompt.length is not None and written is not None:
            tokens = Tokens(input=prompt.length, output=written)
            if written >= min(prompt.limit - 1, prompt.limit * _SHARE_OF_THE_LIMIT_THAT_IS_CUT_OFF):
                finish = "length"
        opened = prompt.opens_thinking and finish == "length"
        thinking, text = split_thinking(encodable(content), opened_by_prompt=opened)
        self._thinks |= bool(thinking)
        return Reply(text, finish, tokens, self._name, thinking, prompt.refused)

    def _length(self, text: object) -> int | None:
        can_count = isinstance(text, str) and getattr(self._lm, "tokenizer", None) is not None
        return (len(self._lm.tok_encode(text)) if text else 0) if can_count else None


def _sampling(request: Request, prompt: _Prompt, use_stop: bool) -> dict[str, Any]:
    return {
        "until": list(request.stop) if use_stop and not prompt.opens_thinking else [],
        "max_gen_toks": prompt.limit,
        "temperature": request.temperature,
        "do_sample": request.temperature > 0,
    }
