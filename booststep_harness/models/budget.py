"""max_cost. A call starts only if the most that it could cost still fits."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from booststep_harness.models.chat import EndpointUnusable, Request, Tokens

_SECONDS_BETWEEN_LOOKS = 0.2
_TOKENS_AROUND_A_MESSAGE = 16
_MOST_TOKENS_FOR_AN_IMAGE = 50_000  # gpt-4o-mini counts up to 48,169.


class Ledger(Protocol):
    """What the processes of one run share."""

    @property
    def worker(self) -> int: ...

    def accounts(self) -> AbstractContextManager[dict[str, Any]]:
        """Locks and reads them, and stores any change."""

    def is_running(self, worker: int) -> bool: ...


@dataclass
class Reservation:
    cost: float = 0.0  # Set it to what the call did cost.


def most_tokens(request: Request) -> Tokens:
    """A token is at least a byte."""
    prompt = sum(
        len(message["content"].encode())
        + _TOKENS_AROUND_A_MESSAGE
        + _MOST_TOKENS_FOR_AN_IMAGE * len(message.get("images", ()))
        for message in request.messages
    )
    return Tokens(input=prompt * request.n, output=request.max_tokens * request.n)


class Budget:
    def __init__(self, limit: float, ledger: Ledger, spent_elsewhere: float = 0.0) -> None:
        self._spent_elsewhere = spent_elsewhere
        self._limit = limit
        self._ledger = ledger
        self._me = str(ledger.worker)
        self._reserved: list[float] = []
        self._turn = asyncio.Lock()
        self._settled = asyncio.Event()

    def count_stored(self, role: str, cost_by_worker: Mapping[int, float]) -> None:
        """Earlier attempts at the run count too, whether or not they had a limit."""
        with self._ledger.accounts() as accounts:
            spent = accounts.setdefault("spent", {})
            for worker, cost in cost_by_worker.items():
                account = f"{role} {worker}"
                keeps_its_own = str(worker) != self._me and self._ledger.is_running(worker)
                if not (keeps_its_own and account in spent):
                    spent[account] = max(cost, spent.get(account, 0))
            accounts.setdefault("reserved", {})[self._me] = 0

    @asynccontextmanager
    async def reserving(
        self, role: str, most: float, check_running: Callable[[], None]
    ) -> AsyncIterator[Reservation]:
        async with self._turn:
            while True:
                check_running()
                if self._try_to_reserve(most):
                    break
                await self._wait_for_a_change()
        reservation = Reservation()
        try:
            yield reservation
        finally:
            self._reserved.remove(most)
            with self._ledger.accounts() as accounts:
                account = f"{role} {self._me}"
                accounts["spent"][account] = accounts["spent"].get(account, 0) + reservation.cost
                accounts["reserved"][self._me] = sum(self._reserved)
            self._settled.set()

    def _try_to_reserve(self, most: float) -> bool:
        with self._ledger.accounts() as accounts:
            spent = self._spent_elsewhere + sum(accounts["spent"].values())
            reserved = accounts["reserved"]
            if spent + most > self._limit:
                raise EndpointUnusable(
                    f"max_cost={self._limit:g} stops the run: ${spent:,.4f} is spent, and the next "
                    f"call could cost up to ${most:,.4f}. Raise max_cost to go on."
                )
            if spent + sum(reserved.values()) + most > self._limit:
                for worker in reserved.keys() - {self._me}:
                    if not self._ledger.is_running(int(worker)):
                        reserved[worker] = 0
                return False
            self._reserved.append(most)
            reserved[self._me] = sum(self._reserved)
            return True

    async def _wait_for_a_change(self) -> None:
        """Our own calls say when they end. Those of other processes have to be looked for."""
        self._settled.clear()
        timer = asyncio.get_running_loop().call_later(_SECONDS_BETWEEN_LOOKS, self._settled.set)
        await self._settled.wait()
        timer.cancel()
