"""The arms of a comparison: each strategy, with each value of the options that it reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from booststep_harness.console import say
from booststep_harness.errors import BoostStepError
from booststep_harness.settings import Settings, load_settings
from booststep_harness.strategies import strategy_named

Options = Mapping[str, Any]

# With another value of one of these, the same request may get another reply, or take another time.
SERVING = ("backend", "backend_args", "dtype", "device", "trust_remote_code", "concurrency")
PAID_METRICS = ("logical_consistency", "switch_rate")
_READ_BY_ALL = (
    *SERVING,
    *("model", "base_url", "temperature", "max_tokens", "prompts", "price_in", "price_out"),
    *("timeout", "max_attempts", *PAID_METRICS),
)
_SET_ELSEWHERE = {"strategy": "--strategies", "seed": "--seeds", "run_dir": "--output"}
_SAME_FOR_ALL = {
    "judge_model": "arms are paired only under one grader",
    "judge_base_url": "arms are paired only under one grader",
    "questions": "arms are paired only on the same problems",
    "max_cost": "it covers the whole comparison",
}


@dataclass(frozen=True)
class PlannedArm:
    name: str
    options: Options
    tasks: tuple[str, ...]  # Names that lm-eval knows, of tasks or groups.
    swept: Options = field(default_factory=dict)  # The options that tell it from its like.

    @property
    def settings(self) -> Settings:
        return load_settings(self.options)


def refuse_reserved(names: Sequence[str]) -> None:
    for name in names:
        if name in _SET_ELSEWHERE:
            raise BoostStepError(f"Leave out the option {name}, and use {_SET_ELSEWHERE[name]}.")


def plan_arms(
    strategies: Sequence[str],
    common: Options,
    sweeps: Mapping[str, Sequence[Any]],
    tasks: Sequence[str],
) -> list[PlannedArm]:
    refuse_reserved([*common, *sweeps])
    for name, values in sweeps.items():
        if name in _SAME_FOR_ALL:
            raise BoostStepError(f"{name} cannot be swept: {_SAME_FOR_ALL[name]}. Give it once.")
        if name in common:
            raise BoostStepError(f"{name} is both swept and given one value. Remove one of them.")
        if not any(_reads(strategy, name) for strategy in strategies):
            load_settings({name: values[0]})  # It has the better message for a misspelling.
            raise BoostStepError(
                f"None of {', '.join(strategies)} reads {name}. Remove that sweep, or add a "
                "strategy that has it: `booststep list` shows them."
            )
    if "model" in sweeps and load_settings(common).price_in is not None:
        say("price_in and price_out hold for every model in the sweep.")
    arms = {}
    for strategy in strategies:
        swept = {name: values for name, values in sweeps.items() if _reads(strategy, name)}
        for values in product(*swept.values()):
            own = dict(zip(swept, values, strict=True))
            name = arm_name(strategy, own)
            arms[name] = PlannedArm(
                name, {**common, **own, "strategy": strategy}, tuple(tasks), own
            )
    return list(arms.values())


def arm_name(strategy: str, options: Options) -> str:
    def spelt(value: object) -> str:
        return str(value).lower() if isinstance(value, bool | None) else str(value)

    return " ".join([strategy, *(f"{name}={spelt(value)}" for name, value in options.items())])


def solver_options(options: Options) -> dict[str, Any]:
    """Those that say which model answers, and how, whatever the strategy."""
    return {
        name: value
        for name, value in options.items()
        if (_is_read_by_all(name) or name in (*_SAME_FOR_ALL, "repairs"))
        and name not in (*PAID_METRICS, "temperature")
    }


def _is_read_by_all(option: str) -> bool:
    return option in _READ_BY_ALL or option.startswith("backend.")


def _reads(strategy: str, option: str) -> bool:
    kind = strategy_named(strategy)
    is_critics = kind.uses_critic and option == "critic_base_url"
    return _is_read_by_all(option) or is_critics or option in kind.options
