"""Checksums of data, independent of how a file happens to spell it."""

import hashlib
import json


def digest(data: object) -> str:
    """The SHA-256 of JSON data. Stored run folders depend on this exact encoding."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()
