"""What every strategy provides."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from booststep_harness.models.model import Model
from booststep_harness.problem import Problem, Solution
from booststep_harness.settings import Settings


class Strategy(ABC):
    # The options that it reads. Results record them, and a resumed run must repeat them.
    options: ClassVar[tuple[str, ...]] = ()

    def __init__(self, settings: Settings) -> None:
        """Loads what it needs, so that a missing file stops the run before the first call."""
        self.settings = settings

    def resources(self) -> dict[str, dict[str, Any]]:
        """For each option that names some data, that data's `checksum` and any other facts."""
        return {}

    @abstractmethod
    async def solve(self, problem: Problem, model: Model) -> Solution:
        """The same replies must lead to the same requests: resuming runs this again."""
