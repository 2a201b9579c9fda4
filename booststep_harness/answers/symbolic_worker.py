"""Math-Verify's side of SymbolicChecker: a pair per line in, a verdict per line out."""

import faulthandler
import json
import sys

from math_verify import LatexExtractionConfig, parse, verify


def equal(gold: str, answer: str) -> bool:
    # Its own timeouts cannot interrupt arithmetic on huge integers, so they are off.
    parsed_gold, parsed_answer = (
        parse(rf"\boxed{{{text}}}", [LatexExtractionConfig()], parsing_timeout=None)
        for text in (gold, answer)
    )
    return bool(verify(parsed_gold, parsed_answer, timeout_seconds=None))


def main(timeout: float) -> None:
    verdicts, sys.stdout = sys.stdout, sys.stderr  # Whatever a library prints is not a verdict.
    # The first comparison builds the parser, which must not count against an answer's time.
    print(json.dumps(equal(r"\frac{1}{2}", "0.5")), file=verdicts, flush=True)
    for line in sys.stdin:
        # This watchdog needs no Python thread to run, and works after the parent is killed.
        faulthandler.dump_traceback_later(timeout, exit=True)
        verdict = equal(*json.loads(line))
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(verdict), file=verdicts, flush=True)


if __name__ == "__main__":
    main(float(sys.argv[1]))
