"""run.json: a folder's format, and the identity that all work in it must share."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from booststep_harness.errors import BoostStepError
from booststep_harness.options import spelt
from booststep_harness.runs import contents
from booststep_harness.storage.files import replacing

FORMAT_VERSION = 3
MANIFEST = "run.json"
_UNSET: tuple[object, ...] = (None, {}, "auto")
_STEP_STRATEGIES = ("stepwise", "booststep", "lookahead", "tree")  # They once had only turns.
_DEFAULTS_OF_FORMAT_2 = {
    **{"max_tokens": 4096, "critic_max_tokens": 4096, "repairs": False},
    **{"retriever": "tfidf", "threshold": 0.7, "code": None},
}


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
    manifest |= {"identity": identity} if version > 2 else _migrated(identity)
    if identity.get("strategy") in _STEP_STRATEGIES and "continue_text" not in identity:
        manifest["identity"]["continue_text"] = False
        manifest["defaults"] = [*manifest.get("defaults", ()), "continue_text"]
    return dict(manifest)


def _migrated(identity: dict[str, Any]) -> dict[str, Any]:
    """Formats 1 and 2 leave out what was not yet an option, and do not say what was a default."""
    if identity.get("strategy") not in ("bank build", "dpmn prepare", "error analysis"):
        identity = {"revision": 1, "repairs": False, **identity}
    if "bank" in identity:
        has_query = identity["strategy"] in ("booststep", "tree")
        identity = {"retriever": "tfidf", "rank": 1, **identity}
        identity = {**({"query": "first_try"} if has_query else {}), **identity}
    if "critic_model" in identity:
        identity |= {"critic_temperature": 0.0, "critic_max_tokens": identity["max_tokens"]}
    defaults = [name for name, old in _DEFAULTS_OF_FORMAT_2.items() if identity.get(name) == old]
    return {"identity": identity, "defaults": defaults}


def differences(stored: Mapping[str, Any], identity: Mapping[str, Any]) -> list[str]:
    """An option that one of them lacks counts as not set."""

    def value(of: Mapping[str, Any], name: str) -> object:
        return None if of.get(name) in _UNSET else of[name]

    return [name for name in {**identity, **stored} if value(stored, name) != value(identity, name)]


def changes(stored: Mapping[str, Any], identity: Mapping[str, Any]) -> list[str]:
    def said(value: object) -> str:
        return "not set" if value in _UNSET else spelt(value)

    names = differences(stored, identity)
    if "strategy" in names:  # Its options then differ as a matter of course.
        names = [name for name in names if name in stored and name in identity and name != "code"]
    return [
        "  the strategy's code has been edited"
        if name == "code"
        else f"  {name} was {said(stored.get(name))} and is now {said(identity.get(name))}"
        for name in names
    ]


def write_manifest(
    folder: Path, identity: dict[str, Any], finished: bool, summary: dict[str, Any]
) -> None:
    manifest = {"format_version": FORMAT_VERSION, "finished": finished, "identity": identity}
    with replacing(folder / MANIFEST) as file:
        file.write(json.dumps({**manifest, **summary}, indent=2).encode() + b"\n")
