"""The names in a store's directory."""

from __future__ import annotations

import re
from pathlib import Path

MANIFEST = "hitherto.json"
LOCK = "hitherto.lock"
GENERATION = re.compile(r"generation-([1-9]\d*)")


def is_part_of_a_store(file: Path) -> bool:
    """Whether a resolved path is a store's manifest, its lock, or in one of its generations."""
    if GENERATION.fullmatch(file.parent.name.lower()):
        return (file.parent.parent / MANIFEST).exists()
    if file.name.lower() not in (MANIFEST, LOCK):
        return False
    return any(GENERATION.fullmatch(entry.name) for entry in file.parent.iterdir())
