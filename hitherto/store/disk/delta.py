"""A commit, as the journal keeps it and the index applies it: rows with their keys."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import msgspec

from hitherto.ontology.fold.rows import Changes, Naming, StoredRow
from hitherto.store.keyed_changes import PAGE, KeyedChanges, paged, with_keys
from hitherto.store.kuzu.tables import TABLES, entity_key
from hitherto.store.port import Erasure

_TYPES = {table.name: kind for kind, table in TABLES.items()}
_DECODE = {kind: msgspec.msgpack.Decoder(dict[int, kind]).decode for kind in TABLES}  # type: ignore[valid-type]
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(
    tuple[list[dict[str, msgspec.Raw]], dict[str, Naming | None]]
).decode


class StoredRows(Protocol):
    """What making a delta needs to know of the rows before it."""

    def keys_of(self, rows: Collection[StoredRow]) -> dict[StoredRow, int]:
        """The keys of some derived rows, all of which are stored."""

    def namings(self, space: str, ids: Collection[str]) -> Iterable[Naming]:
        """Every naming of some entities."""


@dataclass
class Delta(KeyedChanges):
    """Some changes with their keys, and what those do to the graph's entities."""

    renamed: dict[str, Naming | None] = field(default_factory=dict)
    """By its key in the graph, each entity that loses a naming, with the first that it then has."""

    @staticmethod
    def of(changes: Changes, stored: StoredRows, new_keys: Callable[[int], range]) -> Delta:
        """The delta of some changes. `new_keys` gives a number of keys that were never used."""
        delta = Delta(*with_keys(changes, stored.keys_of, new_keys).parts)
        if Naming in delta.deleted:
            delta.renamed = _first_namings(delta.deleted[Naming].values(), changes, stored)
        return delta

    def encoded(self) -> Iterator[bytes]:
        """The delta as MessagePack. A large one is divided, to be read in little memory."""
        if sum(map(len, self.inserted.values())) <= PAGE:
            yield _as_one(self)
            return
        yield _as_one(Delta(self.deleted, self.updated, renamed=self.renamed))
        for kind in sorted(
            self.inserted, key=lambda kind: kind is not Naming
        ):  # before their edges
            for page in paged(self.inserted[kind].items()):
                yield _as_one(Delta(inserted={kind: page}))

    @staticmethod
    def decoded(data: bytes) -> Delta:
        """The delta that `encoded` gave."""
        parts, renamed = _decode(data)
        delta = Delta(renamed=renamed)
        for own, stored in zip(delta.parts, parts, strict=True):
            own.update({_TYPES[name]: _DECODE[_TYPES[name]](rows) for name, rows in stored.items()})
        return delta


class StagedCommit(Protocol):
    """The deltas of a large commit, which are on disk already: as a journal, and as an index."""

    def as_journal(self, version: int, erasure: Erasure | None) -> Path:
        """End its journal's file with the commit's number, sync it, and return its path."""

    def attach_to(self, db: sqlite3.Connection) -> None:
        """Let a connection, which is in no transaction, read its index."""

    def copy_to(self, rows: Any) -> None:
        """Make its changes through the `RowWriter` of that connection."""

    def detach_from(self, db: sqlite3.Connection) -> None:
        """Undo `attach_to`, if that was done."""


class Commit(NamedTuple):
    """One commit: a run of deltas, which are stored together or not at all."""

    version: int
    erasure: Erasure | None
    size: int
    """The bytes of its deltas, encoded."""
    encoded: Callable[[], Iterable[bytes]]
    """Gives its deltas, encoded."""
    delta: Delta | None = None
    """All of its deltas as one, if that is in memory."""
    staged: StagedCommit | None = None

    @staticmethod
    def of(version: int, erasure: Erasure | None, delta: Delta) -> Commit:
        """The commit of one delta."""
        parts = list(delta.encoded())
        return Commit(version, erasure, sum(map(len, parts)), lambda: parts, delta)

    def deltas(self) -> Iterable[Delta]:
        """Its deltas, one at a time."""
        return [self.delta] if self.delta else map(Delta.decoded, self.encoded())


def _as_one(delta: Delta) -> bytes:
    parts = [{TABLES[kind].name: rows for kind, rows in part.items()} for part in delta.parts]
    return _encode((parts, delta.renamed))


def _first_namings(
    lost: Iterable[Any], changes: Changes, stored: StoredRows
) -> dict[str, Naming | None]:
    """By key, each entity that loses a naming, with the first that it has after the changes."""
    ids: dict[str, set[str]] = defaultdict(set)
    for naming in lost:
        ids[naming.space].add(naming.id)
    left = [
        n for space in ids for n in stored.namings(space, ids[space]) if n not in changes.removed
    ]
    left += [n for n in changes.added if isinstance(n, Naming) and n.id in ids.get(n.space, ())]
    first: dict[str, Naming | None] = {entity_key(s, id): None for s in ids for id in ids[s]}
    for naming in sorted(left, key=lambda naming: -naming.learned_at):
        first[entity_key(naming.space, naming.id)] = naming
    return first
