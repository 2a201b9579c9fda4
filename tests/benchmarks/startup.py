"""What the start-up hook adds to a Python process that never imports a harness, and --help."""

import statistics
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

from measuring import command

CHECKOUT = Path(__file__).parents[2]
PAIRS = 500


def seconds_to_start(environment):
    started = time.perf_counter()
    subprocess.run([environment / "bin/python", "-c", "pass"], check=True)
    return time.perf_counter() - started


with tempfile.TemporaryDirectory() as folder:
    bare, hooked = Path(folder, "bare"), Path(folder, "hook")
    for environment in (bare, hooked):
        venv.create(environment, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", hooked / "bin/python"]
    subprocess.run([*pip, "install", "--no-deps", CHECKOUT], check=True)
    extra = [seconds_to_start(hooked) - seconds_to_start(bare) for _ in range(PAIRS)]
print(f"Python start-up: {statistics.median(extra) * 1000:+.2f} ms with the hook")
helping = [command("booststep", "--help")[0] for _ in range(20)]
print(f"booststep --help: {statistics.median(helping):.2f} s")
