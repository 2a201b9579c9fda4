"""A Hugging Face chat model in this process, on a thread of its own."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import torch

from booststep_harness.backends.local.model import Job, LocalModel
from booststep_harness.backends.local.packed_batches import PackedBatches, switch_to_packing
from booststep_harness.backends.local.padded_batches import PaddedBatches
from booststep_harness.backends.options import Setup
from booststep_harness.calls.chat import EndpointUnusable, Reply, Sending, refuse_images

# Long enough for the problems that were just answered to ask their next question.
_GATHERING_SECONDS = 0.003


class TransformersBackend:
    takes_n = False
    gives_likelihoods = True
    knows_its_template = True

    def __init__(self, setup: Setup, batch_size: int) -> None:
        self._model = LocalModel(setup)
        kind = PackedBatches if switch_to_packing(self._model.network) else PaddedBatches
        self._batches = kind(self._model, batch_size)
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="booststep-model")
        self._arrivals: list[Job] = []
        self._unanswered: dict[Job, asyncio.Future[None]] = {}
        self._server: asyncio.Task[None] | None = None
        self._failure: Exception | None = None

    async def can_continue(self) -> bool:
        return True

    async def complete(self, request: Sending) -> Reply:
        refuse_images([request], request.model)
        if self._failure:
            raise self._failure
        job = self._model.start(request)
        if job.finish is None:
            answered = self._unanswered[job] = asyncio.get_running_loop().create_future()
            self._arrivals.append(job)
            if self._server is None or self._server.done():
                self._server = asyncio.create_task(self._serve())
            await answered
        return self._model.reply_to(job)

    async def close(self) -> None:
        self._model.abandon()
        self._thread.shutdown()

    async def _serve(self) -> None:
        loop = asyncio.get_running_loop()

        def on_finish(job: Job) -> None:
            loop.call_soon_threadsafe(self._answer, job)

        try:
            while waiting := len(self._unanswered):
                arrivals, self._arrivals = self._arrivals, []
                await loop.run_in_executor(self._thread, self._advance, arrivals, on_finish)
                if len(self._unanswered) < waiting:
                    await asyncio.sleep(_GATHERING_SECONDS)
        except Exception as error:
            self._failure = error  # The batch cannot be trusted any more.
            for answered in self._unanswered.values():
                with suppress(asyncio.InvalidStateError):
                    answered.set_exception(error)

    def _advance(self, arrivals: list[Job], on_finish: Callable[[Job], None]) -> None:
        for job in arrivals:
            self._batches.add(job)
        try:
            self._batches.advance(on_finish)
        except torch.OutOfMemoryError:
            if not self._batches.halve():
                raise EndpointUnusable(
                    "The model ran out of memory on a single prompt. Use a larger device, "
                    "dtype=bfloat16 or a smaller max_tokens."
                ) from None

    def _answer(self, job: Job) -> None:
        with suppress(asyncio.InvalidStateError):  # Cancelled by Ctrl-C.
            self._unanswered.pop(job).set_result(None)
