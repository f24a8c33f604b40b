"""Zip archives, of which only the members that are asked for are unpacked."""

from __future__ import annotations

import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from io import BytesIO

from hitherto.errors import LimitError
from hitherto.files import File, path_of, read_as, reading

MAX_BYTES = 2**28


class Archive:
    """An open zip archive. Its `members` are its files, without folders and macOS's extras."""

    def __init__(self, name: str, archive: zipfile.ZipFile) -> None:
        self._name, self._archive = name, archive
        self._sizes = {
            member.filename: member.file_size
            for member in archive.infolist()
            if not member.filename.endswith("/") and "__MACOSX" not in member.filename
        }
        self.members = sorted(self._sizes)

    def read(self, member: str, size: int | None = None) -> bytes:
        """The bytes of a member, or only the first `size` of them."""
        with read_as(f"{self._name}/{member}", "a zip archive"), self._archive.open(member) as file:
            return file.read(self._sizes[member] if size is None else size)

    def check_size(self, members: Collection[str]) -> None:
        """Refuse to unpack these members if together they are larger than `MAX_BYTES`."""
        check_size(self._name, sum(self._sizes[member] for member in members))

    def reduced_to(self, members: Collection[str]) -> bytes:
        """The bytes of a copy of the archive, in which all members but these are empty."""
        self.check_size(members)
        with zipfile.ZipFile(data := BytesIO(), "w", zipfile.ZIP_DEFLATED) as copy:
            for member in self.members:
                copy.writestr(member, self.read(member) if member in members else b"")
        return data.getvalue()


@contextmanager
def opened(file: File) -> Iterator[Archive]:
    """Open a file as a zip archive, for the length of a `with` block."""
    name = path_of(file).name
    with reading(file) as stream:
        with read_as(name, "a zip archive"):
            archive = zipfile.ZipFile(stream)
        with archive:
            yield Archive(name, archive)


def check_size(name: str, size: int) -> None:
    """Refuse a file, or the content of an archive, that is larger than `MAX_BYTES`."""
    if size > MAX_BYTES:
        raise LimitError(f"{name} holds more than the limit of {MAX_BYTES >> 20} MiB", "split it")
