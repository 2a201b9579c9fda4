"""Math-Verify's side of SymbolicChecker: a question per line in, an answer per line out."""

import faulthandler
import json
import re
import sys
from contextlib import suppress
from functools import lru_cache
from math import isclose, isfinite
from typing import Any

from math_verify import LatexExtractionConfig, parse, verify

_TINY = 1e-3
_MOST_MORE_BYTES = 1 << 30


def equal(gold: str, answer: str, absolute: float = 0, relative: float = 0) -> bool:
    readings = [(exact, given) for exact in values(gold) for given in values(answer)]
    if readings and (absolute or relative):
        return any(abs(given - e) <= absolute + relative * abs(e) for e, given in readings)
    # Math-Verify rounds to six decimals, and so finds any two tiny numbers equal.
    if readings and all(
        max(map(abs, p)) < _TINY and not isclose(*p, rel_tol=_TINY) for p in readings
    ):
        return False
    return bool(verify(_parse(gold), _parse(answer), timeout_seconds=None))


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
