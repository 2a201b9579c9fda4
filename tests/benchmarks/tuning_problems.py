"""Prints the problems that designs are chosen on: MATH's test split without MATH500, shuffled.

Usage: tuning_problems.py > tuning.jsonl. Give that file as `questions`, with --limit.
"""

import json
import random

from next_steps import outside_math500

rows = outside_math500()
random.Random(1).shuffle(rows)
for row in rows[:1000]:
    print(
        json.dumps({"id": row["unique_id"], "problem": row["problem"], "solution": row["solution"]})
    )
