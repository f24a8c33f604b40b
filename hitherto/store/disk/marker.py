"""The marker: how far a generation had come, kept apart from the logs that a crash may cut."""

from __future__ import annotations

import struct
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from hitherto.store.disk.durability import sync_open, with_checksum
from hitherto.store.disk.graph_file import WrittenGraph

_FIELDS = struct.Struct("<Qqqqq")
_NONE = -1, 0, 0, 0


class Marked(NamedTuple):
    """What a generation's marker says."""

    version: int
    """The last commit that was acknowledged."""
    graph: WrittenGraph | None
    """None while the graph's file is being written."""


class Marker:
    """A few bytes that say how far a generation had come, so that a log cut short is noticed."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "marker"
        self._file: FileIO | None = None

    def read(self) -> Marked | None:
        """What it says; None if it is missing or damaged."""
        data = self.path.read_bytes() if self.path.is_file() else b""
        fields = data[: _FIELDS.size]
        if len(fields) < _FIELDS.size or data != with_checksum(fields):
            return None
        version, *graph = _FIELDS.unpack(fields)
        return Marked(version, None if tuple(graph) == _NONE else WrittenGraph(*graph))

    def write(self, marked: Marked, durably: bool = False) -> None:
        """Replace what it says. Unless it is synced, a power cut may leave it behind."""
        data = with_checksum(_FIELDS.pack(marked.version, *(marked.graph or _NONE)))
        if self._file is None:
            self._file = FileIO(self.path, "r+" if self.path.exists() else "w")
            self._file.truncate(len(data))
        self._file.seek(0)
        self._file.write(data)
        if durably:
            sync_open(self._file.fileno())

    def close(self) -> None:
        """Close its file."""
        if self._file:
            self._file.close()
        self._file = None
