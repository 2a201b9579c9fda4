"""A harness's own model as the backend. It is synchronous, so waiting calls go as a batch."""

import asyncio
import queue
import time
from collections.abc import Collection, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Protocol

from booststep_harness.errors import BoostStepError
from booststep_harness.models.chat import EndpointUnusable, Reply, Request
from booststep_harness.settings import Settings

_LONGEST_IDLE_WAIT = 0.05
# Long enough for the problems that were just answered to ask their next question.
_GATHERING_SECONDS = 0.05


class BatchModel(Protocol):
    batch_size: int
    is_local: bool  # Its calls cost nothing.

    def generate(self, requests: Sequence[Request]) -> list[Reply]: ...


class HostModels(Protocol):
    def names(self) -> Collection[str]: ...

    def load(self, settings: Settings) -> BatchModel: ...


class BatchBackend:
    """The model runs on the thread that loaded it, where Ctrl-C lands and engines expect to be."""

    takes_n = False

    def __init__(self, model: BatchModel) -> None:
        self._model = model
        self._arrivals: queue.SimpleQueue[tuple[Request, Future[Reply]]] = queue.SimpleQueue()
        self._waiting: list[tuple[Request, Future[Reply]]] = []
        self._failure: EndpointUnusable | None = None

    async def complete(self, request: Request) -> Reply:
        reply: Future[Reply] = Future()
        reply.set_running_or_notify_cancel()  # So that it can be answered after its asker gives up.
        self._arrivals.put((request, reply))
        return await asyncio.wrap_future(reply)

    async def close(self) -> None:
        """The host's model is freed with this object."""

    def serve(self) -> None:
        """Answers one batch, or returns soon if no call is waiting."""
        if batch := self._next_batch():
            replies = self._generate([request for request, _ in batch])
            for position, (_, reply) in enumerate(batch):
                if self._failure:
                    reply.set_exception(self._failure)
                else:
                    reply.set_result(replies[position])

    def _generate(self, requests: list[Request]) -> list[Reply]:
        try:
            return [] if self._failure else self._model.generate(requests)
        except BoostStepError as error:
            self._failure = EndpointUnusable(str(error))
        except Exception as error:
            self._failure = EndpointUnusable(
                f"The harness's model failed with {type(error).__name__}: {error}\n"
                "If it ran out of memory, lower concurrency, which is its batch size."
            )
        return []

    def _next_batch(self) -> list[tuple[Request, Future[Reply]]]:
        with suppress(queue.Empty):
            if not self._waiting:
                self._waiting.append(self._arrivals.get(timeout=_LONGEST_IDLE_WAIT))
            time.sleep(_GATHERING_SECONDS)
            while True:
                self._waiting.append(self._arrivals.get_nowait())
        if not self._waiting:
            return []
        # A host splits a batch by its sampling settings, so those like the oldest go first.
        oldest = self._waiting[0][0]
        self._waiting.sort(
            key=lambda call: (
                (call[0].stop, call[0].temperature) != (oldest.stop, oldest.temperature)
            )
        )
        size = self._model.batch_size
        batch, self._waiting = self._waiting[:size], self._waiting[size:]
        return batch
