"""`booststep bank build` on a sample of PRM800K, and on a file as large as its phase 2."""

import json
from itertools import count, cycle

from measuring import command, in_an_empty_folder
from shared_data import DATA, read_jsonl

BYTES, PROBLEMS = 456_000_000, 11_000
SAMPLE = DATA / "prm800k/phase1_test.jsonl"

in_an_empty_folder()
with open("large.jsonl", "w") as file:
    for number, row in zip(count(), cycle(read_jsonl(SAMPLE))):
        print(
            json.dumps({**row, "question": {"problem": f"Problem {number % PROBLEMS}"}}), file=file
        )
        if file.tell() > BYTES:
            break
for size, source in (("0.8 MB", SAMPLE), ("456 MB", "large.jsonl")):
    seconds, megabytes = command(
        "booststep", "bank", "build", source, "-o", "bank.jsonl", "--force"
    )
    print(f"bank build on {size}: {seconds:.1f} s, {megabytes:.0f} MB")
