"""A scripted model for the real MATH500, whose scores are known in advance."""

import asyncio
from typing import ClassVar

from scripted import completion
from shared_data import DATA, read_jsonl

WRONG = "987654321"
# The judge is told to accept this. Math-Verify cannot.
IN_WORDS = r"\text{the reference answer}"
# How each run of ten problems ends.
ENDINGS = ["right"] * 5 + ["right when guided", "in words", "wrong", "wrong", "cut off"]


class Math500Script:
    """Each solution has 3 to 9 steps. The second is copied from the bank, so it gets an example."""

    SCORES: ClassVar = {"judge_acc": 0.7, "symbolic_acc": 0.6, "truncated": 0.1, "unanswered": 0}

    def __init__(self, bank_steps, latency=0):
        self._rows = read_jsonl(DATA / "math500" / "test.jsonl")
        self._number_of = {row["problem"]: number for number, row in enumerate(self._rows)}
        plain = [step for step in bank_steps if len(step) > 80 and not set(step) & set("\\\n*")]
        self._copied = plain[:: len(plain) // len(self._rows)]
        self._latency = latency
        self.total_steps = sum(map(self._length, range(len(self._rows))))

    async def solver(self, asked):
        await asyncio.sleep(self._latency)
        number = self._number_of[asked.problem]
        ending = ENDINGS[number % len(ENDINGS)]
        if asked.step < self._length(number):
            text = f"zzfiller{asked.step}"
            if asked.step == 2:
                text = "zzguided" if asked.has_example else self._copied[number]
            return f"**Step {asked.step}:** {text}\n\n**Step {asked.step + 1}:** \\boxed{{{WRONG}}}"
        if ending == "cut off":
            return completion(f"Step {asked.step}: zzcut \\boxed{{", finish="length")
        right = ending == "right" or (ending == "right when guided" and "zzguided" in asked.text)
        answer = IN_WORDS if ending == "in words" else WRONG
        if right:
            answer = self._rows[number]["answer"]
            answer += ".0" if answer.isdigit() else ""  # No longer identical, so it is graded.
        return f"Step {asked.step}: \\boxed{{{answer}}}"

    async def judge(self, asked):
        await asyncio.sleep(self._latency)
        return "0" if asked.gold_and_answer[1] == WRONG else "1"

    @staticmethod
    def _length(number):
        return 3 + number % 7
