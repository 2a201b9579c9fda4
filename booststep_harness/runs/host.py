"""What a run needs to know about the harness that it is inside."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from booststep_harness.models.batch_backend import HostModels
from booststep_harness.runs.folder import Shard, resume_option


@dataclass(frozen=True)
class Host:
    models: HostModels | None = None
    shard: Shard = None
    option_for_folder: Callable[[Path], str] = resume_option  # How its users name a run folder.
    resume_flag: str | None = None  # Its own way to resume, where that finds the folder too.

    def resume_with(self, folder: Path) -> str:
        return self.resume_flag or self.option_for_folder(folder)


NO_HOST = Host()
