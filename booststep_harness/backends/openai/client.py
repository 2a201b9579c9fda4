"""The official client, set up for one endpoint."""

import functools
import os
import ssl
from contextlib import suppress
from typing import Any

import openai

from booststep_harness.backends.endpoints import Endpoint, without_keys
from booststep_harness.backends.openai import quirks
from booststep_harness.storage.text import encodable

CONNECT_TIMEOUT = 10


def client_for(endpoint: Endpoint) -> openai.AsyncOpenAI:
    is_plain_http = endpoint.url.startswith("http://")
    return openai.AsyncOpenAI(
        base_url=endpoint.url,
        api_key=endpoint.key or "none",  # Given nothing, the client reads OPENAI_API_KEY.
        default_headers=_headers_for(endpoint),
        max_retries=0,
        # Its own timeout starts again with every byte, so the backend times whole calls.
        timeout=openai.Timeout(None, connect=CONNECT_TIMEOUT),
        http_client=openai.DefaultAioHttpClient(verify=_for_redirects() if is_plain_http else True),
    )


@functools.cache
def _for_redirects() -> ssl.SSLContext:
    """A client reads every certificate, in 30 ms, even where only a redirect could need one."""
    return ssl.create_default_context()


async def listed_models(client: openai.AsyncOpenAI) -> dict[str, str]:
    """Each with its shutdown date, if it has one."""
    # Listing models is optional, and servers answer it with all kinds of things.
    with suppress(openai.APIError, AttributeError, TypeError, ValueError):
        page = await client.models.list(timeout=CONNECT_TIMEOUT)
        return {storable(m.id): str(getattr(m, "shutdown_date", None) or "") for m in page.data}
    return {}


async def model_owners(client: openai.AsyncOpenAI) -> set[str] | None:
    """None while the server is away."""
    try:
        page = await client.models.list(timeout=CONNECT_TIMEOUT)
        return {str(model.owned_by) for model in page.data}
    except (openai.APIError, AttributeError, TypeError, ValueError) as error:
        is_away = isinstance(error, openai.APIConnectionError)
        return None if is_away or getattr(error, "status_code", None) in quirks.AWAY else set()


async def llama_cpp_slots(client: openai.AsyncOpenAI) -> int:
    """The calls that it runs at once, or 0 where it does not say."""
    url = str(client.base_url).rstrip("/").removesuffix("/v1") + "/props"
    with suppress(openai.APIError, LookupError, TypeError, ValueError):
        properties: Any = await client.get(
            url, cast_to=object, options={"timeout": CONNECT_TIMEOUT}
        )
        return int(properties["total_slots"])
    return 0


def storable(text: str) -> str:
    return encodable(without_keys(text))


def _headers_for(endpoint: Endpoint) -> Any:
    """Keeps what the client takes from OPENAI_* variables away from other servers."""
    if endpoint.is_openai:
        return None
    custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    names = ["OpenAI-Organization", "OpenAI-Project", *(h.split(":")[0].strip() for h in custom)]
    omitted = {name: openai.Omit() for name in names if name.lower() != "authorization"}
    return {**omitted, "Authorization": f"Bearer {endpoint.key or 'none'}"}
