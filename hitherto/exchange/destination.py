"""Writing a file that a user has named: whole or not at all, and never over a store."""

from __future__ import annotations

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from hitherto.errors import FileError
from hitherto.store.file_names import is_part_of_a_store


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file to write atomically: the old one stays at the path until the new is whole."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        if is_part_of_a_store(target):
            hint = "name a file outside the store's directory"
            raise FileError(f"cannot write {path}: it is part of a store", hint)
        unfinished = target.with_name(f".{secrets.token_hex(8)}.part")
        try:
            with unfinished.open("xb") as file:
                yield file
            unfinished.replace(target)
        finally:
            unfinished.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror}") from None
