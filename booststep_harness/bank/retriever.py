"""Searches a bank for one test problem, a step or a problem at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import prod

import numpy as np

from booststep_harness.bank.bank import Bank, Keys
from booststep_harness.bank.methods import METHODS, Method
from booststep_harness.bank.postings import Floats
from booststep_harness.problem import Example


@dataclass(frozen=True)
class Retriever:
    """The bank as one test problem may see it: without the entries that restate that problem."""

    bank: Bank
    excluded: Sequence[int]
    method: Method = METHODS["tfidf"]
    question: str = ""  # With none, steps are compared alone.

    @classmethod
    def for_question(cls, bank: Bank, question: str, name: str = "tfidf") -> "Retriever":
        return cls(bank, bank.restatements(question), METHODS[name], question)

    def nearest(self, query: str, rank: int = 1, keys: Keys = "steps") -> Example | None:
        """The step at this rank with those before it, or None if too few share a term."""
        return next(islice(self.similar_steps(query, keys), rank - 1, None), None)

    def similar_steps(self, query: str, keys: Keys = "steps") -> Iterator[Example]:
        first_step, weight = self.bank.first_step, self.method.question_weight * bool(self.question)
        scores, root = self._products(query, keys), (1 - weight) / len(self.method.measures)
        if weight:
            # In this form only the problems' scores are raised to a power, and they are fewer.
            context = self._products(self.question, "statements") ** (weight / (1 - weight))
            scores *= np.repeat(context, np.diff(first_step))
        for position in self.excluded:
            scores[first_step[position] : first_step[position + 1]] = 0
        for step, similarity in _best_first(scores, root):
            position = int(np.searchsorted(first_step, step, side="right")) - 1
            entry = self.bank.entries[position]
            yield Example(entry.problem, entry.steps[: step - first_step[position] + 1], similarity)

    def similar_problems(self, query: str) -> Iterator[Example]:
        """Whole solutions. A problem that the bank solves several times is given once."""
        scores = self._products(query, "statements")
        scores[list(self.excluded)] = 0
        given = set()
        for position, similarity in _best_first(scores, 1 / len(self.method.measures)):
            problem, steps = self.bank.entries[position]
            if problem not in given:
                given.add(problem)
                yield Example(problem, steps, similarity)

    def excluded_problems(self) -> tuple[str, ...]:
        return tuple(self.bank.entries[position].problem for position in self.excluded)

    def _products(self, query: str, keys: Keys) -> Floats:
        indexes = (self.bank.index(keys, measure) for measure in self.method.measures)
        first, *others = (index.similarities(query) for index in indexes)
        return prod(others, start=first)


def _best_first(scores: Floats, root: float) -> Iterator[tuple[int, float]]:
    """Only the first few are ever wanted, so this is quicker than sorting."""
    while scores[best := int(scores.argmax())]:
        # Rounded, so that an identical text scores exactly 1 on every machine.
        yield best, round(float(scores[best]) ** root, 12)
        scores[best] = 0
