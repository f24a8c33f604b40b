"""Bringing a store of an earlier format up to date.

To change the format, append a function here, and keep a sample of the new format in the tests.
It works on a copy of the graph, which `backend.py` makes current once every step has succeeded.
"""

from __future__ import annotations

import shutil
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from hitherto.store.kuzu.engine import Engine


def _add_feeds_and_former_names(engine: Engine) -> None:
    """Add format 2's table for the rows of feeds, and its column for an entity's former names.

    Its claims have new kinds and fields too, which change no stored claim.
    """
    engine.alter("ALTER TABLE Naming ADD former STRING DEFAULT '[]'")
    engine.alter(
        """CREATE NODE TABLE Listing (key INT64, current BOOL, written INT64, space STRING,
        learned_at INT64, replaced_at INT64, body STRING, standing BOOL, PRIMARY KEY (key))"""
    )


MIGRATIONS: list[Callable[[Engine], None]] = [_add_feeds_and_former_names]
"""The first takes format 1 to format 2, and so on."""


def current_format() -> int:
    """The number of the format that this release writes."""
    return len(MIGRATIONS) + 1


def migrate(old: Path, new: Path, format: int) -> None:
    """Copy a graph of an earlier format to `new`, and bring the copy up to date."""
    for file in old.parent.glob(f"{old.name}*"):  # with any log that a crash left
        shutil.copyfile(file, new.with_name(file.name))
    with closing(Engine(new)) as engine:
        for migration in MIGRATIONS[format - 1 :]:
            migration(engine)
