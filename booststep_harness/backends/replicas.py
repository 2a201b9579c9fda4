"""Several servers of one model. A problem stays on one, whose prefix cache holds its steps."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from booststep_harness.calls.chat import Backend, Reply, Sending, TryAgain
from booststep_harness.calls.limiter import backoff
from booststep_harness.console import say

# A problem gives up its cache only for a replica with less than half the load, by this margin.
_CALLS_THAT_ARE_WORTH_A_MOVE = 8


@dataclass(eq=False)
class Replica:
    url: str
    backend: Backend
    in_flight: int = 0
    problems: int = 0
    failures: int = 0
    resting_until: float = 0.0

    @property
    def is_available(self) -> bool:
        # One that has failed gets a single call at a time until it answers again.
        return not self.failures or (not self.in_flight and time.monotonic() >= self.resting_until)


class Replicas:
    gives_likelihoods = False
    knows_its_template = False

    def __init__(self, replicas: Sequence[Replica]) -> None:
        self._replicas = replicas
        self._home_of: dict[str, Replica] = {}

    @property
    def takes_n(self) -> bool:
        return any(replica.backend.takes_n for replica in self._replicas)

    async def can_continue(self) -> bool | None:
        answers = {await replica.backend.can_continue() for replica in self._replicas} - {None}
        return all(answers) if answers else None

    async def complete(self, request: Sending) -> Reply:
        """A call that one replica turns away goes to the next at once."""
        untried = list(self._replicas)
        while True:
            replica = self._choose(request.affinity, untried)
            untried.remove(replica)
            try:
                return await self._send(replica, request)
            except TryAgain as error:
                # An attempt that may be billed needs a reservation of its own.
                if not untried or error.billed != "no":
                    error.has_another_server = any(not each.failures for each in untried)
                    raise

    async def close(self) -> None:
        for replica in self._replicas:
            await replica.backend.close()

    def _choose(self, problem: str, untried: Sequence[Replica]) -> Replica:
        usable = [replica for replica in untried if replica.is_available] or untried
        idlest = min(usable, key=lambda replica: (replica.in_flight, replica.problems))
        home = self._home_of.get(problem)
        if (
            home
            and home in usable
            and home.in_flight <= 2 * idlest.in_flight + _CALLS_THAT_ARE_WORTH_A_MOVE
        ):
            return home
        idlest.problems += 1
        if problem:
            self._home_of[problem] = idlest
        return idlest

    async def _send(self, replica: Replica, request: Sending) -> Reply:
        replica.in_flight += 1
        try:
            reply = await replica.backend.complete(request)
        except TryAgain:
            if not replica.failures:
                say(f"{replica.url} failed a call. Its problems move on until it answers again.")
            if time.monotonic() >= replica.resting_until:
                replica.failures += 1
                replica.resting_until = time.monotonic() + backoff(replica.failures)
            raise
        finally:
            replica.in_flight -= 1
        replica.failures = 0
        return reply
