"""A solution that grows by one step a call: its prompt, when it is over, and how it ends.

Earlier steps are the start of the model's reply where it can continue one, and otherwise its own
turns. Given them inside the user's message, small models copy the last step instead of taking the
next. Both ways keep each call a prefix of the next, for a server's cache.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from booststep_harness.answers.boxes import final_answer
from booststep_harness.calls.chat import Message, Reply
from booststep_harness.calls.model import Model
from booststep_harness.options import Options, option
from booststep_harness.problem import Problem, Solution, Step
from booststep_harness.strategies.helpers.headings import (
    cut_step,
    stops_after,
    with_heading,
    with_headings,
)
from booststep_harness.strategies.helpers.restating import only_restates
from booststep_harness.strategies.helpers.step_stream import paragraphs_to_the_answer
from booststep_harness.strategies.prompts import Prompts


class StepOptions(Options):
    max_steps: int = option(20, "Steps before the final answer is asked for.", ge=1)


class ChainOptions(StepOptions):
    continue_text: bool = option(
        True, "Whether the model [continues its own text](strategies.md#earlier-steps) if it can."
    )


class StepPrompts(Prompts):
    solve_one_step = (
        "Solve the problem one step at a time. In each reply, write the next step and nothing "
        "more, beginning with its numbered heading. If that step reaches the final answer, "
        r"put the answer in \boxed{}."
    )
    # Not asked for the working, small models write a step's title and stop.
    ask_for_step = "Do Step {number} and show the working."
    # Asked only for another step, a model checks and restates its unboxed answer again and again.
    offer_to_end = r"If you have reached the answer, give it in \boxed{} and stop. If not:"
    solve_in_steps = r"Reason in numbered steps, and put the final answer in \boxed{}."
    _used_only_in_turns: tuple[str, ...] = ("solve_one_step", "ask_for_step", "offer_to_end")

    @property
    def need_turns(self) -> bool:
        """Whether the user has chosen wording that continuing would leave unused."""
        own = type(self)
        return any(getattr(self, name) != getattr(own, name) for name in self._used_only_in_turns)

    def next_step(self, problem: Problem, steps: Sequence[str], guidance: str) -> list[Message]:
        turns = [f"Problem: {problem.statement}\n\n{self.numbered(self.ask_for_step, 1)}"]
        for number, step in enumerate(steps, 1):
            request = f"{self.offer_to_end} {self.numbered(self.ask_for_step, number + 1)}"
            turns += [with_heading(number, step), request.lstrip()]
        # An example placed last would suit the cache, but small models then go on with its problem.
        return self.chat(problem, "\n\n".join(filter(None, [self.solve_one_step, guidance])), turns)

    def continued(self, problem: Problem, steps: Sequence[str], guidance: str) -> list[Message]:
        instructions = "\n\n".join(filter(None, [self.solve_in_steps, guidance]))
        asked = self.chat(problem, instructions, [f"Problem: {problem.statement}"])
        return [*asked, self.unfinished(steps)]

    @staticmethod
    def unfinished(steps: Sequence[str]) -> Message:
        """It ends with the next heading, since some chat templates drop a blank line there."""
        start = with_headings([*steps, ""]).rstrip()
        return Message(role="assistant", content=start, is_unfinished=True)

    @staticmethod
    def numbered(wording: str, step: int) -> str:
        return wording.replace("{number}", str(step))


@dataclass(frozen=True)
class _Written(Step):
    """A step from a reply that went on to the answer."""

    followed_by: tuple[str, ...] = ()


@dataclass(frozen=True)
class Chain:
    problem: Problem
    prompts: StepPrompts
    max_steps: int
    steps: tuple[Step, ...] = ()
    is_continued: bool = False
    ahead: tuple[str, ...] = ()  # Later steps that are paid for. They hold until one is redone.

    @classmethod
    async def begin(
        cls, problem: Problem, model: Model, prompts: StepPrompts, options: ChainOptions
    ) -> "Chain":
        is_wanted = options.continue_text and not prompts.need_turns
        is_continued = is_wanted and await model.can_continue(problem)
        return cls(problem, prompts, options.max_steps, is_continued=is_continued)

    @property
    def texts(self) -> list[str]:
        return [step.text for step in self.steps]

    @property
    def has_answer(self) -> bool:
        return bool(self.steps and not self.ahead and final_answer(self.steps[-1].text))

    @property
    def is_cut_off(self) -> bool:
        return bool(self.steps and self.steps[-1].cut_off)

    @property
    def stalled(self) -> str | None:
        """Why it can go no further, if it has no answer and more tokens would not bring one."""
        if not self.steps or self.ahead or self.is_cut_off or self.has_answer:
            return None
        *earlier, last = map(str.split, self.texts)
        if not last:
            return "empty_step"
        if last in earlier:
            return "repeated_step"
        if only_restates(self.texts):
            return "restated_answer"
        return "step_limit" if len(self.steps) >= self.max_steps else None

    @property
    def is_over(self) -> bool:
        return self.has_answer or self.is_cut_off or self.stalled is not None

    @property
    def is_dead_end(self) -> bool:
        return self.stalled in ("empty_step", "repeated_step")

    def plus(self, step: Step) -> "Chain":
        fields = dict(vars(step))
        ahead = fields.pop("followed_by", ())
        return replace(self, steps=(*self.steps, Step(**fields)), ahead=ahead)

    async def next_steps(
        self, model: Model, samples: range = range(1), guidance: str = ""
    ) -> Sequence[Step]:
        """A candidate for the next step, for each sample number."""
        written = []
        if self.ahead and not guidance:
            written, samples = [_Written(self.ahead[0], followed_by=self.ahead[1:])], samples[1:]
        if not samples:
            return written
        prompt = self.prompts.continued if self.is_continued else self.prompts.next_step
        messages, stop = prompt(self.problem, self.texts, guidance), stops_after(self._number)
        replies = await model.draw(messages, samples, stop)
        return [*written, *(self._step_in(reply, is_guided=bool(guidance)) for reply in replies)]

    @property
    def _number(self) -> int:
        return len(self.steps) + 1

    def _step_in(self, reply: Reply, is_guided: bool) -> Step:
        headed = with_heading(self._number, reply.text) if self.is_continued else reply.text
        text, is_followed = cut_step(headed, self._number)
        cut_off = reply.cut_off and not is_followed
        # Left as one step, a whole solution would have a single chance of an example.
        if not (self.steps or is_guided or cut_off) and final_answer(text):
            first, *rest = paragraphs_to_the_answer(text)
            return _Written(first, followed_by=tuple(rest))
        return Step(text, cut_off)

    def solution(self) -> Solution:
        """Where it has stalled, the run asks for the answer that these steps lead to."""
        useful = self.texts[:-1] if self.is_dead_end else self.texts
        text, counts = with_headings(useful), {"continued": int(self.is_continued)}
        return Solution(text, self.is_cut_off, self.steps, self.stalled, counts=counts)
