"""The graph's file and its checksum. Kùzu checks nothing, and crashes on a file that is damaged."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_64

GRAPH_FILE = "graph.kuzu"

_BLOCK = 2**20


class WrittenGraph(NamedTuple):
    """A graph's file as it was last written."""

    version: int
    """Its last commit."""
    checksum: int
    size: int
    modified: int


class GraphFile:
    """A generation's graph, which this process gives to Kùzu only if it is as it was written."""

    def __init__(self, folder: Path, written: WrittenGraph | None = None) -> None:
        self.path = folder / GRAPH_FILE
        self.written = written
        """None if it was left half written."""
        self._verdict: tuple[tuple[int, int], bool] | None = None

    @property
    def version(self) -> int:
        """The last commit that it was given, if it was written whole."""
        return self.written.version if self.written else -1

    def is_sound(self, read_again: bool = False) -> bool:
        """Whether it has its checksum. It is read again only if its size or time has changed."""
        if self.written is None or not self._is_closed():
            return False
        if read_again or not self._verdict or self._verdict[0] != self._stamp():
            self._verdict = self._stamp(), self._read() == self.written.checksum
            if self._verdict[1]:
                self.written = WrittenGraph(*self.written[:2], *self._verdict[0])
        return self._verdict[1]

    def seems_sound(self) -> bool:
        """Whether it is sound, unless it has rotted: it is not read if it has not been touched."""
        is_untouched = self.written and self._is_closed() and self.written[2:] == self._stamp()
        return bool(is_untouched and not self._verdict) or self.is_sound()

    def is_damaged(self, read_again: bool = False) -> bool:
        """Whether it was written whole, and has changed since."""
        return self.written is not None and self.path.is_file() and not self.is_sound(read_again)

    def note_written(self, version: int) -> None:
        """Take the checksum of the file that Kùzu has just closed, at a commit."""
        self.written = WrittenGraph(version, self._read(), *self._stamp())
        self._verdict = self._stamp(), True

    def _is_closed(self) -> bool:
        has_log = any(Path(f"{self.path}.{suffix}").exists() for suffix in ("wal", "shadow"))
        return self.path.is_file() and not has_log

    def _stamp(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    def _read(self) -> int:
        checksum = xxh3_64()
        with self.path.open("rb") as file:
            while block := file.read(_BLOCK):
                checksum.update(block)
        return checksum.intdigest() >> 1
