"""Every call passes through here, to be reused, limited, retried, recorded and metered."""

import asyncio
import time

from booststep_harness.errors import BoostStepError
from booststep_harness.models.budget import Budget, most_tokens
from booststep_harness.models.call_store import CallStore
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
from booststep_harness.models.usage import Call, Span, Usage

LONGEST_RETRY_AFTER = 120
# An endpoint that fails this often before it has ever answered is taken to be the wrong one.
FAILURES_TO_GIVE_UP_AT_START = 5


class Caller:
    def __init__(
        self,
        backend: Backend,
        limiter: Limiter,
        pricing: Pricing,
        store: CallStore,
        budget: Budget | None,
        max_attempts: int,
        timeout: float,
    ) -> None:
        self.usage = Usage()
        self.gives_likelihoods = backend.gives_likelihoods
        self._backend = backend
        self._limiter = limiter
        self._pricing = pricing
        self._store = store
        self._budget = budget
        if budget:
            budget.count_stored(store.role, store.cost_by_worker(pricing))
        self._max_attempts = max_attempts
        self._timeout = timeout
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
        is_new = request.key not in self._calls and request not in self._store
        return is_new and not self._backend.takes_n

    async def drain(self) -> None:
        """Waits for calls whose asker has failed. They are paid for, so they are worth keeping."""
        while pending := [call for call in self._calls.values() if not call.done()]:
            await asyncio.gather(*pending, return_exceptions=True)

    async def _call_once(self, request: Request) -> Call:
        stored = self._store.take(request)
        reply, span = stored or await self._retrying(request)
        call = Call(reply, self._cost(reply), stored is not None, span)
        self.usage.add(call)
        return call

    def _cost(self, reply: Reply) -> float | None:
        return None if reply.tokens is None else self._pricing(reply.served_model, reply.tokens)

    async def _retrying(self, request: Request) -> tuple[Reply, Span]:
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

    async def _attempt(self, request: Request) -> tuple[Reply, Span]:
        async with self._limiter.slot() as call_round:
            self._check_running()
            try:
                reply, (sent, finished) = await self._within_budget(request)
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
            self._limiter.succeeded(may_grow=finished - sent < self._timeout / 4)
            return reply, (sent, finished)

    def _check_running(self) -> None:
        if self._stopped_by:
            raise EndpointUnusable(self._stopped_by)

    async def _within_budget(self, request: Request) -> tuple[Reply, Span]:
        most = self._pricing(request.model, most_tokens(request)) if self._budget else None
        if not (self._budget and most):
            return await self._pay_for(request)
        async with self._budget.reserving(self._store.role, most, self._check_running) as reserved:
            reply, span = await self._pay_for(request)
            reserved.cost = most if (cost := self._cost(reply)) is None else cost
        return reply, span

    async def _pay_for(self, request: Request) -> tuple[Reply, Span]:
        started = time.monotonic()
        reply = await self._backend.complete(request)
        return reply, self._store.add(request, reply, time.monotonic() - started)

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
