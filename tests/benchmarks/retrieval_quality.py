"""How much a retrieved example raises a real model's log-likelihood of the correct next step.

Usage: retrieval_quality.py tune|test FOLDER. The folder keeps the model's calls, and gets
samples.txt to read. `tune` compares designs and prints thresholds; `test` measures those we ship.
"""

import random
import re
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from tabulate import tabulate

from booststep_harness.bank import Retriever, open_bank
from booststep_harness.bank.methods import METHODS
from booststep_harness.problem import Example
from booststep_harness.storage.text import one_line

from next_steps import cases_of, math_rows, solver_in
from shared_data import recorded_solutions

# The share of open models' steps that TF-IDF accepts at the paper's threshold.
PAPERS_RATE = 0.185
BASELINE = "tfidf, same rate"

split, folder = sys.argv[1], Path(sys.argv[2])
bank = open_bank("math_train")
SUBJECT_OF = {row["problem"].strip(): row["type"] for row in math_rows("train")}


def only_announces(step):
    working, box, _ = step.partition(r"\boxed")
    return box and "=" not in working.rstrip(" =$") and len(re.findall(r"\d+", working)) < 2


def nearest(method, queries, refuse=lambda step: False, bank=bank):
    """An example for each question and step, and the milliseconds that each search took."""
    examples, times = [], []
    for question, step in queries:
        retriever = Retriever(bank, bank.restatements(question), method, question)
        started = time.perf_counter()
        found = (each for each in retriever.similar_steps(step) if not refuse(each.steps[-1]))
        examples.append(next(found, Example("", (), 0)))
        times.append(1000 * (time.perf_counter() - started))
    return examples, times


def calibrated(examples):
    return np.quantile([example.similarity for example in examples], 1 - PAPERS_RATE)


def accepted(cases, examples, threshold):
    pairs = zip(cases, examples, strict=True)
    return {case: example for case, example in pairs if example.similarity >= threshold}


def random_example(case):
    draw = random.Random(case.correct)
    (entry,) = draw.choices(bank.entries, cum_weights=bank.first_step[1:])
    return Example(entry.problem, entry.steps[: draw.randint(1, len(entry.steps))], 0)


def designs_to_tune(cases, queries):
    lexical = METHODS["lexical"]
    found = {BASELINE: nearest(METHODS["tfidf"], queries)[0]}
    for weight in (0, 0.5, 0.75):
        method = replace(lexical, question_weight=weight)
        found[f"lexical, question weight {weight}"] = nearest(method, queries)[0]
    found["lexical, no announcements"] = nearest(lexical, queries, only_announces)[0]
    for name in ("lexical", "dense", "hybrid"):
        found[name] = nearest(METHODS[name], queries)[0]
        print(f"{name}: the threshold for {PAPERS_RATE:.1%} is {calibrated(found[name]):.3f}")
    return {name: accepted(cases, each, calibrated(each)) for name, each in found.items()}


def shipped(cases, queries):
    arms = {}
    others = [(s["problem"], step) for s in recorded_solutions()[::5] for step in s["steps"]]
    for name, method in METHODS.items():
        fresh = open_bank("math_train")  # One that has embedded these queries would seem quicker.
        fresh.prepare("steps", name)
        examples, times = nearest(method, queries, bank=fresh)
        if name == "tfidf":
            arms[BASELINE] = accepted(cases, examples, calibrated(examples))
        arms[name] = accepted(cases, examples, method.threshold)
        rate = np.mean([e.similarity >= method.threshold for e in nearest(method, others)[0]])
        print(
            f"{name}: {np.mean(times):.1f} ms a query, and {np.quantile(times, 0.99):.1f} at the "
            f"99th percentile; it accepts {rate:.1%} of {len(others):,} ProcessBench steps"
        )
    return arms


def resampled_mean(values, questions):
    """The mean, then 10,000 more with the problems drawn again: the same draws in every call."""
    totals, counts = np.zeros((2, len(questions)))
    for case, value in values.items():
        totals[questions[case.question]] += value
        counts[questions[case.question]] += 1
    shares = np.full(len(questions), 1 / len(questions))
    draws = np.random.default_rng(0).multinomial(len(questions), shares, 10_000)
    draws = np.vstack([np.ones(len(questions)), draws])
    return draws @ totals / (draws @ counts)


def shown(means, digits=1):
    low, high = np.quantile(means[1:], [0.025, 0.975])
    return f"{means[0]:.{digits}f} [{low:.{digits}f}, {high:.{digits}f}]"


with solver_in(folder / split) as solver:
    cases = solver.with_first_tries(cases_of(split))
    queries = [(case.question, case.first_try) for case in cases]
    arms = (designs_to_tune if split == "tune" else shipped)(cases, queries)
    controls = {
        "none": lambda case: None,
        **({"random": random_example} if split == "test" else {}),
    }
    wanted = [
        (case, each)
        for arm in arms.values()
        for case, example in arm.items()
        for each in (example, *(control(case) for control in controls.values()))
    ]
    wanted = list(dict.fromkeys(wanted))
    likelihood = dict(zip(wanted, solver.log_likelihoods(wanted), strict=True))

questions = {question: n for n, question in enumerate(dict.fromkeys(c.question for c in cases))}
rows, baseline, samples = [], None, []
for name, arm in arms.items():
    row = {"Retriever": name, "Accepted": f"{len(arm) / len(cases):.1%}"}
    for control, example_for in controls.items():
        gains = {c: likelihood[c, e] - likelihood[c, example_for(c)] for c, e in arm.items()}
        means = resampled_mean(gains, questions)
        row[f"Gain over {control}"] = shown(means)
    baseline = means if baseline is None else baseline
    agrees = {c: 100 * (SUBJECT_OF[e.problem.strip()] == c.subject) for c, e in arm.items()}
    row["Median"] = f"{np.median(list(gains.values())):.1f}"
    # TF-IDF's gain is so near 0 that a ratio would have no useful interval.
    row["Less twice TF-IDF's"] = shown(means - 2 * baseline)
    row["Same subject, %"] = shown(resampled_mean(agrees, questions), 0)
    rows.append(row)
    for case in sorted(arm, key=gains.get, reverse=True)[:: len(arm) // 40]:
        example = arm[case]
        texts = (case.question, case.first_try, case.correct, example.problem, example.steps[-1])
        labels = ("Question", "First try", "Correct", "Example", "Key step")
        samples.append(f"\n{name}: similarity {example.similarity:.2f}, gain {gains[case]:.1f}")
        samples += map("{}: {}".format, labels, map(one_line, texts))
print(f"{len(cases):,} steps. Gains are in nats for each accepted step.")
print(tabulate(rows, "keys", "github", disable_numparse=True))
(folder / split / "samples.txt").write_text("\n".join(samples), encoding="utf-8")
