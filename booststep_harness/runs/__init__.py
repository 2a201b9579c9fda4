"""A run: the strategy, the models and the grader at work on a folder. Hosts call only this."""

from booststep_harness.runs.host import Host
from booststep_harness.runs.run import Run, check_before_running, current_identity
from booststep_harness.runs.summary import Result

__all__ = ["Host", "Result", "Run", "check_before_running", "current_identity"]
