"""The names in a store's directory."""

from __future__ import annotations

import re
from pathlib import Path

MANIFEST = "hitherto.json"
NEW_MANIFEST = "hitherto.json.new"
LOCK = "hitherto.lock"
_GENERATION = re.compile(r"generation-([1-9]\d*)")


def generation_folder(directory: Path, number: int) -> Path:
    """The folder that holds a generation's files."""
    return directory / f"generation-{number}"


def generations_in(directory: Path) -> set[int]:
    """The numbers of the generations that a directory has."""
    names = (_GENERATION.fullmatch(entry.name) for entry in directory.iterdir())
    return {int(name[1]) for name in names if name}


def is_part_of_a_store(file: Path) -> bool:
    """Whether a resolved path is a store's manifest, its lock, or in one of its generations."""
    if _GENERATION.fullmatch(file.parent.name.lower()):
        return (file.parent.parent / MANIFEST).exists()
    return file.name.lower() in (MANIFEST, LOCK) and bool(generations_in(file.parent))
