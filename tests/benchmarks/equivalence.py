"""Right answers accepted and wrong ones let through, by Math-Verify alone and with our rules.

An argument names a fuller copy of HardVerify-Math, whose other pairs the rules were not made from.
"""

import gzip
import json
import sys
from contextlib import closing
from pathlib import Path

from math_verify import LatexExtractionConfig, parse, verify

from booststep_harness.answers.boxes import final_answer
from booststep_harness.answers.marking import Marking, mark
from booststep_harness.answers.symbolic import SymbolicChecker
from booststep_harness.problem import Problem

from shared_data import DATA, read_jsonl, recorded_solutions


def alone(gold, answer):
    return verify(*(parse(rf"\boxed{{{t}}}", [LatexExtractionConfig()]) for t in (gold, answer)))


def compare(name, pairs, show=False):
    with closing(SymbolicChecker()) as checker:
        ours = [mark(Problem(""), gold, Marking(), answer, checker).right for gold, answer in pairs]
    theirs = [alone(*pair) for pair in pairs]
    print(f"{name}: of {len(pairs)}, Math-Verify accepts {sum(theirs)} and we accept {sum(ours)}")
    for pair, our, their in zip(pairs, ours, theirs, strict=True):
        if show and our != their:
            print(f"  {'accepted' if our else 'refused'}: {pair}")


def hard_pairs(name, rows):
    for kind, field in (("right", "fn_output"), ("wrong", "tn_output")):
        pairs = [(str(r["ground_truth"]), final_answer(r[field]) or r[field]) for r in rows]
        compare(f"{name}, {kind} answers", pairs, show=kind == "wrong")


seen = json.loads((DATA / "answer_equivalence/HardVerify-Math.json").read_bytes())
hard_pairs("HardVerify-Math", seen)
for path in sys.argv[1:]:
    known = {row["id"] for row in seen}
    hard_pairs("Unseen", [r for r in json.loads(Path(path).read_bytes()) if r["id"] not in known])

cases = read_jsonl(DATA / "answer_equivalence/math_verify_cases.jsonl")
unequal = [
    (case["gold"].strip("$"), case["pred"].strip("$")) for case in cases if not case["expected"]
]
compare("Math-Verify's own unequal cases", unequal, show=True)

with gzip.open(DATA / "math/test.jsonl.gz") as lines:
    gold = {row["problem"].strip(): final_answer(row["solution"]) for row in map(json.loads, lines)}
for is_right in (True, False):
    solutions = [s for s in recorded_solutions() if s["final_answer_correct"] == is_right]
    pairs = [(gold.get(s["problem"].strip()), final_answer(s["steps"][-1])) for s in solutions]
    compare(f"ProcessBench, labelled {is_right}", [p for p in pairs if all(p)], show=True)
