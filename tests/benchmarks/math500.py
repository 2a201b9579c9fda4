"""The MATH500 tables of docs/results.md, from each problem's outcomes in docs/math500.csv.

The run was made in parts, so no one folder holds it. The intervals are those of `booststep report`.
"""

import csv
from pathlib import Path
from statistics import median

from tabulate import tabulate

from booststep_harness.report.statistics import FixedSize, Tally
from booststep_harness.report.verdicts import Change, Design
from booststep_harness.report.wording import interval, verdict

BASELINE = "zero_shot"
TABLES = (("lexical", "random"), ("stepwise",))


def is_right(row, arm):
    return row[f"{arm}_outcome"] == "right"


def tokens(row, arm):
    return int(row[f"{arm}_tokens_in"]) + int(row[f"{arm}_tokens_out"])


def change(row, arm):
    outcomes = {row[f"{each}_outcome"] for each in (arm, BASELINE)}
    return Change(row["problem"], is_right(row, arm) - is_right(row, BASELINE), outcomes)


def figures(rows, arm, design):
    changes = [change(row, arm) for row in rows]
    finding, differences = design.find(changes), [each.difference for each in changes]
    hits = Tally.of((row["problem"], is_right(row, arm)) for row in rows)
    spent, plain = ([tokens(row, each) for row in rows] for each in (arm, BASELINE))
    gain = {
        "Gain": interval(finding.gain, "+"),
        "Fixed": differences.count(1),
        "Broken": differences.count(-1),
        "Verdict": verdict(finding),
    }
    return {
        "Arm": arm,
        "Accuracy": interval(design.method.accuracy(hits)),
        "Truncated": sum(row[f"{arm}_outcome"] == "truncated" for row in rows),
        "Calls": sum(int(row[f"{arm}_calls"]) for row in rows),
        "Tokens": f"{sum(spent) / sum(plain):.2f}x",
        "Median": f"{median(a / b for a, b in zip(spent, plain, strict=True)):.2f}x",
        **(gain if arm != BASELINE else {}),
    }


with (Path(__file__).parents[2] / "docs/math500.csv").open(newline="") as file:
    problems = list(csv.DictReader(file))
for arms in TABLES:
    run = [row for row in problems if row[f"{arms[0]}_outcome"]]
    design = Design(FixedSize(), tests=len(arms))
    print(f"\nProblems {run[0]['problem']} to {run[-1]['problem']}")
    print(tabulate([figures(run, arm, design) for arm in (BASELINE, *arms)], headers="keys"))
