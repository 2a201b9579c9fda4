"""Strategies: how a problem becomes calls to a model, and their replies a solution."""

from booststep_harness.errors import BoostStepError, suggest
from booststep_harness.strategies.booststep import BoostStep
from booststep_harness.strategies.stepwise import Stepwise
from booststep_harness.strategies.strategy import Strategy
from booststep_harness.strategies.zero_shot import ZeroShot

STRATEGIES: dict[str, type[Strategy]] = {
    "booststep": BoostStep,
    "stepwise": Stepwise,
    "zero_shot": ZeroShot,
}


def strategy_named(name: str) -> type[Strategy]:
    if name not in STRATEGIES:
        raise BoostStepError(f"Unknown strategy '{name}'. {suggest(name, STRATEGIES)}")
    return STRATEGIES[name]
