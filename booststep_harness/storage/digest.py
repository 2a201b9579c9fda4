"""Checksums of data, independent of how a file happens to spell it."""

import hashlib
import json
from pathlib import Path


def digest(data: object) -> str:
    """The SHA-256 of JSON data. Stored run folders depend on this exact encoding."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
