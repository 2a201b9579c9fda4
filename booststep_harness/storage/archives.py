"""Files inside a published zip or tar archive."""

import shutil
import tarfile
import zipfile
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from booststep_harness.storage.downloads import Source
from booststep_harness.storage.files import home, writing_to


def unpacked(archive: Source, members: str) -> list[Path]:
    """The files whose paths match a pattern, unpacked once and without their folders."""
    folder = home() / "unpacked" / archive.path / members.replace("*", "all")
    if not folder.is_dir():
        packed = archive.fetch()
        with writing_to(folder):
            folder.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=folder.parent) as parent:
                (draft := Path(parent, "draft")).mkdir()
                for name, content in _matching(packed, members):
                    with content, (draft / PurePosixPath(name).name).open("wb") as file:
                        shutil.copyfileobj(content, file)
                if not folder.is_dir():  # Another process may have been quicker.
                    draft.rename(folder)
    return sorted(folder.iterdir())


def _matching(path: Path, members: str) -> Iterator[tuple[str, IO[bytes]]]:
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as zipped:
            yield from ((n, zipped.open(n)) for n in zipped.namelist() if fnmatch(n, members))
        return
    with tarfile.open(path) as tar:
        for member in tar:
            if fnmatch(member.name, members) and (content := tar.extractfile(member)):
                yield member.name, content
