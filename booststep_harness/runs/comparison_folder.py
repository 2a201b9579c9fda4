"""A comparison's folder: a run folder for each arm and seed. See docs/comparing.md."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from booststep_harness.errors import BoostStepError
from booststep_harness.models.call_store import paid_for
from booststep_harness.models.connections import given_prices
from booststep_harness.models.endpoints import judge_endpoint, solver_endpoint
from booststep_harness.models.prices import Pricing, unknown_prices
from booststep_harness.runs import contents
from booststep_harness.runs.grid import SERVING
from booststep_harness.runs.host import Host
from booststep_harness.runs.manifest import MANIFEST
from booststep_harness.settings import Settings
from booststep_harness.storage.digest import digest
from booststep_harness.storage.files import refuse_other_files, sole_use_of
from booststep_harness.storage.versioned import read_versioned, write_versioned

COMPARISON = "comparison.json"
_LONGEST_NAME = 60


class Plan(BaseModel):
    """Folders are relative to the comparison's, so that it can be moved."""

    format_version: Literal[1] = 1
    finished: bool = False
    baseline: str | None = None
    arms: dict[str, list[str]] = {}  # By name, a run folder for each seed.
    votes: list[list[str]] = []  # The same for self-consistency's samples, for each solver.
    # For every run folder so far and each role, a checksum of where its replies came from.
    sources: dict[str, dict[str, str]] = {}


@dataclass(frozen=True)
class Paid:
    calls: int
    shared_calls: int
    dollars: float | None
    is_estimate: bool  # Some replies had no token counts, or estimated ones.


def read_plan(folder: Path) -> Plan | None:
    return read_versioned(folder / COMPARISON, Plan)


def run_name(kind: str, name: str, seed: int) -> str:
    plain = re.sub(r"[^a-z0-9_.=-]+", "_", name)[:_LONGEST_NAME]
    is_exact = plain == name and not name.startswith(".")
    return f"{kind}/{plain if is_exact else f'{plain}-{digest(name)[:6]}'}/seed={seed}"


class ComparisonFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().absolute()
        refuse_other_files(self.path, COMPARISON, "a comparison's folder")
        self.plan = read_plan(self.path) or Plan()

    @contextmanager
    def locked(self) -> Iterator[None]:
        with sole_use_of(self.path):
            self.plan = read_plan(self.path) or Plan()
            yield

    def save(self) -> None:
        write_versioned(self.path / COMPARISON, self.plan)

    def host_for(self, run: str, settings: Settings, host: Host) -> Host:
        """Lends it the calls that would get the same replies, and counts what others paid."""
        own = self.plan.sources[run] = _sources(settings)
        self.save()
        others = {self.path / name: each for name, each in self.plan.sources.items() if name != run}
        lenders = {
            role: [folder for folder, sources in others.items() if sources[role] == source]
            for role, source in own.items()
        }
        return replace(
            host,
            option_for_folder=None,
            resume_flag=f"--output {shlex.quote(str(self.path))}",
            lenders=lenders,
            spent_elsewhere=self._spent_without(run, settings) if settings.max_cost else 0,
        )

    def paid(self, without: str | None = None, pricing: Pricing = unknown_prices) -> Paid:
        """For all roles and attempts. `pricing` is for calls that had no price when made."""
        costs: list[float | None] = []
        shared, is_estimate = 0, False
        for run in self.plan.sources.keys() - {without}:
            for role in contents.CALLS_OF if (self.path / run / MANIFEST).exists() else ():
                for record in contents.calls(self.path / run, role):
                    if record.get("shared"):
                        shared += 1
                        continue
                    charged = record.get("charged_usd")
                    costs.append(paid_for(record, pricing) if charged is None else charged)
                    reply = record["reply"]
                    is_estimate |= not reply["tokens"] or reply.get("tokens_are_estimated", False)
        dollars = None if None in costs else sum(filter(None, costs))
        return Paid(len(costs), shared, dollars, is_estimate)

    def _spent_without(self, run: str, settings: Settings) -> float:
        pricing = given_prices(settings) or unknown_prices
        if (dollars := self.paid(run, pricing).dollars) is None:
            raise BoostStepError(
                f"max_cost cannot count the earlier calls in {self.path}, whose price is not "
                "known. Add price_in and price_out, or remove max_cost."
            )
        return dollars


def _sources(settings: Settings) -> dict[str, str]:
    """All that decides a reply and is no part of a call's key."""
    url = solver_endpoint(settings).url if settings.backend == "openai" else None
    solver = [settings.seed, url, settings.model_dump(include=set(SERVING))]
    judge = judge_endpoint(settings)
    return {
        "solver": digest(solver),
        "critic": digest([solver, settings.critic_base_url]),
        "judge": digest([settings.seed, judge and judge.url]),
    }
