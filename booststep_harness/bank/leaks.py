"""Finds the bank problems that restate a test problem.

Copies differ in wording and LaTeX, while different problems can differ in one number alone, so no
threshold on similarity separates them. A restatement has similar wording and the same numbers.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.sparse import csc_array
from sklearn.feature_extraction.text import CountVectorizer

from booststep_harness.bank.postings import Postings
from booststep_harness.bank.sentences import DRAWING

SIMILAR_WORDING = 0.6  # Jaccard similarity of the sets of tokens and token pairs.
CONTAINED = 0.95  # The share of a shortened copy that is found in the longer one.

_FORMATTING = re.compile(
    r"\\(?:text[a-z]*|math[a-z]*|mbox|left|right|displaystyle|q?quad)(?![a-z])"
    r"|\\(?:begin|end)\{[\w*]+\}"
)
_FIRST_OPTION = re.compile(r"(?<![\w\\])\(A\)")
_TOKEN = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)?|[-+*/^=<>!|]")


class LeakGuard:
    def __init__(self, problems: Sequence[str], stored_at: Path) -> None:
        self._problems = problems
        self._postings = Postings.stored_at(stored_at, lambda: _fit(problems))
        self._sizes = self._postings.matrix.sum(axis=1)

    def restatements(self, question: str) -> list[int]:
        """The positions of the bank problems that are this question."""
        features = _features(question)
        column_of = self._postings.column_of
        columns = [column_of[feature] for feature in features if feature in column_of]
        shared = self._postings.dot(columns, np.ones(len(columns)))
        jaccard = shared / (len(features) + self._sizes - shared)
        numbers = _numbers(question)

        def restates(position: int) -> bool:
            theirs = _numbers(self._problems[position])
            if shared[position] >= CONTAINED * min(len(features), self._sizes[position]):
                return numbers <= theirs or theirs <= numbers
            return numbers == theirs

        return list(filter(restates, np.flatnonzero(jaccard >= SIMILAR_WORDING).tolist()))


def _without_options(problem: str) -> str:
    first = _FIRST_OPTION.search(problem)
    has_three = first and "(C)" in problem[first.end() :].partition("(B)")[2]
    return problem[: first.start()] if first and has_three else problem


def _tokens(problem: str) -> list[str]:
    stem = _without_options(DRAWING.sub(" ", problem)) or problem
    plain = _FORMATTING.sub(" ", stem).replace("dfrac", "frac").replace("tfrac", "frac")
    return _TOKEN.findall(plain.lower())


def _features(problem: str) -> set[str]:
    # The mark of the start keeps a problem with no tokens from having no features.
    tokens = ["#", *_tokens(problem)]
    return {*tokens, *map(" ".join, pairwise(tokens))}


def _numbers(problem: str) -> Counter[str]:
    return Counter(token for token in _tokens(problem) if token[0].isdigit())


def _fit(problems: Sequence[str]) -> Postings:
    vectorizer = CountVectorizer(analyzer=_features, dtype=np.float64)
    matrix = vectorizer.fit_transform(problems)
    return Postings(vectorizer.vocabulary_, csc_array(matrix))
