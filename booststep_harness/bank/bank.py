"""A bank of worked problems, searched one step at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from booststep_harness.bank.layout import Entry
from booststep_harness.bank.leaks import LeakGuard
from booststep_harness.bank.tfidf import TfidfIndex, terms_of
from booststep_harness.errors import BoostStepError
from booststep_harness.problem import Example
from booststep_harness.storage.digest import digest
from booststep_harness.storage.files import home

INDEX_VERSION = 1  # Raise it when the terms, weights or layout of a stored index change.


class Bank:
    def __init__(self, name: str, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self.checksum = digest(entries)
        self.steps = [step for entry in entries for step in entry.steps]
        if not any(map(terms_of, self.steps)):
            raise BoostStepError(
                f"No step in bank={name} has a word to search for. Write the steps as sentences."
            )
        # Entry i holds the steps from first_step[i] up to first_step[i + 1].
        self.first_step = np.cumsum([0, *(len(entry.steps) for entry in entries)])
        folder = home() / "indexes" / f"v{INDEX_VERSION}" / self.checksum
        self.index = TfidfIndex(self.steps, folder / "steps.npz")
        self._guard = LeakGuard([entry.problem for entry in entries], folder / "problems.npz")

    def retriever_for(self, question: str) -> "Retriever":
        return Retriever(self, excluded=self._guard.restatements(question))


@dataclass(frozen=True)
class Retriever:
    """The bank as one test problem may see it: without the entries that restate that problem."""

    bank: Bank
    excluded: Sequence[int]

    def nearest(self, query: str) -> Example | None:
        """The most similar step with those before it, or None if no step shares a term."""
        first_step = self.bank.first_step
        similarities = self.bank.index.similarities(query)
        for position in self.excluded:
            similarities[first_step[position] : first_step[position + 1]] = 0
        best = similarities.argmax()
        if not similarities[best]:
            return None
        position = int(np.searchsorted(first_step, best, side="right")) - 1
        entry = self.bank.entries[position]
        steps = entry.steps[: best - first_step[position] + 1]
        # Rounded, so that an identical step scores exactly 1 on every machine.
        return Example(entry.problem, steps, round(float(similarities[best]), 12))

    def excluded_problems(self) -> tuple[str, ...]:
        return tuple(self.bank.entries[position].problem for position in self.excluded)
