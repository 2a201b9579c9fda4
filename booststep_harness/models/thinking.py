"""Separates a reasoning model's thinking from what it says."""

from dataclasses import replace

from booststep_harness.models.chat import Reply

OPEN, CLOSE = "<think>", "</think>"


def split_thinking(content: str, opened_by_prompt: bool = False) -> tuple[str, str]:
    """The thinking with its tags, and the text after it.

    Some chat templates write the opening tag into the prompt, so the reply holds only the closing
    one, or neither if it was cut off.
    """
    thinking, closed, text = content.rpartition(CLOSE)
    if opened_by_prompt and not closed:
        return content, ""
    text, opened, unfinished = text.partition(OPEN)
    return thinking + closed + opened + unfinished, text.strip()


def stopped_while_thinking(reply: Reply) -> bool:
    """Whether a stop string fired inside the thinking, so that the call must be made again."""
    return bool(reply.thinking) and not reply.text and not reply.cut_off


def billed_with(stopped: Reply, whole: Reply) -> Reply:
    return replace(whole, tokens=stopped.tokens and whole.tokens and stopped.tokens + whole.tokens)
