"""A problem's picture: checked, named by its content, and encoded once."""

import base64
import hashlib
import io
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from booststep_harness.errors import BoostStepError
from booststep_harness.limits import IMAGE_BYTES
from booststep_harness.storage.files import replacing

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF")


@dataclass(frozen=True)
class Image:
    name: str  # The SHA-256 of the content, with the format as its ending.
    content: bytes = field(repr=False, compare=False)

    @classmethod
    def of(cls, content: bytes, place: str) -> "Image":
        import PIL.Image

        if len(content) > IMAGE_BYTES:
            raise BoostStepError(f"{place}: the image is over {IMAGE_BYTES:,} bytes. Shrink it.")
        try:
            kind = str(PIL.Image.open(io.BytesIO(content), formats=_FORMATS).format).lower()
        except (OSError, PIL.Image.DecompressionBombError):
            raise BoostStepError(f"{place}: not an image. Use {', '.join(_FORMATS)}.") from None
        # A camera's JPEG with a second frame is reported as MPO.
        return cls(f"{hashlib.sha256(content).hexdigest()}.{kind.replace('mpo', 'jpeg')}", content)

    @classmethod
    def read(cls, path: Path) -> "Image":
        try:
            with path.open("rb") as file:
                return cls.of(file.read(IMAGE_BYTES + 1), str(path))
        except OSError as error:
            raise BoostStepError(f"Cannot read {path}: {error.strerror}. Restore it.") from None

    @cached_property
    def data_url(self) -> str:
        kind = self.name.partition(".")[2]
        return f"data:image/{kind};base64,{base64.b64encode(self.content).decode()}"

    def stored_in(self, folder: Path) -> Path:
        path = folder / self.name
        if not path.exists():
            with replacing(path) as file:
                file.write(self.content)
        return path
