"""The one request for a final answer, which is the same in every strategy that makes it.

If only some strategies made it, they would seem to help any model that forgets its box.
"""

import re
from collections.abc import Sequence

from booststep_harness.answers.boxes import final_answer
from booststep_harness.models.chat import Reply
from booststep_harness.models.model import Model
from booststep_harness.problem import Problem, Solution
from booststep_harness.strategies.loops import before_loop
from booststep_harness.strategies.prompts import Prompts

# The form that the request's own example shows, less its box.
_STATED = re.compile(r"\s*The final answer is:? ([^\n]+)\s*")


async def answer_after(
    problem: Problem, steps: Sequence[str], prompts: Prompts, model: Model, repairs: bool
) -> tuple[str, bool]:
    """The reply, and whether it was cut off."""
    reply = await model.ask(prompts.final_answer(problem, steps))
    is_unboxed = repairs and not reply.cut_off and not final_answer(reply.text)
    if is_unboxed and (stated := _STATED.fullmatch(reply.text)):
        answer = re.sub(r"(?<!\\)\$|\\[()\[\]]", "", stated[1]).strip().removesuffix(".").strip()
        return rf"The final answer is $\boxed{{{answer}}}$.", False
    return reply.text, reply.cut_off


async def concluded(
    problem: Problem, reply: Reply, prompts: Prompts, model: Model, repairs: bool
) -> Solution:
    """A whole solution. One that was cut off while it still made progress stays truncated."""
    if repairs and not final_answer(reply.text):
        working = before_loop(reply.text) if reply.cut_off else reply.text.strip()
        if working:
            answer, cut_off = await answer_after(problem, [working], prompts, model, repairs)
            stalled = "loop" if reply.cut_off else "no_box"
            return Solution(f"{working}\n\n{answer}", cut_off, stalled=stalled)
    return Solution(reply.text, reply.cut_off)
