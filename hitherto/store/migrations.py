"""Bringing a store of an earlier format up to date.

To change the format, append a function here, and keep a sample of the new format in the tests.
It works on a copy of the graph, which becomes the store only once every step has succeeded.
"""

from __future__ import annotations

import shutil
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from hitherto.store.engine import Engine

MIGRATIONS: list[Callable[[Engine], None]] = []
"""The first takes format 1 to format 2, and so on."""


def current_format() -> int:
    return len(MIGRATIONS) + 1


def migrate(old: Path, new: Path, format: int) -> None:
    for file in old.parent.glob(f"{old.name}*"):  # with any log that a crash left
        shutil.copyfile(file, new.with_name(file.name))
    with closing(Engine(new)) as engine:
        for migration in MIGRATIONS[format - 1 :]:
            migration(engine)
