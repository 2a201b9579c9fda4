"""What a strategy receives and what it returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    """A question to solve. It never holds the gold answer."""

    text: str
    instruction: str = ""  # The user's system prompt. It is no part of retrieval or judging.


@dataclass(frozen=True)
class Example:
    """A worked problem from the bank, up to and including its key step."""

    problem: str
    steps: tuple[str, ...]
    similarity: float


@dataclass(frozen=True)
class Step:
    text: str
    cut_off: bool = False
    # Both are set only where an example was accepted. Otherwise the first try is the text.
    first_try: str | None = None
    example: Example | None = None


@dataclass(frozen=True)
class Solution:
    text: str
    # The last reply was ended by a token limit, the context window or a content filter.
    cut_off: bool = False
    steps: tuple[Step, ...] = ()
    # Why the steps were abandoned for a request for the final answer, if they were.
    stalled: str | None = None
    # Bank problems left out of retrieval because they restate this one.
    excluded_bank_problems: tuple[str, ...] = ()
