"""Changes as a store applies them: rows to delete, to update and to insert, by their keys."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from msgspec.structs import replace

from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import Changes, Derived, StoredRow
from hitherto.ontology.time.instants import BEGINNING, FOREVER
from hitherto.store.lookups import ALL, LOOKUPS, Lookup
from hitherto.store.port import Filter, RowsByKey

RowsByType = dict[type, RowsByKey]
KeyedRead = Callable[[Lookup[Any], str, Collection[str], Filter], Mapping[int, StoredRow]]
"""Reads as the port's `rows` does, but gives each row under its key."""

PAGE = 20_000


def _by_type() -> RowsByType:
    return defaultdict(dict)


@dataclass
class KeyedChanges:
    """Some changes, sorted into rows to delete, to update and to insert, in that order."""

    deleted: RowsByType = field(default_factory=_by_type)
    updated: RowsByType = field(default_factory=_by_type)
    """The rows that differ from those under their keys only in `replaced_at`."""
    inserted: RowsByType = field(default_factory=_by_type)

    @property
    def parts(self) -> tuple[RowsByType, RowsByType, RowsByType]:
        """The rows deleted, updated and inserted."""
        return self.deleted, self.updated, self.inserted


@dataclass
class SpaceChange:
    """What a commit does to one space's head."""

    recorded_at: int = BEGINNING
    rows: int = 0
    last_key: int = 0
    last_seq: int = 0
    is_erased: bool = False

    def join(self, other: SpaceChange) -> None:
        """Take in a later change."""
        self.recorded_at = max(self.recorded_at, other.recorded_at)
        self.rows += other.rows
        self.last_key = max(self.last_key, other.last_key)
        self.last_seq = max(self.last_seq, other.last_seq)
        self.is_erased |= other.is_erased


def with_keys(
    changes: Changes,
    keys_of: Callable[[Collection[StoredRow]], Mapping[StoredRow, int]],
    new_keys: Callable[[int], Sequence[int]],
) -> KeyedChanges:
    """Some changes with their keys.

    `keys_of` gives those of stored rows, and `new_keys` a number of keys that were never used.
    """
    keyed = KeyedChanges()
    derived = [row for row in changes.removed if not isinstance(row, Claim)]
    for row in changes.removed:
        if isinstance(row, Claim):
            keyed.deleted[Claim][-row.seq] = row
    keys = keys_of(derived) if derived else {}
    leaving = {_opened(row): (key, row) for row, key in keys.items()}
    new: dict[type, list[Any]] = defaultdict(list)
    for row in changes.added:
        if leaving and not isinstance(row, Claim) and (old := leaving.pop(_opened(row), None)):
            keyed.updated[type(row)][old[0]] = row
        else:
            new[type(row)].append(row)
    for kind, rows in new.items():  # keys that only rise fill the index's pages
        numbers = [-claim.seq for claim in rows] if kind is Claim else new_keys(len(rows))
        keyed.inserted[kind] = dict(zip(numbers, rows, strict=True))
    for key, row in leaving.values():
        keyed.deleted[type(row)][key] = row
    return keyed


def find_keys(rows: Collection[StoredRow], read: KeyedRead) -> dict[StoredRow, int]:
    """The keys of those of some derived rows that a store has."""
    sought: dict[tuple[Lookup[Any], str], list[StoredRow]] = defaultdict(list)
    for row in rows:
        sought[LOOKUPS[type(row)][0], row.space].append(row)
    found: dict[StoredRow, int] = {}
    for (lookup, space), own in sought.items():
        terms = {min(lookup.terms(row), key=lambda term: term == ALL) for row in own}
        times = [row.learned_at for row in own]
        stored = read(lookup, space, terms, Filter(min(times), max(times)))
        found |= {row: key for key, row in stored.items()}
    return {row: found[row] for row in rows if row in found}


def by_space(rows: RowsByKey) -> dict[str, RowsByKey]:
    """Some rows, parted by their spaces."""
    if len(spaces := {row.space for row in rows.values()}) == 1:
        return {spaces.pop(): rows}
    parts: dict[str, RowsByKey] = defaultdict(dict)
    for key, row in rows.items():
        parts[row.space][key] = row
    return parts


def paged(rows: Iterable[tuple[int, StoredRow]]) -> Iterator[RowsByKey]:
    """Keyed rows in pages of a fixed size, so that a large write needs little memory at once."""
    rows = iter(rows)
    while page := dict(islice(rows, PAGE)):
        yield page


def _opened(row: StoredRow) -> StoredRow:
    """The row as if it had never been replaced, which is the same before and after an update."""
    assert isinstance(row, Derived)
    return replace(row, replaced_at=FOREVER)
