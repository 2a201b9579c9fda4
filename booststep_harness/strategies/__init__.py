"""Strategies: how a problem becomes calls to a model, and their replies a solution.

The names in __all__ are those that another package needs to add one. See docs/plugins.md.
"""

from importlib.metadata import entry_points

from booststep_harness.errors import BoostStepError, suggest
from booststep_harness.models.chat import Message
from booststep_harness.models.model import Model
from booststep_harness.problem import Problem, Solution
from booststep_harness.strategies.booststep import BoostStep
from booststep_harness.strategies.few_shot import FewShot
from booststep_harness.strategies.self_consistency import SelfConsistency
from booststep_harness.strategies.stepwise import Stepwise
from booststep_harness.strategies.strategy import Strategy
from booststep_harness.strategies.tree import Tree
from booststep_harness.strategies.zero_shot import ZeroShot

__all__ = ["Message", "Model", "Problem", "Solution", "Strategy"]

ENTRY_POINT_GROUP = "booststep.strategies"
STRATEGIES: dict[str, type[Strategy]] = {
    "zero_shot": ZeroShot,
    "few_shot": FewShot,
    "self_consistency": SelfConsistency,
    "stepwise": Stepwise,
    "booststep": BoostStep,
    "tree": Tree,
}


def strategy_names() -> list[str]:
    return list(dict.fromkeys([*STRATEGIES, *sorted(entry_points(group=ENTRY_POINT_GROUP).names)]))


def strategy_named(name: str) -> type[Strategy]:
    """Ours come first, so that no package can change what a published name means."""
    if name in STRATEGIES:
        return STRATEGIES[name]
    offers = {point.value: point for point in entry_points(group=ENTRY_POINT_GROUP, name=name)}
    if not offers:
        raise BoostStepError(f"Unknown strategy '{name}'. {suggest(name, strategy_names())}")
    if len(offers) > 1:
        raise BoostStepError(
            f"strategy={name} is offered by both {' and '.join(sorted(offers))}. Uninstall one."
        )
    target, point = offers.popitem()
    try:
        strategy = point.load()
    except (ImportError, AttributeError) as error:
        raise BoostStepError(
            f"strategy={name} is {target}, which cannot be loaded: {error}. Reinstall its package."
        ) from None
    if not (isinstance(strategy, type) and issubclass(strategy, Strategy)):
        raise BoostStepError(f"strategy={name} is {target}. Make that a subclass of Strategy.")
    return strategy
