"""Decides how many calls are in flight, and makes them all wait when the server asks."""

import asyncio
import random
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

OPENING_WINDOW = 32
FIRST_DELAY = 0.5
_MOST_DOUBLINGS = 6  # Seven waits then outlast a limit that is counted by the minute.
# No load explains so many refusals in a row, so the server is taken to have been away.
_ROUNDS_OF_AN_OUTAGE = 7
_SECONDS_A_SLOT_IS_KEPT = 0.1  # Enough to read a step and search the bank.


def backoff(failures: int) -> float:
    """Seconds to wait after this many failures in a row."""
    return FIRST_DELAY * 2.0 ** min(failures - 1, _MOST_DOUBLINGS) * random.uniform(1, 1.25)


class Limiter:
    """A window of calls that doubles until the server pushes back, then halves and creeps up."""

    def __init__(self, most: int, window: int = 1) -> None:
        self._most = most
        self._window = float(window)
        self._doubling = True
        self._in_flight = 0
        self._ahead: deque[asyncio.Future[None]] = deque()
        self._behind: deque[asyncio.Future[None]] = deque()
        self._kept: dict[str, asyncio.TimerHandle] = {}
        self._pause: asyncio.TimerHandle | None = None
        # Calls that were in flight together are refused together, which counts as one push back.
        self._round = 0
        self.refused_rounds = 0
        self.stopped_by: str | None = None

    @asynccontextmanager
    async def slot(self, problem: str, goes_first: bool, is_continued: bool) -> AsyncIterator[int]:
        """Waits for a turn in one of two queues, and gives the round that the call is in.

        A continued step's slot is kept a moment for its problem's next call. Behind all the other
        problems, that call would find its earlier steps gone from the small cache of a user's own
        server. Turns, which hosted models get, finish 6% sooner without that.
        """
        loop = asyncio.get_running_loop()
        turn = loop.create_future()
        if kept := self._kept.pop(problem, None):
            kept.cancel()
            self._ahead.appendleft(turn)
        else:
            (self._ahead if goes_first else self._behind).append(turn)
        self._admit()
        try:
            await turn
            yield self._round
            if is_continued and problem not in self._kept:
                self._kept[problem] = loop.call_later(_SECONDS_A_SLOT_IS_KEPT, self._free, problem)
        finally:
            if not turn.cancelled():
                self._in_flight -= 1
                self._admit()

    def hold_to(self, most: int) -> None:
        self._most = min(self._most, most)

    def succeeded(self, may_grow: bool) -> None:
        self._doubling |= self.refused_rounds >= _ROUNDS_OF_AN_OUTAGE
        self.refused_rounds = 0
        if self._doubling:
            self._window = max(self._window + may_grow, OPENING_WINDOW)
        else:
            self._window += may_grow / self._window
        self._window = min(self._window, self._most)

    def overloaded(self, call_round: int, retry_after: float, for_good: bool) -> None:
        if call_round == self._round:
            self._round += 1
            self.refused_rounds += 1
            # A refusal of a lone opening call says nothing about how many the server can take.
            self._doubling &= self._window == 1
            self._window = max(1, (self._in_flight if for_good else self._window) / 2)
            if for_good and self._in_flight > 1:
                self.hold_to(int(self._window))
            trusted = retry_after and self.refused_rounds == 1
            self._pause_for(max(retry_after, 0 if trusted else backoff(self.refused_rounds)))
        elif retry_after:
            self._pause_for(retry_after)

    def stop(self, reason: str) -> None:
        """Ends every wait, so that all its callers can see that they must stop."""
        self.stopped_by = self.stopped_by or reason
        self._window = float("inf")
        self._end_pause()

    def _pause_for(self, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        until = loop.time() + seconds
        if self._pause is not None:
            until = max(until, self._pause.when())
            self._pause.cancel()
        self._pause = loop.call_at(until, self._end_pause)

    def _end_pause(self) -> None:
        self._pause = None
        self._admit()

    def _free(self, problem: str) -> None:
        del self._kept[problem]
        self._admit()

    def _admit(self) -> None:
        while self._pause is None and self._in_flight + len(self._kept) + 1 <= self._window:
            if not (waiting := self._ahead or self._behind):
                return
            turn = waiting.popleft()
            if not turn.cancelled():
                self._in_flight += 1
                turn.set_result(None)
