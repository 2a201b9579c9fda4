"""A bank of worked problems, with its indexes."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np

from booststep_harness.bank.layout import Entry
from booststep_harness.bank.leaks import LeakGuard
from booststep_harness.bank.methods import METHODS, Measure, index_kind
from booststep_harness.bank.postings import Floats
from booststep_harness.errors import BoostStepError
from booststep_harness.storage.digest import digest
from booststep_harness.storage.files import home

INDEX_VERSION = 1  # Raise it when the terms, weights or layout of a stored index change.

# What a query is compared with: for each step its own text, the one before it, or its problem and
# all steps before it. Or, for each problem, its statement.
Keys = Literal["steps", "previous_steps", "paths", "statements"]


class Index(Protocol):
    def similarities(self, query: str) -> Floats:
        """A new array, from 0 to 1 for each text."""


def index_folder(checksum: str) -> Path:
    return home() / "indexes" / f"v{INDEX_VERSION}" / checksum


class Bank:
    def __init__(self, name: str, entries: Sequence[Entry]) -> None:
        self.name = name
        self.entries = entries
        self.checksum = digest(entries)
        self.steps = [step for entry in entries for step in entry.steps]
        self._check_searchable("steps", "words")
        # Entry i holds the steps from first_step[i] up to first_step[i + 1].
        self.first_step = np.cumsum([0, *(len(entry.steps) for entry in entries)])
        self._folder = index_folder(self.checksum)
        self._indexes: dict[tuple[Keys, Measure], Index] = {}
        # In the event loop, searches of a large bank would stall the calls in flight.
        self.searcher = ThreadPoolExecutor(1, thread_name_prefix="booststep-bank")
        problems = [entry.problem for entry in entries]
        self._guard = LeakGuard(problems, self._folder / "problems.npz")

    def facts(self) -> dict[str, Any]:
        return {"checksum": self.checksum, "problems": len(self.entries), "steps": len(self.steps)}

    def prepare(self, keys: Keys, retriever: str) -> None:
        """Builds its indexes, which takes too long to do while calls are in flight."""
        method = METHODS[retriever]
        for measure in method.measures:
            self.index(keys, measure)
            if method.question_weight:
                self.index("statements", measure)

    def index(self, keys: Keys, measure: Measure = "words") -> Index:
        if (keys, measure) not in self._indexes:
            self._check_searchable(keys, measure)
            stored_at = self._folder / f"{keys}-{measure}.npz"
            self._indexes[keys, measure] = index_kind(measure)(self._texts(keys), stored_at)
        return self._indexes[keys, measure]

    def restatements(self, question: str) -> list[int]:
        return self._guard.restatements(question)

    def _texts(self, keys: Keys) -> Iterator[str]:
        for problem, steps in self.entries:
            before_each = (problem, *steps)[:-1]
            if keys == "statements":
                yield problem if steps else ""
            elif keys == "paths":
                yield from accumulate(before_each, "{}\n{}".format)
            else:
                yield from steps if keys == "steps" else before_each

    def _check_searchable(self, keys: Keys, measure: Measure) -> None:
        if not any(map(index_kind(measure).can_find, self._texts(keys))):
            part = "step" if keys == "steps" else "problem"
            raise BoostStepError(
                f"No {part} in bank={self.name} has a word to search for. Write them as sentences."
            )
