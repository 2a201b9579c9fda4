"""`booststep bank build` on a file as large as PRM800K's phase 2, made from its sample (Linux)."""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import count, cycle
from pathlib import Path

from shared_data import DATA, read_jsonl

BYTES, PROBLEMS = 456_000_000, 11_000

with tempfile.TemporaryDirectory() as folder:
    with open(f"{folder}/large.jsonl", "w") as file:
        for number, row in zip(count(), cycle(read_jsonl(DATA / "prm800k/phase1_test.jsonl"))):
            problem = f"Problem {number % PROBLEMS}"
            print(json.dumps({**row, "question": {"problem": problem}}), file=file)
            if file.tell() > BYTES:
                break
    command = [Path(sys.executable).with_name("booststep"), "bank", "build", "large.jsonl"]
    started = time.perf_counter()
    process = subprocess.Popen([*command, "--output", "bank.jsonl"], cwd=folder)
    _, status, resources = os.wait4(process.pid, 0)
    if status:
        sys.exit("The build failed")
    print(f"{time.perf_counter() - started:.0f} s, peak memory {resources.ru_maxrss / 1024:.0f} MB")
