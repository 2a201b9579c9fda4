"""Self-consistency in another tool. voting.py runs this in the environment that has those tools."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

tool, url, file, samples, slots = sys.argv[1:]
with open(file, encoding="utf-8") as lines:
    rows = [json.loads(line) for line in lines]
os.environ.update(REPLAY_BASE_URL=url, REPLAY_API_KEY="none")

if tool == "Inspect AI":
    from inspect_ai import Epochs, Task
    from inspect_ai import eval as evaluate
    from inspect_ai.dataset import Sample
    from inspect_ai.scorer import pattern

    dataset = [Sample(row["question"], target=row["gt"]) for row in rows]
    task = Task(dataset, scorer=pattern(r"\\boxed\{(.*)\}"), epochs=Epochs(int(samples), "mode"))
    (log,) = evaluate(task, "openai-api/replay/model", max_connections=int(slots), display="none")
    sys.exit(log.status != "success")

from openai import OpenAI  # noqa: E402
from optillm.self_consistency import AdvancedSelfConsistency  # noqa: E402

client = OpenAI(base_url=url, api_key="none")


def vote(row):
    return AdvancedSelfConsistency(client, "model", int(samples)).evaluate("", row["question"])


with ThreadPoolExecutor(int(slots)) as threads:
    list(threads.map(vote, rows))
