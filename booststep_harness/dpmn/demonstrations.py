"""A worked example in the paper's Input / Reasoning / Answer format, written and read back."""

import re
from dataclasses import dataclass

from booststep_harness.answers.boxes import final_answer
from booststep_harness.problem import LETTERS, Problem

NEXT_INPUT = "\nInput:"
ANSWER_LABEL = "Answer:"

# About one token of a usual vocabulary. A real tokenizer would tie a kit to one model.
_TOKEN = re.compile(r"[^\W\d_]{1,7}|\d{1,3}|[^\w\s]{1,2}|_")
_ANSWER = re.compile(
    r"(?:^[#* ]{0,9}(?i:(?:final )?answer)|\*{0,3}\b(?:Final )?Answer)\**:\**\s*(?P<answer>.*)",
    re.MULTILINE,
)
_REASONING_LABEL = re.compile(r"^[#* ]*Reasoning\**:\**\s*", re.MULTILINE)
_IN_MATHS = re.compile(r"\$+([^$]+)\$+|\\\((.+)\\\)|\\\[(.+)\\\]")


def tokens_in(text: str) -> int:
    return len(_TOKEN.findall(text))


def as_input(problem: Problem) -> str:
    parts = (problem.text, problem.lettered_options, problem.answer_form)
    return "Input: " + "\n".join(filter(None, parts))


def search_text(problem: Problem) -> str:
    """What is embedded. Hosts order a question's options differently."""
    return "\n".join([problem.text, *sorted(problem.options)])


@dataclass(frozen=True)
class Demonstration:
    task: str
    problem: Problem
    reasoning: str  # Empty where the source has none.
    answer: str  # A letter where there are options.
    written_by: str  # "people", or a model.

    @property
    def asked(self) -> str:
        return as_input(self.problem)

    @property
    def spelt_answer(self) -> str:
        if not self.problem.options:
            return self.answer
        return f"({self.answer}) {self.problem.options[LETTERS.index(self.answer)]}"

    @property
    def answered(self) -> str:
        reasoning = self.reasoning and f"Reasoning: {self.reasoning}\n"
        return f"{reasoning}{ANSWER_LABEL} {self.spelt_answer}"

    @property
    def tokens(self) -> int:
        return tokens_in(self.asked) + tokens_in(self.answered)


@dataclass(frozen=True)
class Attempt:
    """A reply in that format."""

    working: str  # All that comes before the answer.
    answer: str | None

    @classmethod
    def read(cls, reply: str, cut_off: bool) -> "Attempt":
        text, ran_on, _ = reply.partition(NEXT_INPUT)
        is_whole = bool(ran_on) or not cut_off
        # A line that a token limit ended may hold half an answer.
        lines = [line for line in _ANSWER.finditer(text) if is_whole or line.end() < len(text)]
        if lines and (answer := _tidy(lines[-1]["answer"])):
            return cls(text[: lines[-1].start()].strip(), answer)
        return cls(text.strip(), final_answer(text))

    def split_reasoning(self) -> tuple[str, str]:
        """What comes before the reasoning's label, and what comes after it."""
        before, *after = _REASONING_LABEL.split(self.working, maxsplit=1)
        return before.strip(), "".join(after)

    @property
    def with_box(self) -> str:
        """In the form that every grader reads."""
        if self.answer is None:
            return self.working
        box = rf"\boxed{{{self.answer}}}"
        if final_answer(box) != self.answer:
            box = r"\boxed{" + re.sub(r"\\?([{}])", r"\\\1", self.answer).rstrip("\\") + "}"
        return f"{self.working}\n{ANSWER_LABEL} {box}".strip()


def _tidy(line: str) -> str:
    answer = final_answer(line) or line.strip().removesuffix(".").strip("* ")
    maths = _IN_MATHS.fullmatch(answer)
    return "".join(maths.groups("")).strip() if maths else answer
