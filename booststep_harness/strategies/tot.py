"""Tree of Thoughts (Yao et al., 2023): propose, value, and search breadth-first."""

import asyncio
import re
from dataclasses import replace

from booststep_harness.strategies import (
    Chain,
    Model,
    Note,
    Problem,
    Prompts,
    Rating,
    RatingOptions,
    Solution,
    Step,
    StepOptions,
    Strategy,
    option,
    rate,
    with_headings,
)

_VALUES = {"sure": 20, "likely": 1, "impossible": 0.001}  # The authors' for the Game of 24.
_VERDICT = re.compile(rf"(?:^|verdict(?: is)?)\W{{0,9}}({'|'.join(_VALUES)})\W*$", re.I | re.M)
_CANDIDATE = re.compile(r"^[#*\- ]*Candidate \d+\**[:.]?\**(?:\s*Step \d+:)?", re.M)


class TotPrompts(Prompts):
    propose = (
        "You get a problem and any steps taken so far. Give up to {number} different candidates "
        "for the next step. They are alternatives, so none may build on another. Begin each on a "
        "new line with 'Candidate 1:', 'Candidate 2:' and so on, and carry out that one step with "
        r"its working. If a candidate reaches the final answer, put the answer in \boxed{}."
    )
    value = (
        "You get a problem and the steps taken so far. Check them briefly, and judge whether they "
        "lead to the right answer. End with one of these lines: 'Verdict: sure', "
        "'Verdict: likely' or 'Verdict: impossible'."
    )


class TreeOfThoughts(Strategy):
    class Options(StepOptions, RatingOptions):
        width: int = option(5, "The paths that each level keeps.", ge=1, le=32)
        proposals: int = option(3, "The most next steps proposed for a path.", ge=1, le=32)

    Prompts = TotPrompts
    default_temperature = 0.7
    revision = 2

    async def solve(self, problem: Problem, model: Model) -> Solution:
        paths, kept = [Chain(problem, self.prompts, self.options.max_steps)], [0]
        rows: list[list[Note]] = []
        unrated: set[Chain] = set()
        while not paths[kept[0]].is_over:
            families = await asyncio.gather(*(self._children(paths[n], model) for n in kept))
            born = [(n, path) for n, family in zip(kept, families, strict=True) for path in family]
            born = [(n, path) for n, path in born if not path.is_dead_end] or born[:1]
            paths = [path for _, path in born]
            ratings = await self._values(paths, model)
            merits = list(map(_merit, paths, ratings))
            ranked = sorted(range(len(paths)), key=merits.__getitem__, reverse=True)
            kept = ranked[: 1 if paths[ranked[0]].is_over else self.options.width]
            row = []
            for n, (parent, path) in enumerate(born):
                label = f"Step {len(path.steps)}{', cut off' * path.is_cut_off}, {ratings[n]}"
                row.append(Note(label, path.texts[-1], n in kept, parent if rows else None))
            rows.append(row)
            if any(rating.cut_off for rating in ratings):
                return Solution("", cut_off=True, notes=rows)
            unrated |= {path for n, path in enumerate(paths) if ratings[n].is_unreadable}
        counts = {"thoughts_with_no_rating": len(unrated)}
        return replace(paths[kept[0]].solution(), notes=rows, counts=counts)

    async def _children(self, path: Chain, model: Model) -> list[Chain]:
        if path.is_over:
            return [path]
        instructions = self.prompts.propose.replace("{number}", str(self.options.proposals))
        working = with_headings(path.texts)
        reply = await model.ask(self.prompts.about(path.problem, instructions, working))
        texts = _CANDIDATE.split(reply.text)[1:] or [reply.text]
        whole = dict.fromkeys(text.strip() for text in (texts[:-1] if reply.cut_off else texts))
        steps = [Step(text) for text in whole if text] or [Step("", reply.cut_off)]
        return [path.plus(step) for step in steps[: self.options.proposals]]

    async def _values(self, paths: list[Chain], model: Model) -> list[Rating]:
        """A path that was cut off keeps its value, so a worse one cannot answer in its place."""
        workings = (with_headings(filter(None, path.texts)) for path in paths)
        chats = [self.prompts.about(paths[0].problem, self.prompts.value, w) for w in workings]
        return await rate(model, chats, self.options.ratings, _value_in)


def _merit(path: Chain, rating: Rating) -> tuple[float, bool, bool]:
    return rating.value or 0, path.has_answer, not path.is_over


def _value_in(reply: str) -> float | None:
    verdicts = _VERDICT.findall(reply)
    return _VALUES[verdicts[-1].lower()] if verdicts else None
