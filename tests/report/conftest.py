import base64
import gzip
import json
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from booststep_harness.bank import open_bank
from booststep_harness.cli import main
from booststep_harness.datasets import load_questions


@pytest.fixture
def booststep(server, monkeypatch):
    """Runs a command. Every endpoint that it could use is our server."""
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("BOOSTSTEP_BANK", "starter")

    def booststep(command, fails=False):
        result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return json.loads(result.stdout) if "--json" in command and not fails else result.output

    return booststep


@pytest.fixture
def demo(server):
    """Whole solutions are right on the first 10 problems. Steps are right on 2 to 9, and on 10 to
    18, whose first step gets an example. They never answer the last."""
    questions = load_questions("booststep_demo")
    number_of = {question.problem.text: number for number, question in enumerate(questions)}
    copied = open_bank("starter").steps[0]

    def solver(asked):
        number = number_of[re.search(r"(?s)(?:.*Problem: )?(.*)", asked.problem)[1]]
        if asked.step == 1:
            return "zzguided" if asked.has_example else copied if 10 <= number < 19 else "zzplain"
        if asked.step is None and not asked.is_final_request:
            right = number < 10
        elif number == 19:
            return "zzlost"
        else:
            right = 2 <= number < 10 or "zzguided" in asked.text
        return rf"So $\frac{{2}}{{2}}$ gives $\boxed{{{questions[number].gold if right else -77}}}$"

    server.solver = solver
    return questions


@pytest.fixture
def arms_in():
    return lambda report, task=0: {arm["arm"]: arm for arm in report["tasks"][task]["arms"]}


@pytest.fixture
def all_text_in():
    """Everything in a report's files, with the page's traces unpacked."""

    def all_text_in(folder):
        files = [*Path(folder).glob("report.*"), Path(folder, "problems.csv")]
        assert len(files) == 6
        text = "\n".join(file.read_text() for file in files)
        packs = re.search(r'id="packs"[^>]*>(.*?)<', text)[1].split()
        return text + "".join(gzip.decompress(base64.b64decode(pack)).decode() for pack in packs)

    return all_text_in
