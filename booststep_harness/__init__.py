"""Prompting strategies, measured inside the evaluation harness you already use."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from booststep_harness.experiments.api import compare, estimate, load, solve

__version__ = "0.6.0"
__all__ = ["compare", "estimate", "load", "solve"]


def __getattr__(name: str) -> Any:
    """Every user of a host imports this package, so it loads nothing until it is asked."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from booststep_harness.experiments import api

    return getattr(api, name)
