"""Math-Verify's part of grading, on real model answers to MATH problems."""

import gzip
import json
from contextlib import closing

from booststep_harness.answers.boxes import final_answer
from booststep_harness.answers.symbolic import SymbolicChecker

from measuring import timed
from shared_data import DATA, recorded_solutions

with gzip.open(DATA / "math/test.jsonl.gz") as lines:
    gold = {row["problem"].strip(): final_answer(row["solution"]) for row in map(json.loads, lines)}
pairs = [
    (gold.get(s["problem"].strip()), final_answer(s["steps"][-1])) for s in recorded_solutions()
]
pairs = [pair for pair in pairs if all(pair)]
for size in (20, len(pairs)):
    with closing(SymbolicChecker()) as checker:
        _, seconds = timed(list, (checker.equal(*pair) for pair in pairs[:size]))
    print(f"Grading {size} answers, with the worker's start: {seconds:.1f} s")
