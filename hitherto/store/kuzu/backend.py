"""The port on embedded Kùzu, in a directory or in memory."""

from __future__ import annotations

import logging
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import astuple, replace

from hitherto.errors import StoreError
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import Changes, R, StoredRow
from hitherto.store.kuzu import cypher, migrations
from hitherto.store.kuzu.directory import Directory, Manifest, creating
from hitherto.store.kuzu.generation import GRAPH_FILE, Generation
from hitherto.store.kuzu.index import Index
from hitherto.store.lookups import Lookup
from hitherto.store.port import EVER, Filter, Head, Settings

_FAILURES = (OSError, RuntimeError, sqlite3.Error, msgspec.DecodeError)
_Reasoned = dict[str, dict[int, Claim]]
"""The claims that have a `because`, by space and sequence number."""


class KuzuStore:
    """The `Store` of the port, on Kùzu. A failure of its files or engines is a `StoreError`.

    Reads may run side by side. The caller keeps a write apart from everything else.
    """

    def __init__(self, path: Path | None, settings: Settings, read_only: bool = False) -> None:
        """Open or create the store at a path; with no path, make one in memory.

        `settings` are for a new store. One that exists keeps its own.
        """
        self.settings = settings
        self.read_only = read_only
        self._name = f"the store at {path}" if path else "the store in memory"
        self._directory = None
        self._reasoned: _Reasoned | None = None
        with self._failing("opened"):
            if path is None:
                self._current = Generation(None, create=True)
                return
            self._directory = Directory(path, read_only)
            try:
                if read_only and not self._ready_to_read():
                    self._recover()
                self._current = self._open()
            except BaseException:
                self._directory.unlock()
                raise

    @property
    def head(self) -> Head:
        """How far the ledger has come, as the index has it."""
        return self._current.index.head

    def rows(
        self, lookup: Lookup[R], space: str, terms: Collection[str], where: Filter = EVER
    ) -> list[R]:
        """The rows filed under any of the terms, read from the index."""
        try:
            return self._current.indexed(Index.rows, lookup, space, terms, where)
        except _FAILURES as error:
            raise self._failure("read", error) from error

    def count(
        self, lookup: Lookup[Any], space: str, term: str, predicate: str | None, cap: int
    ) -> int:
        """How many rows the index has under a term, up to `cap`."""
        try:
            return self._current.indexed(Index.count, lookup, space, term, predicate, cap)
        except _FAILURES as error:
            raise self._failure("read", error) from error

    def latest_claims(self, space: str, term: str, before: Claim, count: int) -> list[Claim]:
        """The last few claims under a term that arrived before another, the newest first."""
        with self._failing("read"):
            return self._current.indexed(Index.latest_claims, space, term, before.seq, count)

    def claims(self, seqs: Collection[int]) -> list[Claim]:
        """The claims with these sequence numbers, read from Kùzu: the index lacks most claims."""
        with self._failing("read"):
            return self._current.engine.claims(seqs)

    def claims_with_reason(self, space: str) -> Mapping[int, Claim]:
        """The claims that have a `because`, by their sequence numbers.

        No lookup files them, so one scan finds those of all spaces, and commits add to them.
        """
        if self._reasoned is None:
            with self._failing("read"):
                self._reasoned = _with_reasoned({}, self._current.engine.claims_with_reason())
        return self._reasoned.get(space, {})

    def ledger(self, after: int = 0) -> Iterator[Claim]:
        """Every claim after a sequence number, in order of arrival, read from Kùzu."""
        with self._failing("read"):
            yield from self._current.engine.ledger(after, self.head.seq)

    def vectors(self, model: str, space: str) -> list[tuple[bytes, bytes]]:
        """The blocks of embeddings that the index has cached for a model and a space."""
        with self._failing("read"):
            return self._current.indexed(Index.vectors, model, space)

    def keep_vectors(self, model: str, space: str, keys: bytes, data: bytes) -> None:
        """Cache a block of embeddings in the index. A read-only store keeps nothing."""
        with self._failing("written"):
            if not self.read_only:
                self._current.index.keep_vectors(model, space, keys, data)

    def cypher(
        self, query: str, parameters: Mapping[str, Any], max_rows: int, max_seconds: float
    ) -> tuple[list[str], list[list[Any]]]:
        """The columns and rows of a caller's query, which may only read."""
        return cypher.read(self._current.engine.database, query, parameters, max_rows, max_seconds)

    def commit(self, changes: Changes, head: Head) -> None:
        """Apply all of the changes to the current generation, or raise and apply none."""
        reasoned, self._reasoned = self._reasoned, None  # after a failure, they are read again
        with self._failing("written"):
            self._current.commit(changes, head)
        self._reasoned = None if reasoned is None else _with_reasoned(reasoned, changes.added)

    def rewrite(self, changes: Changes, head: Head) -> None:
        """Write the added rows as a new generation, switch to it, and delete the old one."""
        self._reasoned = None
        with self._failing("rewritten"):
            if self._directory is None:
                fresh = Generation(None, create=True)
                fresh.commit(changes, head)
                self._current.close()
                self._current = fresh
                return
            assert self._directory.manifest
            old = self._directory.manifest
            try:
                self._generate(old.generation + 1, changes, head)
            finally:
                if self._directory.manifest is not old:
                    self._current.close()
                    self._current = self._open()
                self._directory.sweep()

    def discrepancies(self, expected: Collection[StoredRow]) -> list[str]:
        """In words, how the graph and the index differ from these rows."""
        with self._failing("checked"):
            return list(self._current.discrepancies(expected))

    def backup(self, path: Path) -> None:
        """Copy a store that is on disk to a new directory, as the first generation there."""
        assert self._directory
        with self._failing(f"copied to {path}"), creating(path, self.settings) as folder:
            self._current.copy(folder)

    def make_writable(self) -> None:
        """Trade the shared lock for the exclusive one, if no other process is reading."""
        assert self._directory
        with self._failing("opened for writing"):
            self.close()
            try:
                self._directory = Directory(self._directory.path, read_only=False)
                self.read_only = False
            finally:
                if self.read_only:
                    self._directory = Directory(self._directory.path, read_only=True)
                self._current = self._open()

    def close(self) -> None:
        """Close Kùzu and the index, and release the directory's lock."""
        with self._failing("closed"):
            try:
                self._current.close()
            finally:
                if self._directory:
                    self._directory.unlock()

    def _ready_to_read(self) -> bool:
        """Whether the store needs neither recovery nor migration."""
        assert self._directory and self._directory.manifest
        manifest = self._directory.manifest
        folder = self._directory.generation(manifest.generation)
        return manifest.format == migrations.current_format() and Generation.closed_cleanly(folder)

    def _recover(self) -> None:
        """Recover and migrate, by opening the store once for writing.

        A reader that may not write makes do without either.
        """
        assert self._directory
        path = self._directory.path
        self._directory.unlock()
        with suppress(StoreError):
            KuzuStore(path, self.settings).close()
        self._directory = Directory(path, read_only=True)

    def _open(self) -> Generation:
        """Open the current generation, after creating or migrating it if need be."""
        assert self._directory
        manifest = self._directory.manifest or self._generate(1, Changes(), Head())
        self.settings = Settings(manifest.timezone, manifest.strict)
        folder = self._directory.generation(manifest.generation)
        if not (folder / GRAPH_FILE).is_file():
            raise StoreError(f"{self._name} has lost {folder / GRAPH_FILE}", "restore a backup")
        if manifest.format < migrations.current_format():
            if self.read_only:
                message = f"{self._name} has an earlier format"
                raise StoreError(message, "open it once where it can be written, to upgrade it")
            return self._migrated(manifest, folder)
        return Generation(folder, self.read_only)

    def _migrated(self, old: Manifest, folder: Path) -> Generation:
        """Migrate a copy of the graph, and open that as the next generation."""
        assert self._directory
        new = replace(old, format=migrations.current_format(), generation=old.generation + 1)
        try:
            with self._directory.switching(new) as copy:
                migrations.migrate(folder / GRAPH_FILE, copy / GRAPH_FILE, old.format)
        finally:
            self._directory.sweep()
        message = "%s is upgraded to format %d, which earlier releases cannot open"
        logging.getLogger("hitherto.store").warning(message, self._name, new.format)
        return self._open()

    def _generate(self, number: int, changes: Changes, head: Head) -> Manifest:
        """Write a whole generation, and only then make it the current one."""
        assert self._directory
        manifest = Manifest(migrations.current_format(), number, *astuple(self.settings))
        with (
            self._directory.switching(manifest) as folder,
            closing(Generation(folder, create=True)) as generation,
        ):
            generation.commit(changes, head)
        return manifest

    @contextmanager
    def _failing(self, verb: str) -> Iterator[None]:
        """Turn a failure inside into a `StoreError`: the store "could not be" `verb`."""
        try:
            yield
        except _FAILURES as error:
            raise self._failure(verb, error) from error

    def _failure(self, verb: str, error: Exception) -> StoreError:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        return StoreError(f"{self._name} could not be {verb}: {cause}")


def _with_reasoned(reasoned: _Reasoned, rows: Iterable[StoredRow]) -> _Reasoned:
    """Add to `reasoned`, in place, the rows that are claims with a `because`, and return it."""
    for row in rows:
        if isinstance(row, Claim) and row.origin.because:
            reasoned.setdefault(row.space, {})[row.seq] = row
    return reasoned
