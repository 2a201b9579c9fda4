"""run.json: a folder's format, and the settings that all work in it must share."""

import json
from pathlib import Path
from typing import Any

from booststep_harness.errors import BoostStepError
from booststep_harness.runs import contents
from booststep_harness.settings import Settings
from booststep_harness.storage.files import replacing

FORMAT_VERSION = 2  # Version 1 is the same without workers/, images/ and budget.json.
MANIFEST = "run.json"
_EARLIER_DEFAULTS = {"retriever": "tfidf", "repairs": False}
# A stored identity that lacks one of these was made with this value.
_IMPLIED = {"query": "first_try", "rank": 1, "prompts": None, **_EARLIER_DEFAULTS}


def identity_of_work(folder: Path) -> dict[str, Any] | None:
    """None where nothing is paid for yet, since any settings may then take the folder."""
    return stored_identity(folder) if contents.holds_calls(folder) else None


def stored_identity(folder: Path) -> dict[str, Any] | None:
    manifest = read_manifest(folder)
    return manifest and manifest["identity"]


def read_manifest(folder: Path) -> dict[str, Any] | None:
    path = folder / MANIFEST
    if not path.exists():
        return None
    try:
        manifest = json.loads(path.read_bytes())
        version, identity = manifest["format_version"], dict(manifest["identity"])
    except (ValueError, KeyError, TypeError):
        raise BoostStepError(
            f"{path} does not describe a run. Restore it, or choose another run_dir."
        ) from None
    if version not in range(1, FORMAT_VERSION + 1):
        raise BoostStepError(
            f"{folder} has format version {version}. Upgrade booststep-harness to open it."
        )
    return {**manifest, "identity": identity}


def kept_defaults(stored: dict[str, Any] | None, settings: Settings) -> dict[str, Any]:
    """The defaults that a folder was made with, so that the command which made it resumes it."""
    return {
        name: value
        for name, value in _EARLIER_DEFAULTS.items()
        if stored and name not in settings.model_fields_set and stored.get(name, value) == value
    }


def changes(stored: dict[str, Any], identity: dict[str, Any]) -> list[str]:
    stored = {**_IMPLIED, **stored}
    return [
        f"  {name} was {stored.get(name, 'unused')} and is now {value}"
        for name, value in identity.items()
        if stored.get(name) != value
    ]


def write_manifest(
    folder: Path, identity: dict[str, Any], finished: bool, summary: dict[str, Any]
) -> None:
    manifest = {"format_version": FORMAT_VERSION, "finished": finished, "identity": identity}
    with replacing(folder / MANIFEST) as file:
        file.write(json.dumps({**manifest, **summary}, indent=2).encode() + b"\n")
