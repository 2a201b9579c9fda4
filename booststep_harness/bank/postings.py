"""A sparse document-by-term matrix that is built once, stored without pickle and queried fast."""

import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from booststep_harness.storage.files import replacing

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Postings:
    column_of: dict[str, int]
    matrix: csc_array

    def dot(self, columns: Sequence[int], weights: Floats) -> Floats:
        """Each document's product with a query. Only the query's columns are touched."""
        products: Floats = self.matrix[:, columns] @ weights
        return products

    @classmethod
    def stored_at(cls, path: Path, build: Callable[[], "Postings"]) -> "Postings":
        try:
            return cls._load(path)
        except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile):
            postings = build()  # Missing or damaged. The bank holds all that is needed.
        postings._save(path)
        return postings

    @classmethod
    def _load(cls, path: Path) -> "Postings":
        with np.load(path, allow_pickle=False) as stored:
            terms = stored["terms"].tobytes().decode().split("\n")
            arrays = (stored["data"], stored["indices"], stored["indptr"])
            matrix = csc_array(arrays, shape=(int(stored["documents"]), len(terms)))
        return cls({term: column for column, term in enumerate(terms)}, matrix)

    def _save(self, path: Path) -> None:
        # One joined string, because an array of strings pads each to the longest.
        terms = "\n".join(sorted(self.column_of, key=self.column_of.__getitem__))
        with replacing(path) as file:
            np.savez(
                file,
                terms=np.frombuffer(terms.encode(), dtype=np.uint8),
                documents=self.matrix.shape[0],
                data=self.matrix.data,
                indices=self.matrix.indices,
                indptr=self.matrix.indptr,
            )
