"""Real model-written steps against bank=math_train, beside scikit-learn's sparse search."""

import os
import statistics
import tempfile
import time

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity

from booststep_harness.bank import open_bank

from shared_data import DATA, recorded_solutions


def timed(function, *arguments):
    started = time.perf_counter()
    return function(*arguments), (time.perf_counter() - started) * 1000


with tempfile.TemporaryDirectory() as home:
    os.environ.update(BOOSTSTEP_HOME=home, BOOSTSTEP_DATA=str(DATA))
    _, building = timed(open_bank, "math_train")
    bank, opening = timed(open_bank, "math_train")
print(f"{len(bank.steps):,} steps: first opening {building:.0f} ms, later ones {opening:.0f} ms")

queries = [step for solution in recorded_solutions() for step in solution["steps"]]
vectorizer = TfidfVectorizer()
matrix = vectorizer.fit_transform(bank.steps)
retriever = bank.retriever_for("")
examples, ours = zip(*(timed(retriever.nearest, query) for query in queries), strict=True)
best, theirs = zip(
    *(
        timed(lambda q: cosine_similarity(vectorizer.transform([q]), matrix).max(), q)
        for q in queries
    ),
    strict=True,
)
scores = [example.similarity if example else 0 for example in examples]
difference = max(abs(a - b) for a, b in zip(scores, best, strict=True))
print(
    f"{len(queries):,} queries: mean {statistics.mean(ours):.2f} ms, "
    f"99th percentile {statistics.quantiles(ours, n=100)[98]:.2f} ms; "
    f"scikit-learn {statistics.mean(theirs):.2f} ms; "
    f"largest difference in score {difference:.0e}; "
    f"{statistics.mean(score >= 0.7 for score in scores):.1%} pass 0.7"
)
