"""What each value of `retriever` compares, and how. docs/retrieval.md gives the measurements."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from booststep_harness.bank.tfidf import MathsIndex, TfidfIndex
from booststep_harness.extras import require_extra

if TYPE_CHECKING:
    from booststep_harness.bank.embeddings import EmbeddingIndex

Measure = Literal["words", "maths", "meaning"]


@dataclass(frozen=True)
class Method:
    """A similarity is a weighted geometric mean, so an example must be alike in every respect."""

    measures: tuple[Measure, ...]
    threshold: float
    question_weight: float = 0  # That of the two problems' likeness. The steps' has the rest.


METHODS = {
    "tfidf": Method(("words",), threshold=0.7),
    "lexical": Method(("maths",), threshold=0.66, question_weight=0.9),
    "dense": Method(("meaning",), threshold=0.77, question_weight=0.9),
    "hybrid": Method(("maths", "meaning"), threshold=0.67, question_weight=0.9),
}


def index_kind(measure: Measure) -> "type[TfidfIndex | EmbeddingIndex]":
    if measure != "meaning":
        return MathsIndex if measure == "maths" else TfidfIndex
    require_extra("local", "This retriever", alternative="Or use retriever=lexical.")
    from booststep_harness.bank.embeddings import EmbeddingIndex

    return EmbeddingIndex
