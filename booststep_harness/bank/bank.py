"""A bank of worked problems, searched a step or a problem at a time."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate, islice
from pathlib import Path
from typing import Any, Literal

import numpy as np

from booststep_harness.bank.layout import Entry
from booststep_harness.bank.leaks import LeakGuard
from booststep_harness.bank.postings import Floats
from booststep_harness.bank.tfidf import TfidfIndex, terms_of
from booststep_harness.errors import BoostStepError
from booststep_harness.problem import Example
from booststep_harness.storage.digest import digest
from booststep_harness.storage.files import home

INDEX_VERSION = 1  # Raise it when the terms, weights or layout of a stored index change.

# What a query is compared with: for each step its own text, the one before it, or its problem and
# all steps before it. Or, for each problem, its statement.
Keys = Literal["steps", "previous_steps", "paths", "statements"]


def index_folder(checksum: str) -> Path:
    return home() / "indexes" / f"v{INDEX_VERSION}" / checksum


class Bank:
    def __init__(self, name: str, entries: Sequence[Entry]) -> None:
        self.name = name
        self.entries = entries
        self.checksum = digest(entries)
        self.steps = [step for entry in entries for step in entry.steps]
        self._check_searchable("steps")
        # Entry i holds the steps from first_step[i] up to first_step[i + 1].
        self.first_step = np.cumsum([0, *(len(entry.steps) for entry in entries)])
        self._folder = index_folder(self.checksum)
        self._indexes: dict[Keys, TfidfIndex] = {}
        # In the event loop, searches of a large bank would stall the calls in flight.
        self.searcher = ThreadPoolExecutor(1, thread_name_prefix="booststep-bank")
        problems = [entry.problem for entry in entries]
        self._guard = LeakGuard(problems, self._folder / "problems.npz")

    def facts(self) -> dict[str, Any]:
        return {"checksum": self.checksum, "problems": len(self.entries), "steps": len(self.steps)}

    def index(self, keys: Keys) -> TfidfIndex:
        """Built on first use, which takes too long to do while calls are in flight."""
        if keys not in self._indexes:
            self._check_searchable(keys)
            self._indexes[keys] = TfidfIndex(self._texts(keys), self._folder / f"{keys}.npz")
        return self._indexes[keys]

    def retriever_for(self, question: str) -> "Retriever":
        return Retriever(self, excluded=self._guard.restatements(question))

    def _texts(self, keys: Keys) -> Iterator[str]:
        for problem, steps in self.entries:
            before_each = (problem, *steps)[:-1]
            if keys == "statements":
                yield problem if steps else ""
            elif keys == "paths":
                yield from accumulate(before_each, "{}\n{}".format)
            else:
                yield from steps if keys == "steps" else before_each

    def _check_searchable(self, keys: Keys) -> None:
        if not any(map(terms_of, self._texts(keys))):
            part = "step" if keys == "steps" else "problem"
            raise BoostStepError(
                f"No {part} in bank={self.name} has a word to search for. Write them as sentences."
            )


@dataclass(frozen=True)
class Retriever:
    """The bank as one test problem may see it: without the entries that restate that problem."""

    bank: Bank
    excluded: Sequence[int]

    def nearest(self, query: str, rank: int = 1, keys: Keys = "steps") -> Example | None:
        """The step at this rank with those before it, or None if too few share a term."""
        return next(islice(self.similar_steps(query, keys), rank - 1, None), None)

    def similar_steps(self, query: str, keys: Keys = "steps") -> Iterator[Example]:
        first_step = self.bank.first_step
        similarities = self.bank.index(keys).similarities(query)
        for position in self.excluded:
            similarities[first_step[position] : first_step[position + 1]] = 0
        for step, similarity in _best_first(similarities):
            position = int(np.searchsorted(first_step, step, side="right")) - 1
            entry = self.bank.entries[position]
            yield Example(entry.problem, entry.steps[: step - first_step[position] + 1], similarity)

    def similar_problems(self, query: str) -> Iterator[Example]:
        """Whole solutions. A problem that the bank solves several times is given once."""
        similarities = self.bank.index("statements").similarities(query)
        similarities[list(self.excluded)] = 0
        given = set()
        for position, similarity in _best_first(similarities):
            problem, steps = self.bank.entries[position]
            if problem not in given:
                given.add(problem)
                yield Example(problem, steps, similarity)

    def excluded_problems(self) -> tuple[str, ...]:
        return tuple(self.bank.entries[position].problem for position in self.excluded)


def _best_first(similarities: Floats) -> Iterator[tuple[int, float]]:
    """Only the first few are ever wanted, so this is quicker than sorting."""
    while similarities[best := int(similarities.argmax())]:
        # Rounded, so that an identical text scores exactly 1 on every machine.
        yield best, round(float(similarities[best]), 12)
        similarities[best] = 0
