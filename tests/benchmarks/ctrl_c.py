"""How soon lm_eval ends after Ctrl-C, with calls in flight to a server or a model in process."""

import signal
import subprocess
import sys
import time
from pathlib import Path

from measuring import in_an_empty_folder, timed
from replay_server import serving

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

in_an_empty_folder()
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job would ignore it.
with serving(seconds_a_call=2, seconds_a_token=0.1) as server:
    backends = {
        "a server": f"base_url={server.url}",
        "a model in process": f"backend=transformers,model={MODEL},max_tokens=16",
    }
    for name, backend in backends.items():
        options = f"{backend},bank=math_train,run_dir={name}"
        line = ["--model", "booststep", "--tasks", "math500", "--model_args", options]
        program = Path(sys.executable).with_name("lm_eval")
        process = subprocess.Popen([program, *line], stderr=subprocess.DEVNULL)
        calls = Path(name, "calls.jsonl")
        while process.poll() is None and not (calls.exists() and calls.stat().st_size > 50_000):
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        status, seconds = timed(process.wait)
        print(f"Ctrl-C with {name}: {seconds:.1f} s, status {status}")
