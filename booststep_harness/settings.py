"""The options, typed and checked before the first call. docs/options.md describes each."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, field_validator

from booststep_harness.errors import BoostStepError, suggest

ENV_PREFIX = "BOOSTSTEP_"
MAX_CONCURRENCY = 1000  # The size of the openai client's connection pool.

OUR_BACKENDS = ("openai", "transformers")  # Any other backend is a model of the host.

RetrieverName = Literal["tfidf", "lexical", "dense", "hybrid"]
RouterName = Literal["mlp", "attention", "similarity", "random", "fixed", "human_only", "self_only"]

_ENVIRONMENT_ONLY = ("API_KEY", "JUDGE_API_KEY", "CRITIC_API_KEY", "DATA", "HOME")
_BACKEND_ARGUMENT = "backend."
_SECRET = re.compile(r"key$|(?:^|\.|auth_|access_|hf_)token$|password|secret|header", re.IGNORECASE)
_IN_PROCESS_OPTIONS = ("device", "dtype", "trust_remote_code")
# What lm-eval's stock models call these options.
_OUR_NAME_FOR = {
    "pretrained": "model",
    "num_concurrent": "concurrency",
    "batch_size": "concurrency",
    "max_gen_toks": "max_tokens",
    "max_retries": "max_attempts",
}


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        coerce_numbers_to_str=True,  # Hosts turn a value that looks like a number into one.
        str_min_length=1,
        allow_inf_nan=False,
    )

    strategy: str = "booststep"
    bank: str = "paper"
    query: Literal["first_try", "path", "previous_step"] = "first_try"
    retriever: RetrieverName = "tfidf"
    threshold: float = Field(0.7, ge=0, le=1)
    rank: int = Field(1, ge=1, le=1000)
    repairs: bool = True
    max_steps: int = Field(20, ge=1)
    shots: int = Field(4, ge=1, le=1000)
    samples: int = Field(8, ge=1, le=1024)
    width: int = Field(2, ge=1, le=32)
    children: int = Field(4, ge=1, le=64)
    reasoner_examples: bool = True
    critic_examples: bool = True
    critic_model: str = "gpt-4o-mini"
    critic_base_url: str | None = None
    kit: str | None = None
    k: int = Field(8, ge=1, le=256)
    sets: int = Field(3, ge=1, le=256)
    marginalize: bool = True
    router: RouterName = "mlp"
    mix: float = Field(0.5, ge=0, le=1)
    prompt_tokens: int | None = Field(None, ge=1)
    encoder: str | None = None
    seed: int = Field(42, ge=0)
    prompts: str | None = None

    logical_consistency: bool = False
    switch_rate: bool = False

    questions: str | None = None

    model: str = "gpt-4o"
    backend: str = "openai"
    backend_args: dict[str, JsonValue] = {}
    temperature: float = Field(0.0, ge=0)
    max_tokens: int = Field(4096, ge=1)

    base_url: str | None = None
    concurrency: int | None = Field(None, ge=1, le=MAX_CONCURRENCY)
    max_attempts: int = Field(8, ge=1)
    timeout: float = Field(600.0, gt=0)
    max_cost: float | None = Field(None, gt=0)
    price_in: float | None = Field(None, ge=0)
    price_out: float | None = Field(None, ge=0)

    device: str = "auto"
    dtype: Literal["auto", "float32", "float16", "bfloat16"] = "auto"
    trust_remote_code: bool = False

    judge_model: str | None = None
    judge_base_url: str | None = None

    run_dir: str | None = None

    @field_validator("backend_args", mode="before")
    @classmethod
    def _read_json(cls, value: object) -> object:
        return json.loads(value) if isinstance(value, str) else value


def load_settings(options: Mapping[str, Any]) -> Settings:
    """The given options, over BOOSTSTEP_<OPTION> variables, over the defaults."""
    for name in options:
        _check_name(name)
    values = {**_from_environment(), **options}
    dotted = {
        name.removeprefix(_BACKEND_ARGUMENT): values.pop(name)
        for name in options
        if name.startswith(_BACKEND_ARGUMENT)
    }
    if "judge_model" in values and str(values["judge_model"]).lower() == "none":
        values["judge_model"] = "none"  # lm-eval parses this word into None, which means unset.
    try:
        settings = Settings(**values)
    except ValidationError as error:
        lines = [
            f"Option {fault['loc'][0]}={fault['input']!r} is not valid. {fault['msg']}."
            for fault in error.errors()
        ]
        raise BoostStepError("\n".join(lines)) from None
    if dotted:
        settings = settings.model_copy(update={"backend_args": {**settings.backend_args, **dotted}})
    for name in settings.backend_args:
        _check_name(_BACKEND_ARGUMENT + name)
    _check_agreement(settings, options)
    return settings


def _check_name(name: str) -> None:
    if name in Settings.model_fields:
        return
    if _SECRET.search(name):
        raise BoostStepError(
            f"'{name}' is not an option, because the harness writes its arguments into logs and "
            "results.\nPut the key in OPENAI_API_KEY, or in BOOSTSTEP_API_KEY if you set base_url."
        )
    if name.startswith(_BACKEND_ARGUMENT):
        return
    meant = _OUR_NAME_FOR.get(name, name)
    raise BoostStepError(f"Unknown option '{name}'. {suggest(meant, Settings.model_fields)}")


def _from_environment() -> dict[str, str]:
    known = [*map(str.upper, Settings.model_fields), *_ENVIRONMENT_ONLY]
    values = {}
    for variable, value in os.environ.items():
        if not (variable.startswith(ENV_PREFIX) and value):
            continue
        name = variable.removeprefix(ENV_PREFIX)
        if name not in known:
            raise BoostStepError(
                f"Unknown environment variable {variable}: there is no setting '{name}'. "
                f"{suggest(name, known)}"
            )
        if name not in _ENVIRONMENT_ONLY:
            values[name.lower()] = value
    return values


def _check_agreement(settings: Settings, options: Mapping[str, Any]) -> None:
    is_served = settings.backend == "openai"
    for name in _IN_PROCESS_OPTIONS if is_served else ("base_url",):
        if options.get(name):
            raise BoostStepError(
                f"Option {name} needs backend={'transformers' if is_served else 'openai'}, but the "
                f"backend is {settings.backend}. Remove {name} or change the backend."
            )
    if settings.backend_args and settings.backend in OUR_BACKENDS:
        raise BoostStepError(
            f"backend.{next(iter(settings.backend_args))} is for a model of the harness, such as "
            f"backend=vllm, but the backend is {settings.backend}. Remove it."
        )
    if "mix" in options and "router" not in settings.model_fields_set:
        raise BoostStepError("mix has no effect on a learned router. Add router=fixed.")
    if (settings.price_in is None) != (settings.price_out is None):
        raise BoostStepError("Give both price_in and price_out, in dollars per million tokens.")
