"""Math-Verify's side of SymbolicChecker: a question per line in, an answer per line out."""

import faulthandler
import json
import re
import sys
from contextlib import suppress
from functools import lru_cache
from itertools import permutations
from math import isclose, isfinite
from typing import Any

from math_verify import LatexExtractionConfig, parse, verify
from sympy import And, Intersection, Reals, Set, Union

_TINY = 1e-3
_MOST_MORE_BYTES = 1 << 30
_INEQUALITY = re.compile(r"[<>]|\\(?:[lgn]eq?|[lg]t)\b")
_SET_BUILDER = re.compile(
    r"\s*\\\{\s*[a-z]\s*(?:\\in\s*\\mathbb\{R\}\s*)?(?:\||:|\\mid)(.*)\\\}\s*"
)
_DIFFERENCE = re.compile(r"(.*\\\})\s*(?:-|\\setminus)\s*(\\\{.*)")


def equal(gold: str, answer: str, absolute: float = 0, relative: float = 0) -> bool:
    readings = [(exact, given) for exact in values(gold) for given in values(answer)]
    if readings and (absolute or relative):
        return any(abs(given - e) <= absolute + relative * abs(e) for e, given in readings)
    # Math-Verify rounds to six decimals, and so finds any two tiny numbers equal.
    if readings and all(
        max(map(abs, p)) < _TINY and not isclose(*p, rel_tol=_TINY) for p in readings
    ):
        return False
    return _verified(_parse(gold), _parse(answer)) or _same_reals(gold, answer)


def _verified(gold: Any, answer: Any) -> bool:
    return bool(verify(gold, answer, timeout_seconds=None))


def _same_reals(gold: str, answer: str) -> bool:
    """Whether an interval, a solved inequality or a set-builder holds the numbers of another."""
    if not _INEQUALITY.search(gold + answer):
        return False
    with suppress(Exception):  # It is none of these.
        variables: set[Any] = set()
        first, second = (_reals(text, variables) for text in (gold, answer))
        return len(variables) <= 1 and _verified(first, second)
    return False


def _reals(text: str, variables: set[Any]) -> Any:
    if taken_away := _DIFFERENCE.fullmatch(text):
        return _reals(taken_away[1], variables) - _reals(taken_away[2], variables)
    if builder := _SET_BUILDER.fullmatch(text):
        return _reals(builder[1], set())  # Its variable has no meaning outside it.
    for word, combine in (("or", Union), ("and", Intersection)):
        if len(parts := re.split(rf"(?:,\s*)?(?:\\text\{{\s*{word}\s*\}}|\b{word}\b)", text)) > 1:
            return combine(*(_reals(part, variables) for part in parts))
    parsed = _parse(text)[0]
    if isinstance(parsed, Set) and not parsed.free_symbols:
        return parsed
    relations = parsed.args if isinstance(parsed, And) else [parsed]
    # SymPy would solve any other, and so accept an answer that only repeats the question.
    if not all(
        any(a.is_Symbol and b.is_number for a, b in permutations(r.args)) for r in relations
    ):
        raise ValueError("not solved")
    (variable,) = parsed.free_symbols
    variables.add(variable)
    return Intersection(Reals, *(relation.as_set() for relation in relations))


@lru_cache(256)
def _parse(text: str) -> Any:
    # Its own timeouts cannot interrupt arithmetic on huge integers, so they are off.
    return parse(rf"\boxed{{{text}}}", [LatexExtractionConfig()], parsing_timeout=None)


def values(text: str) -> list[float]:
    """The number that this is, if it is one. 25% may mean 25 or 0.25."""
    number, is_percentage = re.subn(r"\\?%", "", re.split(r"=|\\approx", text)[-1])
    with suppress(Exception):  # SymPy has many ways to say that it is not a number.
        # LaTeX has no 4e-05: there it means 4 times e, minus 5.
        literal = re.fullmatch(r"\s*(-?[\d.]+(?:[eE][-+]?\d+)?)\s*(?:\\[ ,;]|\\text\{.*)*", number)
        value = float(literal[1] if literal else _parse(number)[0])
        if isfinite(value):
            return [value, value / 100] if is_percentage else [value]
    return []


def main(timeout: float) -> None:
    verdicts, sys.stdout = sys.stdout, sys.stderr  # Whatever a library prints is not a verdict.
    # The first comparison builds the parser, which must not count against an answer's time.
    print(json.dumps(equal(r"\frac{1}{2}", "0.5")), file=verdicts, flush=True)
    if sys.platform == "linux":  # A huge power can fill the memory before its time is up.
        import resource

        with open("/proc/self/statm") as sizes:
            most = int(sizes.read().split()[0]) * resource.getpagesize() + _MOST_MORE_BYTES
        with suppress(ValueError):  # A lower limit is set already.
            resource.setrlimit(resource.RLIMIT_AS, (most, most))
    for line in sys.stdin:
        # This watchdog needs no Python thread to run, and works after the parent is killed.
        faulthandler.dump_traceback_later(timeout, exit=True)
        name, *arguments = json.loads(line)
        verdict = equal(*arguments) if name == "equal" else values(*arguments)
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(verdict), file=verdicts, flush=True)


if __name__ == "__main__":
    main(float(sys.argv[1]))
