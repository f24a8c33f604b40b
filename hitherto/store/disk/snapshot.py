"""The port's snapshot of a store on disk: a reader of the index, mended if that is damaged."""

from __future__ import annotations

import sqlite3
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import Any, Protocol, TypeVar

from hitherto.errors import StoreError
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import R, StoredRow
from hitherto.store.disk.index.layout import LISTED, is_damage
from hitherto.store.disk.index.reader import IndexReader
from hitherto.store.disk.index.writer import Index
from hitherto.store.keyed_changes import PAGE
from hitherto.store.lookups import ALL, LOOKUPS, Lookup
from hitherto.store.port import EVER, Filter, Head, Prefetch, SearchIndexId

T = TypeVar("T")

_FIRST_PAGE = 200


def rebuilt() -> StoreError:
    """The error for a call that cannot go on from what it read before the index was mended."""
    return StoreError("the index was damaged, and has been rebuilt", "make the call again")


class IndexKeeper(Protocol):
    """What a snapshot needs of its store."""

    @property
    def index(self) -> Index:
        """The current index."""

    def mend(self, index: Index, error: Exception) -> None:
        """Replace an index that has proved damaged."""

    def failure(self, verb: str, error: Exception) -> StoreError:
        """The error that says that the store "could not be" `verb`."""


class IndexReads(ABC):
    """The port's reads of rows, made of an index's, which are each of one page at most."""

    def prefetch(self, space: str, wanted: Prefetch) -> None:  # noqa: B027
        """Do nothing, since a read of SQLite takes microseconds."""

    def keyed(
        self, lookup: Lookup[R], space: str, terms: Collection[str], where: Filter = EVER
    ) -> dict[int, R]:
        """By key, the rows filed under any of the terms."""
        return self._read(IndexReader.rows, lookup, space, terms, where)

    def pages(
        self, lookup: Lookup[R], space: str, term: str, since: Head | None = None
    ) -> Iterator[dict[int, R]]:
        """The rows under a term by their keys, a page at a time; or those added since a head."""
        if lookup.paged_only:
            yield from self.listed(lookup.row, space, False, since.last_key if since else 0)
            return
        place = None
        while True:
            page, place = self._read(IndexReader.page, lookup, space, term, since or Head(), place)
            if place is None:
                return
            yield page

    def latest_claims(self, space: str, term: str, before: Claim, count: int) -> list[Claim]:
        """The last few claims under a term that arrived before another, the newest first."""
        return self._read(IndexReader.latest_claims, space, term, before.seq, count)

    def by_key(self, kind: type[R], space: str, keys: Collection[int]) -> dict[int, R]:
        """Those of a space's rows of one type that have these keys."""
        found = self._read(IndexReader.by_key, kind, keys)
        return {key: row for key, row in found.items() if row.space == space}

    def claims(self, space: str, seqs: Collection[int]) -> list[Claim]:
        """A space's claims with these sequence numbers."""
        return list(self.by_key(Claim, space, [-seq for seq in seqs]).values())

    def listed(
        self, kind: type[R], space: str, newest_first: bool, after: int = 0
    ) -> Iterator[dict[int, R]]:
        """A space's rows of one of the `LISTED` types, in order, a page at a time."""
        past: int | None = sys.maxsize if newest_first else after
        count = _FIRST_PAGE
        while past is not None:
            page, past = self._read(IndexReader.listed, kind, space, past, newest_first, count)
            count = min(PAGE, 2 * count)
            yield page

    def ledger(self, space: str, newest_first: bool = False) -> Iterator[Claim]:
        """A space's claims, in order of arrival or against it."""
        for page in self.listed(Claim, space, newest_first):
            yield from page.values()

    def derived_pages(self, space: str) -> Iterator[dict[int, Any]]:
        """All of a space's rows in this index but its claims, a page at a time."""
        for kind, (lookup, *_) in LOOKUPS.items():
            if kind not in LISTED:
                yield from IndexReads.pages(self, lookup, space, ALL)
            elif kind is not Claim:
                yield from self.listed(kind, space, newest_first=False)

    @abstractmethod
    def _read(self, read: Callable[..., T], *arguments: object) -> T:
        """Call a method of its `IndexReader`."""


class DiskSnapshot(IndexReads):
    """One commit of a store on disk. A failure to read it is a `StoreError`."""

    def __init__(self, store: IndexKeeper) -> None:
        self._store = store
        self._reader: IndexReader | None = None
        self._damaged: tuple[Index, IndexReader] | None = None
        """What it read until that was mended. The new index lacks the arrays that are in use."""
        self.move_on()

    def move_on(self) -> None:
        """Become a snapshot of the latest commit."""
        self.close()
        while self._reader is None:
            self._index = self._store.index
            try:
                self._reader = self._index.lend()
            except sqlite3.Error as error:
                if self._index is self._store.index:  # or else a compaction has just deleted it
                    self._mend(error)

    def close(self) -> None:
        """Let go of the snapshot."""
        reader, self._reader = self._reader, None
        if reader:
            self._index.take_back(reader)
        damaged, self._damaged = self._damaged, None
        if damaged:
            damaged[0].take_back(damaged[1])

    def head(self, space: str) -> Head:
        """How far a space had come."""
        return self._read(IndexReader.head, space)

    def rows(
        self, lookup: Lookup[R], space: str, terms: Collection[str], where: Filter = EVER
    ) -> list[R]:
        """The rows filed under any of the terms, each once."""
        return list(self._read(IndexReader.rows, lookup, space, terms, where).values())

    def count(
        self, lookup: Lookup[Any], space: str, term: str, predicate: str | None, cap: int
    ) -> int:
        """How many rows are filed under a term, up to `cap`."""
        return self._read(IndexReader.count, lookup, space, term, predicate, cap)

    def derived(self, space: str) -> Iterator[StoredRow]:
        """All of a space's rows but its claims."""
        for page in self.derived_pages(space):
            yield from page.values()

    def spaces(self) -> list[str]:
        """The spaces that have claims, in order."""
        return self._read(IndexReader.spaces)

    def keys_of(self, rows: Collection[StoredRow]) -> dict[StoredRow, int]:
        """The keys of some derived rows, all of which it has."""
        return self._read(IndexReader.keys_of, rows)

    def revisions(self, space: str, since: Head) -> dict[int, int]:
        """By key, the new `replaced_at` of each row that has changed since a head."""
        return self._read(IndexReader.revisions, space, since)

    def all_vectors(self, space: str, items: Collection[str]) -> dict[str, dict[int, bytes]]:
        """By model and key, every embedding that is kept of the items with these ids."""
        return self._read(IndexReader.all_vectors, space, items)

    def vectors(self, model: str, space: str, keys: Collection[int]) -> dict[int, bytes]:
        """Those of a model's embeddings that are kept under these keys."""
        return self._read(IndexReader.vectors, model, keys)

    def manifest(self, index: SearchIndexId) -> bytes | None:
        """The list of a search index's segments that was last kept, if one was."""
        return self._read(IndexReader.manifest, index)

    def arrays(
        self, index: SearchIndexId, segment: str, names: Collection[str]
    ) -> dict[str, bytes]:
        """Those of a segment's arrays that are kept, and sound."""
        found = self._read(IndexReader.arrays, index, segment, names)
        if self._damaged and not found:
            with suppress(sqlite3.Error):
                return self._damaged[1].arrays(index, segment, names)
        return found

    def _read(self, read: Callable[..., T], *arguments: object) -> T:
        """Make a read. If the index proves damaged, it is made again on a new one."""
        assert self._reader, "the snapshot is closed"
        try:
            return read(self._reader, *arguments)
        except sqlite3.Error as error:
            index, reader, self._reader = self._index, self._reader, None
            try:
                self._mend(error)
            finally:
                self.move_on()
                self._damaged = index, reader
        assert self._reader
        if self._reader.version != reader.version:
            raise rebuilt()
        try:
            return read(self._reader, *arguments)
        except sqlite3.Error as error:
            raise self._store.failure("read", error) from error

    def _mend(self, error: sqlite3.Error) -> None:
        if not is_damage(error):
            raise self._store.failure("read", error) from error
        self._store.mend(self._index, error)
