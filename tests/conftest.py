import json
import os
import socket

import pytest
from hypothesis import settings

from booststep_harness.datasets import Question
from booststep_harness.models import limiter
from booststep_harness.problem import Problem
from booststep_harness.runs import Run
from booststep_harness.settings import load_settings

from scripted import ScriptedServer
from shared_data import DATA

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_environment(tmp_path, monkeypatch):
    """No test sees the developer's keys, cache or folder."""
    for name in list(os.environ):
        if name.startswith(("BOOSTSTEP_", "OPENAI_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("BOOSTSTEP_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(limiter, "FIRST_DELAY", 0.001)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def real_data(monkeypatch):
    monkeypatch.setenv("BOOSTSTEP_DATA", str(DATA))


@pytest.fixture
def server():
    server = ScriptedServer()
    yield server
    server.close()


@pytest.fixture
def dead_url():
    """A port that we hold, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/v1"


@pytest.fixture
def write_bank(tmp_path):
    def write(*rows, name="bank.jsonl"):
        path = tmp_path / name
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        return str(path)

    return write


@pytest.fixture
def run(server):
    """Runs a number of problems, texts with gold answers, or Questions, against the server."""

    def run(problems=1, **options):
        if isinstance(problems, int):
            problems = {f"Question {number}": "1" for number in range(problems)}
        questions = problems
        if isinstance(problems, dict):
            questions = [
                Question("task", key, Problem(key), gold) for key, gold in problems.items()
            ]
        options = {"strategy": "zero_shot", "base_url": server.url, **options}
        with Run(load_settings(options)) as opened:
            return opened.evaluate(questions), opened.summary()

    return run
