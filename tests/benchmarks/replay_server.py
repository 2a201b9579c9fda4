"""An OpenAI-compatible server that replays real solutions, in a process of its own.

It has latency for each token, a limited number of slots, streaming and a prefix cache, and counts
what it really sent. A token is four characters. It shows cost and speed, never accuracy.
"""

import asyncio
import json
import re
import socket
import subprocess
import sys
import time
import zlib
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count

import requests
from aiohttp import web

from booststep_harness.answers.boxes import final_answer
from booststep_harness.datasets import Question
from booststep_harness.problem import Problem

from scripted import Asked, event
from shared_data import DATA, read_jsonl, recorded_solutions

TOKEN = 4
BLOCK = 16 * TOKEN  # The cache holds whole blocks, as vLLM's does.
DOLLARS_IN, DOLLARS_OUT = 2.5e-6, 10e-6
SAMPLED = DATA / "qwen25_math_samples/math_cot_100.jsonl"


def replayed_solutions():
    """Each has distinct steps with no headings of their own, and a box in its last alone."""
    solutions = []
    for row in recorded_solutions():
        *earlier, last = (re.sub(r"(?i)step\s*\d+", "", s).strip("#*-_ \n") for s in row["steps"])
        earlier = (re.sub(r"\\(?:boxed|fbox)", "", step) for step in earlier)
        last = last if final_answer(last) else rf"{last} \boxed{{0}}".strip()
        steps = [*dict.fromkeys(filter(None, earlier)), last]
        solutions.append((row["problem"], steps, final_answer(last)))
    return solutions


def questions(number):
    """Spread over the 1,000 solutions, which are used again beyond that."""
    solutions = replayed_solutions()
    cases = (n * max(1, len(solutions) // number) for n in range(number))
    rows = ((case, solutions[case % len(solutions)]) for case in cases)
    return [Question("replay", str(n), Problem(f"{row[0]} [case {n}]"), row[2]) for n, row in rows]


def merit(attempt):
    """The critic's opinion, which is the same in either order."""
    return zlib.crc32(attempt.encode())


@dataclass
class Served:
    url: str

    def counts(self):
        """Since it was last asked."""
        counts = Counter(requests.get(f"{self.url}/counts", timeout=60).json())
        counts["dollars"] = counts["input"] * DOLLARS_IN + counts["output"] * DOLLARS_OUT
        return counts


@contextmanager
def serving(slots=64, seconds_a_call=0.0, seconds_a_token=0.0):
    arguments = map(str, (slots, seconds_a_call, seconds_a_token))
    with subprocess.Popen(
        [sys.executable, __file__, *arguments], stdout=subprocess.PIPE
    ) as process:
        try:
            yield Served(process.stdout.readline().decode().strip())
        finally:
            process.kill()


class Replay:
    def __init__(self, slots, seconds_a_call, seconds_a_token):
        self._slots = asyncio.Semaphore(int(slots))
        self._seconds_a_call, self._seconds_a_token = seconds_a_call, seconds_a_token
        self._solutions = [steps for _, steps, _ in replayed_solutions()]
        self._samples = {row["question"]: row["code"] for row in read_jsonl(SAMPLED)}
        self._variants = count()
        self._reset()

    async def counts(self, _request):
        first, full = min(self._used, default=(0, 0))[0], self._last_full
        busy = sum(min(end, full) - start for start, end in self._used if start < full)
        counts = {
            **self._counts,
            "span": max((end for _, end in self._used), default=0) - first,
            "until_last_full": full - first,
            "slot_seconds_until_then": busy,
        }
        self._reset()
        return web.json_response(counts)

    async def chat(self, request):
        asked = Asked(await request.json(), {}, None)
        prompt = "".join(f"<|{m['role']}|>{m['content']}" for m in asked.body["messages"])
        prompt += "<|assistant|>"
        texts = [self._reply(asked) for _ in range(asked.body.get("n", 1))]
        self._counts.update(calls=1, input=_tokens(prompt), cached=self._cache(prompt))
        if asked.body.get("stream"):
            return await self._in_a_slot(prompt, texts[0], partial(self._stream, request, prompt))
        await asyncio.gather(*(self._in_a_slot(prompt, text, self._write) for text in texts))
        return _completion(asked, texts, _usage(prompt, sum(map(_tokens, texts))))

    async def _in_a_slot(self, prompt, text, write):
        """Each of a call's samples takes one."""
        async with self._slots:
            started = time.perf_counter()
            if self._slots.locked():
                self._last_full = started
            response, written = await write(text)
            self._used.append((started, time.perf_counter()))
        self._cache(prompt + text[: written * TOKEN])
        seconds = self._seconds_a_call + written * self._seconds_a_token
        self._counts.update(samples=1, output=written, slot_seconds=seconds)
        return response

    async def _write(self, text):
        await asyncio.sleep(self._seconds_a_call + _tokens(text) * self._seconds_a_token)
        return None, _tokens(text)

    def _reset(self):
        self._counts, self._drawn, self._blocks = Counter(), Counter(), set()
        self._used, self._last_full = [], 0

    def _reply(self, asked):
        if asked.is_critic:
            first, second = map(merit, asked.attempts)
            return "A" if first > second else "B"
        if not (case := re.search(r" \[case (\d+)\]", asked.text)):
            return self._sample(asked.text)
        steps = self._solutions[int(case[1]) % len(self._solutions)]
        if asked.step:
            # Samples are never the same, which leaves a tree nothing to merge.
            variant = f"Way {next(self._variants)}. " if asked.body["temperature"] else ""
            return f"Step {asked.step}: {variant}{steps[asked.step - 1]}"
        first = int((re.search(r"Go on from Step (\d+)", asked.last) or "01")[1])
        return "\n\n".join(f"Step {n}: {s}" for n, s in enumerate(steps, 1) if n >= first)

    def _sample(self, prompt):
        question = next((question for question in self._samples if question in prompt), None)
        if question is None:
            return "A"
        self._drawn[question] += 1
        return self._samples[question][(self._drawn[question] - 1) % 8]

    def _cache(self, text):
        """Adds its blocks, and gives the tokens in those that were there already."""
        block, hits = 0, 0
        for start in range(0, len(text) - BLOCK + 1, BLOCK):
            block = hash((block, text[start : start + BLOCK]))
            hits += block in self._blocks
            self._blocks.add(block)
        return hits * BLOCK // TOKEN

    async def _stream(self, request, prompt, text):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        due, written = time.perf_counter() + self._seconds_a_call, 0
        with suppress(ConnectionError):
            for start in range(0, len(text), TOKEN):
                due += self._seconds_a_token
                await asyncio.sleep(due - time.perf_counter())
                await response.write(event({"delta": {"content": text[start : start + TOKEN]}}))
                written += 1
            await response.write(event({"delta": {}, "finish_reason": "stop"}))
            await response.write(event(usage=_usage(prompt, written)) + b"data: [DONE]\n\n")
        return response, written


def _tokens(text):
    return -(-len(text) // TOKEN)


def _usage(prompt, written):
    read = _tokens(prompt)
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}


def _completion(asked, texts, usage):
    choices = [
        {"index": n, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        for n, text in enumerate(texts)
    ]
    body = {"id": "replay", "model": asked.body["model"], "choices": choices, "usage": usage}
    return web.Response(text=json.dumps(body), content_type="application/json")


if __name__ == "__main__":
    replay, app = Replay(*map(float, sys.argv[1:])), web.Application()
    app.router.add_post("/v1/chat/completions", replay.chat)
    app.router.add_get("/v1/counts", replay.counts)
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/v1", flush=True)
    web.run_app(app, sock=listener, print=None, access_log=None)
