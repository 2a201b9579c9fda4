"""All of MATH500 through the `lm_eval` executable, against a scripted server (Linux).

It shows plumbing, time and memory. The scores come from the script and say nothing of any model.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from booststep_harness.bank import open_bank

from math500_script import Math500Script
from scripted import ScriptedServer
from shared_data import DATA

LATENCY = 0.5

with tempfile.TemporaryDirectory() as folder:
    os.environ.update(BOOSTSTEP_HOME=f"{folder}/ours", BOOSTSTEP_DATA=str(DATA))
    script = Math500Script(open_bank("math_train").steps, LATENCY)
    server = ScriptedServer(script.solver, script.judge)
    os.environ["BOOSTSTEP_HOME"] = f"{folder}/empty"  # The run builds its own index.
    options = f"bank=math_train,base_url={server.url},judge_base_url={server.url}"
    command = [Path(sys.executable).with_name("lm_eval"), "--model", "booststep"]
    command += ["--model_args", options, "--tasks", "math500", "--output_path", "out"]
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
    _, status, resources = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    server.close()
    if status:
        sys.exit("lm_eval failed")
    (results,) = Path(folder).glob("out/*/results_*.json")
    ours = json.loads(results.read_text())["config"]["booststep"]

task, calls = ours["tasks"]["math500"], len(server.solver_requests)
print(
    f"{calls:,} solver calls = {task['steps']:,} steps + {task['steps_with_example']} examples, "
    f"and {len(server.judge_requests)} judge calls, at {LATENCY} s each\n"
    f"{seconds:.0f} s in all (the calls take {len(server.requests) * LATENCY:,.0f} s end to end), "
    f"up to {server.most_in_flight} in flight, peak memory {resources.ru_maxrss / 1024:.0f} MB"
)
