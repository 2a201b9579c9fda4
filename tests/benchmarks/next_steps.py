"""Steps of MATH's test solutions, with a real model's first try at each and its likelihoods."""

import gzip
import json
import random
from contextlib import contextmanager
from dataclasses import dataclass, replace

from booststep_harness.backends.connections import connect_solver
from booststep_harness.bank.sentences import split_sentences
from booststep_harness.problem import Problem, Step
from booststep_harness.runs.host import NO_HOST
from booststep_harness.runs.settings import load_settings
from booststep_harness.runs.workspace import Workspace
from booststep_harness.strategies import Chain
from booststep_harness.strategies.booststep import GuidedPrompts

from shared_data import DATA, read_jsonl

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
SPLITS = {"tune": slice(0, 300), "test": slice(300, 800)}
PROMPTS = GuidedPrompts()
STEPS_A_PROBLEM = 2
FIRST_TRY_TOKENS = 96
# What two CPU cores can afford.
LONGEST_PROBLEM, LONGEST_SOLUTION = 500, 900


@dataclass(frozen=True)
class Case:
    question: str
    subject: str
    earlier: tuple[str, ...]
    correct: str
    first_try: str = ""


def math_rows(split):
    with gzip.open(DATA / f"math/{split}.jsonl.gz") as lines:
        return list(map(json.loads, lines))


def outside_math500():
    """Test problems that leave MATH500 untouched by tuning."""
    in_math500 = {row["unique_id"] for row in read_jsonl(DATA / "math500/test.jsonl")}
    return [row for row in math_rows("test") if row["unique_id"] not in in_math500]


def cases_of(split):
    solved = [
        (row, steps)
        for row in outside_math500()
        if "[asy]" not in row["problem"]
        if len(row["problem"]) <= LONGEST_PROBLEM and len(row["solution"]) <= LONGEST_SOLUTION
        if len(steps := split_sentences(row["solution"])) >= STEPS_A_PROBLEM
    ]
    random.Random(0).shuffle(solved)
    return [
        Case(row["problem"], row["type"], tuple(steps[:n]), steps[n])
        for row, steps in solved[SPLITS[split]]
        for n in sorted(random.Random(row["unique_id"]).sample(range(len(steps)), STEPS_A_PROBLEM))
    ]


class Solver:
    def __init__(self, space, model):
        self._space, self._model = space, model

    def with_first_tries(self, cases):
        async def tried(case):
            chain = Chain(Problem(case.question), PROMPTS, 99, tuple(map(Step, case.earlier)))
            (step,) = await chain.next_steps(self._model, range(1))
            return replace(case, first_try=step.text)

        return self._space.finish_all(map(tried, cases), otherwise="No first tries")

    def log_likelihoods(self, shown):
        """Of each case's correct step, in the prompt that booststep sends with that example."""

        async def of(case, example):
            guidance = PROMPTS.up_to_its_key_step(PROMPTS.use_example, example) if example else ""
            messages = PROMPTS.next_step(Problem(case.question), case.earlier, guidance)
            heading = f"Step {len(case.earlier) + 1}:"
            return await self._model.log_likelihood(messages, heading, f" {case.correct}")

        return self._space.finish_all((of(*each) for each in shown), otherwise="No likelihoods")


@contextmanager
def solver_in(folder):
    """The folder keeps every call, so a second run takes no model time."""
    options = {"backend": "transformers", "model": MODEL, "max_tokens": FIRST_TRY_TOKENS}
    settings = load_settings({**options, "run_dir": str(folder), "concurrency": 32})
    with Workspace(settings, {"strategy": "next steps", "model": MODEL}, dict, NO_HOST) as space:
        yield Solver(space, space.model("solver", settings, connect_solver(settings, None)))
