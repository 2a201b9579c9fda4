"""What each value of `retriever` compares, and how. docs/retrieval.md gives the measurements."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Literal

from booststep_harness.bank.tfidf import MathsIndex, TfidfIndex
from booststep_harness.errors import BoostStepError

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
    if missing := [name for name in ("torch", "transformers") if not find_spec(name)]:
        raise BoostStepError(
            f"This retriever needs {' and '.join(missing)}. Use retriever=lexical, or install the "
            "'local' extra: pip install '.[local]' in a clone of booststep-harness."
        )
    from booststep_harness.bank.embeddings import EmbeddingIndex

    return EmbeddingIndex
