"""Builds the solver's and the judge's backends from the settings."""

from dataclasses import dataclass
from importlib.util import find_spec

from booststep_harness.errors import BoostStepError
from booststep_harness.models.caller import Caller
from booststep_harness.models.chat import Backend
from booststep_harness.models.endpoints import Endpoint, solver_endpoint
from booststep_harness.models.limiter import Limiter
from booststep_harness.models.openai_backend import OpenAIBackend
from booststep_harness.models.prices import Pricing, fixed_prices, list_prices
from booststep_harness.settings import Settings
from booststep_harness.storage.journal import Journal

MOST_CALLS_IN_FLIGHT = 256
LOCAL_BATCH_SIZE = 32
# The in-process backend forms its own batches, and does that best when it sees every waiting call.
_NO_LIMIT = 1_000_000


@dataclass(frozen=True)
class Connection:
    backend: Backend
    limiter: Limiter
    pricing: Pricing

    def recording_in(self, journal: Journal, settings: Settings) -> Caller:
        return Caller(
            self.backend,
            self.limiter,
            self.pricing,
            journal,
            settings.max_attempts,
            settings.timeout,
        )


def check_solver(settings: Settings) -> None:
    """Fails at once where connect_solver would fail for want of a key or a package."""
    if settings.backend == "openai":
        solver_endpoint(settings)
    elif missing := [
        name for name in ("torch", "transformers", "accelerate") if not find_spec(name)
    ]:
        raise BoostStepError(
            f"backend=transformers needs {', '.join(missing)}. Install the 'local' extra: "
            "pip install '.[local]' in a clone of booststep-harness."
        )


def connect_solver(settings: Settings) -> Connection:
    given = None
    if settings.price_in is not None and settings.price_out is not None:
        given = fixed_prices(settings.price_in, settings.price_out)
    if settings.backend == "openai":
        return connect_endpoint(solver_endpoint(settings), settings, given)

    from booststep_harness.models.transformers_backend import TransformersBackend

    backend = TransformersBackend(settings, settings.concurrency or LOCAL_BATCH_SIZE)
    return Connection(backend, Limiter(_NO_LIMIT, window=_NO_LIMIT), given or fixed_prices(0, 0))


def connect_endpoint(
    endpoint: Endpoint, settings: Settings, pricing: Pricing | None = None
) -> Connection:
    # The window opens at one call, so a wrong setting is found without a stampede.
    return Connection(
        OpenAIBackend(endpoint, settings.timeout),
        Limiter(settings.concurrency or MOST_CALLS_IN_FLIGHT),
        pricing or list_prices(endpoint.url),
    )
