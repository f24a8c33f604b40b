"""A large transaction's changes, kept on disk until it commits.

They are written twice, as they will be stored: to a journal's file, and to an index of their own.
The commit renames the one and copies the other. Until then the store is untouched, so a rollback or
a crash has nothing to undo, and other spaces' writers go on.
"""

from __future__ import annotations

import heapq
import secrets
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import Changes, Naming, R, StoredRow
from hitherto.progress import Stage
from hitherto.store.disk.delta import Commit, Delta
from hitherto.store.disk.directory import STAGED_FILES
from hitherto.store.disk.durability import check_room, sync_open, write_all
from hitherto.store.disk.index import layout
from hitherto.store.disk.index.reader import IndexReader, json_array
from hitherto.store.disk.index.row_writer import RowWriter
from hitherto.store.disk.index.writer import connect, uri
from hitherto.store.disk.journal import delta_record, ending_record
from hitherto.store.disk.snapshot import DiskSnapshot, IndexReads
from hitherto.store.keyed_changes import PAGE, SpaceChange
from hitherto.store.kuzu.tables import Position
from hitherto.store.lookups import NAMINGS, Lookup
from hitherto.store.port import EVER, Erasure, Filter, Head

T = TypeVar("T")

_SEQ = attrgetter("seq")
_SET_UP = f"""PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = OFF; PRAGMA temp_store = FILE;
    PRAGMA locking_mode = EXCLUSIVE; PRAGMA cache_size = -64000; BEGIN; {layout.SCHEMA}
    CREATE TABLE removed (key INTEGER PRIMARY KEY, kind);"""
_SLICES = 64


class _Savepoint(NamedTuple):
    journal_end: int
    deltas: int
    size: int
    spaces: dict[str, SpaceChange]
    counts: dict[str, int]


class DiskStaging(IndexReads):
    """The port's `Staging`. Its table `removed` has the keys of the committed rows it hides."""

    def __init__(
        self,
        folder: Path,
        base: DiskSnapshot,
        new_keys: Callable[[int], range],
        failure: Callable[[str, Exception], Exception],
    ) -> None:
        """Start with no change. `failure` words an error: the store "could not be" something."""
        self._base, self._new_keys, self._failure = base, new_keys, failure
        self._path = folder / STAGED_FILES.replace("*", secrets.token_hex(8))
        self._journal = self._path.with_suffix(".log").open("xb", buffering=0)
        self._db = connect(uri(self._path, "mode=rwc"))
        self._db.executescript(_SET_UP)
        self._reader = IndexReader(self._db)
        self._rows = RowWriter(self._reader, Position(), version=0)
        self._first_key = new_keys(0).start
        self._savepoints: list[_Savepoint] = []
        self._deltas = self._size = 0
        self._hides_any = False

    def add(self, changes: Changes) -> None:
        """Take more changes."""
        try:
            delta = Delta.of(changes, self, self._new_keys)
            for data in delta.encoded():
                check_room(self._path.parent, 3 * len(data))
                write_all(self._journal, delta_record(data))
                self._deltas, self._size = self._deltas + 1, self._size + len(data)
            self._hide(delta)
            self._rows.apply(delta)
        except (OSError, sqlite3.Error) as error:
            raise self._failure("written", error) from error

    def savepoint(self) -> int:
        """A mark to which it can be rolled back."""
        spaces = {space: SpaceChange(**vars(own)) for space, own in self._rows.spaces.items()}
        journal = self._journal.tell(), self._deltas, self._size
        self._read(lambda reader: reader.db.execute(f"SAVEPOINT s{len(self._savepoints)}"))
        self._savepoints.append(_Savepoint(*journal, spaces, dict(self._rows.counts)))
        return len(self._savepoints) - 1

    def roll_back(self, savepoint: int) -> None:
        """Undo all that has been added since a mark. If that fails, it cannot be committed."""
        journal_end, self._deltas, self._size, spaces, counts = self._savepoints[savepoint]
        self._rows = RowWriter(self._reader, Position(), version=0)
        self._rows.spaces.update(spaces)
        self._rows.counts.update(counts)
        try:
            self._db.execute(f"ROLLBACK TO s{savepoint}")
            self._journal.seek(journal_end)
            self._journal.truncate()
        except (OSError, sqlite3.Error):
            self._db.close()

    def rows(
        self, lookup: Lookup[R], space: str, terms: Collection[str], where: Filter = EVER
    ) -> list[R]:
        """The rows under any of the terms: the committed ones that it shows, then its own."""
        committed = self._shown(self._base.keyed(lookup, space, terms, where))
        return [*committed.values(), *self.keyed(lookup, space, terms, where).values()]

    def pages(
        self, lookup: Lookup[R], space: str, term: str, since: Head | None = None
    ) -> Iterator[dict[int, R]]:
        """The rows under a term by their keys, a page at a time."""
        yield from map(self._shown, self._base.pages(lookup, space, term, since))
        yield from super().pages(lookup, space, term, since)

    def count(
        self, lookup: Lookup[Any], space: str, term: str, predicate: str | None, cap: int
    ) -> int:
        """The committed count plus its own, up to `cap`. Removals are not deducted."""
        sought = lookup, space, term, predicate, cap
        return min(cap, self._base.count(*sought) + self._read(IndexReader.count_afresh, *sought))

    def latest_claims(self, space: str, term: str, before: Claim, count: int) -> list[Claim]:
        """The last few claims under a term that arrived before another, the newest first."""
        own = super().latest_claims(space, term, before, count)
        shown: list[Claim] = []
        while len(shown) < count and (more := self._base.latest_claims(space, term, before, count)):
            shown, before = [*shown, *self._shown_claims(more)], more[-1]
        return sorted([*own, *shown], key=_SEQ, reverse=True)[:count]

    def claims(self, space: str, seqs: Collection[int]) -> list[Claim]:
        """A space's claims with these sequence numbers."""
        return [*self._shown_claims(self._base.claims(space, seqs)), *super().claims(space, seqs)]

    def ledger(self, space: str, newest_first: bool = False) -> Iterator[Claim]:
        """A space's claims, in order of arrival or against it."""
        pages = map(self._shown, self._base.listed(Claim, space, newest_first))
        committed = (claim for page in pages for claim in page.values())
        own = super().ledger(space, newest_first)
        return iter(heapq.merge(committed, own, key=_SEQ, reverse=newest_first))

    def derived(self, space: str) -> Iterator[StoredRow]:
        """All of a space's rows but its claims."""
        committed = map(self._shown, self._base.derived_pages(space))
        for page in chain(committed, self.derived_pages(space)):
            yield from page.values()

    def spaces(self) -> list[str]:
        """The spaces that have claims here, or had them before."""
        own = (space for space, change in self._rows.spaces.items() if change.last_seq)
        return sorted({*own, *self._base.spaces()})

    def keys_of(self, rows: Collection[StoredRow]) -> dict[StoredRow, int]:
        """The keys of some derived rows, its own or committed."""
        own = self._read(IndexReader.find_keys, rows)
        return own | self._base.keys_of([row for row in rows if row not in own])

    def namings(self, space: str, ids: Collection[str]) -> Iterable[Naming]:
        """Every naming of some entities."""
        return self.rows(NAMINGS, space, ids)

    def as_commit(self, version: int, erasure: Erasure | None) -> Commit:
        """The commit of all that it has. It can no longer be read."""
        if self._db.in_transaction:
            self._db.execute("COMMIT")
        return Commit(version, erasure, self._size, list, staged=self)

    def as_journal(self, version: int, erasure: Erasure | None) -> Path:
        """End its journal's file with the commit's number, sync it, and return its path."""
        with self._journal as file:
            write_all(file, ending_record(version, erasure, self._deltas, self._size))
            sync_open(file.fileno())
        return Path(file.name)

    def attach_to(self, db: sqlite3.Connection) -> None:
        """Let a connection, which is in no transaction, read its index."""
        check_room(self._path.parent, 2 * self._path.stat().st_size)  # the index, and its log
        db.execute("ATTACH ? AS staged", (uri(self._path, "mode=ro&immutable=1"),))

    def detach_from(self, db: sqlite3.Connection) -> None:
        """Undo `attach_to`, if that was done."""
        with suppress(sqlite3.OperationalError):
            db.execute("DETACH staged")

    def copy_to(self, rows: RowWriter) -> None:
        """Make its changes to the index that it is attached to. Nothing is decoded but removals."""
        for kind, keys in self._hidden():
            rows.delete(dict(rows.reader.by_key(kind, keys)))
        rows.db.execute(
            """REPLACE INTO main.revision SELECT space, ?, key, replaced FROM staged.revision
            WHERE key < ?""",
            (rows.version, self._first_key),
        )
        with Stage("committing", 4 * _SLICES) as stage:
            for table, key in (
                ("row", "key"),
                ("block", "id"),
                ("extent", "space"),
                ("filing", "heading"),
            ):
                for bounds in self._slices(table, key):
                    own = f"SELECT * FROM staged.{table} WHERE {key} BETWEEN ? AND ?"
                    rows.db.execute(f"INSERT INTO main.{table} {own}", bounds)
                    stage.advance(1)
        rows.counts.update(self._rows.counts)
        for space, change in self._rows.spaces.items():
            rows.spaces[space].join(change)

    def close(self) -> None:
        """Delete its files. Doing so again is harmless."""
        self._db.close()
        self._journal.close()
        for file in self._path.parent.glob(f"{self._path.name}*"):
            file.unlink(missing_ok=True)

    def connection(self) -> sqlite3.Connection:
        """Its connection, which a forked child must never close."""
        return self._db

    def _read(self, read: Callable[..., T], *arguments: object) -> T:
        try:
            return read(self._reader, *arguments)
        except sqlite3.Error as error:
            raise self._failure("written", error) from error

    def _hide(self, delta: Delta) -> None:
        """Hide the committed rows that a delta changes. One that is updated is copied first."""
        for rows in delta.updated.values():
            committed = {key: row for key, row in rows.items() if key < self._first_key}
            self._rows.insert(self._rows.absent(committed) if committed else {})
        for part in (delta.deleted, delta.updated):
            for kind, rows in part.items():
                cells = [(key, layout.KINDS[kind]) for key in rows if key < self._first_key]
                self._db.executemany("INSERT OR IGNORE INTO removed VALUES (?, ?)", cells)
                self._hides_any = self._hides_any or bool(cells)

    def _hidden(self) -> Iterator[tuple[Any, list[int]]]:
        """The keys of the committed rows that it hides, a type and a page at a time."""
        for kind, code in layout.KINDS.items() if self._hides_any else ():
            found = self._db.execute("SELECT key FROM removed WHERE kind = ?", (code,))
            while page := found.fetchmany(PAGE):
                yield kind, [key for (key,) in page]

    def _shown(self, rows: dict[int, R]) -> dict[int, R]:
        """Those of some committed rows that it does not hide."""
        if not (rows and self._hides_any):
            return rows
        query = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT key FROM removed)"
        keys = self._read(lambda reader: reader.db.execute(query, (json_array(rows),)).fetchall())
        return {key: rows[key] for (key,) in keys}

    def _shown_claims(self, claims: Iterable[Claim]) -> Iterable[Claim]:
        return self._shown({-claim.seq: claim for claim in claims}).values()

    def _slices(self, table: str, key: str) -> Iterator[tuple[int, int]]:
        """Ranges that cover a table's keys, so that a copy shows progress and can be stopped."""
        query = f"SELECT (SELECT min({key}) FROM {table}), (SELECT max({key}) FROM {table})"
        [(first, last)] = self._db.execute(query)
        if first is not None:
            step = (last - first) // _SLICES + 1
            yield from ((low, min(last, low + step - 1)) for low in range(first, last + 1, step))
