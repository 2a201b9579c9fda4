"""Builds the backends from the options."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, cast
from urllib.parse import urlsplit

from booststep_harness.backends.endpoints import OPENAI_URL, Endpoint, solver_endpoint
from booststep_harness.backends.host_models.batch_backend import BatchBackend, HostModels
from booststep_harness.backends.local.options import check_fields
from booststep_harness.backends.openai.backend import OpenAIBackend
from booststep_harness.backends.openai.list_prices import list_prices
from booststep_harness.backends.options import OUR_BACKENDS, ModelOptions, Role, Setup
from booststep_harness.backends.replicas import Replica, Replicas
from booststep_harness.calls.chat import Backend, Tokens
from booststep_harness.calls.limiter import Limiter
from booststep_harness.calls.prices import PriceList, Prices, fixed_prices, unknown_prices
from booststep_harness.errors import BoostStepError, suggest
from booststep_harness.extras import require_extra

MOST_CALLS_IN_FLIGHT = 256
LOCAL_BATCH_SIZE = 32
# In-process backends form their own batches, and do that best when they see every waiting call.
_NO_LIMIT = 1_000_000
_HOSTS_WITH_FLEX = (".openai.com", ".azure.com", ".googleapis.com")


@dataclass(frozen=True)
class Connection:
    backend: Backend
    limiter: Limiter
    prices: Prices
    # What the thread that waits for the run must keep calling, for calls to be answered.
    serve: Callable[[], bool] | None = None


class Held:
    """Runs that ask for a thing under one key get the same one."""

    def __init__(self) -> None:
        self._things: dict[Hashable, Any] = {}

    def once[T](self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._things:
            self._things[key] = make()
        return cast(T, self._things[key])


def check_solver(setup: Setup, host: HostModels | None) -> None:
    """Fails at once where connect_solver would fail for want of a key or a package."""
    backend = setup.engine.backend
    if backend == "openai":
        solver_endpoint(setup)
        return
    if backend not in OUR_BACKENDS:
        known = [*OUR_BACKENDS, *(host.names() if host else ())]
        if backend not in known:
            raise BoostStepError(f"Unknown backend '{backend}'. {suggest(backend, known)}")
    if not setup.solver.model:
        raise BoostStepError(
            f"backend={backend} needs a model: add model=NAME, with a Hugging Face name "
            "such as HuggingFaceTB/SmolLM2-360M-Instruct or a folder."
        )
    if backend == "transformers":
        require_extra("local", "backend=transformers", ("torch", "transformers", "accelerate"))
        check_fields(setup.solver.other_fields)


def given_prices(options: ModelOptions) -> PriceList | None:
    if options.price_in is None or options.price_out is None:
        return None
    return fixed_prices(options.price_in, options.price_out)


def flex_share(setup: Setup, tokens: Tokens) -> float | None:
    """The solver's flex price over its usual one. None where it has a tier, or none is known of."""
    options = setup.solver
    if setup.engine.backend != "openai" or options.service_tier or given_prices(options):
        return None
    url = solver_endpoint(setup).replicas()[0].url
    is_known = (urlsplit(url).hostname or "").endswith(_HOSTS_WITH_FLEX)
    prices = list_prices(url if is_known else OPENAI_URL)  # A gateway may pass it on.
    usual, flex = (prices(options.model, tokens, tier) for tier in (None, "flex"))
    return flex / usual if usual and flex else None


def connect_solver(setup: Setup, host: HostModels | None, held: Held | None = None) -> Connection:
    if setup.engine.backend == "openai":
        return connect_endpoint(solver_endpoint(setup), setup, "solver", held)
    held, given = held or Held(), given_prices(setup.solver)
    weights = (setup.solver.model, setup.engine.model_dump_json(), setup.limits.concurrency)
    unlimited = held.once(("limiter", weights), lambda: Limiter(_NO_LIMIT, window=_NO_LIMIT))
    if host and setup.engine.backend not in OUR_BACKENDS:
        batches = held.once(weights, lambda: BatchBackend(host, setup))
        unstated = fixed_prices(0, 0) if batches.model.is_local else unknown_prices
        return Connection(batches, unlimited, Prices(given or unstated), batches.serve)

    from booststep_harness.backends.local.backend import TransformersBackend

    batch_size = setup.limits.concurrency or LOCAL_BATCH_SIZE
    backend = held.once(weights, lambda: TransformersBackend(setup, batch_size))
    return Connection(backend, unlimited, Prices(given or fixed_prices(0, 0)))


def connect_endpoint(
    endpoint: Endpoint, setup: Setup, role: Role, held: Held | None = None
) -> Connection:
    """The solver's prices also hold for a role that has the same model."""
    held, options = held or Held(), setup.role(role)
    solvers = given_prices(setup.solver) if options.model == setup.solver.model else None
    most = (setup.limits.concurrency or MOST_CALLS_IN_FLIGHT) * len(endpoint.replicas())
    server = (role, endpoint, most)

    def connect() -> Connection:
        # The window opens at one call, so a wrong setting is found without a stampede.
        limiter = held.once(server, lambda: Limiter(most))

        def found_slots(slots: int) -> None:
            """A step that waits in the server's own queue loses its slot, and the text in it."""
            if not setup.limits.concurrency:
                limiter.hold_to(slots * len(replicas))

        replicas = [Replica(e.url, OpenAIBackend(e, found_slots)) for e in endpoint.replicas()]
        return Connection(
            Replicas(replicas) if len(replicas) > 1 else replicas[0].backend,
            limiter,
            Prices(given_prices(options) or solvers or list_prices(replicas[0].url)),
        )

    # A backend learns to leave out what is refused, which holds only for the same request.
    asked = (options.model_dump_json(), "temperature" in options.model_fields_set)
    return held.once((server, asked, solvers and setup.solver.model_dump_json()), connect)
