"""An OpenAI-compatible server on loopback whose replies come from a function."""

import asyncio
import base64
import inspect
import json
import re
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import web

from booststep_harness.runs.loop import BackgroundLoop

LUNA = "gpt-6-luna"


@dataclass
class Asked:
    """One request, with what a script needs to know about it."""

    body: dict
    headers: dict
    connection: asyncio.Transport
    streamed: str = ""  # What had been sent when the client hung up.

    @property
    def turns(self):
        contents = (message["content"] for message in self.body["messages"])
        return [each if isinstance(each, str) else each[-1]["text"] for each in contents]

    @property
    def images(self):
        lists = (m["content"] for m in self.body["messages"] if isinstance(m["content"], list))
        urls = (part["image_url"]["url"] for parts in lists for part in parts[:-1])
        return [base64.b64decode(url.partition(";base64,")[2]) for url in urls]

    @property
    def last(self):
        return self.turns[-1]

    @property
    def text(self):
        return "\n".join(self.turns)

    @property
    def is_judge(self):
        is_vlmevalkits = re.search(r"^hello$|Extracted [Aa]nswer:|\[Model_answer\]", self.last)
        return is_vlmevalkits or "Reference answer:" in self.last or "<Gold Target" in self.last

    @property
    def is_critic(self):
        return "\n\nAttempt B:\n" in self.last

    @property
    def attempts(self):
        return re.search(r"(?s)Attempt A:\n(.*)\n\nAttempt B:\n(.*)\n\n", self.last).groups()

    @property
    def gold_and_answer(self):
        pattern = r"Reference answer:\n(.*?)\n\nSubmitted answer.*?:\n(.*)"
        return re.search(pattern, self.last, re.DOTALL).groups()

    @property
    def is_final_request(self):
        return "What is the final answer?" in self.last

    @property
    def problem(self):
        if self.last.startswith("Input: "):
            return self.last.removeprefix("Input: ")
        turn = self.last if self.is_final_request else self.turns[1]
        ending = r"\n\n(?:Do Step 1 |Solution so far:)"
        return re.split(ending, turn.removeprefix("Problem: "))[0]

    @property
    def step(self):
        match = re.search(r"Do Step (\d+) and show the working\.$", self.last)
        return match and int(match[1])

    @property
    def limit(self):
        return self.body.get("max_tokens") or self.body.get("max_completion_tokens")

    @property
    def has_example(self):
        return "Key step:" in self.text


def completion(content, finish="stop", model="gpt-4o", usage=(100, 10), **message):
    choice = {"message": {"role": "assistant", "content": content, **message}}
    body = {"model": model, "choices": [{**choice, "finish_reason": finish}]}
    if isinstance(usage, dict):
        body["usage"] = usage
    elif usage:
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return web.json_response(body)


def completions(contents, model):
    choices = [
        {"index": n, "message": {"content": content}, "finish_reason": "stop"}
        for n, content in enumerate(contents)
    ]
    usage = {"prompt_tokens": 100, "completion_tokens": 10 * len(choices)}
    return web.json_response({"model": model, "choices": choices, "usage": usage})


def event(*choices, **others):
    return f"data: {json.dumps({'choices': choices, **others})}\n\n".encode()


def error(status, message="Something went wrong", headers=None, **details):
    body = {"error": {"message": message, **details}}
    return web.json_response(body, status=status, headers=headers)


def lenient_judge(asked):
    """Accepts an answer that contains the gold one, which Math-Verify need not."""
    gold, answer = asked.gold_and_answer
    return "1" if gold in answer or answer == "0.5" else "0"


def refusal_by_luna(body):
    if body["model"] != LUNA:
        return error(
            404, f"The model `{body['model']}` has been deprecated", code="model_not_found"
        )
    sampling = () if body.get("reasoning_effort") == "none" else ("temperature", "top_p")
    for name in ("max_tokens", "stop", "n", "top_k", *sampling):
        if name in body and (name, body[name]) not in (("temperature", 1), ("n", 1)):
            return error(400, f"Unsupported parameter: '{name}'", param=name)
    return None


class ScriptedServer:
    """Each script returns text, which is cut at the stop strings, or a whole response.

    A script is called once for each of a request's `n` replies.
    """

    def __init__(self, solver=lambda asked: r"Step 1: \boxed{1}", judge=lenient_judge):
        self.solver, self.judge = solver, judge
        self.critic = lambda asked: "A"
        self.models = ["gpt-4o", "gpt-4o-mini"]
        self.shutdown_dates = {}
        self.owner = "system"  # Servers such as vLLM name themselves here.
        self.refusal = lambda body: None  # A request that it refuses is not among `requests`.
        self.chunk_size = 7  # With None, it ignores a request to stream.
        self.seconds_a_chunk = 0
        self.files = {}
        self.bytes_before_a_cut = None
        self.running = []  # What Ollama says that it has loaded.
        self.properties = {}  # What llama.cpp says of itself.
        self.downloads = 0
        self.requests = []
        self.in_flight = self.most_in_flight = 0
        self.release = threading.Event()
        listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.root = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.url = f"{self.root}/v1"
        self._loop = BackgroundLoop()
        self._loop.wait_for(self._start(listener))

    @property
    def solver_requests(self):
        return [asked for asked in self.requests if not (asked.is_judge or asked.is_critic)]

    @property
    def critic_requests(self):
        return [asked for asked in self.requests if asked.is_critic]

    @property
    def judge_requests(self):
        return [asked for asked in self.requests if asked.is_judge]

    def retire(self):
        """As OpenAI is once the papers' models are gone."""
        self.models, self.refusal = [LUNA], refusal_by_luna

    async def hang(self):
        while not self.release.is_set():
            await asyncio.sleep(0.01)

    def close(self):
        self.release.set()
        self._loop.wait_for(self._runner.cleanup())
        self._loop.close()

    async def _start(self, listener):
        app = web.Application(client_max_size=10**8)
        app.router.add_post("/v1/chat/completions", self._chat)
        app.router.add_get("/v1/models", self._list_models)
        app.router.add_get("/api/ps", self._list_running)
        app.router.add_get("/props", self._properties)
        app.router.add_get("/files/{name}", self._file)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.SockSite(self._runner, listener, backlog=1024).start()

    async def _chat(self, request):
        asked = Asked(await request.json(), dict(request.headers), request.transport)
        if (refusal := self.refusal(asked.body)) is not None:
            return refusal
        if asked.body.get("max_tokens") == 0:
            return error(400, "max_tokens must be at least 1", param="max_tokens")
        self.requests.append(asked)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        script = self.judge if asked.is_judge else self.critic if asked.is_critic else self.solver
        contents = []
        try:
            for _ in range(asked.body.get("n", 1)):
                reply = script(asked)
                reply = await reply if inspect.isawaitable(reply) else reply
                if not isinstance(reply, str):
                    return reply
                for stop in asked.body.get("stop", []):
                    reply = reply.partition(stop)[0]
                contents.append(reply)
        finally:
            self.in_flight -= 1
        if asked.body.get("stream") and self.chunk_size:
            return await self._stream(request, asked, contents[0])
        return completions(contents, asked.body["model"])

    async def _stream(self, request, asked, content):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        with suppress(ConnectionError):
            for start in range(0, len(content), self.chunk_size):
                piece = content[start : start + self.chunk_size]
                await response.write(event({"delta": {"content": piece}}))
                asked.streamed += piece
                await asyncio.sleep(self.seconds_a_chunk)
            await response.write(event({"delta": {}, "finish_reason": "stop"}))
            if "stream_options" in asked.body:
                await response.write(event(usage={"prompt_tokens": 100, "completion_tokens": 10}))
            await response.write(b"data: [DONE]\n\n")
        return response

    async def _list_models(self, request):
        listed = [
            {"id": m, "owned_by": self.owner, "shutdown_date": self.shutdown_dates.get(m)}
            for m in self.models
        ]
        return web.json_response({"data": listed})

    async def _list_running(self, request):
        return web.json_response({"models": self.running})

    async def _properties(self, request):
        return web.json_response(self.properties)

    async def _file(self, request):
        self.downloads += 1
        content = self.files.get(request.match_info["name"])
        if self.bytes_before_a_cut:
            response = web.StreamResponse(headers={"Content-Length": str(len(content))})
            await response.prepare(request)
            await response.write(content[: self.bytes_before_a_cut])
            request.transport.abort()
            return response
        return web.Response(status=404) if content is None else web.Response(body=content)
