import json
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

from booststep_harness.runs import contents


@pytest.fixture
def command(tmp_path, monkeypatch, server):
    """Runs a program of this environment. Every client that it has points at our server."""
    monkeypatch.setenv("OPENAI_API_KEY", "sk-canary-0123456789")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_BASE", f"{server.url}/chat/completions")
    monkeypatch.setenv("BOOSTSTEP_BANK", "starter")
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")  # Or it fetches one on import.
    for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.delenv(name, raising=False)

    def command(program, *arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        line = [Path(sys.executable).with_name(program), *map(str, arguments)]
        done = subprocess.run(line, timeout=1200, **pipes)
        print(done.stdout[-6000:])
        files = (file for file in tmp_path.rglob("*") if file.is_file())
        assert "sk-canary" not in done.stdout
        assert not any(b"sk-canary" in file.read_bytes() for file in files)
        return done

    return command


@pytest.fixture
def lm_eval_scores(command, tmp_path):
    def scores(tasks):
        arguments = ["--model_args", "run_dir=lm_eval_run", "--output_path", "out"]
        command("lm_eval", "--model", "booststep", "--tasks", tasks, *arguments)
        (results,) = tmp_path.glob("out/*/results_*.json")
        rows = json.loads(results.read_text())["results"]
        return {task: 100 * row["symbolic_acc,none"] for task, row in rows.items()}

    return scores


@pytest.fixture
def answers_in():
    def answers(folder):
        verdicts = contents.latest_records(Path(folder), "verdicts")
        return {
            problem: (v["outcome"], v["answer"], v["choice"]) for problem, v in verdicts.items()
        }

    return answers


@pytest.fixture
def recorded_model():
    """The same replies in any host: in two steps, and right, wrong or silent by the problem."""

    def script(answers_to):
        def solver(asked):
            if asked.step == 1:
                return "Find the area of the circle. The answer is about (A), or =1+1 in \\boxed{}."
            right, wrong = answers_to(asked)
            kind = zlib.crc32(asked.problem.encode()) % 10
            return (
                "No idea."
                if kind == 9
                else rf"Not \boxed{{7}} but \boxed{{{right if kind < 6 else wrong}}}"
            )

        return solver

    return script
