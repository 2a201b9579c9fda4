"""Published files: found in BOOSTSTEP_DATA, or downloaded once and checked."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import requests

from booststep_harness.console import say
from booststep_harness.errors import BoostStepError
from booststep_harness.storage.files import home, replacing

_CONNECT_AND_READ_TIMEOUTS = (10, 60)


@dataclass(frozen=True)
class Source:
    url: str
    checksum: str  # "sha256:<hex>" or "git-blob:<hex>"
    path: str  # Under the downloads folder, and under BOOSTSTEP_DATA.

    def fetch(self) -> Path:
        """The published file, byte for byte."""
        stored = home() / "downloads" / self.path
        path = local_copy(self.path) or stored
        if not path.is_file():
            content = self._download(stored)
            with replacing(stored) as file:
                file.write(content)
        elif not self.matches(path.read_bytes()):
            raise BoostStepError(
                f"{path} is not the published file: its checksum is not {self.checksum}.\n"
                f"Delete it, or replace it with {self.url}"
            )
        return path

    def matches(self, content: bytes) -> bool:
        kind, expected = self.checksum.split(":")
        if kind == "git-blob":
            return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest() == expected
        return hashlib.sha256(content).hexdigest() == expected

    def _download(self, destination: Path) -> bytes:
        say(f"Downloading {self.url}")
        try:
            response = requests.get(self.url, timeout=_CONNECT_AND_READ_TIMEOUTS)
        except requests.RequestException as error:
            cause = f"the connection failed ({type(error).__name__})"
        else:
            if not response.ok:
                cause = f"the server answered HTTP {response.status_code}"
            elif not self.matches(response.content):
                cause = f"what arrived does not have the checksum {self.checksum}"
            else:
                return response.content
        raise BoostStepError(
            f"Could not download {self.url}: {cause}.\n"
            f"Try again, or fetch it another way and save it as {destination}"
        )


def local_copy(relative_path: str) -> Path | None:
    """The file at this path under BOOSTSTEP_DATA, if there is one."""
    if not (folder := os.environ.get("BOOSTSTEP_DATA")):
        return None
    root = Path(folder).expanduser()
    if not root.is_dir():
        raise BoostStepError(
            f"BOOSTSTEP_DATA is {root.absolute()}, which is not a folder. Correct it or unset it."
        )
    path = root / relative_path
    return path if path.is_file() else None
