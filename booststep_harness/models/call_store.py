"""The stored calls of one role, such as the solver, in a run folder."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from booststep_harness.models.chat import Reply, Request, Tokens
from booststep_harness.models.prices import Pricing
from booststep_harness.models.usage import Span
from booststep_harness.storage.journal import Journal

_STORED_REPLY = TypeAdapter(Reply)


def span_of(record: Mapping[str, Any]) -> Span:
    return record["finished_at"] - record["seconds"], record["finished_at"]


class CallStore:
    def __init__(
        self,
        role: str,
        journal: Journal,
        records_by_worker: Mapping[int, Iterable[dict[str, Any]]],
        images: Path,
    ) -> None:
        self.role = role
        self._journal = journal
        self._images = images
        self._by_worker = {
            worker: {record["key"]: (record["reply"], span_of(record)) for record in records}
            for worker, records in records_by_worker.items()
        }

    def __contains__(self, request: Request) -> bool:
        return any(request.key in replies for replies in self._by_worker.values())

    def take(self, request: Request) -> tuple[Reply, Span] | None:
        for replies in self._by_worker.values():
            if stored := replies.pop(request.key, None):
                return _STORED_REPLY.validate_python(stored[0]), stored[1]
        return None

    def cost_by_worker(self, pricing: Pricing) -> dict[int, float]:
        def cost(reply: dict[str, Any]) -> float:
            return (
                reply["tokens"] and pricing(reply["served_model"], Tokens(**reply["tokens"]))
            ) or 0

        return {
            worker: sum(cost(reply) for reply, _ in stored.values())
            for worker, stored in self._by_worker.items()
        }

    def add(self, request: Request, reply: Reply, seconds: float) -> Span:
        times = {"finished_at": round(time.time(), 3), "seconds": round(seconds, 3)}
        if reply.finish == "overflow":
            return span_of(times)  # It cost nothing, and a resumed run may have a larger context.
        withheld = {"messages": None} if request.private else {}
        self._journal.append(
            {
                "key": request.key,
                "request": {**request.as_record(), **withheld},
                "reply": asdict(reply),
                **times,
            }
        )
        for image in () if request.private else request.images:
            image.stored_in(self._images)
        return span_of(times)
