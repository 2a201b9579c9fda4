"""Reads OpenCompass's predictions, and its verdict on each. Evaluators write them in many forms."""

import json
from collections.abc import Mapping
from itertools import count, takewhile
from math import isclose
from pathlib import Path
from statistics import fmean
from typing import Any

_VERDICT_KEYS = ("cascade_correct", "correct", "is_correct")
_ACCURACIES = ("accuracy", "acc", "score", "exact_match")
_ROUNDING = 0.006  # Some evaluators give two decimals.


def predictions_in(path: Path) -> list[dict[str, Any]]:
    """In the dataset's order, from one file or from those of its shards."""
    shards = takewhile(Path.exists, (path.with_stem(f"{path.stem}_{n}") for n in count()))
    files = (json.loads(file.read_bytes()) for file in ([path] if path.exists() else shards))
    return [rows[str(position)] for rows in files for position in range(len(rows))]


def verdicts_in(path: Path, repeats: int) -> list[bool] | None:
    """In the order of the predictions. None unless they add up to the accuracy that it printed."""
    result = json.loads(path.read_bytes())
    details = result.get("details") or []
    if isinstance(details, Mapping):
        # An evaluator that gives no verdicts gets a list of what it compared.
        rows = [row for row in details.values() if isinstance(row, Mapping)]
        verdicts = [row.get("correct", row["predictions"] == row["references"]) for row in rows]
    else:
        by_problem = [_verdicts_of(detail) for detail in details]
        if any(len(each) != repeats for each in by_problem):
            return None
        verdicts = [each[repeat] for repeat in range(repeats) for each in by_problem]
    if not verdicts or any(verdict not in (0, 1) for verdict in verdicts):
        return None
    printed = (value for name, value in result.items() if name.split(" (")[0] in _ACCURACIES)
    ours = 100 * fmean(verdicts)
    agrees = any(
        isinstance(v, int | float) and isclose(v, ours, abs_tol=_ROUNDING) for v in printed
    )
    return list(map(bool, verdicts)) if agrees else None


def _verdicts_of(detail: Mapping[str, Any]) -> list[Any]:
    """One for each repeat. A cascade that never needed its judge has only its rule's."""
    by_rule = [each.get("correct") for each in detail.get("rule_evaluation", ())]
    verdicts = next((detail[key] for key in _VERDICT_KEYS if key in detail), by_rule)
    return verdicts if isinstance(verdicts, list) else [verdicts]
