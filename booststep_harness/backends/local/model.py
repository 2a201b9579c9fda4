"""A Hugging Face chat model: its prompts as tokens, and its logits as replies."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

import torch
import transformers
from jinja2 import TemplateError

from booststep_harness.backends.local.options import (
    check_fields,
    sampling_in,
    template_arguments_in,
)
from booststep_harness.backends.options import Setup
from booststep_harness.calls.chat import (
    EndpointUnusable,
    Finish,
    Message,
    Reply,
    Sending,
    Tokens,
    without_system_role,
)
from booststep_harness.calls.loops import is_hopeless
from booststep_harness.calls.thinking import is_part_of_a_mark, opens_thinking, split_thinking
from booststep_harness.errors import BoostStepError
from booststep_harness.storage.text import first_line

_UNSTATED_CONTEXT = 1_000_000
_TOKENS_THAT_HOLD_A_STOP = 16
_TOKENS_BETWEEN_LOOKS_FOR_A_LOOP = 512
_WARPERS = {
    "top_k": transformers.TopKLogitsWarper,
    "top_p": transformers.TopPLogitsWarper,
    "min_p": transformers.MinPLogitsWarper,
}


@dataclass(eq=False)
class Job:
    request: Sending
    tokens: list[int]  # The prompt, then what has been written so far or is to be scored.
    prompt_length: int
    longest: int
    opened_thinking: bool
    refused: tuple[str, ...]
    finish: Finish | None = None
    scores: list[float] = field(default_factory=list)

    @property
    def to_read(self) -> int:
        return len(self.tokens) - bool(self.request.scored)

    @property
    def first_predicting(self) -> int:
        """The first position whose logits are still needed."""
        if self.request.scored:
            return self.prompt_length + len(self.scores) - 1
        return len(self.tokens) - 1

    @property
    def written(self) -> list[int]:
        return self.tokens[self.prompt_length :]


class _Abandoned(Exception):
    pass


class LocalModel:
    def __init__(self, setup: Setup) -> None:
        self._name = setup.solver.model
        self._tokenizer, self.network = _load(setup)
        config = self.network.config.get_text_config()
        self.context = getattr(config, "max_position_embeddings", _UNSTATED_CONTEXT)
        ends = self.network.generation_config.eos_token_id
        self._ends = {self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self.padding = self._tokenizer.pad_token_id or self._tokenizer.eos_token_id or 0
        self._abandoned = False
        # Reading a batch of prompts can take a minute, and Ctrl-C should not wait for that.
        for layers in self.network.modules():
            if isinstance(layers, torch.nn.ModuleList):
                for layer in layers:
                    layer.register_forward_pre_hook(self._raise_if_abandoned)

    def start(self, request: Sending) -> Job:
        check_fields(request.fields)
        arguments = template_arguments_in(request.fields)
        for name in arguments:
            if name not in str(self._tokenizer.chat_template):
                raise EndpointUnusable(f"{self._name}'s chat template has no {name}. Remove it.")
        messages = request.messages[:-1] if request.start else request.messages
        try:
            prompt = self._render(messages, arguments)
            refused: tuple[str, ...] = ()
        except TemplateError:
            prompt = self._render(without_system_role(messages), arguments)
            refused = ("system",)
        lead_in, answer = request.scored or (request.start, "")
        tokens = self._tokenizer.encode(prompt + lead_in, add_special_tokens=False)
        scored = self._tokenizer.encode(answer, add_special_tokens=False)
        return Job(
            request,
            tokens + scored,
            prompt_length=len(tokens),
            longest=min(self.context, len(tokens) + request.max_tokens),
            opened_thinking=opens_thinking(prompt),
            refused=refused,
            finish="overflow" if len(tokens + scored) >= self.context else None,
        )

    def reply_to(self, job: Job) -> Reply:
        if job.finish == "overflow":
            return Reply("", "overflow", Tokens(), self._name)
        if job.request.scored:
            read = Tokens(input=len(job.tokens))
            return Reply("", "stop", read, self._name, log_likelihood=sum(job.scores))
        thinking, text = self._split(job)
        for stop in job.request.stop:
            text = text.partition(stop)[0]
        tokens = Tokens(input=job.prompt_length, output=len(job.written))
        return Reply(text, job.finish or "length", tokens, self._name, thinking, job.refused)

    def abandon(self) -> None:
        self._abandoned = True

    def take_logits(self, job: Job, rows: torch.Tensor) -> None:
        """They predict the job's next token, or more of the tokens that it scores."""
        if job.request.scored:
            self._score(job, rows)
        elif len(rows):
            self.take_token(job, self._choose(job, rows.float()))

    def take_token(self, job: Job, token: int) -> None:
        job.tokens.append(token)
        if token in self._ends or self._reached_stop(job):
            job.finish = "stop"
        elif len(job.tokens) >= job.longest or self._is_looping(job):
            job.finish = "length"
        elif (watch := job.request.watch) and watch.has_seen_enough(self._split(job)[1]):
            job.finish = "cancelled"

    def _score(self, job: Job, rows: torch.Tensor) -> None:
        tokens = job.written[len(job.scores) :][: len(rows)]
        job.scores += rows.float().log_softmax(1)[range(len(rows)), tokens].tolist()
        if len(job.scores) == len(job.written):
            job.finish = "stop"

    def _choose(self, job: Job, row: torch.Tensor) -> int:
        sampling = sampling_in(job.request.fields)
        own_penalty = self.network.generation_config.repetition_penalty or 1
        if (penalty := float(sampling.get("repetition_penalty", own_penalty))) != 1:
            so_far: Any = torch.tensor([job.tokens], device=row.device)
            row = transformers.RepetitionPenaltyLogitsProcessor(penalty)(so_far, cast(Any, row))
        if temperature := job.request.temperature:
            row = row / temperature
            for name, warper in _WARPERS.items():
                row = warper(sampling[name])(None, row) if sampling.get(name, 0) > 0 else row
            return int(torch.multinomial(row.softmax(1), 1))
        return int(row.argmax())

    def _render(self, messages: list[Message], arguments: dict[str, Any]) -> str:
        return str(
            self._tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, tokenize=False, **arguments
            )
        )

    def _reached_stop(self, job: Job) -> bool:
        stops = job.request.stop
        tail = self._decode(job.written[-_TOKENS_THAT_HOLD_A_STOP:]) if stops else ""
        if not any(stop in tail for stop in stops):
            return False
        return any(stop in self._split(job)[1] for stop in stops)

    def _is_looping(self, job: Job) -> bool:
        is_due = job.request.ends_loops and not len(job.tokens) % _TOKENS_BETWEEN_LOOKS_FOR_A_LOOP
        return is_due and is_hopeless(*self._split(job))

    def _split(self, job: Job) -> tuple[str, str]:
        return split_thinking(self._decode(job.written), job.opened_thinking)

    def _decode(self, tokens: list[int]) -> str:
        # Not skip_special_tokens: some models make special tokens of their thinking tags.
        kept = [token for token in tokens if token not in self._unspoken]
        return str(self._tokenizer.decode(kept))

    @cached_property
    def _unspoken(self) -> set[int]:
        added = self._tokenizer.added_tokens_decoder.items()
        special = {i for i, token in added if token.special and not _is_spoken(token.content)}
        return special | self._ends

    def _raise_if_abandoned(self, *_: object) -> None:
        if self._abandoned:
            raise _Abandoned


def _is_spoken(special_token: str) -> bool:
    return is_part_of_a_mark(special_token) or special_token.endswith("_of_box|>")


def _load(setup: Setup) -> tuple[Any, Any]:
    name, trust = setup.solver.model, setup.engine.trust_remote_code
    try:
        if setup.engine.device != "auto":
            torch.empty(0, device=setup.engine.device)
    except (RuntimeError, AssertionError) as error:
        raise BoostStepError(
            f"device={setup.engine.device} cannot be used: {first_line(error)}\n"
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
            name, dtype=setup.engine.dtype, device_map=setup.engine.device, trust_remote_code=trust
        )
    except (OSError, ValueError) as error:
        raise BoostStepError(
            f"Cannot load model={name}: {first_line(error)}\n"
            "Give the Hugging Face name of a chat model that you may download, or its folder."
        ) from None
    return tokenizer, model
