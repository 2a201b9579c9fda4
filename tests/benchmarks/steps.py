"""How long step-by-step solutions go on after their answer, and what they write against zero_shot.

Usage: steps.py COMPARISON. Its first row is release 0.4.0's stepwise, on other problems.
"""

import re
import sys
from statistics import median

from tabulate import tabulate

from booststep_harness.answers.boxes import final_answer
from booststep_harness.report.finding import find_arms

from real_runs import real

SAYS_SO = re.compile(r"final answer|answer is", re.IGNORECASE)
CONCLUSION = re.compile(r"\b(?:So|Therefore|Thus|Hence)\b(?:(?!\. [A-Z]|\n\n[A-Z]).)*$", re.DOTALL)


def last_number(text):
    return re.findall(r"\d+", text or "")[-1:]


def steps_after_the_answer(solution):
    """A step gives the answer if it says so, or concludes with the solution's final number."""
    steps = [step["text"] for step in solution["steps"]]
    value = last_number(final_answer(solution["text"]))
    for number, step in enumerate(steps, 1):
        conclusion = CONCLUSION.search(step)
        if SAYS_SO.search(step) or (value and conclusion and last_number(conclusion[0]) == value):
            return len(steps) - number
    return 0


def row(name, traces, plain):
    steps = [len(trace["solution"]["steps"]) for trace in traces.values()]
    after = sum(steps_after_the_answer(trace["solution"]) for trace in traces.values())
    tokens = [[arm[key]["usage"]["output_tokens"] for key in traces] for arm in (traces, plain)]
    return {
        "Arm": name,
        "Right": f"{sum(trace['symbolic'] for trace in traces.values())} of {len(traces)}",
        "zero_shot": sum(plain[key]["symbolic"] for key in traces),
        "Steps after the answer": f"{after} of {sum(steps)} ({after / sum(steps):.1%})",
        "One step": steps.count(1),
        "Tokens written": f"{sum(tokens[0]) / sum(tokens[1]):.2f}x",
        "Median": f"{median(a / b for a, b in zip(*tokens, strict=True)):.2f}x",
    }


arms = {
    arm.name: {
        attempt.trace["id"]: {**attempt.trace, "symbolic": attempt.right["symbolic_acc"]}
        for run in arm.tasks.values()
        for attempt in run.attempts
    }
    for arm in find_arms(sys.argv[1:]).arms
}
baseline = arms.pop("zero_shot")
rows = [row(name, traces, baseline) for name, traces in arms.items()]
print(tabulate([row("0.4.0", real("stepwise"), real("zero_shot")), *rows], headers="keys"))
