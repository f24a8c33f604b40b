"""The port on embedded Kùzu, in a directory or in memory."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from hitherto.errors import StoreError
from hitherto.ontology.claims import Claim
from hitherto.ontology.rows import Changes, R
from hitherto.store import cypher
from hitherto.store.directory import FORMAT, Directory, Manifest
from hitherto.store.generation import GRAPH_FILE, Generation
from hitherto.store.lookups import Lookup
from hitherto.store.port import EVER, Filter, Head, Settings

_FAILURES = (OSError, RuntimeError, sqlite3.Error, msgspec.DecodeError)


class KuzuStore:
    """Reads may run side by side. The caller keeps a write apart from everything else."""

    def __init__(self, path: Path | None, settings: Settings, read_only: bool = False) -> None:
        """`settings` are for a new store; one that exists keeps its own."""
        self.settings = settings
        self.read_only = read_only
        self._name = f"the store at {path}" if path else "the store in memory"
        with self._failing("opened"):
            self._directory = Directory(path, read_only) if path else None
            try:
                self._current = self._open() if self._directory else Generation(None, create=True)
            except BaseException:
                if self._directory:
                    self._directory.unlock()
                raise

    @property
    def head(self) -> Head:
        return self._current.index.head

    def rows(
        self, lookup: Lookup[R], space: str, terms: Collection[str], where: Filter = EVER
    ) -> list[R]:
        return self._current.index.rows(lookup, space, terms, where)

    def count(
        self, lookup: Lookup[Any], space: str, term: str, predicate: str | None, cap: int
    ) -> int:
        return self._current.index.count(lookup, space, term, predicate, cap)

    def claims(self, seqs: Collection[int]) -> list[Claim]:
        with self._failing("read"):
            return self._current.engine.claims(seqs)

    def ledger(self, after: int = 0) -> Iterator[Claim]:
        with self._failing("read"):
            yield from self._current.engine.ledger(after, self.head.seq)

    def cypher(
        self, query: str, parameters: Mapping[str, Any], max_rows: int, max_seconds: float
    ) -> tuple[list[str], list[list[Any]]]:
        return cypher.read(self._current.engine.database, query, parameters, max_rows, max_seconds)

    def commit(self, changes: Changes, head: Head) -> None:
        with self._failing("written"):
            self._current.commit(changes, head)

    def rewrite(self, changes: Changes, head: Head) -> None:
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
        with self._failing("closed"):
            try:
                self._current.close()
            finally:
                if self._directory:
                    self._directory.unlock()

    def _open(self) -> Generation:
        assert self._directory
        manifest = self._directory.manifest or self._generate(1, Changes(), Head())
        self.settings = Settings(manifest.timezone, manifest.strict)
        folder = self._directory.generation(manifest.generation)
        if not (folder / GRAPH_FILE).is_file():
            raise StoreError(f"{self._name} has lost {folder / GRAPH_FILE}", "restore a backup")
        return Generation(folder, self.read_only)

    def _generate(self, number: int, changes: Changes, head: Head) -> Manifest:
        """Write a whole generation, and only then make it the current one."""
        assert self._directory
        manifest = Manifest(FORMAT, number, *self.settings)
        with (
            self._directory.switching(manifest) as folder,
            closing(Generation(folder, create=True)) as generation,
        ):
            generation.commit(changes, head)
        return manifest

    @contextmanager
    def _failing(self, verb: str) -> Iterator[None]:
        try:
            yield
        except _FAILURES as error:
            cause = error.strerror if isinstance(error, OSError) and error.strerror else error
            raise StoreError(f"{self._name} could not be {verb}: {cause}") from error
