"""Text from outside, made fit to send, store and show."""


def encodable(text: str) -> str:
    """JSON can spell half a surrogate pair, which UTF-8 cannot. Each becomes a question mark."""
    return text.encode(errors="replace").decode()


def one_line(text: str) -> str:
    return " ".join(text.split())


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
