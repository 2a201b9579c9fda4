"""Self-consistency with 1, 2, 3 and more samples, until it has spent as much as the dearest arm.

Each vote begins with the samples of the one before, so all of them together cost what the last
does. As in the strategy, a vote stops drawing once its winner is certain.
"""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from booststep_harness.answers.symbolic import SymbolicChecker
from booststep_harness.answers.voting import Ballot
from booststep_harness.console import say
from booststep_harness.datasets import Question
from booststep_harness.runs import contents
from booststep_harness.runs.run import Run
from booststep_harness.runs.scores import sample_id
from booststep_harness.runs.spend import Spend, common_unit
from booststep_harness.runs.summary import Result

MOST_SAMPLES = 128


@dataclass
class Vote:
    question: Question
    ballot: Ballot
    samples: list[Result] = field(default_factory=list)

    @property
    def winner(self) -> Result:
        if self.ballot.leader:
            return self.samples[self.ballot.leader.voters[0]]
        return min(self.samples, key=lambda sample: sample.solution.cut_off)

    def to_draw(self, size: int) -> list[Question]:
        drawn = len(self.samples)
        numbers = range(drawn, drawn + self.ballot.fewest_to_decide(size - drawn))
        return [
            replace(self.question, id=sample_id(self.question.id, n), repeat=n) for n in numbers
        ]


def growing_votes(
    run: Run, questions: Sequence[Question], rivals: Mapping[str, Sequence[Spend]]
) -> Iterator[tuple[int, list[Vote]]]:
    """Each size, with the votes of the tasks that still had less than a rival's spend."""
    folder = Path(run.summary()["run_dir"])
    with closing(SymbolicChecker()) as checker:
        votes = [Vote(q, Ballot(q.problem.options, checker)) for q in questions if q.task in rivals]
        for size in range(1, MOST_SAMPLES + 1):
            say(f"Self-consistency at the same spend: a vote of {size}")
            while wanted := [(vote, each) for vote in votes for each in vote.to_draw(size)]:
                results = run.evaluate([question for _, question in wanted])
                asyncio.run(_cast([vote for vote, _ in wanted], results))
            yield size, votes
            if not (votes := _still_cheaper(votes, rivals, folder)):
                return


async def _cast(votes: Sequence[Vote], results: Sequence[Result]) -> None:
    for vote, result in zip(votes, results, strict=True):
        await vote.ballot.cast(len(vote.samples), result.grade.answer)
        vote.samples.append(result)


def _still_cheaper(
    votes: Sequence[Vote], rivals: Mapping[str, Sequence[Spend]], folder: Path
) -> list[Vote]:
    traces = contents.latest_records(folder, "traces")

    def is_cheaper(task: str) -> bool:
        samples = (each for vote in votes if vote.question.task == task for each in vote.samples)
        spent = Spend.of(traces[task, sample.question.id] for sample in samples)
        unit = common_unit([spent, *rivals[task]])
        return any(spent.in_unit(unit) < rival.in_unit(unit) for rival in rivals[task])

    tasks = set(filter(is_cheaper, {vote.question.task for vote in votes}))
    return [vote for vote in votes if vote.question.task in tasks]
