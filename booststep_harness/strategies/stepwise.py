"""One call a step and no examples. BoostStep runs the same loop with a better step."""

from collections.abc import Awaitable, Callable, Sequence

from booststep_harness.answers.boxes import final_answer
from booststep_harness.models.model import Model
from booststep_harness.problem import Example, Problem, Solution, Step
from booststep_harness.strategies import prompts
from booststep_harness.strategies.headings import cut_step, stops_after, with_headings
from booststep_harness.strategies.strategy import Strategy

NextStep = Callable[[Sequence[str]], Awaitable[Step]]


class Stepwise(Strategy):
    options = ("max_steps",)

    async def solve(self, problem: Problem, model: Model) -> Solution:
        async def next_step(so_far: Sequence[str]) -> Step:
            return await ask_step(problem, model, so_far)

        return await solve_in_steps(problem, model, next_step, self.settings.max_steps)


async def ask_step(
    problem: Problem, model: Model, so_far: Sequence[str], example: Example | None = None
) -> Step:
    number = len(so_far) + 1
    reply = await model.ask(prompts.next_step(problem, so_far, example), stop=stops_after(number))
    text, followed = cut_step(reply.text, number)
    return Step(text, cut_off=reply.cut_off and not followed)


async def solve_in_steps(
    problem: Problem, model: Model, next_step: NextStep, max_steps: int
) -> Solution:
    steps: list[Step] = []
    so_far: list[str] = []
    stalled = "step_limit"
    for _ in range(max_steps):
        step = await next_step(so_far)
        steps.append(step)
        if step.cut_off or final_answer(step.text):
            return Solution(with_headings([*so_far, step.text]), step.cut_off, tuple(steps))
        if not step.text or step.text.split() in map(str.split, so_far):
            stalled = "repeated_step" if step.text else "empty_step"
            break
        so_far.append(step.text)
    # The released code starts again zero-shot here, which would credit one strategy with another's
    # answer. We ask for the answer that these steps lead to.
    reply = await model.ask(prompts.final_answer(problem, so_far))
    text = f"{with_headings(so_far)}\n\n{reply.text}".strip()
    return Solution(text, reply.cut_off, tuple(steps), stalled)
