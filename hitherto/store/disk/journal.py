"""The journal: the commits that Kùzu has yet to get. A commit is durable once it is synced here.

A commit is a record for each of its deltas, and then one that has its number and ends it.
"""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator
from functools import partial
from io import FileIO
from pathlib import Path
from zlib import crc32

import msgspec

from hitherto.compression import compressed, decompressed
from hitherto.store.disk.delta import Commit
from hitherto.store.disk.durability import sync, sync_open, write_all
from hitherto.store.port import Erasure

_HEADER = struct.Struct("<qQI")
"""A record's commit number, or one of the two marks below; its length; and its CRC-32."""
_DELTA, _COMPRESSED_DELTA = 0, -1
_WORTH_COMPRESSING = 2**18
_Ending = tuple[Erasure | None, int, int]
"""A commit's erasure, the number of its deltas, and their size."""
_encode = msgspec.msgpack.Encoder().encode
_decode_ending = msgspec.msgpack.Decoder(_Ending).decode


def delta_record(data: bytes) -> bytes:
    """The record of an encoded delta."""
    if len(data) > _WORTH_COMPRESSING:
        return _record(_COMPRESSED_DELTA, compressed(data))
    return _record(_DELTA, data)


def ending_record(version: int, erasure: Erasure | None, deltas: int, size: int) -> bytes:
    """The record that ends a commit of a number of deltas."""
    return _record(version, _encode((erasure, deltas, size)))


class Journal:
    """A generation's journal, in files that are each named after their first commit."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file: FileIO | None = None
        self._undo_to = 0
        self._adopted: Path | None = None

    def files(self) -> list[Path]:
        """Its files, oldest first."""
        return sorted(self._folder.glob("journal-*.log"))

    def append(self, commit: Commit) -> None:
        """Write a commit and sync it. If that or what follows it fails, call `undo`."""
        if commit.staged:
            self.close()
            self._adopted = self._path(commit.version)
            commit.staged.as_journal(commit.version, commit.erasure).replace(self._adopted)
            sync(self._folder)
            return
        if self._file is None:
            self._file = FileIO(self._path(commit.version), "w")
            self._undo_to = 0
            sync(self._folder)
        record, count = b"", 0
        for data in commit.encoded():
            write_all(self._file, record)
            record, count = delta_record(data), count + 1
        ending = ending_record(commit.version, commit.erasure, count, commit.size)
        write_all(self._file, record + ending)
        sync_open(self._file.fileno())

    def confirm(self) -> None:
        """Keep the commit that was last appended."""
        self._adopted = None
        if self._file:
            self._undo_to = self._file.tell()

    def undo(self) -> None:
        """Take back whatever has been appended and not confirmed."""
        if adopted := self._adopted:
            self._adopted = None
            adopted.unlink(missing_ok=True)
            sync(self._folder)
        if self._file:
            self._file.seek(self._undo_to)
            self._file.truncate()
            sync_open(self._file.fileno())

    def seal(self) -> list[Path]:
        """End the current file, so that the next commit starts another. Returns those so far."""
        self.close()
        return self.files()

    def close(self) -> None:
        """Close the file that is being written."""
        if self._file:
            self._file.close()
        self._file = None

    def sizes(self) -> dict[int, int]:
        """By number, the size of each commit that it has whole."""
        return {commit.version: commit.size for commit in self._commits(verify=True)}

    def commits(self, after: int, last: int) -> Iterator[Commit]:
        """The commits after one and up to another, in order. It raises if any is not whole."""
        for commit in self._commits(verify=False) if after < last else ():
            if commit.version == after + 1:
                yield commit
                if (after := commit.version) == last:
                    return
        if after < last:
            raise OSError(f"the journal has lost commit {after + 1}")

    def _path(self, version: int) -> Path:
        return self._folder / f"journal-{version:012}.log"

    def _commits(self, verify: bool) -> Iterator[Commit]:
        """Each commit that has all of its records. Unless told to `verify`, it reads no delta."""
        for path in self.files():
            starts: list[int] = []
            for start, version, data in _records(path, 0, skip_deltas=not verify):
                if version <= _DELTA:
                    starts += [] if data is None else [start]
                    continue
                if data is not None:
                    erasure, count, size = _decode_ending(data)
                    if count == len(starts):
                        yield Commit(version, erasure, size, partial(_deltas_at, path, starts))
                starts = []


def _record(version: int, data: bytes) -> bytes:
    return _HEADER.pack(version, len(data), crc32(data, version % 2**32)) + data


def _records(path: Path, start: int, skip_deltas: bool) -> Iterator[tuple[int, int, bytes | None]]:
    """The offset, number and bytes of each record from an offset on. Damaged bytes are None."""
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(start)
        while len(header := file.read(_HEADER.size)) == _HEADER.size:
            version, length, stated = _HEADER.unpack(header)
            if not 0 < length <= size - file.tell():
                return
            if skip_deltas and version <= _DELTA:
                file.seek(length, os.SEEK_CUR)
                yield start, version, b""
            else:
                data = file.read(length)
                yield start, version, data if crc32(data, version % 2**32) == stated else None
            start += _HEADER.size + length


def _deltas_at(path: Path, starts: list[int]) -> Iterator[bytes]:
    """The encoded deltas whose records are at some offsets, one after another."""
    records = _records(path, starts[0], skip_deltas=False) if starts else iter(())
    for _ in starts:
        _, mark, data = next(records, (0, 0, None))
        if data is None:
            raise OSError(f"{path.name} is damaged")
        yield decompressed(data) if mark == _COMPRESSED_DELTA else data
