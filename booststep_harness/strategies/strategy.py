"""What every strategy provides."""

from abc import ABC, abstractmethod
from dataclasses import asdict
from typing import Any, ClassVar

from booststep_harness.bank.methods import METHODS
from booststep_harness.errors import BoostStepError
from booststep_harness.models.model import Model
from booststep_harness.problem import Problem, Solution
from booststep_harness.settings import Settings
from booststep_harness.storage.digest import digest
from booststep_harness.strategies.prompt_files import read_prompts
from booststep_harness.strategies.prompts import Prompts


class Strategy(ABC):
    # The options that it reads. Results record them, and a resumed run must repeat them.
    options: ClassVar[tuple[str, ...]] = ()
    # Above 0 for a strategy that needs its samples to differ.
    default_temperature: ClassVar[float] = 0.0
    default_retriever: ClassVar[str] = "tfidf"
    uses_critic: ClassVar[bool] = False

    def __init__(self, settings: Settings) -> None:
        """Loads what it needs, so that a missing file stops the run before the first call."""
        self.settings = settings
        self.prompts = read_prompts(settings.prompts) if settings.prompts else Prompts()
        # For each option that names some data, that data's `checksum` and any other facts.
        self.resources: dict[str, dict[str, Any]] = {}
        if settings.prompts:
            defaults = asdict(Prompts())
            changed = dict(sorted(asdict(self.prompts).items() - defaults.items()))
            self.resources["prompts"] = {"checksum": digest(changed), "changed": changed}

    @classmethod
    def completed(cls, settings: Settings) -> Settings:
        """The settings with this strategy's defaults. Raises where it cannot work with them."""
        given = settings.model_fields_set
        retriever = settings.retriever if "retriever" in given else cls.default_retriever
        defaults = {
            "temperature": cls.default_temperature,
            "retriever": retriever,
            "threshold": METHODS[retriever].threshold,
        }
        settings = settings.model_copy(update={k: v for k, v in defaults.items() if k not in given})
        if cls.default_temperature and not settings.temperature:
            raise BoostStepError(
                f"At temperature=0, strategy={settings.strategy} would pay for the same sample "
                f"several times. Raise it, or leave it out to get {cls.default_temperature}."
            )
        return settings

    @abstractmethod
    async def solve(self, problem: Problem, model: Model) -> Solution:
        """The same replies must lead to the same requests: resuming runs this again."""

    def close(self) -> None:  # noqa: B027 (most strategies hold nothing)
        """Releases what it holds."""
