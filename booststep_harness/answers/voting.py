"""A plurality vote in which equivalent answers count together."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from booststep_harness.answers.choices import choose
from booststep_harness.answers.symbolic import SymbolicChecker


@dataclass
class Candidate:
    answer: str
    voters: list[int] = field(default_factory=list)


class Ballot:
    def __init__(self, options: Sequence[str], checker: SymbolicChecker) -> None:
        self.candidates: list[Candidate] = []
        self._options = options
        self._checker = checker

    async def cast(self, voter: int, answer: str | None) -> None:
        """No answer is an abstention."""
        if answer is not None:
            candidate = await self._checker.in_background(lambda: self._candidate_for(answer))
            candidate.voters.append(voter)

    @property
    def leader(self) -> Candidate | None:
        """A tie goes to the answer that was given first."""
        return max(self.candidates, key=lambda candidate: len(candidate.voters), default=None)

    def fewest_to_decide(self, remaining: int) -> int:
        """How many of the remaining votes must be drawn before the winner can be certain."""
        tallies = [*(len(candidate.voters) for candidate in self.candidates), 0, 0]
        first = tallies.index(max(tallies))
        # What the leader needs to have, if each remaining vote went to its best-placed rival.
        to_beat = max(t + (n < first) for n, t in enumerate(tallies) if n != first) + remaining
        # A vote that the leader gets is also one that its rival does not.
        return min(remaining, max(0, (to_beat - tallies[first] + 1) // 2))

    def _candidate_for(self, answer: str) -> Candidate:
        letter = choose(answer, self._options, self._checker).letter if self._options else None
        for candidate in self.candidates:
            if candidate.answer == letter or (
                letter is None and self._checker.equal(candidate.answer, answer)
            ):
                return candidate
        self.candidates.append(Candidate(letter or answer))
        return self.candidates[-1]
