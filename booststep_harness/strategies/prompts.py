"""The prompts. They share their wording as far as possible, to keep comparisons fair."""

from collections.abc import Sequence

from booststep_harness.models.chat import Message
from booststep_harness.problem import Example, Problem
from booststep_harness.strategies.headings import with_headings

_ROLE = "You are an expert at solving maths problems."
SOLVE_WHOLE = r"Reason step by step, and put the final answer in \boxed{}."
_SOLVE_ONE_STEP = (
    "You get a problem and the steps of its solution so far. Write the next step and nothing more, "
    'beginning with its heading, "Step N:". If that step reaches the final answer, put the answer '
    r"in \boxed{}."
)
_USE_EXAMPLE = (
    "Here is part of a solution to a different problem. See how its key step is worked out, and "
    "use the same technique where it helps."
)
_GIVE_ANSWER = r"Take no more steps. Give the final answer to the problem now, in \boxed{}."


def whole_solution(problem: Problem) -> list[Message]:
    return _chat(problem, SOLVE_WHOLE, f"Problem: {problem.text}")


def next_step(
    problem: Problem, steps: Sequence[str], example: Example | None = None
) -> list[Message]:
    # The example comes last, so that a server's prefix cache serves everything before it.
    guidance = [_show(example)] if example else []
    request = f"Write Step {len(steps) + 1} of the solution to our problem."
    return _chat(problem, _SOLVE_ONE_STEP, *_progress(problem, steps), *guidance, request)


def final_answer(problem: Problem, steps: Sequence[str]) -> list[Message]:
    return _chat(problem, _SOLVE_ONE_STEP, *_progress(problem, steps), _GIVE_ANSWER)


def _progress(problem: Problem, steps: Sequence[str]) -> list[str]:
    so_far = [f"Solution so far:\n{with_headings(steps)}"] if steps else []
    return [f"Problem: {problem.text}", *so_far]


def _show(example: Example) -> str:
    *earlier, key_step = example.steps
    lines = [_USE_EXAMPLE, f"Example problem: {example.problem}"]
    lines += [f"Example step {number}: {step}" for number, step in enumerate(earlier, 1)]
    return "\n".join([*lines, f"Key step: {key_step}"])


def _chat(problem: Problem, instructions: str, *paragraphs: str) -> list[Message]:
    return [
        {"role": "system", "content": f"{problem.instruction}\n\n{_ROLE} {instructions}".lstrip()},
        {"role": "user", "content": "\n\n".join(paragraphs)},
    ]
