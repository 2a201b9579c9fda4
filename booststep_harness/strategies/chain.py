"""A solution in progress: how it gains a step, when it is over, and how it ends."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from booststep_harness.answers.boxes import final_answer
from booststep_harness.models.model import Model
from booststep_harness.problem import Example, Problem, Solution, Step
from booststep_harness.settings import Settings
from booststep_harness.strategies.headings import cut_step, stops_after, with_headings
from booststep_harness.strategies.last_request import answer_after
from booststep_harness.strategies.loops import before_loop
from booststep_harness.strategies.prompts import Prompts


@dataclass(frozen=True)
class Chain:
    problem: Problem
    prompts: Prompts
    max_steps: int
    steps: tuple[Step, ...] = ()
    repairs: bool = True

    @classmethod
    def start(cls, problem: Problem, prompts: Prompts, settings: Settings) -> "Chain":
        return cls(problem, prompts, settings.max_steps, repairs=settings.repairs)

    @property
    def texts(self) -> list[str]:
        return [step.text for step in self.steps]

    @property
    def has_answer(self) -> bool:
        return bool(self.steps and final_answer(self.steps[-1].text))

    @property
    def is_cut_off(self) -> bool:
        return bool(self.steps and self.steps[-1].cut_off)

    @property
    def stalled(self) -> str | None:
        """Why it can go no further, if it has no answer and more tokens would not bring one."""
        if not self.steps or self.has_answer:
            return None
        if self.is_cut_off:
            return "loop" if self.repairs and before_loop(self.texts[-1]) else None
        *earlier, last = map(str.split, self.texts)
        if not last or last in earlier:
            return "repeated_step" if last else "empty_step"
        return "step_limit" if len(self.steps) == self.max_steps else None

    @property
    def is_over(self) -> bool:
        return self.has_answer or self.is_cut_off or self.stalled is not None

    def plus(self, step: Step) -> "Chain":
        return replace(self, steps=(*self.steps, step))

    async def next_steps(
        self, model: Model, samples: range, example: Example | None = None
    ) -> Sequence[Step]:
        number = len(self.steps) + 1
        messages = self.prompts.next_step(self.problem, self.texts, example)
        steps = []
        for reply in await model.draw(messages, samples, stop=stops_after(number)):
            text, followed = cut_step(reply.text, number)
            steps.append(Step(text, cut_off=reply.cut_off and not followed, example=example))
        return steps

    async def concluded(self, model: Model) -> Solution:
        if (stalled := self.stalled) is None:
            return Solution(with_headings(self.texts), self.is_cut_off, self.steps)
        # The released code starts again zero-shot here, which would credit one strategy with
        # another's answer. We ask for the answer that these steps lead to.
        *useful, last = self.texts
        if stalled == "step_limit":
            useful.append(last)
        elif stalled == "loop":
            useful.append(before_loop(last) or last)
        answer, cut_off = await answer_after(
            self.problem, useful, self.prompts, model, self.repairs
        )
        return Solution(
            f"{with_headings(useful)}\n\n{answer}".strip(), cut_off, self.steps, stalled
        )
