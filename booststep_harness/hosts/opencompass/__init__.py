"""OpenCompass: our model, judge, datasets, evaluator and summarizer, for configs to import."""

from booststep_harness.hosts.opencompass.datasets import GPQA, Benchmark, Math500
from booststep_harness.hosts.opencompass.evaluator import ByRule
from booststep_harness.hosts.opencompass.judge import Judge
from booststep_harness.hosts.opencompass.model import BoostStep
from booststep_harness.hosts.opencompass.summarizer import Summarizer

__all__ = ["GPQA", "Benchmark", "BoostStep", "ByRule", "Judge", "Math500", "Summarizer"]
