"""Every benchmark, described once for all hosts."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from booststep_harness.console import say
from booststep_harness.errors import BoostStepError
from booststep_harness.problem import Problem
from booststep_harness.storage.downloads import Source, local_copy
from booststep_harness.storage.records import read_records

MATH500 = Source(
    url="https://media.githubusercontent.com/media/openai/prm800k/"
    "7ecc794703b2877f63226f2477a49b34f9b25163/prm800k/math_splits/test.jsonl",
    checksum="sha256:35dc41080a3680858b27fa7e0533d2d547825316fc5dafe5d316f4ccc5a06132",
    path="math500/test.jsonl",
)


@dataclass(frozen=True)
class Question:
    """A benchmark's problem with what the grader needs. Strategies see only the problem."""

    task: str
    id: str
    problem: Problem
    gold: str


@dataclass(frozen=True)
class Benchmark:
    locate: Callable[[], Path]
    id_field: str


def _published(source: Source) -> Path:
    if (copy := local_copy(source.path)) is None:
        return source.fetch()
    if not source.matches(copy.read_bytes()):
        say(f"Using {copy} from BOOSTSTEP_DATA. It differs from the published {source.url}")
    return copy


BENCHMARKS = {
    "math500": Benchmark(lambda: _published(MATH500), id_field="unique_id"),
    "booststep_demo": Benchmark(lambda: Path(__file__).with_name("demo.jsonl"), id_field="id"),
}


def load_questions(task: str) -> list[Question]:
    benchmark = BENCHMARKS[task]
    path = benchmark.locate()
    questions = [
        Question(
            task, row.text(benchmark.id_field), Problem(row.text("problem")), row.text("answer")
        )
        for row in read_records(path)
    ]
    if not questions:
        raise BoostStepError(f"{path} holds no problems. Replace or delete it.")
    return questions
