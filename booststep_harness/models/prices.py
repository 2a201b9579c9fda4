"""What a reply cost, in dollars. An unknown price is None, never 0."""

from collections.abc import Callable
from contextlib import suppress

import genai_prices

from booststep_harness.models.chat import Tokens

Pricing = Callable[[str, Tokens], float | None]


def fixed_prices(per_million_in: float, per_million_out: float) -> Pricing:
    return lambda _, tokens: (tokens.input * per_million_in + tokens.output * per_million_out) / 1e6


def unknown_prices(_model: str, _tokens: Tokens) -> None:
    return None


def list_prices(url: str) -> Pricing:
    """The prices of the provider at this URL. A gateway to an OpenAI model gets OpenAI's."""

    def price(model: str, tokens: Tokens) -> float | None:
        usage = genai_prices.Usage(
            input_tokens=tokens.input,
            cache_read_tokens=tokens.cached_input,
            output_tokens=tokens.output,
        )
        with suppress(LookupError):
            return float(genai_prices.calc_price(usage, model, provider_api_url=url).total_price)
        with suppress(LookupError):
            return float(genai_prices.calc_price(usage, model, provider_id="openai").total_price)
        return None

    return price
