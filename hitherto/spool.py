"""Sequences and sets that may be too large for memory. Small ones never leave it.

What does not fit goes to temporary files that have no name, so not even a crash leaves them behind.
"""

from __future__ import annotations

import heapq
import io
import json
import pickle
import sqlite3
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, groupby, islice
from tempfile import TemporaryFile, gettempdir
from typing import IO, Any, Generic, TypeVar

from hitherto.compression import compressed, decompressed
from hitherto.errors import FileError

T = TypeVar("T")

PART = 30_000
"""How many items are held in memory at once."""

_HEAVIEST_PART = 2**25
_CHUNK = 250  # the items of a part that are read at a time


def in_parts(items: Iterable[T], weigh: Callable[[T], int] | None = None) -> Iterator[list[T]]:
    """The items in lists of `PART`; or of fewer, if they `weigh` tens of megabytes."""
    items = iter(items)
    while True:
        part: list[T] = []
        weight = 0
        while weight < _HEAVIEST_PART and (
            chunk := list(islice(items, min(_CHUNK, PART - len(part))))
        ):
            part += chunk
            weight += sum(map(weigh, chunk)) if weigh else 0
        if not part:
            return
        yield part


class Spool(Generic[T]):
    """A sequence that is written a part at a time, and can then be read any number of times."""

    def __init__(
        self,
        parts: Iterable[list[T]] = (),
        key: Callable[[T], Any] | None = None,
        shared: Sequence[object] = (),
    ) -> None:
        """With a `key`, it is read in that order, and ties in the order of writing.

        `shared` has the objects in its items that are kept as they are, and are not pickled.
        """
        self._key, self._shared = key, shared
        self._last: list[T] = []
        self._stored: list[list[tuple[int, int]]] = []
        """For each earlier part, the offset and the length of each of its chunks."""
        self._file: IO[bytes] | None = None
        self._size = 0
        for part in parts:
            self.add(part)

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[T]:
        if self._key is None:
            return chain(*map(self._read, self._stored), self._last)
        last = sorted(self._last, key=self._key)
        return iter(heapq.merge(*map(self._read, self._stored), last, key=self._key))

    @property
    def is_whole(self) -> bool:
        """Whether all of it is in memory, as one part."""
        return not self._stored

    def add(self, part: list[T]) -> None:
        """Add a part at the end."""
        if part and self._last:
            self._write(sorted(self._last, key=self._key) if self._key else self._last)
        self._last, self._size = part or self._last, self._size + len(part)

    def parts(self) -> Iterator[list[T]]:
        """Its items in order, a part at a time."""
        if self._key is None:
            yield from (list(self._read(chunks)) for chunks in self._stored)
            yield from filter(None, [self._last])
            return
        items, size = iter(self), -(-self._size // (len(self._stored) + 1))
        while part := list(islice(items, size)):
            yield part

    def groups(self, key: Callable[[T], Any]) -> Iterator[list[T]]:
        """Its items in parts that never divide those with one key. Its order starts by that key."""
        part: list[T] = []
        for _, group in groupby(self, key):
            part += group
            if len(part) >= PART:
                yield part
                part = []
        yield from filter(None, [part])

    def _write(self, part: list[T]) -> None:
        numbers = {id(one): number for number, one in enumerate(self._shared)}
        by_number = {type(one): lambda one: (_shared, (numbers[id(one)],)) for one in self._shared}
        chunks = []
        with _scratch_space():
            if self._file is None:
                self._file = TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            for start in range(0, len(part), _CHUNK):
                pickler = pickle.Pickler(pickled := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
                pickler.dispatch_table = by_number
                pickler.dump(part[start : start + _CHUNK])
                offset = self._file.seek(0, io.SEEK_END)
                chunks.append((offset, self._file.write(compressed(pickled.getbuffer()))))
            self._file.flush()
        self._stored.append(chunks)

    def _read(self, chunks: list[tuple[int, int]]) -> Iterator[T]:
        assert self._file
        for offset, length in chunks:
            self._file.seek(offset)
            yield from _Unpickler(decompressed(self._file.read(length)), self._shared).load()


def _shared(number: int) -> None:
    """Stands, in a pickle, for the shared object with a number."""


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, shared: Sequence[object]) -> None:
        super().__init__(io.BytesIO(data))
        self._shared = shared

    def find_class(self, module: str, name: str) -> Any:
        is_shared = (module, name) == (__name__, _shared.__name__)
        return self._shared.__getitem__ if is_shared else super().find_class(module, name)


class ScratchMap:
    """Integers by text, like a `dict` with 0 for what it lacks."""

    def __init__(self) -> None:
        self._recent: dict[str, int] = {}
        self._db: sqlite3.Connection | None = None

    def __getitem__(self, key: str) -> int:
        if key in self._recent or self._db is None:
            return self._recent.get(key, 0)
        with _scratch_space():
            found = self._db.execute("SELECT value FROM map WHERE key = ?", (key,)).fetchall()
        return found[0][0] if found else 0

    def __setitem__(self, key: str, value: int) -> None:
        self._recent[key] = value
        self._limit()

    def increment(self, key: str) -> int:
        """Add one to a key's value, and return that."""
        self[key] = value = self[key] + 1
        return value

    def unseen(self, keys: Iterable[str]) -> list[str]:
        """Those of some keys that it lacks, each once. From now on it has them."""
        new = [key for key in dict.fromkeys(keys) if key not in self._recent]
        if self._db and new:
            query = (
                "SELECT key FROM json_each(?) AS new WHERE new.value NOT IN (SELECT key FROM map)"
            )
            with _scratch_space():
                new = [new[place] for (place,) in self._db.execute(query, (json.dumps(new),))]
        self._recent |= dict.fromkeys(new, 1)
        self._limit()
        return new

    def _limit(self) -> None:
        if len(self._recent) <= 2 * PART:
            return
        with _scratch_space():
            if self._db is None:
                self._db = sqlite3.connect("", check_same_thread=False)
                weakref.finalize(self, self._db.close)
                self._db.executescript(
                    """PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000;
                    CREATE TABLE map (key PRIMARY KEY, value) WITHOUT ROWID"""
                )
            self._db.executemany("REPLACE INTO map VALUES (?, ?)", sorted(self._recent.items()))
        self._recent = {}


@contextmanager
def _scratch_space() -> Iterator[None]:
    """Put into words a failure to use a temporary file."""
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        hint = "make room there, or set TMPDIR to another folder"
        raise FileError(f"cannot write a temporary file in {gettempdir()}: {cause}", hint) from None
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise FileError(f"a value is of a kind that cannot be set aside: {error}") from None
