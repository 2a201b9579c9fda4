"""Strategies: how a problem becomes calls to a model, and their replies a solution.

The names in __all__ are those that another package needs to add one. See docs/plugins.md.
"""

from importlib.metadata import entry_points
from pkgutil import resolve_name

from booststep_harness.errors import BoostStepError, suggest
from booststep_harness.models.chat import Message
from booststep_harness.models.model import Model
from booststep_harness.problem import Problem, Solution
from booststep_harness.strategies.strategy import Strategy
from booststep_harness.strategy_names import BUILT_IN, ENTRY_POINT_GROUP, strategy_names

__all__ = ["Message", "Model", "Problem", "Solution", "Strategy"]


def strategy_named(name: str) -> type[Strategy]:
    """Ours come first, so that no package can change what a published name means."""
    if name in BUILT_IN:
        ours: type[Strategy] = resolve_name(BUILT_IN[name])
        return ours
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
