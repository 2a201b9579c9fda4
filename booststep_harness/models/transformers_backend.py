"""A Hugging Face chat model in this process. Calls that are waiting are answered as a batch."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from booststep_harness.models.chat import EndpointUnusable, Reply, Request, refuse_images
from booststep_harness.models.local_model import Job, LocalModel, OutOfMemory
from booststep_harness.settings import Settings

# Long enough for the problems that were just answered to ask their next question.
_GATHERING_SECONDS = 0.02
# Padded prompt tokens a batch may hold for each row it is allowed. This bounds its memory.
_TOKENS_PER_ROW = 512
# Padding is computed like any other token, so a batch holds prompts of about one length.
_MOST_PADDING = 1.5


class TransformersBackend:
    takes_n = False

    def __init__(self, settings: Settings, batch_size: int) -> None:
        self._model = LocalModel(settings)
        self._batch_size = batch_size
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="booststep-model")
        self._unanswered: dict[Job, asyncio.Future[None]] = {}
        self._server: asyncio.Task[None] | None = None

    async def complete(self, request: Request) -> Reply:
        refuse_images([request], request.model)
        job = self._model.start(request)
        if job.finish is None:
            answered = self._unanswered[job] = asyncio.get_running_loop().create_future()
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
            while self._unanswered:
                await asyncio.sleep(_GATHERING_SECONDS)
                batch = self._next_batch()
                try:
                    await loop.run_in_executor(self._thread, self._model.advance, batch, on_finish)
                except OutOfMemory:
                    if len(batch) == 1:
                        raise EndpointUnusable(
                            "The model ran out of memory on a single prompt. Use a larger device, "
                            "dtype=bfloat16 or a smaller max_tokens."
                        ) from None
                    self._batch_size = len(batch) // 2
                # Long replies go to the back, where they meet each other instead of running alone.
                for job in batch:
                    if job in self._unanswered:
                        self._unanswered[job] = self._unanswered.pop(job)
        except Exception as error:
            for job in list(self._unanswered):
                with suppress(asyncio.InvalidStateError):
                    self._unanswered.pop(job).set_exception(error)

    def _answer(self, job: Job) -> None:
        with suppress(asyncio.InvalidStateError):  # Cancelled by Ctrl-C.
            self._unanswered.pop(job).set_result(None)

    def _next_batch(self) -> list[Job]:
        """The call that has waited longest, with those nearest to it in length."""
        oldest = next(iter(self._unanswered))
        alike = (j for j in self._unanswered if j.request.temperature == oldest.request.temperature)
        batch: list[Job] = []
        for job in sorted(alike, key=lambda job: abs(len(job.tokens) - len(oldest.tokens))):
            lengths = [len(member.tokens) for member in (*batch, job)]
            padded = max(lengths) * len(lengths)
            room = min(self._batch_size * _TOKENS_PER_ROW, sum(lengths) * _MOST_PADDING)
            if batch and (len(batch) == self._batch_size or padded > room):
                break
            batch.append(job)
        return batch
