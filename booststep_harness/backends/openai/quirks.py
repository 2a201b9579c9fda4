"""How providers differ, as data. The client has no branch on a provider or a model's name."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from booststep_harness.calls.chat import Finish


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


@dataclass(frozen=True)
class Provider:
    bills_cancelled_streams: bool = False  # In full, so nothing is saved by cancelling.
    ignores: tuple[str, ...] = ()  # Fields that it accepts and does not apply.


_WRITES_ON = Provider(bills_cancelled_streams=True)
_BY_DOMAIN = {
    "anthropic.com": Provider(ignores=("reasoning_effort", "service_tier", "seed")),
    **dict.fromkeys(("googleapis.com", "groq.com", "mistral.ai", "perplexity.ai"), _WRITES_ON),
    **dict.fromkeys(("amazonaws.com", "api.aws", "aliyuncs.com", "huggingface.co"), _WRITES_ON),
    **dict.fromkeys(("minimax.io", "sambanova.ai", "nebius.com", "featherless.ai"), _WRITES_ON),
}


def provider_at(url: str) -> Provider:
    return _BY_DOMAIN.get(".".join((urlsplit(url).hostname or "").split(".")[-2:]), Provider())


# By the first word of a finish_reason, in lower case. Any other is an ordinary end.
FINISHES: dict[str, Finish] = {
    **dict.fromkeys(("length", "model_length", "max_tokens", "max_output_tokens"), "length"),
    **dict.fromkeys(("model_context_window_exceeded", "pause_turn", "repetition"), "length"),
    **dict.fromkeys(("content_filter", "content_filtered", "refusal", "sensitive"), "filtered"),
    **dict.fromkeys(("guardrail_intervened", "error_toxic", "safety", "recitation"), "filtered"),
    **dict.fromkeys(("blocklist", "prohibited_content", "spii", "image_safety"), "filtered"),
    "cancelled_by_us": "cancelled",
}
SERVER_GAVE_UP = (
    *("abort", "aborted", "error", "network_error"),
    *("malformed_response", "insufficient_system_resource"),
)
THINKING_FIELDS = ("reasoning_content", "reasoning", "reasoning_text")

# Statuses.
INVALID_REQUEST = (400, 422)
NO_SUCH_MODEL = (404, 405, 410)
BUSY = (429, 503, 529)
AWAY = (502, 503, 521, 522, 523)
GATEWAY_GAVE_UP = (408, 504, 524)  # The model behind it may well have finished, and billed.

# What refusals say, in their code, type or message.
UNKNOWN_MODEL = _any_of(
    r"model.*(?:not found|not exist|not a valid|decommissioned|no longer (?:available|supported))",
    r"model\W+[\w./:-]+\W+(?:has been|is|was) (?:deprecated|retired|shut down)",
    r"invalid model|model_not_found|ModelDeprecated",
)
NO_CREDIT = _any_of("insufficient_quota")
NO_CAPACITY = _any_of("resource.unavailable")  # The flex tier, which may stay so for a while.
SHARED_CONTEXT_IS_FULL = _any_of(r"context size has been exceeded", r"space in the KV cache")
TOO_LARGE_FOR_THE_RATE = _any_of(r"request too large", r"expected output tokens exceed")
RATE = re.compile(r"Limit (\d+)")
OVER_THE_OUTPUT_CAP = _any_of(
    r"supports at most|range of max_|supported range is|must be less than or equal|must be at most",
    r"maximum allowed number of output tokens|cannot be greater than",
    r"max_(?:completion_)?tokens\W* is too large(?!.*context)",
)
NAMES_THE_LIMIT = _any_of(r"max_?(?:completion_?|output_?|new_?)?tokens")
CAP_IS_EXCLUSIVE = _any_of(r"\(exclusive\)")
OVER_THE_CONTEXT = _any_of(
    r"context[ _](?:length|size|window|limit)|maximum (?:model|allowed) length|max_model_len",
    r"(?:prompt|input) is too long|`inputs` tokens \+",
)
CONTEXT = re.compile(r"(?:context length(?: is| of)?|must be <=|\d+ \+ \d+ >) (\d+)")
CUT_OFF = _any_of(r"could not finish the message because max_tokens")
# Azure would filter the prompt again, so that is the problem's outcome, as a filtered reply is.
FILTERED_FOR_GOOD = _any_of(r"^content_filter$")
REFUSES_A_FIELD = _any_of(
    r"unsupported|not support|not allowed|not permitted|deprecated",
    r"unknown (?:parameter|name|field)|unrecognized|extra.forbidden",
)
# Fields that a server wants beside ours, though they change nothing.
COMPANIONS = {_any_of(r"top_p must be 1 when using greedy"): {"top_p": 1}}

# What happens in place of a field of ours that is refused.
INSTEAD_OF = {
    "max_tokens": "max_completion_tokens is sent instead",
    "temperature": "it samples at its own default",
    "stop": "its replies are cut after they arrive",
    "stream_options": "its streams report no tokens, which are estimated",
    "stream": "each reply is paid for in full",
    "system": "the instructions open the first turn",
    "n": "each sample is a call of its own",
}

# Servers that go on with an unfinished message, by the owner that they give each model.
CONTINUING_SERVERS = {"llamacpp", "vllm", "sglang"}
CONTINUE = {"continue_final_message": True, "add_generation_prompt": False}

OPEN_WEIGHTS = _any_of(r"oss\b")  # On an unknown server, these are self-hosted and have no price.
FLEX_SHARE = 0.5  # Where the list has no price of its own for that tier.
DOLLARS_A_TICK = 1e-10  # xAI's unit.
