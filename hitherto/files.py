"""Reading and writing users' files, with failures put into words."""

from __future__ import annotations

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from hitherto.errors import FileError, LimitError, quoted

MAX_BYTES = 2**30


@contextmanager
def reading(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from None


def read_bytes(path: Path) -> bytes:
    with reading(path) as file:
        if path.stat().st_size <= MAX_BYTES and len(data := file.read(MAX_BYTES + 1)) <= MAX_BYTES:
            return data
    raise LimitError(f"{path} is larger than the limit of {MAX_BYTES >> 30} GiB", "split it")


def decode(name: str, data: bytes, encoding: str | None = None) -> str:
    try:
        return data.decode(encoding or "utf-8-sig")
    except LookupError:
        raise FileError(f"there is no encoding {quoted(encoding)}") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        hint = "save it as UTF-8, or give its encoding, such as `--encoding cp1252` or `utf-16`"
        raise FileError(f"{name}, line {line}: this is not {error.encoding} text", hint) from None


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """The file at the path is the old one until the new one is whole."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        draft = target.with_name(f".{secrets.token_hex(8)}.part")
        try:
            with draft.open("xb") as file:
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror}") from None
