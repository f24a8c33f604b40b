"""Writing rows within a transaction, with their filings; and moving the heads at its end."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, cast

import msgspec

from hitherto.ontology.claims.claim import NO_SPACE, Claim
from hitherto.ontology.time.instants import BEGINNING
from hitherto.store.hashing import KEYS_PER_ITEM, vector_keys
from hitherto.store.keyed_changes import PAGE, KeyedChanges, SpaceChange, by_space, paged
from hitherto.store.lookups import LOOKUPS, Lookup
from hitherto.store.port import Erasure, RowsByKey
from hitherto.store.postgres import layout
from hitherto.store.postgres.client.connections import Session
from hitherto.store.postgres.client.literals import array
from hitherto.store.postgres.layout import Filing
from hitherto.store.postgres.schema import KEPT, lock_name

_MOST_CALLS = 500  # to one statement
_MOST_CHARACTERS = 2**25  # of rows, to one call; PostgreSQL takes no value over 1 GB
_MOST_WITNESSES = 100
_json = msgspec.json.Encoder().encode


@dataclass
class HeadChange(SpaceChange):
    """What a commit does to one space's head, which here also has a count of claims, and marks."""

    claims: int = 0
    marks: int = 0


@dataclass
class Written:
    """What a transaction has written so far."""

    spaces: dict[str, HeadChange] = field(default_factory=lambda: defaultdict(HeadChange))
    witnesses: list[Claim] = field(default_factory=list)
    """Some of its claims, of one space. The store has them only if it was committed."""

    def copy(self) -> Written:
        """A copy that later writes do not change."""
        spaces = {space: replace(change) for space, change in self.spaces.items()}
        return Written(defaultdict(HeadChange, spaces), self.witnesses)


class PostgresWriter:
    """Calls the functions that write. The calls are sent together, by `send` at the latest."""

    def __init__(self, session: Session, version_of: Callable[[str], int]) -> None:
        """`version_of` gives the version of a space's head, before this transaction."""
        self.written = Written()
        self._session, self._version_of = session, version_of
        self._calls: list[str] = []
        self._parameters: list[object] = []
        self._size = 0

    def apply(self, changes: KeyedChanges) -> None:
        """Delete, update and insert rows."""
        for kind, space, rows in _parts(changes.deleted):
            self._delete(kind, space, rows, LOOKUPS[kind])
            if kind is Claim:
                self.written.spaces[space].is_erased = True
                self.written.spaces[space].claims -= len(rows)
            else:
                self._revise(space, dict.fromkeys(rows, BEGINNING))
        inserted: dict[str, list[tuple[type, RowsByKey, list[Lookup[Any]]]]] = defaultdict(list)
        for kind, space, rows in _parts(changes.updated):
            refiled = [lookup for lookup in LOOKUPS[kind] if lookup.current_only]
            self._delete(kind, space, rows, refiled)
            self._revise(space, {key: row.replaced_at for key, row in rows.items()})
            inserted[space].append((kind, rows, refiled))
        for kind, space, rows in _parts(changes.inserted):
            self._count(kind, space, rows)
            inserted[space].append((kind, rows, LOOKUPS[kind]))
        for space, parts in inserted.items():
            self._insert(space, parts)

    def finish(self, schema: str, version: int, erasure: Erasure | None) -> None:
        """Move the heads to a version. A space that has lost claims starts a new epoch."""
        firsts: dict[str, list[int]] = defaultdict(list)
        for space, item in erasure.items if erasure else ():
            firsts[space].append(vector_keys(space, item).start)
        # In one order, and with the head that many writers share last, so that it cannot deadlock.
        for space, change in sorted(self.written.spaces.items(), reverse=True):
            if change.is_erased:
                self.call("pg_advisory_xact_lock", lock_name(schema, KEPT, space))
            totals = change.recorded_at, change.rows, change.last_key, change.last_seq
            self.call("_move_head", space, version, *totals, change.claims, change.marks)
            if change.is_erased:
                self.call("_start_epoch", space, array(firsts[space]), KEYS_PER_ITEM)

    def call(self, function: str, *arguments: object) -> None:
        """Call a function, after all that have been called so far."""
        first = len(self._parameters) + 1
        places = ", ".join([f"${number}" for number in range(first, first + len(arguments))])
        schema = self._session.schema if function.startswith("_") else "pg_catalog"
        self._calls.append(f"{schema}.{function}({places})")
        self._parameters += arguments
        self._size += sum([len(argument) for argument in arguments if isinstance(argument, str)])
        if len(self._calls) >= _MOST_CALLS or self._size >= _MOST_CHARACTERS:
            self.send()

    def send(self) -> None:
        """Send the calls that are waiting, in one statement."""
        calls, parameters = self._calls, self._parameters
        self._calls, self._parameters, self._size = [], [], 0
        if calls:
            self._session.run(f"SELECT {', '.join(calls)}", parameters)

    def _delete(self, kind: type, space: str, rows: RowsByKey, lookups: list[Lookup[Any]]) -> None:
        self.call("_delete", space, layout.KINDS[kind], array(map(abs, rows)))
        for home, filings in _filings(space, [(kind, rows, lookups)], ever=True).items():
            self.call("_unfile", home, *_columns(filings))

    def _insert(self, space: str, parts: list[tuple[type, RowsByKey, list[Lookup[Any]]]]) -> None:
        cells = (cell for kind, rows, _ in parts for cell in layout.cells(space, kind, rows))
        for page in _by_size(cells):
            *numbers, leads, checksums, bodies = zip(*page, strict=True)
            lines = _json(leads)[2:-2].replace(b"],[", b"}\n{").decode()
            texts = f"{{{lines}}}", array(checksums), b"\n".join(bodies).decode()
            self.call("_insert", space, *map(array, numbers), *texts)
        for home, filings in _filings(space, parts).items():
            self.call("_file", home, *_columns(filings), None if home == space else space)

    def _revise(self, space: str, replaced: dict[int, int]) -> None:
        self.written.spaces[space].rows += len(replaced)
        version = self._version_of(space) + 1
        self.call("_revise", space, version, array(replaced), array(replaced.values()))

    def _count(self, kind: type, space: str, rows: RowsByKey) -> None:
        """Note what some new rows do to their space's head."""
        change, last = self.written.spaces[space], max(map(abs, rows))
        change.rows += len(rows)
        change.marks |= layout.marks_of(kind, rows)
        if kind is Claim:
            claims = cast("Collection[Claim]", rows.values())
            change.claims += len(rows)
            change.last_seq = max(change.last_seq, last)
            change.recorded_at = max(change.recorded_at, *(claim.recorded_at for claim in claims))
            self.written.witnesses = list(islice(claims, _MOST_WITNESSES))
        else:
            change.last_key = max(change.last_key, last)


def _parts(by_type: dict[type, RowsByKey]) -> Iterator[tuple[type, str, RowsByKey]]:
    """Some rows, in pages that are each of one type and space."""
    for kind, rows in by_type.items():
        for page in paged(rows.items()):
            yield from ((kind, space, own) for space, own in by_space(page).items())


def _filings(
    space: str, parts: list[tuple[type, RowsByKey, list[Lookup[Any]]]], ever: bool = False
) -> dict[str, list[Filing]]:
    """The filings of some rows of a space under some lookups, by the space that they are in."""
    found: dict[str, list[Filing]] = {}
    for _, rows, lookups in parts:
        for lookup in (lookup for lookup in lookups if not lookup.paged_only):
            home = NO_SPACE if lookup.shared else space
            if own := layout.filings(lookup, home, rows, ever):
                found.setdefault(home, []).extend(own)
    return found


def _columns(filings: list[Filing]) -> list[str]:
    """Some filings as three arrays, in the order of their index, which is the quickest to fill."""
    return [array(column) for column in zip(*sorted(filings), strict=True)]


def _by_size(cells: Iterable[tuple[Any, ...]]) -> Iterator[list[tuple[Any, ...]]]:
    """Rows' cells, in pages of a bounded length and size."""
    page, size = [], 0
    for row in cells:
        page.append(row)
        size += len(row[-1])
        if len(page) == PAGE or size >= _MOST_CHARACTERS:
            yield page
            page, size = [], 0
    if page:
        yield page
