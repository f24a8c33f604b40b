"""Reading users' files, with failures put into words."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import BytesIO, TextIOWrapper
from pathlib import Path, PurePath
from typing import BinaryIO

from hitherto.errors import Error, FileError, LimitError, quoted

MAX_BYTES = 2**30


@dataclass(frozen=True)
class Upload:
    """A file's content, read already, that stands in for its path. `path` is never opened."""

    path: str
    data: bytes
    failure: str = ""
    """Why the file could not be read. It is raised when the content is asked for."""

    def __str__(self) -> str:
        return self.path


File = Path | Upload


def path_of(file: File) -> PurePath:
    """The path of a file or an upload, for its name and suffix rather than for opening."""
    return PurePath(str(file))


@contextmanager
def reading(path: File) -> Iterator[BinaryIO]:
    """Open a file or an upload as a binary stream. An `OSError` becomes a `FileError`."""
    try:
        with BytesIO(read_bytes(path)) if isinstance(path, Upload) else path.open("rb") as file:
            yield file
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from None


def read_bytes(path: File) -> bytes:
    """Read all of a file or an upload. A file larger than `MAX_BYTES` is refused."""
    if isinstance(path, Upload):
        if path.failure:
            raise FileError(path.failure)
        return path.data
    with reading(path) as file:
        if path.stat().st_size <= MAX_BYTES and len(data := file.read(MAX_BYTES + 1)) <= MAX_BYTES:
            return data
    raise LimitError(f"{path} is larger than the limit of {MAX_BYTES >> 30} GiB", "split it")


def text_lines(path: File, encoding: str | None, most_bytes: int) -> Iterator[str]:
    """A text file's lines, with their ends, decoded as `decode` would. A larger one is refused."""
    name, count = path_of(path).name, 0
    with reading(path) as file, _decoding(name, encoding, lambda: count):
        if isinstance(path, Path) and path.stat().st_size > most_bytes:
            raise LimitError(
                f"{path} is larger than the limit of {most_bytes >> 30} GiB", "split it"
            )
        text = TextIOWrapper(file, encoding or "utf-8-sig", newline="")
        for count, line in enumerate(iter(partial(text.readline, MAX_BYTES), ""), 1):
            if len(line) == MAX_BYTES:
                raise LimitError(f"{name}, line {count}: it is longer than {MAX_BYTES >> 30} GiB")
            yield line


def decode(name: str, data: bytes, encoding: str | None = None) -> str:
    """Decode a file's bytes, by default as UTF-8 with an optional BOM. `name` is for errors."""
    with _decoding(name, encoding, lambda: 0):
        return data.decode(encoding or "utf-8-sig")


@contextmanager
def _decoding(name: str, encoding: str | None, lines_read: Callable[[], int]) -> Iterator[None]:
    """Put into words a failure to decode a file, of which some whole lines may have been read."""
    try:
        yield
    except LookupError:
        raise FileError(f"there is no encoding {quoted(encoding)}") from None
    except UnicodeDecodeError as error:
        line = lines_read() + error.object.count(b"\n", 0, error.start) + 1
        hint = (
            "save it as UTF-8; or if the command has the option, give one like `--encoding cp1252` "
            "or `--encoding utf-16`"
        )
        raise FileError(f"{name}, line {line}: this is not {error.encoding} text", hint) from None
    except UnicodeError as error:
        raise FileError(f"{name} is not {encoding} text: {error}") from None


def uploaded(path: Path) -> Upload:
    """Read a file into an `Upload`. A failure is kept in it, and not raised."""
    try:
        return Upload(str(path.absolute()), read_bytes(path))
    except (FileError, LimitError) as error:
        return Upload(str(path), b"", str(error))


def checked_file(given: object) -> File:
    """Return a path or an upload, and refuse anything else.

    Text is never taken as a path below the handle, so that no client can name a file on the server.
    """
    if not isinstance(given, Path | Upload):
        raise FileError(f"a file is needed, not {type(given).__name__}")
    return given


@contextmanager
def read_as(name: str, kind: str) -> Iterator[None]:
    """Turn any failure of a library's reader into a `FileError`. Theirs have no common base."""
    try:
        yield
    except Error:
        raise
    except Exception as error:
        raise FileError(f"{name} cannot be read as {kind}: {error}") from None
