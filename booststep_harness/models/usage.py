"""Totals of calls, tokens, dollars and time."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from booststep_harness.models.chat import Reply, Tokens

Span = tuple[float, float]  # When a call was sent, and when its reply was whole.


@dataclass(frozen=True)
class Call:
    reply: Reply
    cost: float | None
    reused: bool  # Read from the run folder: an earlier attempt at this run paid for it.
    span: Span


def seconds_covered(spans: Iterable[Span]) -> float:
    """Time with a call in flight. Unlike a stopwatch, it gives the same after resuming."""
    total = reached = 0.0
    for start, end in sorted(spans):
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return round(total, 3)


@dataclass
class Usage:
    calls: int = 0
    reused_calls: int = 0
    calls_without_tokens: int = 0
    estimated_calls: int = 0
    tokens: Tokens = field(default_factory=Tokens)
    cost: float | None = 0
    served_models: set[str] = field(default_factory=set)
    refused_parameters: set[str] = field(default_factory=set)
    spans: list[Span] = field(default_factory=list)

    def add(self, call: Call) -> None:
        reply = call.reply
        self.absorb(
            Usage(
                calls=1,
                reused_calls=call.reused,
                calls_without_tokens=reply.tokens is None,
                estimated_calls=reply.tokens_are_estimated,
                tokens=reply.tokens or Tokens(),
                cost=call.cost,
                served_models={reply.served_model},
                refused_parameters=set(reply.refused_parameters),
                spans=[call.span],
            )
        )

    def absorb(self, other: "Usage") -> None:
        self.calls += other.calls
        self.reused_calls += other.reused_calls
        self.calls_without_tokens += other.calls_without_tokens
        self.estimated_calls += other.estimated_calls
        self.tokens += other.tokens
        self.cost = None if self.cost is None or other.cost is None else self.cost + other.cost
        self.served_models |= other.served_models
        self.refused_parameters |= other.refused_parameters
        self.spans += other.spans

    def totals(self) -> dict[str, Any]:
        """What the work cost, however many attempts it took to finish."""
        return {
            "calls": self.calls,
            "input_tokens": self.tokens.input,
            "cached_input_tokens": self.tokens.cached_input,
            "output_tokens": self.tokens.output,
            "calls_without_tokens": self.calls_without_tokens,
            "estimated_calls": self.estimated_calls,
            "cost_usd": None if self.cost is None else round(self.cost, 8),
            "seconds": seconds_covered(self.spans),
        }

    def summary(self) -> dict[str, Any]:
        return {
            **self.totals(),
            "reused_calls": self.reused_calls,
            "served_models": sorted(self.served_models),
            "refused_parameters": sorted(self.refused_parameters),
        }
