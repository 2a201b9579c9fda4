"""The stored calls of one role, such as the solver, in a run folder."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from booststep_harness.models.budget import most_tokens
from booststep_harness.models.chat import Reply, Request, Tokens
from booststep_harness.models.prices import Pricing
from booststep_harness.models.usage import Span
from booststep_harness.storage.journal import Journal

Record = Mapping[str, Any]

_STORED_REPLY = TypeAdapter(Reply)


def span_of(record: Record) -> Span:
    return record["finished_at"] - record["seconds"], record["finished_at"]


def paid_for(record: Record, pricing: Pricing) -> float | None:
    """The dollars that count against max_cost, by these prices or else by those of the time."""
    if record.get("shared"):
        return 0
    reply = record["reply"]
    cost = pricing(reply["served_model"], Tokens(**reply["tokens"])) if reply["tokens"] else None
    return record.get("charged_usd") if cost is None else cost


def _by_key(records: Iterable[Record]) -> dict[str, Record]:
    return {record["key"]: {**record, "request": None} for record in records}


class CallStore:
    def __init__(
        self,
        role: str,
        journal: Journal,
        records_by_worker: Mapping[int, Iterable[Record]],
        images: Path,
        pricing: Pricing,
        lent: Iterable[Record] = (),
    ) -> None:
        """`lent` are other runs' calls. One that is used is copied, so this folder stands alone."""
        self.role = role
        self._journal = journal
        self._images = images
        self._pricing = pricing
        self._by_worker = {worker: _by_key(each) for worker, each in records_by_worker.items()}
        self._lent = _by_key(lent)

    def __contains__(self, request: Request) -> bool:
        return any(request.key in records for records in (*self._by_worker.values(), self._lent))

    def take(self, request: Request) -> tuple[Reply, Span] | None:
        for records in (*self._by_worker.values(), self._lent):
            if record := records.pop(request.key, None):
                if records is self._lent:
                    self._write(request, {**record, "shared": True})
                return _STORED_REPLY.validate_python(record["reply"]), span_of(record)
        return None

    def cost_by_worker(self, pricing: Pricing) -> dict[int, float]:
        return {
            worker: sum(paid_for(record, pricing) or 0 for record in records.values())
            for worker, records in self._by_worker.items()
        }

    def add(self, request: Request, reply: Reply, seconds: float) -> Span:
        times = {"finished_at": round(time.time(), 3), "seconds": round(seconds, 3)}
        # An overflow cost nothing, and a resumed run may have a larger context.
        if reply.finish != "overflow":
            charged = self._pricing(reply.served_model, reply.tokens or most_tokens(request))
            self._write(request, {"reply": asdict(reply), **times, "charged_usd": charged})
        return span_of(times)

    def _write(self, request: Request, record: Record) -> None:
        withheld = {"messages": None} if request.private else {}
        asked = {"key": request.key, "request": {**request.as_record(), **withheld}}
        self._journal.append({**asked, **record, **asked})
        for image in () if request.private else request.images:
            image.stored_in(self._images)
