"""Scaling, our CPU, and wall time against the server's limit and the published algorithm."""

import json
from pathlib import Path

from booststep_harness.bank import open_bank

from measuring import command, in_an_empty_folder, solve, timed
from published import Published
from replay_server import questions, serving

SLOTS = 64
SOLVED_BY_THE_BASELINE = 3

in_an_empty_folder()
bank = open_bank("math_train")
bank.index("steps")

# First, because a child's peak memory starts at this process's.
with serving(slots=256) as server:
    measured = []
    for size in (500, 5000):
        rows = [{"question": each.problem.text, "answer": each.gold} for each in questions(size)]
        Path("mine.json").write_text(json.dumps(rows))
        options = f"bank=math_train,base_url={server.url},questions=mine.json"
        whole, megabytes = command(
            "lm_eval", "--model", "booststep", "--tasks", "booststep_file", "--model_args", options
        )
        measured.append((whole, span := server.counts()["span"]))
        print(
            f"{size:,} problems in lm_eval: {whole:.1f} s, {span:.1f} solving, {megabytes:.0f} MB"
        )
    in_all, solving = (large / small for small, large in zip(*measured, strict=True))
    print(f"Ten times the problems: {in_all:.1f}x in all, {solving:.1f}x solving")

with serving(slots=256, seconds_a_call=0.5) as server:
    _, _, _, cpu = solve(questions(1000), base_url=server.url)
    print(f"Our CPU at 256 in flight: {1000 * cpu / server.counts()['calls']:.2f} ms a call")

with serving(SLOTS, seconds_a_call=0.05, seconds_a_token=0.01) as server:
    asked, published = questions(500), Published(bank, server.url, dense=True)
    sample = asked[:: len(asked) // SOLVED_BY_THE_BASELINE][:SOLVED_BY_THE_BASELINE]
    solutions, seconds = timed(list, (published.solve(each.problem) for each in sample))
    steps = sum(map(len, solutions))
    seconds_a_step, waiting = seconds / steps, server.counts()["slot_seconds"] / steps
    print(
        f"published: {seconds_a_step:.2f} s a step on {steps} steps, {waiting:.2f} s of it in calls"
    )
    for strategy in ("booststep", "lookahead"):
        _, summary, seconds, _ = solve(
            asked, strategy=strategy, retriever="tfidf", base_url=server.url
        )
        counts = server.counts()
        baseline = seconds_a_step * summary["tasks"]["replay"]["steps"]
        until = counts["until_last_full"]
        print(
            f"{strategy}: {len(asked)} problems in {seconds:.1f} s, {baseline / seconds:.0f}x the "
            f"published algorithm, {counts['slot_seconds'] / SLOTS / seconds:.0%} of the server's "
            f"limit; {counts['slot_seconds_until_then'] / SLOTS / until:.0%} in the first "
            f"{until:.0f} s, after which there are fewer problems than slots"
        )
