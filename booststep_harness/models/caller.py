"""Every call passes through here, to be reused, limited, retried, recorded and metered."""

import asyncio
import time
from dataclasses import asdict

from pydantic import TypeAdapter

from booststep_harness.errors import BoostStepError
from booststep_harness.models.chat import (
    Backend,
    CallFailed,
    EndpointUnusable,
    Overloaded,
    RateLimited,
    Reply,
    Request,
    TryAgain,
)
from booststep_harness.models.limiter import Limiter, backoff
from booststep_harness.models.prices import Pricing
from booststep_harness.models.usage import Call, Usage
from booststep_harness.storage.journal import Journal

LONGEST_RETRY_AFTER = 120
# An endpoint that fails this often before it has ever answered is taken to be the wrong one.
FAILURES_TO_GIVE_UP_AT_START = 5

_STORED_REPLY = TypeAdapter(Reply)


class Caller:
    def __init__(
        self,
        backend: Backend,
        limiter: Limiter,
        pricing: Pricing,
        journal: Journal,
        max_attempts: int,
        timeout: float,
    ) -> None:
        self.usage = Usage()
        self._backend = backend
        self._limiter = limiter
        self._pricing = pricing
        self._journal = journal
        self._max_attempts = max_attempts
        self._timeout = timeout
        self._stored = {record["key"]: record["reply"] for record in journal.recover()}
        self._calls: dict[str, asyncio.Task[Call]] = {}
        self._has_answered = False
        self._failures = 0
        self._stopped_by: str | None = None

    async def call(self, request: Request) -> Call:
        """Identical requests share one call, whether it is stored, in flight or yet to be made."""
        if request.key not in self._calls:
            self._calls[request.key] = asyncio.create_task(self._call_once(request))
        # Shielded, so that a call that is being paid for is recorded even if its asker gives up.
        return await asyncio.shield(self._calls[request.key])

    def gives_one_reply_to(self, request: Request) -> bool:
        """Whether that is certain already, whatever its `n`."""
        is_new = request.key not in self._calls and request.key not in self._stored
        return is_new and not self._backend.takes_n

    async def drain(self) -> None:
        """Waits for calls whose asker has failed. They are paid for, so they are worth keeping."""
        while pending := [call for call in self._calls.values() if not call.done()]:
            await asyncio.gather(*pending, return_exceptions=True)

    async def _call_once(self, request: Request) -> Call:
        stored = self._stored.pop(request.key, None)
        reply = _STORED_REPLY.validate_python(stored) if stored else await self._retrying(request)
        cost = None if reply.tokens is None else self._pricing(reply.served_model, reply.tokens)
        call = Call(reply, cost, reused=stored is not None)
        self.usage.add(call)
        return call

    async def _retrying(self, request: Request) -> Reply:
        failures = 0
        while True:
            try:
                return await self._attempt(request)
            except RateLimited:
                continue  # Bounded for the whole endpoint: max_attempts in a row stop the run.
            except TryAgain as error:
                failures += 1
                if failures == self._max_attempts:
                    raise CallFailed(f"A call failed {failures} times. Last: {error}") from None
            await asyncio.sleep(backoff(failures))

    async def _attempt(self, request: Request) -> Reply:
        async with self._limiter.slot() as call_round:
            if self._stopped_by:
                raise EndpointUnusable(self._stopped_by)
            started = time.monotonic()
            try:
                reply = await self._backend.complete(request)
                seconds = time.monotonic() - started
                self._record(request, reply, seconds)
            except TryAgain as error:
                if reason := self._reason_to_stop(error, call_round):
                    raise self._stop(reason) from None
                raise
            except CallFailed:
                raise
            except BoostStepError as error:
                raise self._stop(str(error)) from None
            self._has_answered = True
            # A server that queues never pushes back. Its replies just come nearer the timeout.
            self._limiter.succeeded(may_grow=seconds < self._timeout / 4)
            return reply

    def _record(self, request: Request, reply: Reply, seconds: float) -> None:
        if reply.finish == "overflow":
            return  # It cost nothing, and the run may be resumed with a larger context.
        withheld = {"messages": None} if request.private else {}
        self._journal.append(
            {
                "key": request.key,
                "request": {**request.as_record(), **withheld},
                "reply": asdict(reply),
                "finished_at": round(time.time(), 3),
                "seconds": round(seconds, 3),
            }
        )

    def _reason_to_stop(self, error: TryAgain, call_round: int) -> str | None:
        if not isinstance(error, Overloaded):
            self._failures += 1
            hopeless = not self._has_answered and self._failures >= FAILURES_TO_GIVE_UP_AT_START
            return str(error) if hopeless else None
        if (error.retry_after or 0) > LONGEST_RETRY_AFTER:
            return f"{error}\nIt asks for a wait of {error.retry_after:.0f} s. Resume after that."
        self._limiter.overloaded(call_round, error.retry_after)
        if self._limiter.refused_rounds >= self._max_attempts:
            return f"{error}\nThat happened {self._max_attempts} times in a row. Resume later."
        return None

    def _stop(self, reason: str) -> EndpointUnusable:
        """Starts no more calls. Those in flight are paid for, so they finish and are recorded."""
        self._stopped_by = self._stopped_by or reason
        self._limiter.release_all()
        return EndpointUnusable(self._stopped_by)
