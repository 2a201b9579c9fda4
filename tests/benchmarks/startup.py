"""What the start-up hook adds to a Python process that never imports a harness."""

import shutil
import statistics
import subprocess
import tempfile
import time
import venv
from pathlib import Path

STARTUP = Path(__file__).parents[2] / "startup"
PAIRS = 500


def seconds_to_start(environment):
    started = time.perf_counter()
    subprocess.run([environment / "bin/python", "-c", "pass"], check=True)
    return time.perf_counter() - started


with tempfile.TemporaryDirectory() as folder:
    bare, hooked = Path(folder, "bare"), Path(folder, "hook")
    for environment in (bare, hooked):
        venv.create(environment, symlinks=True)
    (packages,) = hooked.glob("lib/*/site-packages")
    shutil.copytree(STARTUP, packages, dirs_exist_ok=True)
    extra = [seconds_to_start(hooked) - seconds_to_start(bare) for _ in range(PAIRS)]
print(f"Python start-up: {statistics.median(extra) * 1000:+.2f} ms with the hook")
