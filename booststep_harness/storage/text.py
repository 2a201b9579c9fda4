"""Text from outside, made safe to send and to store."""


def encodable(text: str) -> str:
    """JSON can spell half a surrogate pair, which UTF-8 cannot. Each becomes a question mark."""
    return text.encode(errors="replace").decode()
