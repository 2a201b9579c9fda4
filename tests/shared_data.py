"""Real data kept beside the checkout. Tests that need it skip without it."""

import json
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="needs ../shared/data")


def read_jsonl(path):
    with open(path, encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def recorded_solutions():
    """Step-split solutions by open models, from ProcessBench."""
    return json.loads((DATA / "processbench" / "math.json").read_text(encoding="utf-8"))
