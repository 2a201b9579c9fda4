"""TF-IDF with cosine similarity, fitted on the texts that it searches."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy.sparse import csc_array
from sklearn.feature_extraction.text import TfidfVectorizer

from booststep_harness.bank.maths_terms import maths_terms
from booststep_harness.bank.postings import Floats, Postings

terms_of = TfidfVectorizer().build_analyzer()


class TfidfIndex:
    """With scikit-learn's defaults."""

    _terms_of = staticmethod(terms_of)
    _damps_repeats = False

    def __init__(self, texts: Iterable[str], stored_at: Path) -> None:
        self._postings = Postings.stored_at(stored_at, lambda: self._fit(texts))
        matrix = self._postings.matrix
        self._idf = np.log((1 + matrix.shape[0]) / (1 + np.diff(matrix.indptr))) + 1

    @classmethod
    def can_find(cls, text: str) -> bool:
        return bool(cls._terms_of(text))

    def similarities(self, query: str) -> Floats:
        # The vectorizer's own transform spends longer checking its input than this takes in all.
        column_of = self._postings.column_of
        counts = Counter(column_of[term] for term in self._terms_of(query) if term in column_of)
        columns, repeats = list(counts), list(counts.values())
        weights = self._idf[columns] * (1 + np.log(repeats) if self._damps_repeats else repeats)
        return self._postings.dot(columns, weights / np.linalg.norm(weights))

    def _fit(self, texts: Iterable[str]) -> Postings:
        vectorizer = TfidfVectorizer(analyzer=self._terms_of, sublinear_tf=self._damps_repeats)
        matrix = vectorizer.fit_transform(texts)
        return Postings(vectorizer.vocabulary_, csc_array(matrix))


class MathsIndex(TfidfIndex):
    """A number or a command that a formula repeats must not decide the match."""

    _terms_of = staticmethod(maths_terms)
    _damps_repeats = True
