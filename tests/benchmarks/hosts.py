"""How busy each host keeps a server of 64 slots, with default settings.

It counts from the solver's first call to its last reply. Run it in the environment of
`make test-other-hosts`. A scripted server says nothing about accuracy.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

from booststep_harness.storage.files import PACKAGE_DIR

from scripted import ScriptedServer
from shared_data import DATA
from visual_data import RUN_VLMEVALKIT, real_mathvision_rows, write_tsv

SLOTS, LATENCY = 64, 0.5
COMMANDS = {
    "lm-eval, MATH500": ["lm_eval", "--model", "booststep", "--tasks", "math500"],
    "OpenCompass, MATH500": ["opencompass", PACKAGE_DIR / "task_configs/opencompass/math500.py"],
    "VLMEvalKit, MathVision": [
        *("python", "-c", RUN_VLMEVALKIT, "--model", "booststep", "--data", "MathVision_MINI")
    ],
}


def measure(command, folder):
    slots, served = asyncio.Semaphore(SLOTS), []

    async def solver(asked):
        async with slots:
            started = time.perf_counter()
            await asyncio.sleep(LATENCY)
            served.append((started, time.perf_counter()))
        last_step = 3 + zlib.crc32(asked.problem.encode()) % 8
        return r"\boxed{1}" if asked.step == last_step else f"Go on, part {asked.step}."

    server = ScriptedServer(solver, judge=lambda asked: "B" if "<Gold" in asked.last else "0")
    environment = {
        **{"OPENAI_API_KEY": "sk-none", "OPENAI_BASE_URL": server.url, "LMUData": folder},
        "OPENAI_API_BASE": f"{server.url}/chat/completions",
        **{"BOOSTSTEP_BANK": "math_train", "BOOSTSTEP_DATA": str(DATA), "BOOSTSTEP_HOME": folder},
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }
    program, *arguments = command
    started = time.perf_counter()
    line = [Path(sys.executable).with_name(program), *arguments]
    subprocess.run(line, cwd=folder, env=os.environ | environment, capture_output=True, check=True)
    whole = time.perf_counter() - started
    server.close()
    span = max(end for _, end in served) - min(start for start, _ in served)
    busy = len(served) * LATENCY / (SLOTS * span)
    return f"{busy:.0%} busy: {len(served):,} calls in {span:.0f} s, {whole:.0f} s in all"


with tempfile.TemporaryDirectory() as folder:
    write_tsv(Path(folder, "MathVision_MINI.tsv"), real_mathvision_rows())
    for name, command in COMMANDS.items():
        print(f"{name}: {measure(command, folder)}")
