"""A harness's own model as the backend. It is synchronous, so waiting calls go as a batch."""

import asyncio
import queue
import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass

from booststep_harness.backends.host_models.text_model import TextModel
from booststep_harness.backends.options import Setup
from booststep_harness.calls.chat import EndpointUnusable, Reply, Sending
from booststep_harness.errors import BoostStepError

_LONGEST_IDLE_WAIT = 0.05
# Long enough for the problems that were just answered to ask their next question.
_GATHERING_SECONDS = 0.05

_Waiting = tuple[Sending, "Future[Reply]"]


@dataclass(frozen=True)
class HostModels:
    names: Callable[[], Collection[str]]  # The values of `backend` that the host adds.
    load: Callable[[Setup], TextModel]


class BatchBackend:
    """The model runs on a thread that waits for the run.

    That is usually the one that loaded it, where Ctrl-C lands and engines expect to be.
    """

    takes_n = False
    knows_its_template = True

    def __init__(self, host: HostModels, setup: Setup) -> None:
        try:
            self.model = host.load(setup)
        except BoostStepError:
            raise
        except Exception as error:
            raise BoostStepError(
                f"The harness cannot load backend={setup.engine.backend} with "
                f"model={setup.solver.model}. {type(error).__name__}: {error}\n"
                "Check that the model exists and has a chat template, and its own arguments."
            ) from None
        self.gives_likelihoods = self.model.gives_likelihoods
        self._arrivals: queue.SimpleQueue[_Waiting] = queue.SimpleQueue()
        self._waiting: list[_Waiting] = []
        self._serving = threading.Lock()
        self._failure: EndpointUnusable | None = None

    async def can_continue(self) -> bool:
        return False

    async def complete(self, request: Sending) -> Reply:
        reply: Future[Reply] = Future()
        reply.set_running_or_notify_cancel()  # So that it can be answered after its asker gives up.
        self._arrivals.put((request, reply))
        return await asyncio.wrap_future(reply)

    async def close(self) -> None:
        """The host's model is freed with this object."""

    def serve(self) -> bool:
        """Answers one batch, if any call is waiting. False where another thread is doing that."""
        if not self._serving.acquire(blocking=False):
            return False
        try:
            batch = self._next_batch()
            replies = self._generate([request for request, _ in batch]) if batch else []
        finally:
            self._serving.release()
        for position, (_, reply) in enumerate(batch):
            if replies:
                reply.set_result(replies[position])
            else:
                reply.set_exception(self._failure)
        return True

    def _generate(self, requests: list[Sending]) -> list[Reply]:
        try:
            return [] if self._failure else self.model.generate(requests)
        except BoostStepError as error:
            self._failure = EndpointUnusable(str(error))
        except Exception as error:
            self._failure = EndpointUnusable(
                f"The harness's model failed with {type(error).__name__}: {error}\n"
                "If it ran out of memory, lower concurrency, which is its batch size."
            )
        return []

    def _next_batch(self) -> list[_Waiting]:
        with suppress(queue.Empty):
            if not self._waiting:
                self._waiting.append(self._arrivals.get(timeout=_LONGEST_IDLE_WAIT))
            time.sleep(_GATHERING_SECONDS)
            while True:
                self._waiting.append(self._arrivals.get_nowait())
        if not self._waiting:
            return []
        # A host takes one set of sampling settings at a time: those of the oldest call.
        oldest = _kind_of(self._waiting[0][0])
        batch: list[_Waiting] = []
        rest: list[_Waiting] = []
        for call in self._waiting:
            is_alike = _kind_of(call[0]) == oldest
            (batch if is_alike and len(batch) < self.model.batch_size else rest).append(call)
        self._waiting = rest
        return batch


def _kind_of(request: Sending) -> object:
    return request.stop, request.temperature, request.fields, bool(request.scored)
