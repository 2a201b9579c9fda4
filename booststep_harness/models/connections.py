"""Builds the backends from the settings."""

from collections.abc import Callable
from dataclasses import dataclass

from booststep_harness.errors import BoostStepError, suggest
from booststep_harness.extras import require_extra
from booststep_harness.models.batch_backend import BatchBackend, HostModels
from booststep_harness.models.budget import Budget
from booststep_harness.models.call_store import CallStore
from booststep_harness.models.caller import Caller
from booststep_harness.models.chat import Backend
from booststep_harness.models.endpoints import Endpoint, solver_endpoint
from booststep_harness.models.limiter import Limiter
from booststep_harness.models.openai_backend import OpenAIBackend
from booststep_harness.models.prices import Pricing, fixed_prices, list_prices, unknown_prices
from booststep_harness.models.replicas import Replica, Replicas
from booststep_harness.settings import OUR_BACKENDS, Settings

MOST_CALLS_IN_FLIGHT = 256
LOCAL_BATCH_SIZE = 32
# In-process backends form their own batches, and do that best when they see every waiting call.
_NO_LIMIT = 1_000_000


@dataclass(frozen=True)
class Connection:
    backend: Backend
    limiter: Limiter
    pricing: Pricing
    # What the thread that waits for the run must keep calling, for calls to be answered.
    serve: Callable[[], bool] | None = None

    def recording_in(self, store: CallStore, budget: Budget | None, settings: Settings) -> Caller:
        return Caller(
            self.backend,
            self.limiter,
            self.pricing,
            store,
            budget,
            settings.max_attempts,
            settings.timeout,
        )


def check_solver(settings: Settings, host: HostModels | None) -> None:
    """Fails at once where connect_solver would fail for want of a key or a package."""
    if settings.backend == "openai":
        solver_endpoint(settings)
        return
    if settings.backend not in OUR_BACKENDS:
        known = [*OUR_BACKENDS, *(host.names() if host else ())]
        if settings.backend not in known:
            raise BoostStepError(
                f"Unknown backend '{settings.backend}'. {suggest(settings.backend, known)}"
            )
    if "model" not in settings.model_fields_set:
        raise BoostStepError(
            f"backend={settings.backend} needs a model: add model=NAME, with a Hugging Face name "
            "such as HuggingFaceTB/SmolLM2-360M-Instruct or a folder."
        )
    if settings.backend == "transformers":
        require_extra("local", "backend=transformers", ("torch", "transformers", "accelerate"))


def given_prices(settings: Settings) -> Pricing | None:
    if settings.price_in is None or settings.price_out is None:
        return None
    return fixed_prices(settings.price_in, settings.price_out)


def connect_solver(settings: Settings, host: HostModels | None) -> Connection:
    if settings.backend == "openai":
        return connect_endpoint(solver_endpoint(settings), settings, settings.model)
    given = given_prices(settings)
    unlimited = Limiter(_NO_LIMIT, window=_NO_LIMIT)
    if host and settings.backend not in OUR_BACKENDS:
        batches = BatchBackend(host, settings)
        unstated = fixed_prices(0, 0) if batches.model.is_local else unknown_prices
        return Connection(batches, unlimited, given or unstated, batches.serve)

    from booststep_harness.models.transformers_backend import TransformersBackend

    backend = TransformersBackend(settings, settings.concurrency or LOCAL_BATCH_SIZE)
    return Connection(backend, unlimited, given or fixed_prices(0, 0))


def connect_endpoint(endpoint: Endpoint, settings: Settings, model: str | None) -> Connection:
    """price_in and price_out are the solver's, and hold for a role that names the same model."""
    given = given_prices(settings) if model == settings.model else None
    replicas = [Replica(e.url, OpenAIBackend(e, settings.timeout)) for e in endpoint.replicas()]
    # The window opens at one call, so a wrong setting is found without a stampede.
    return Connection(
        Replicas(replicas) if len(replicas) > 1 else replicas[0].backend,
        Limiter((settings.concurrency or MOST_CALLS_IN_FLIGHT) * len(replicas)),
        given or list_prices(replicas[0].url),
    )
