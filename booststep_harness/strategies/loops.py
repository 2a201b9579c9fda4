"""Finds where a reply began to repeat itself until the token limit."""

from os.path import commonprefix

from booststep_harness.storage.text import one_line
from booststep_harness.strategies.step_stream import steps_in

_FEWEST_ROUNDS = 3
_FEWEST_CHARACTERS = 120  # Fewer may be a row of zeros or a recurring decimal.
_LONGEST_ROUND = 2000


def before_loop(text: str) -> str | None:
    """The text up to the end of its loop's first round, or None if it does not end in a loop."""
    return _before_repeated_steps(text) or _before_repeated_text(text)


def _before_repeated_steps(text: str) -> str | None:
    """Their numbers go on rising, so the text itself does not repeat."""
    steps = steps_in(text, (), is_whole=False)
    first_of: dict[str, int] = {}
    repeats = [n for n, step in enumerate(steps) if first_of.setdefault(one_line(step), n) != n]
    return "\n\n".join(steps[: repeats[0]]) if len(steps) - 1 in repeats else None


def _before_repeated_text(text: str) -> str | None:
    backwards = text[::-1]
    for period in range(1, min(len(text) // _FEWEST_ROUNDS, _LONGEST_ROUND) + 1):
        span = max(_FEWEST_ROUNDS * period, _FEWEST_CHARACTERS)
        if len(text) >= span and backwards.startswith(backwards[period:span]):
            repeats = commonprefix([backwards, backwards[period:]])  # noqa: RUF071 (not paths)
            # A round may begin anywhere, and a model will copy half a formula into its box.
            end = len(text) - len(repeats)
            return text[: max(end, text.find("\n", end, end + period))].rstrip()
    return None
