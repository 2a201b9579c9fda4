"""Divides a whole solution into steps, also while it is still being written.

A step that is finished in the start of a reply is the same step in the whole reply. So where a
stream is cut changes what is paid for, and never the solution.
"""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from booststep_harness.answers.boxes import final_answer
from booststep_harness.strategies.helpers.headings import headings_in, number_of, tidy

# Before any heading, a blank line between two sentences. A formula stays with its sentence.
_PARAGRAPH_BREAK = re.compile(r"(?<=[.!?$\]])[ \t\r]*\n\s*\n(?=[A-Z0-9*#])")
# After this many characters, the start of a line can no longer turn out to be a heading.
_LONGEST_HEADING = 28
_SHORTEST_WORKING = 100  # Characters. Fewer are a title, or only announce the answer.


def steps_in(reply: str, earlier: Sequence[str], is_whole: bool) -> list[str]:
    """The finished steps that follow `earlier`, without a greeting or a repeat of those."""
    headings = [h for h in headings_in(reply) if is_whole or _is_settled(h)]
    opening = reply[: headings[0].start()] if headings else reply
    settled = len(reply) if is_whole or headings else len(reply) - _LONGEST_HEADING
    breaks = [b.end() for b in _PARAGRAPH_BREAK.finditer(opening) if b.end() <= settled]
    pieces = [opening[start:end] for start, end in pairwise([0, *breaks, len(opening)])]
    if headings and number_of(headings[0]) <= len(earlier) + 1:
        pieces.pop()  # It only introduces the step that was asked for.
    ends = [*(heading.start() for heading in headings[1:]), len(reply)]
    pieces += [reply[heading.end() : end] for heading, end in zip(headings, ends, strict=False)]
    steps = list(filter(None, map(tidy, pieces if is_whole else pieces[:-1])))
    known = [step.split() for step in earlier]
    repeats = takewhile(lambda step: step.split() in known, steps[: len(earlier)])
    return steps[len(list(repeats)) :]


def paragraphs_to_the_answer(text: str) -> list[str]:
    """Joined until each has some working. The last has the final box, and whatever follows it."""
    starts, answer = [0], final_answer(text)
    for gap in _PARAGRAPH_BREAK.finditer(text):
        if min(gap.start() - starts[-1], len(text) - gap.end()) >= _SHORTEST_WORKING:
            starts.append(gap.end())
    while final_answer(text[starts[-1] :]) != answer:
        starts.pop()
    return [text[start:end].strip() for start, end in pairwise([*starts, len(text)])]


def may_have_ended_a_step(reply: str, seen: int) -> bool:
    """Whether what follows the first `seen` characters can change the finished steps."""
    return "\n" in reply[max(0, seen - _LONGEST_HEADING - 1) :]


def _is_settled(heading: re.Match[str]) -> bool:
    # "Step 2" may go on as "Step 2 gave us", and "Step 2." as "Step 2.1".
    return heading.end() < len(heading.string)
