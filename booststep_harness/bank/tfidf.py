"""scikit-learn's default TF-IDF with cosine similarity, fitted on the texts that it searches."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy.sparse import csc_array
from sklearn.feature_extraction.text import TfidfVectorizer

from booststep_harness.bank.postings import Floats, Postings

terms_of = TfidfVectorizer().build_analyzer()


class TfidfIndex:
    def __init__(self, texts: Iterable[str], stored_at: Path) -> None:
        self._postings = Postings.stored_at(stored_at, lambda: _fit(texts))
        matrix = self._postings.matrix
        self._idf = np.log((1 + matrix.shape[0]) / (1 + np.diff(matrix.indptr))) + 1

    def similarities(self, query: str) -> Floats:
        # The vectorizer's own transform spends longer checking its input than this takes in all.
        column_of = self._postings.column_of
        counts = Counter(column_of[term] for term in terms_of(query) if term in column_of)
        columns = list(counts)
        weights = self._idf[columns] * list(counts.values())
        return self._postings.dot(columns, weights / np.linalg.norm(weights))


def _fit(texts: Iterable[str]) -> Postings:
    vectorizer = TfidfVectorizer()
    matrix = vectorizer.fit_transform(texts)
    return Postings(vectorizer.vocabulary_, csc_array(matrix))
