"""Every call passes through here, to be reused, limited, retried, recorded and metered."""

import asyncio
import time
from collections.abc import Collection
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import replace

from booststep_harness.calls.budget import Budget, Reservation
from booststep_harness.calls.call_store import CallStore
from booststep_harness.calls.chat import (
    Backend,
    CallFailed,
    EndpointUnusable,
    Overloaded,
    Reply,
    Request,
    Sending,
    TryAgain,
    refusal_of_given,
)
from booststep_harness.calls.company import Company
from booststep_harness.calls.habits import ROOM_TO_THINK
from booststep_harness.calls.limiter import OPENING_WINDOW, Limiter, backoff
from booststep_harness.calls.loops import last_round
from booststep_harness.calls.options import Limits
from booststep_harness.calls.patience import USUAL_ATTEMPTS
from booststep_harness.calls.prices import Prices
from booststep_harness.calls.served_names import different_models
from booststep_harness.calls.usage import Answer, Call, Usage
from booststep_harness.errors import BoostStepError

_MARGIN_ON_AN_ESTIMATE = 1.5
_SHORT_QUESTION = "What is 1 + 1?"


class Caller:
    def __init__(
        self,
        backend: Backend,
        limiter: Limiter,
        prices: Prices,
        store: CallStore,
        budget: Budget | None,
        limits: Limits,
        company: Company,
    ) -> None:
        self.usage = Usage()
        self.gives_likelihoods = backend.gives_likelihoods
        self.backend_can_continue = backend.can_continue
        self._backend, self._limiter, self._prices = backend, limiter, prices
        self._store, self._budget, self._timeout = store, budget, limits.timeout
        if budget:
            budget.count_stored(store.role, store.charged_by_worker)
        self._exchange, self._known = company.exchange, company.acquaintance
        self._habits, self._patience = self._known.habits, self._known.patience
        self._served_as, self._goes_first = self._exchange.served_as, company.goes_first
        for model, call in store.all_calls():
            if not call.is_discarded:
                self._served_as.setdefault(model, set()).add(call.reply.served_model)
                self._habits.learn(call.reply, call.limit)
        self._answers: dict[str, asyncio.Task[Answer]] = {}
        self._paying = 0
        self._news = asyncio.Event()
        self._probe: asyncio.Task[None] | None = None
        self._is_rate_limited = False

    async def call(self, request: Request) -> Answer:
        """Identical requests share one call, whether it is stored, in flight or yet to be made."""
        if request.key not in self._answers:
            self._exchange.asked.add(request.key)
            self._answers[request.key] = asyncio.create_task(self._answer(request))
        # Shielded, so that a call that is being paid for is recorded even if its asker gives up.
        return await asyncio.shield(self._answers[request.key])

    def gives_one_reply_to(self, request: Request) -> bool:
        """Whether that is certain already, whatever its `n`."""
        return not (self._backend.takes_n or self.holds(request))

    def holds(self, request: Request) -> bool:
        return request.key in self._exchange.asked or request.key in self._store

    def reuse(self, keys: Collection[str]) -> Usage | None:
        """Counts a stored solution's calls. None where one of them is to be made again."""
        stored = {key: self._store.own(key) for key in keys}
        if not all(calls and not calls[-1].is_discarded for calls in stored.values()):
            return None
        usage = Usage()
        for key, calls in stored.items():
            usage.add(key, calls)
            self.usage.add(key, calls)
        return usage

    async def drain(self) -> None:
        """Waits for calls whose asker has failed. They are paid for, so they are worth keeping."""
        while pending := [call for call in self._answers.values() if not call.done()]:
            await asyncio.gather(*pending, return_exceptions=True)

    async def _answer(self, request: Request) -> Answer:
        answer, least = Answer(self._store.take(request)), 0
        is_wanted = not answer.calls or answer.calls[-1].is_discarded
        try:
            while True:
                is_lent = is_wanted and await self._borrowed(request, answer)
                if is_wanted and not is_lent:
                    await self._retrying(request, answer, least)
                last = answer.calls[-1]
                if last.reply.finish == "length" and not self._habits.is_known:
                    await self._find_out_if_it_thinks(request, last.reply)
                answer.reply = reply = self._habits.read(last.reply)
                if refused := request.given.keys() & reply.refused_parameters:
                    raise self._stop(str(refusal_of_given(request, refused)))
                again = self._habits.limit_to_try_again(request, reply, last.limit, last.had_stop)
                if again is None or last.is_discarded or is_lent:
                    return answer
                is_wanted, least = True, again
        finally:
            self.usage.add(request.key, answer.calls)

    async def _borrowed(self, request: Request, answer: Answer) -> bool:
        """From the first run that set out to pay for it. If that one fails, so does this."""
        own = self._answers[request.key]
        if (payer := self._exchange.payers.setdefault(request.key, own)) is own:
            return False
        held = {call.span[1] for call in answer.calls}
        for call in (await asyncio.shield(payer)).calls:
            if call.span[1] not in held:
                answer.calls.append(lent := replace(call, reused=True))
                if call.reply.finish != "overflow":
                    self._store.add(request, lent, charged=0)
        return True

    async def _find_out_if_it_thinks(self, request: Request, reply: Reply) -> None:
        """A reply that was cut off may be all thinking, with its opening mark in the prompt.

        Any whole reply settles that. Where none is on its way and it matters, one is asked for.
        """
        await asyncio.sleep(0)
        while self._paying and not self._habits.is_known:
            self._news.clear()
            await self._news.wait()
        may_hold_a_step = (request.stop or request.watch) and "\n" in reply.text
        may_be_used = may_hold_a_step or "\\boxed" in reply.text
        if may_be_used and not (self._habits.is_known or last_round(reply.text)):
            self._probe = self._probe or asyncio.create_task(self._ask_something_short(request))
            await asyncio.shield(self._probe)

    async def _ask_something_short(self, like: Request) -> None:
        request = Request(
            like.model,
            [{"role": "user", "content": _SHORT_QUESTION}],
            like.temperature,
            max_tokens=None,
            fields=like.fields,
        )
        answer = Answer(self._store.take(request))
        with suppress(CallFailed):
            if not answer.calls:
                await self._retrying(request, answer, least=0)
        self.usage.add(request.key, answer.calls)

    async def _retrying(self, request: Request, answer: Answer, least: int) -> None:
        failures = moves = 0
        self._paying += 1
        try:
            while True:
                try:
                    return await self._in_turn(request, answer, least)
                except Overloaded:
                    continue  # Bounded for the whole endpoint, by the rounds that it refuses.
                except TryAgain as error:
                    if error.has_another_server and (moves := moves + 1) < USUAL_ATTEMPTS:
                        continue
                    failures += 1
                    if failures >= self._patience.attempts_after(error):
                        if isinstance(error, _EmptyReply):
                            return None  # It counts as unanswered, and resuming asks again.
                        raise CallFailed(f"A call failed {failures} times. Last: {error}") from None
                await asyncio.sleep(backoff(failures))
        finally:
            self._paying -= 1
            self._news.set()

    async def _in_turn(self, request: Request, answer: Answer, least: int) -> None:
        known = self._known
        while known.trial:
            await known.trial.wait()
        if known.has_replied or self._backend.knows_its_template:
            return await self._attempt(request, answer, least)
        known.trial = trial = asyncio.Event()
        try:
            await self._attempt(request, answer, least)
            known.has_replied = True
        finally:
            known.trial = None
            trial.set()

    async def _attempt(self, request: Request, answer: Answer, least: int) -> None:
        turn = self._limiter.slot(request.affinity, self._goes_first, bool(request.start))
        async with turn as call_round:
            self._check_running()
            sending = self._habits.shaped(request, least, self._is_tight(request), self._timeout)
            try:
                start, end = await self._pay_for(request, sending, answer)
            except (TryAgain, CallFailed) as error:
                self._is_rate_limited |= isinstance(error, Overloaded) and not error.is_outage
                if reason := self._patience.reason_to_stop(error, request, call_round):
                    raise self._stop(reason) from None
                raise
            except BoostStepError as error:
                raise self._stop(str(error)) from None
            self._patience.succeeded()
            # A server that queues never pushes back. Its replies just come nearer the timeout.
            self._limiter.succeeded(may_grow=end - start < sending.timeout / 4)

    def _is_tight(self, request: Request) -> bool:
        """Providers count a call's limit against their rate limits, as max_cost does."""
        if self._is_rate_limited or not self._budget or request.max_tokens:
            return self._is_rate_limited
        return OPENING_WINDOW * (self._prices.most(request, ROOM_TO_THINK) or 0) > self._budget.left

    async def _pay_for(
        self, request: Request, sending: Sending, answer: Answer
    ) -> tuple[float, float]:
        async with self._reserving(sending) as reservation:
            started = time.monotonic()
            try:
                reply = await self._backend.complete(sending)
            except (TryAgain, BoostStepError) as error:
                billed = error.billed if isinstance(error, TryAgain) else "no"
                reservation.cost = 0 if billed == "no" else None
                answer.lost += billed == "likely"
                raise
            end = round(time.time(), 3)
            span = (end - round(time.monotonic() - started, 3), end)
            fault = self._fault_in(request, reply)
            cost = self._prices.of(request.model, reply)
            call = Call(
                reply,
                cost and cost * (1 + answer.lost),
                span,
                limit=sending.max_tokens,
                had_stop=bool(sending.stop) and not self._backend.knows_its_template,
                lost=answer.lost,
                # A resumed run may have a larger context.
                is_discarded=bool(fault) or reply.finish == "overflow",
            )
            # With a budget, attempts that were lost have been charged at their most already.
            reservation.cost = self._charge(sending, reply, cost if self._budget else call.cost)
            answer.calls.append(call)
            answer.lost = 0
            if reply.finish != "overflow":
                self._store.add(request, call, reservation.cost)
        if fault:
            raise fault
        self._habits.learn(reply, sending.max_tokens)
        return span

    def _reserving(self, sending: Sending) -> AbstractAsyncContextManager[Reservation]:
        if self._budget and (most := self._most_for(sending)):
            return self._budget.reserving(self._store.role, most, self._check_running)
        return nullcontext(Reservation())

    def _most_for(self, sending: Sending) -> float | None:
        return self._prices.most(sending, self._habits.most_written(sending.max_tokens))

    def _charge(self, sending: Sending, reply: Reply, cost: float | None) -> float | None:
        if cost is None:
            return self._most_for(sending)
        if reply.tokens_are_estimated:
            return min(cost * _MARGIN_ON_AN_ESTIMATE, self._most_for(sending) or cost)
        return cost

    def _fault_in(self, request: Request, reply: Reply) -> Exception | None:
        served = self._served_as.setdefault(request.model, set())
        if names := different_models(request.model, {*served, reply.served_model}):
            return EndpointUnusable(
                f"Replies to the {self._store.role}, {request.model}, name different models: "
                f"{' and '.join(names)}. Their answers cannot be mixed or compared under one name. "
                "Name one of them exactly, in a new folder."
            )
        served.add(reply.served_model)
        has_text = any(choice.text or choice.thinking or choice.cut_off for choice in reply.choices)
        is_written = reply.tokens and reply.tokens.output and not reply.tokens_are_estimated
        if has_text or is_written or self._backend.knows_its_template:
            return None
        return _EmptyReply(f"{request.model} replied with nothing at all.")

    def _check_running(self) -> None:
        if self._limiter.stopped_by:
            raise EndpointUnusable(self._limiter.stopped_by)

    def _stop(self, reason: str) -> EndpointUnusable:
        """Starts no more calls. Those in flight are paid for, so they finish and are recorded."""
        self._limiter.stop(reason)
        return EndpointUnusable(self._limiter.stopped_by)


class _EmptyReply(TryAgain):
    pass
