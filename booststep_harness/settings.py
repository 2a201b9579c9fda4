"""The options, typed and checked before the first call. docs/options.md describes each."""

import os
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from booststep_harness.errors import BoostStepError, suggest

ENV_PREFIX = "BOOSTSTEP_"
MAX_CONCURRENCY = 1000  # The size of the openai client's connection pool.

_ENVIRONMENT_ONLY = ("API_KEY", "JUDGE_API_KEY", "DATA", "HOME")
_BACKEND_OF_OPTION = {
    "base_url": "openai",
    "device": "transformers",
    "dtype": "transformers",
    "trust_remote_code": "transformers",
}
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
    threshold: float = Field(0.7, ge=0, le=1)
    max_steps: int = Field(20, ge=1)

    model: str = "gpt-4o"
    backend: Literal["openai", "transformers"] = "openai"
    temperature: float = Field(0.0, ge=0)
    max_tokens: int = Field(4096, ge=1)

    base_url: str | None = None
    concurrency: int | None = Field(None, ge=1, le=MAX_CONCURRENCY)
    max_attempts: int = Field(8, ge=1)
    timeout: float = Field(600.0, gt=0)
    price_in: float | None = Field(None, ge=0)
    price_out: float | None = Field(None, ge=0)

    device: str = "auto"
    dtype: Literal["auto", "float32", "float16", "bfloat16"] = "auto"
    trust_remote_code: bool = False

    judge_model: str | None = None
    judge_base_url: str | None = None

    run_dir: str | None = None


def load_settings(options: Mapping[str, Any]) -> Settings:
    """The given options, over BOOSTSTEP_<OPTION> variables, over the defaults."""
    for name in options:
        _check_name(name)
    values = {**_from_environment(), **options}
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
    _check_agreement(settings, options)
    return settings


def _check_name(name: str) -> None:
    if name in Settings.model_fields:
        return
    if name.lower().endswith("key"):
        raise BoostStepError(
            f"'{name}' is not an option, because the harness writes its arguments into logs and "
            "results.\nPut the key in OPENAI_API_KEY, or in BOOSTSTEP_API_KEY if you set base_url."
        )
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
    for name, backend in _BACKEND_OF_OPTION.items():
        if options.get(name) and settings.backend != backend:
            raise BoostStepError(
                f"Option {name} needs backend={backend}, but the backend is {settings.backend}. "
                f"Remove {name} or change the backend."
            )
    if settings.backend == "transformers" and "model" not in settings.model_fields_set:
        raise BoostStepError(
            "backend=transformers needs a model: add model=NAME, with a Hugging Face name such as "
            "HuggingFaceTB/SmolLM2-360M-Instruct or a folder."
        )
    if (settings.price_in is None) != (settings.price_out is None):
        raise BoostStepError("Give both price_in and price_out, in dollars per million tokens.")
