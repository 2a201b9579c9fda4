"""OpenCompass: our model, judge, datasets and summarizer. Configs import them by name."""

from booststep_harness.hosts.opencompass.datasets import GPQA, Benchmark, Math500
from booststep_harness.hosts.opencompass.judge import Judge
from booststep_harness.hosts.opencompass.model import BoostStep
from booststep_harness.hosts.opencompass.summarizer import Summarizer

__all__ = ["GPQA", "Benchmark", "BoostStep", "Judge", "Math500", "Summarizer"]
