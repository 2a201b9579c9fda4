"""Totals of calls, tokens and dollars."""

from dataclasses import dataclass, field
from typing import Any

from booststep_harness.models.chat import Reply, Tokens


@dataclass(frozen=True)
class Call:
    reply: Reply
    cost: float | None
    reused: bool  # Read from the run folder: an earlier attempt at this run paid for it.


@dataclass
class Usage:
    calls: int = 0
    reused_calls: int = 0
    calls_without_tokens: int = 0
    tokens: Tokens = field(default_factory=Tokens)
    cost: float | None = 0
    served_models: set[str] = field(default_factory=set)
    refused_parameters: set[str] = field(default_factory=set)

    def add(self, call: Call) -> None:
        self.calls += 1
        self.reused_calls += call.reused
        self.calls_without_tokens += call.reply.tokens is None
        self.tokens += call.reply.tokens or Tokens()
        self.cost = None if self.cost is None or call.cost is None else self.cost + call.cost
        self.served_models.add(call.reply.served_model)
        self.refused_parameters.update(call.reply.refused_parameters)

    def totals(self) -> dict[str, Any]:
        """What the work cost, however many attempts it took to finish."""
        return {
            "calls": self.calls,
            "input_tokens": self.tokens.input,
            "cached_input_tokens": self.tokens.cached_input,
            "output_tokens": self.tokens.output,
            "calls_without_tokens": self.calls_without_tokens,
            "cost_usd": None if self.cost is None else round(self.cost, 8),
        }

    def summary(self) -> dict[str, Any]:
        return {
            **self.totals(),
            "reused_calls": self.reused_calls,
            "served_models": sorted(self.served_models),
            "refused_parameters": sorted(self.refused_parameters),
        }
