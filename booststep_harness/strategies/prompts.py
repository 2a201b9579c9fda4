"""The prompts. They share their wording as far as possible, to keep comparisons fair.

Earlier steps are the model's own turns. Given them inside one message, small models copy the last
step instead of taking the next. Turns also keep each first try a prefix of the next, for a
server's cache.
"""

from collections.abc import Sequence

from booststep_harness.models.chat import Message
from booststep_harness.problem import Example, Problem
from booststep_harness.strategies.headings import with_heading, with_headings

_ROLE = "You are an expert at solving maths problems."
SOLVE_WHOLE = r"Reason step by step, and put the final answer in \boxed{}."
_SOLVE_ONE_STEP = (
    "Solve the problem one step at a time. In each reply, write the next step and nothing more, "
    "beginning with its numbered heading. If that step reaches the final answer, "
    r"put the answer in \boxed{}."
)
# Not asked for the working, small models write a step's title and stop.
_ASK_FOR_STEP = "Do Step {} and show the working."
_USE_EXAMPLE = (
    "Here is part of a solution to a different problem. See how its key step is worked out, and "
    "use the same technique if it helps."
)
_ANSWER_ONLY = "You get a problem and the steps taken so far. Reply with the final answer alone."
_ASK_FOR_ANSWER = r"What is the final answer? Put it in \boxed{}."


def whole_solution(problem: Problem) -> list[Message]:
    return _chat(problem, SOLVE_WHOLE, [f"Problem: {problem.text}"])


def next_step(
    problem: Problem, steps: Sequence[str], example: Example | None = None
) -> list[Message]:
    turns = []
    for number, step in enumerate(steps, 1):
        turns += [_ASK_FOR_STEP.format(number), with_heading(number, step)]
    turns.append(_ASK_FOR_STEP.format(len(steps) + 1))
    turns[0] = f"Problem: {problem.text}\n\n{turns[0]}"
    # An example placed last would suit the cache, but small models then go on with its problem.
    instructions = f"{_SOLVE_ONE_STEP}\n\n{_show(example)}" if example else _SOLVE_ONE_STEP
    return _chat(problem, instructions, turns)


def final_answer(problem: Problem, steps: Sequence[str]) -> list[Message]:
    # A model that gets here has ignored the instruction to use a box, so it is shown one.
    turns = [
        _answer_request("Simplify $y + y$.", ["Adding like terms gives $2y$."]),
        r"The final answer is $\boxed{2y}$.",
        _answer_request(problem.text, steps),
    ]
    return _chat(problem, _ANSWER_ONLY, turns)


def _answer_request(problem: str, steps: Sequence[str]) -> str:
    return f"Problem: {problem}\n\nSolution so far:\n{with_headings(steps)}\n\n{_ASK_FOR_ANSWER}"


def _show(example: Example) -> str:
    *earlier, key_step = example.steps
    lines = [_USE_EXAMPLE, f"Example problem: {example.problem}"]
    lines += [f"Example step {number}: {step}" for number, step in enumerate(earlier, 1)]
    return "\n".join([*lines, f"Key step: {key_step}"])


def _chat(problem: Problem, instructions: str, turns: Sequence[str]) -> list[Message]:
    system = f"{problem.instruction}\n\n{_ROLE} {instructions}".lstrip()
    return [
        Message(role="system", content=system),
        *(
            Message(role="assistant" if position % 2 else "user", content=turn)
            for position, turn in enumerate(turns)
        ),
    ]
