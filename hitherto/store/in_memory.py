"""The port in memory, for a store that has no path."""

from __future__ import annotations

import threading
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, cast

from hitherto.interrupts import uninterrupted
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import Changes, R, StoredRow
from hitherto.ontology.time.instants import BEGINNING
from hitherto.store.hashing import vector_keys
from hitherto.store.kuzu.cypher import CypherWorkers
from hitherto.store.local.base import LocalStore
from hitherto.store.local.versioned_rows import VersionedRow, VersionedRows, seen
from hitherto.store.lookups import Lookup
from hitherto.store.port import (
    EVER,
    Erasure,
    Filter,
    Head,
    Prefetch,
    SearchIndexId,
    Settings,
    Staging,
)

_NO_ROWS = VersionedRows()


class _Committed(NamedTuple):
    """The number of the last commit, and each space's rows. The mapping never changes."""

    version: int
    spaces: Mapping[str, VersionedRows]

    def rows(self) -> Iterator[StoredRow]:
        return (row for own in self.spaces.values() for row in own.every(self.version))


class _KeptVectors:
    """One model's embeddings, by key."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._model = ""
        self._kept: dict[int, bytes] = {}

    def of(self, model: str, keys: Collection[int]) -> dict[int, bytes]:
        with self.lock:
            kept = self._kept if model == self._model else {}
            return {key: kept[key] for key in keys if key in kept}

    def keep(self, model: str, vectors: Mapping[int, bytes]) -> None:
        if model != self._model:
            self._model, self._kept = model, {}
        self._kept.update(vectors)

    def of_items(self, items: Collection[tuple[str, str]]) -> dict[str, dict[int, bytes]]:
        if not (ranges := [vector_keys(space, item) for space, item in items]):
            return {}
        firsts, size = {keys[0] for keys in ranges}, len(ranges[0])
        with self.lock:
            found = {k: v for k, v in self._kept.items() if k - k % size in firsts}
            return {self._model: found} if found else {}

    def drop(self, items: Collection[tuple[str, str]]) -> None:
        with self.lock:
            for key in self.of_items(items).get(self._model, ()):
                del self._kept[key]


class MemoryStore(LocalStore):
    """The `Store` of the port, as Python objects. Kùzu is given a copy only for Cypher."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, read_only=False)
        self.committed = _Committed(0, {})
        self.vectors = _KeptVectors()
        self._committing = threading.Lock()
        self._cypher = CypherWorkers()

    @property
    def indexed_every(self) -> int | None:
        """None: whoever has made a search index has it in memory already."""
        return None

    def snapshot(self) -> MemorySnapshot:
        """A snapshot of all that is committed."""
        return MemorySnapshot(self)

    def commit(self, changes: Changes, erasure: Erasure | None, staging: Staging | None) -> int:
        """Make the changes, and show them to new snapshots all at once."""
        with self._committing, uninterrupted():
            version, spaces = self.committed.version + 1, self.committed.spaces
            replaced: dict[str, VersionedRows] = {}
            for space, part in _by_space(changes).items():
                rows = spaces.get(space) or replaced.setdefault(space, VersionedRows())
                rows.apply(version, part, self.keys.take)
                if rows.removed > len(rows):
                    replaced[space] = rows.purged()
            self._publish(version, replaced)
            if erasure:
                self.vectors.drop(erasure.items)
        return version

    def keep_vectors(
        self, model: str, space: str, epoch: int, vectors: Mapping[int, bytes]
    ) -> None:
        """Keep embeddings in place of every other model's, unless the space's epoch has moved."""
        with self.vectors.lock:
            if self.snapshot().head(space).epoch == epoch:
                self.vectors.keep(model, vectors)

    def keep_arrays(
        self, index: SearchIndexId, segment: str, arrays: Mapping[str, bytes], wait: bool
    ) -> bool:
        """Keep nothing."""
        return False

    def keep_manifest(
        self, index: SearchIndexId, old: bytes | None, new: bytes, segments: Collection[str]
    ) -> bool:
        """Keep nothing."""
        return False

    def cypher(
        self, query: str, parameters: Mapping[str, Any], max_rows: int, max_seconds: float
    ) -> tuple[list[str], list[list[Any]]]:
        """The columns and rows of a caller's query, from a copy of the rows in Kùzu."""
        committed = self.committed
        with self._cypher.worker(query, max_seconds) as worker:
            worker.open_rows(committed.version, committed.rows())
            return worker.read(query, parameters, max_rows, max_seconds)

    def compact(self) -> None:
        """Let go of the rows that have been removed."""
        with self._committing:
            version, spaces = self.committed
            self._publish(version, {s: rows.purged() for s, rows in spaces.items() if rows.removed})
        self._cypher.stop_idle()

    def damage(self) -> list[str]:
        """Nothing: there is one copy of each row, and no file."""
        return []

    def repair(self) -> None:
        """Do nothing, since there is no damage."""

    def backup(self, path: Path) -> bool:
        """Write the rows to a new store on disk."""
        from hitherto.store.disk.backend import write_store

        everything = Changes()
        everything.added = dict.fromkeys(self.committed.rows())
        write_store(path, self.settings, everything)
        return True

    def make_writable(self) -> None:
        """Do nothing, since it is writable."""

    def abandon(self) -> None:
        """Leave the parent's Cypher workers to the parent. The rows can still be read."""
        self._cypher = CypherWorkers()

    def close(self) -> None:
        """Let go of the rows, and stop the Cypher workers."""
        self.committed, self.vectors = _Committed(0, {}), _KeptVectors()
        self._cypher.stop_idle()

    def _publish(self, version: int, replaced: Mapping[str, VersionedRows]) -> None:
        spaces = self.committed.spaces
        if replaced:
            spaces = {space: rows for space, rows in {**spaces, **replaced}.items() if rows}
        self.committed = _Committed(version, spaces)


class MemorySnapshot:
    """The port's `StoreSnapshot` of a `MemoryStore`. It holds no lock."""

    def __init__(self, store: MemoryStore) -> None:
        self._store = store
        self.move_on()

    def move_on(self) -> None:
        """Become a snapshot of the latest commit."""
        self._version, self._spaces = self._store.committed

    def close(self) -> None:
        """Do nothing, since it holds nothing back."""

    def head(self, space: str) -> Head:
        """How far a space had come."""
        return self._of(space).head(self._version)

    def by_key(self, kind: type[R], space: str, keys: Collection[int]) -> dict[int, R]:
        """Those of a space's rows of one type that have these keys."""
        rows, version = self._of(space), self._version
        return {k: row for k in keys for row in rows.by_key(version, k) if isinstance(row, kind)}

    def revisions(self, space: str, since: Head) -> dict[int, int]:
        """The rows that have been removed since a head. One that is changed gets a new key."""
        return dict.fromkeys(
            self._of(space).removed_between(since.version, self._version), BEGINNING
        )

    def prefetch(self, space: str, wanted: Prefetch) -> None:
        """Do nothing, since every row is at hand."""

    def all_vectors(self, space: str, items: Collection[str]) -> dict[str, dict[int, bytes]]:
        """By model and key, every embedding that is kept of the items with these ids."""
        return self._store.vectors.of_items([(space, item) for item in items])

    def vectors(self, model: str, space: str, keys: Collection[int]) -> dict[int, bytes]:
        """Those of a model's embeddings that are kept under these keys."""
        return self._store.vectors.of(model, keys)

    def manifest(self, index: SearchIndexId) -> bytes | None:
        """None, since it keeps no search index."""
        return None

    def arrays(
        self, index: SearchIndexId, segment: str, names: Collection[str]
    ) -> dict[str, bytes]:
        """None of them, since it keeps no search index."""
        return {}

    def pages(
        self, lookup: Lookup[R], space: str, term: str, since: Head | None = None
    ) -> Iterator[dict[int, R]]:
        """The rows under a term by their keys, a page for each predicate."""
        since, version = since or Head(), self._version
        last = since.last_seq if lookup.row is Claim else since.last_key
        for own in self._filed(lookup, space, term, None):
            later = own[bisect_right(own, last, key=lambda one: abs(one.key)) :]
            if page := {r.key: cast(R, r.row) for r in later if r.added <= version < r.removed}:
                yield page

    def rows(
        self, lookup: Lookup[R], space: str, terms: Collection[str], where: Filter = EVER
    ) -> list[R]:
        """The rows filed under any of the terms, each once."""
        lists = [own for term in terms for own in self._filed(lookup, space, term, where.predicate)]
        version = self._version
        live = {id(r): r.row for own in lists for r in own if r.added <= version < r.removed}
        return cast(
            "list[R]", list(live.values() if where is EVER else filter(where.keeps, live.values()))
        )

    def count(
        self, lookup: Lookup[Any], space: str, term: str, predicate: str | None, cap: int
    ) -> int:
        """How many rows are filed under a term, up to `cap`. Removed ones count, unless all are."""
        lists = self._filed(lookup, space, term, predicate)
        return min(cap, sum(len(own) for own in lists if any(seen(reversed(own), self._version))))

    def latest_claims(self, space: str, term: str, before: Claim, count: int) -> list[Claim]:
        """The last few claims under a term that arrived before another, the newest first."""
        return list(islice(self._of(space).claims_before(self._version, term, before.seq), count))

    def claims(self, space: str, seqs: Collection[int]) -> list[Claim]:
        """A space's claims with these sequence numbers."""
        return [claim for seq in seqs for claim in self._of(space).claim(self._version, seq)]

    def ledger(self, space: str, newest_first: bool = False) -> Iterator[Claim]:
        """A space's claims, in order of arrival or against it."""
        return self._of(space).ledger(self._version, newest_first)

    def derived(self, space: str) -> Iterator[StoredRow]:
        """All of a space's rows but its claims."""
        return (row for row in self._of(space).every(self._version) if not isinstance(row, Claim))

    def spaces(self) -> list[str]:
        """The spaces that have claims, in order."""
        return sorted(self._spaces)

    def _of(self, space: str) -> VersionedRows:
        return self._spaces.get(space, _NO_ROWS)

    def _filed(
        self, lookup: Lookup[Any], space: str, term: str, predicate: str | None
    ) -> list[list[VersionedRow]]:
        if lookup.shared:
            return [own for rows in self._spaces.values() for own in rows.filed(lookup, term, None)]
        return self._of(space).filed(lookup, term, predicate)


def _by_space(changes: Changes) -> dict[str, Changes]:
    """The changes to each space."""
    spaces = {row.space for rows in (changes.added, changes.removed) for row in rows}
    if len(spaces) == 1:
        return {spaces.pop(): changes}
    parts: dict[str, Changes] = defaultdict(Changes)
    for row in changes.added:
        parts[row.space].added[row] = None
    for row in changes.removed:
        parts[row.space].removed[row] = None
    return parts
