"""Wall time against the server's limit and the published algorithm, our CPU, and scaling."""

import json
from pathlib import Path

from booststep_harness.bank import open_bank

from measuring import command, in_an_empty_folder, solve, timed
from published import Published
from replay_server import questions, serving

SLOTS = 64
SOLVED_BY_THE_BASELINE = 4

in_an_empty_folder()
asked = questions(500)

with serving(SLOTS, seconds_a_call=0.05, seconds_a_token=0.01) as server:
    published = Published(open_bank("math_train"), server.url, dense=True)
    sample = asked[:: len(asked) // SOLVED_BY_THE_BASELINE]
    solutions, seconds = timed(lambda: [published.solve(each.problem) for each in sample])
    seconds_a_step = seconds / sum(map(len, solutions))
    server.counts()
    for strategy in ("booststep", "lookahead"):
        _, summary, seconds, _ = solve(asked, strategy=strategy, base_url=server.url)
        limit = server.counts()["slot_seconds"] / SLOTS
        baseline = seconds_a_step * summary["tasks"]["replay"]["steps"]
        print(
            f"{strategy}: {len(asked)} problems in {seconds:.1f} s, {limit / seconds:.0%} of the "
            f"server's limit, {baseline / seconds:.0f}x the published algorithm "
            f"({seconds_a_step:.2f} s a step on {len(sample)} problems)"
        )

with serving(slots=256, seconds_a_call=0.5) as server:
    _, _, _, cpu = solve(questions(1000), base_url=server.url)
    print(f"Our CPU at 256 in flight: {1000 * cpu / server.counts()['calls']:.2f} ms a call")

with serving(slots=256) as server:
    measured = []
    for size in (500, 5000):
        rows = [{"question": each.problem.text, "answer": each.gold} for each in questions(size)]
        Path("mine.json").write_text(json.dumps(rows))
        options = f"bank=math_train,base_url={server.url},questions=mine.json"
        whole, megabytes = command(
            "lm_eval", "--model", "booststep", "--tasks", "booststep_file", "--model_args", options
        )
        measured.append((whole, server.counts()["span"]))
        print(
            f"{size:,} problems in lm_eval: {whole:.1f} s, "
            f"{measured[-1][1]:.1f} s of it solving, {megabytes:.0f} MB"
        )
    print(
        "Ten times the problems: {:.1f}x in all, {:.1f}x solving".format(
            *(b / a for a, b in zip(*measured, strict=True))
        )
    )
