"""Loads a Hugging Face chat model and generates for a batch whose rows end at different times."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
import transformers
from jinja2 import TemplateError

from booststep_harness.errors import BoostStepError
from booststep_harness.models.chat import (
    Finish,
    Message,
    Reply,
    Request,
    Tokens,
    without_system_role,
)
from booststep_harness.models.thinking import CLOSE, OPEN, split_thinking
from booststep_harness.settings import Settings

OutOfMemory = torch.OutOfMemoryError

_UNSTATED_CONTEXT = 1_000_000
_TOKENS_THAT_HOLD_A_STOP = 16
# About how many prompt tokens are read in the time that one row takes to write one.
_READS_PER_WRITE = 4


@dataclass(eq=False)
class Job:
    request: Request
    tokens: list[int]  # The prompt, then what has been written so far.
    prompt_length: int
    longest: int
    opened_thinking: bool
    refused: tuple[str, ...]
    finish: Finish | None = None

    @property
    def written(self) -> list[int]:
        return self.tokens[self.prompt_length :]


class _Abandoned(Exception):
    pass


class LocalModel:
    def __init__(self, settings: Settings) -> None:
        self._name = settings.model
        self._tokenizer, self._model = _load(settings)
        config = self._model.config.get_text_config()
        self._context = getattr(config, "max_position_embeddings", _UNSTATED_CONTEXT)
        ends = self._model.generation_config.eos_token_id
        self._ends = {self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self._padding = self._tokenizer.pad_token_id or self._tokenizer.eos_token_id or 0
        self._abandoned = False
        # Reading a batch of prompts can take a minute, and Ctrl-C should not wait for that.
        for layers in self._model.modules():
            if isinstance(layers, torch.nn.ModuleList):
                for layer in layers:
                    layer.register_forward_pre_hook(self._raise_if_abandoned)

    def start(self, request: Request) -> Job:
        try:
            prompt = self._render(request.messages)
            refused: tuple[str, ...] = ()
        except TemplateError:
            prompt = self._render(without_system_role(request.messages))
            refused = ("system",)
        tokens = self._tokenizer.encode(prompt, add_special_tokens=False)
        return Job(
            request,
            tokens,
            prompt_length=len(tokens),
            longest=min(self._context, len(tokens) + request.max_tokens),
            opened_thinking=prompt.rstrip().endswith(OPEN),
            refused=refused,
            finish="overflow" if len(tokens) >= self._context else None,
        )

    def reply_to(self, job: Job) -> Reply:
        if job.finish == "overflow":
            return Reply("", "overflow", Tokens(), self._name)
        thinking, text = split_thinking(self._decode(job.written), job.opened_thinking)
        for stop in job.request.stop:
            text = text.partition(stop)[0]
        tokens = Tokens(input=job.prompt_length, output=len(job.written))
        return Reply(text, job.finish or "length", tokens, self._name, thinking, job.refused)

    def abandon(self) -> None:
        self._abandoned = True

    def advance(self, batch: list[Job], on_finish: Callable[[Job], None]) -> None:
        """Writes until every job ends, or until the rest would be quicker in a new batch."""
        width = max(len(job.tokens) for job in batch)
        padded = [[self._padding] * (width - len(job.tokens)) + job.tokens for job in batch]
        mask = [[0] * (width - len(job.tokens)) + [1] * len(job.tokens) for job in batch]
        idle_writes = 0

        def after_each_token(rows: torch.Tensor, _scores: object, **_: object) -> torch.Tensor:
            nonlocal idle_writes
            for job, token in zip(batch, rows[:, -1].tolist(), strict=True):
                if job.finish:
                    idle_writes += 1  # A row that has ended is still computed.
                    continue
                job.tokens.append(token)
                job.finish = self._finish_of(job)
                if job.finish:
                    on_finish(job)
            cost_of_new_batch = sum(len(job.tokens) for job in batch if not job.finish)
            give_up = idle_writes * _READS_PER_WRITE > cost_of_new_batch
            return torch.tensor([give_up or bool(job.finish) for job in batch], device=rows.device)

        temperature = batch[0].request.temperature
        # Plain sampling, as on a server: the library would otherwise keep only the top 50 tokens.
        sampling = {"temperature": temperature, "top_k": 0, "top_p": 1.0} if temperature else {}
        most_needed = max(job.longest - len(job.tokens) for job in batch)
        self._model.generate(
            input_ids=torch.tensor(padded, device=self._model.device),
            attention_mask=torch.tensor(mask, device=self._model.device),
            max_new_tokens=min(most_needed, self._context - width),
            stopping_criteria=[after_each_token],
            pad_token_id=self._padding,
            num_beams=1,
            do_sample=bool(temperature),
            **sampling,
        )

    def _render(self, messages: list[Message]) -> str:
        return str(
            self._tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, tokenize=False
            )
        )

    def _finish_of(self, job: Job) -> Finish | None:
        if job.tokens[-1] in self._ends or self._reached_stop(job):
            return "stop"
        return "length" if len(job.tokens) >= job.longest else None

    def _reached_stop(self, job: Job) -> bool:
        stops = job.request.stop
        tail = self._decode(job.written[-_TOKENS_THAT_HOLD_A_STOP:]) if stops else ""
        if not any(stop in tail for stop in stops):
            return False
        _, said = split_thinking(self._decode(job.written), job.opened_thinking)
        return any(stop in said for stop in stops)

    def _decode(self, tokens: list[int]) -> str:
        # Not skip_special_tokens: some models make special tokens of their thinking tags.
        kept = [token for token in tokens if token not in self._unspoken]
        return str(self._tokenizer.decode(kept))

    @cached_property
    def _unspoken(self) -> set[int]:
        added = self._tokenizer.added_tokens_decoder.items()
        special = {i for i, token in added if token.special and token.content not in (OPEN, CLOSE)}
        return special | self._ends

    def _raise_if_abandoned(self, *_: object) -> None:
        if self._abandoned:
            raise _Abandoned


def _load(settings: Settings) -> tuple[Any, Any]:
    name, trust = settings.model, settings.trust_remote_code
    try:
        if settings.device != "auto":
            torch.empty(0, device=settings.device)
    except (RuntimeError, AssertionError) as error:
        raise BoostStepError(
            f"device={settings.device} cannot be used: {_first_line(error)}\n"
            "Use device=cpu, or leave it out to take a GPU where there is one."
        ) from None
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=trust)
        if not tokenizer.chat_template:
            raise BoostStepError(
                f"model={name} has no chat template. Use an instruction-tuned model, such as "
                "HuggingFaceTB/SmolLM2-360M-Instruct."
            )
        model = transformers.AutoModelForCausalLM.from_pretrained(
            name, dtype=settings.dtype, device_map=settings.device, trust_remote_code=trust
        )
    except (OSError, ValueError) as error:
        raise BoostStepError(
            f"Cannot load model={name}: {_first_line(error)}\n"
            "Give the Hugging Face name of a chat model that you may download, or its folder."
        ) from None
    return tokenizer, model


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
