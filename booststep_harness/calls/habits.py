"""What a model's replies have shown, and how that shapes its next call.

Nothing is guessed from a model's name. See docs/models.md.
"""

from dataclasses import replace

from booststep_harness.calls.chat import Reply, Request, Sending
from booststep_harness.calls.loops import is_hopeless
from booststep_harness.calls.thinking import was_opened_by_prompt

ROOM_TO_ANSWER = 4096
ROOM_TO_THINK = 32_768 + ROOM_TO_ANSWER
_SECONDS_FOR_AN_ANSWER = 600
_SECONDS_IN_THE_FLEX_QUEUE = 3600
_SHARE_THAT_REACHES_A_LIMIT = 0.9
_GROWTH_AFTER_A_CUT = 4
_UNSEEN_TOKENS = 32  # Marks and stop strings are billed and not shown.


class Habits:
    def __init__(self, knows_template: bool) -> None:
        self._knows_template = knows_template
        # Only a whole reply can show that thinking comes with no opening mark.
        self.is_known = knows_template
        self._thinks = self._may_think = self._hides_thinking = self._opens_thinking = False
        self._passes_limits = False
        self._longest = self._replies = 0

    def learn(self, reply: Reply, limit: int | None) -> None:
        self._replies += 1
        self._longest = max(self._longest, written := _written(reply))
        self._hides_thinking |= _hides_thinking(reply)
        self._passes_limits |= bool(reply.tokens and limit and written > limit + _UNSEEN_TOKENS)
        for choice in reply.choices:
            self._thinks |= self._hides_thinking or has_thought(choice)
            self._opens_thinking |= was_opened_by_prompt(choice.thinking)
            self.is_known |= self._thinks or choice.finish == "stop"
        self._may_think |= self._was_held_back(reply, limit)

    def read(self, reply: Reply) -> Reply:
        """A reply that was cut off inside thinking that the prompt opened has no mark at all."""
        if self._knows_template or not self._opens_thinking:
            return reply
        first, *others = (
            replace(c, thinking=c.text, text="") if c.cut_off and not c.thinking else c
            for c in reply.choices
        )
        return replace(first, others=tuple(others))

    def shaped(
        self, request: Request, least: int, is_tight: bool, timeout: float | None
    ) -> Sending:
        """`is_tight` where a high limit would hold other calls back. `least` follows a cut."""
        limit = request.max_tokens or ROOM_TO_ANSWER
        is_raised = not request.max_tokens and self._is_thinker
        if is_raised:
            limit = min(ROOM_TO_THINK, max(least, self._enough)) if is_tight else ROOM_TO_THINK
        may_stop = self._knows_template or (self.is_known and not self._thinks)
        # What unseen thinking a cancelled stream was billed for could only be guessed.
        may_cancel = self.is_known and not self._hides_thinking
        is_flex = request.fields.get("service_tier") == "flex"
        usual = _SECONDS_FOR_AN_ANSWER * max(1, limit / ROOM_TO_ANSWER)
        asked = {name: value for name, value in vars(request).items() if name != "key"}
        return Sending(
            **{
                **asked,
                "max_tokens": limit,
                "stop": request.stop if may_stop else (),
                "watch": request.watch if may_cancel else None,
            },
            timeout=timeout or max(usual, _SECONDS_IN_THE_FLEX_QUEUE * is_flex),
            opens_thinking=self._opens_thinking,
            ends_loops=is_raised and request.n == 1 and not self._hides_thinking,
        )

    def most_written(self, limit: int) -> int:
        """Some providers' limit leaves the thinking out."""
        return limit + self._enough * self._passes_limits

    def limit_to_try_again(
        self, request: Request, reply: Reply, limit: int | None, had_stop: bool
    ) -> int | None:
        """None where the reply stands. One that our own shaping has spoilt does not."""
        thought_only = (c.thinking and not c.text and not c.cut_off for c in reply.choices)
        if limit and had_stop and any(thought_only):
            return limit
        is_ours = request.max_tokens is None and limit is not None and limit < ROOM_TO_THINK
        if limit and is_ours and self._is_thinker and self._was_held_back(reply, limit):
            return limit * _GROWTH_AFTER_A_CUT
        return None

    @property
    def _is_thinker(self) -> bool:
        return self._thinks or (self._may_think and not self.is_known)

    @property
    def _enough(self) -> int:
        """The fewer replies there have been, the longer the next may be than any of them."""
        return max(ROOM_TO_ANSWER, round(self._longest * (2 + 8 / max(1, self._replies))))

    @staticmethod
    def _was_held_back(reply: Reply, limit: int | None) -> bool:
        """By that limit, and not by a loop, the context or the server's own cap."""
        is_cut = any(
            choice.finish == "length" and not is_hopeless(choice.thinking, choice.text)
            for choice in reply.choices
        )
        return (
            is_cut
            and limit is not None
            and (
                _written(reply) >= limit * _SHARE_THAT_REACHES_A_LIMIT
                or not (reply.tokens or reply.text)
            )
        )


def _written(reply: Reply) -> int:
    """About the tokens of its longest choice. Without a count, its characters stand in."""
    lengths = [len(choice.thinking + choice.text) for choice in reply.choices]
    if reply.tokens is None:
        return max(lengths)
    has_a_cut = any(choice.finish == "length" for choice in reply.choices)
    return reply.tokens.output // (1 if has_a_cut else len(lengths))


def has_thought(reply: Reply) -> bool:
    """With thinking turned off, some models still write an empty pair of marks."""
    return bool(reply.thinking) and "".join(reply.thinking.split()) != "<think></think>"


def _hides_thinking(reply: Reply) -> bool:
    """A token is at least a byte, and usually three or four."""
    if reply.tokens is None or (reply.tokens_are_estimated and (reply.text or reply.thinking)):
        return False
    thinking = sum(len(choice.thinking.encode()) for choice in reply.choices)
    shown = thinking + sum(len(choice.text.encode()) + _UNSEEN_TOKENS for choice in reply.choices)
    return reply.tokens.reasoning > thinking or reply.tokens.output > shown
