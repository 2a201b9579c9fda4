"""Strategies: how a problem becomes calls to a model, and their replies a solution.

These names are all that a strategy needs, ours or anyone's. See docs/plugins.md.
"""

from booststep_harness.answers.boxes import final_answer
from booststep_harness.calls.chat import Message, Reply, Watch
from booststep_harness.calls.model import Model
from booststep_harness.errors import BoostStepError
from booststep_harness.options import Effect, option
from booststep_harness.problem import Example, Note, Problem, Solution, Step
from booststep_harness.strategies.helpers.copying import copies_example
from booststep_harness.strategies.helpers.headings import with_heading, with_headings
from booststep_harness.strategies.helpers.ratings import Rating, RatingOptions, rate
from booststep_harness.strategies.helpers.restating import only_announces
from booststep_harness.strategies.helpers.retrieval import (
    BankOptions,
    Finder,
    Library,
    RetrieverName,
    usual_threshold,
)
from booststep_harness.strategies.helpers.step_stream import may_have_ended_a_step, steps_in
from booststep_harness.strategies.helpers.steps import Chain, ChainOptions, StepOptions, StepPrompts
from booststep_harness.strategies.helpers.tournament import best_of
from booststep_harness.strategies.helpers.votes import Vote
from booststep_harness.strategies.prompts import Prompts
from booststep_harness.strategies.strategy import Strategy

__all__ = [
    "BankOptions",
    "BoostStepError",
    "Chain",
    "ChainOptions",
    "Effect",
    "Example",
    "Finder",
    "Library",
    "Message",
    "Model",
    "Note",
    "Problem",
    "Prompts",
    "Rating",
    "RatingOptions",
    "Reply",
    "RetrieverName",
    "Solution",
    "Step",
    "StepOptions",
    "StepPrompts",
    "Strategy",
    "Vote",
    "Watch",
    "best_of",
    "copies_example",
    "final_answer",
    "may_have_ended_a_step",
    "only_announces",
    "option",
    "rate",
    "steps_in",
    "usual_threshold",
    "with_heading",
    "with_headings",
]
