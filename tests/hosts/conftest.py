import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from booststep_harness.datasets import load_questions


@pytest.fixture
def evaluate(monkeypatch):
    """lm-eval's simple_evaluate, without indexing its stock tasks or describing the machine."""
    from lm_eval import evaluator
    from lm_eval.tasks import TaskManager

    monkeypatch.setattr(evaluator, "add_env_info", lambda results: None)

    def evaluate(model_args, model="booststep", tasks=("booststep_demo",), **arguments):
        metadata = model_args if isinstance(model_args, dict) else None
        manager = TaskManager(include_defaults=False, metadata=metadata)
        return evaluator.simple_evaluate(
            model=model, model_args=model_args, tasks=list(tasks), task_manager=manager, **arguments
        )

    return evaluate


@pytest.fixture
def start_lm_eval():
    """Starts the stock executable. Its results go to out/."""
    started = []
    # A shell's background job ignores Ctrl-C, and the processes it starts would inherit that.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)

    def start(model_args, task="booststep_demo", launcher=None):
        command = launcher or [Path(sys.executable).with_name("lm_eval")]
        arguments = ["--model", "booststep", "--model_args", model_args, "--tasks", task]
        output = ["--output_path", "out", "--log_samples"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        started.append(subprocess.Popen([*command, *arguments, *output], **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
    signal.signal(signal.SIGINT, inherited)


@pytest.fixture
def finish(tmp_path):
    """Waits for lm_eval, and gives what it printed and its results file, if it wrote one."""

    def finish(process):
        printed, _ = process.communicate(timeout=600)
        files = list(tmp_path.glob("out/*/results_*.json"))
        assert (process.returncode == 0) == bool(files), printed
        return printed, json.loads(files[0].read_text()) if files else None

    return finish


@pytest.fixture
def demo_gold():
    return {question.problem.text: question.gold for question in load_questions("booststep_demo")}
