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


def _allow_new_claims(engine: Engine) -> None:
    """Format 2 adds descriptions, speakers' UTC offsets and failures of extraction to claims.

    No stored row changes. The number only keeps out a release that would lose those.
    """


MIGRATIONS: list[Callable[[Engine], None]] = [_allow_new_claims]
"""The first takes format 1 to format 2, and so on."""


def current_format() -> int:
    return len(MIGRATIONS) + 1


def migrate(old: Path, new: Path, format: int) -> None:
    for file in old.parent.glob(f"{old.name}*"):  # with any log that a crash left
        shutil.copyfile(file, new.with_name(file.name))
    with closing(Engine(new)) as engine:
        for migration in MIGRATIONS[format - 1 :]:
            migration(engine)
