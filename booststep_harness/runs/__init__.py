"""A run: the strategy, the models and the grader at work on a folder. Hosts call only this."""

from booststep_harness.runs.folder import resume_option
from booststep_harness.runs.run import Run, check_before_running
from booststep_harness.runs.summary import Result

__all__ = ["Result", "Run", "check_before_running", "resume_option"]
