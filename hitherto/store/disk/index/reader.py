"""Reading the index, on one connection to SQLite."""

from __future__ import annotations

import sqlite3
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from operator import itemgetter
from typing import Any, cast

import msgspec

from hitherto.fair_share import give_way
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import Naming, R, StoredRow, Version
from hitherto.store.disk.durability import CHECKSUM_SIZE
from hitherto.store.disk.index import layout
from hitherto.store.disk.index.layout import (
    BLOCK,
    BLOCK_BITS,
    KINDS,
    IndexDamaged,
    block_keys,
    decoded,
    facet_range,
    is_sound,
    unpacked,
)
from hitherto.store.hashing import hashed, hashed_in, vector_keys
from hitherto.store.keyed_changes import PAGE, by_space, find_keys
from hitherto.store.kuzu.tables import Position
from hitherto.store.lookups import ALL, CLAIMS, LISTING_ALL, NAMINGS, Lookup
from hitherto.store.port import EVER, Filter, Head, RowsByKey, SearchIndexId

MANIFEST = "", ""
"""The segment and the name under which a search index's manifest is kept."""

_FILED = "heading = ?1 AND facet BETWEEN ?2 AND ?3"
_KEPT = """(row.key IS NULL
    OR learned BETWEEN ?4 AND ?5 AND replaced > ?6 AND start <= ?7 AND reach > ?8)"""
_BODIES = "LEFT JOIN row ON row.key = filing.key"
_UNDER_ONE = f"SELECT filing.key, body FROM filing {_BODIES} WHERE {_FILED} AND {_KEPT}"
_UNDER_ANY = f"""SELECT filing.key, body FROM json_each(?1)
    CROSS JOIN filing ON heading = value AND facet BETWEEN ?2 AND ?3 {_BODIES} WHERE {_KEPT}"""
_NEXT_FILED = f"""SELECT filing.key, body FROM filing {_BODIES}
    WHERE heading = ? AND facet = ? AND filing.key > ? AND filing.key < ?
    ORDER BY filing.key LIMIT ?"""
_BY_KEY = """SELECT value, body FROM json_each(?1) LEFT JOIN row ON row.key = value
    WHERE kind IS NULL OR kind = ?2"""
_BLOCKS = """SELECT block.id, body FROM json_each(?1) CROSS JOIN block ON block.id = value
    WHERE kind = ?2"""
_MOST_CACHED = 4000
_BODY = itemgetter(1)
_json = msgspec.json.Encoder().encode

Place = tuple[int, int]
"""How far a read of the rows under a term has come: a facet, and the last key that had it."""


def json_array(numbers: Iterable[object]) -> str:
    """Values as the one parameter that SQLite's `json_each` takes."""
    return _json(list(numbers)).decode()


class IndexReader:
    """The reads of one connection. Between `begin` and `end`, they all see the same commit."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.db = connection
        self.version = -1
        self.writes: int | None = None
        """How many writes its index had had when its snapshot began; None if it has none."""
        self._heads: dict[str, Head] = {}
        self._counts: dict[tuple[object, ...], tuple[int, int]] = {}

    def begin(self) -> None:
        """Start a snapshot of the latest commit."""
        self.end()
        self.db.execute("BEGIN")
        (version,) = self._only_row("SELECT version FROM position")
        if version != self.version or len(self._heads) > _MOST_CACHED:
            self._heads, self.version = {}, version

    def end(self) -> None:
        """End the snapshot."""
        self.writes = None
        self.db.rollback()

    def position(self) -> Position:
        """How far the index has come."""
        fields = ", ".join(Position.__struct_fields__)
        return Position(*self._only_row(f"SELECT {fields} FROM position"))

    def was_closed(self) -> bool:
        """Whether its last writer closed it."""
        return bool(self._only_row("SELECT closed FROM position")[0])

    def is_intact(self) -> bool:
        """Whether SQLite finds its pages in order, and it has as many rows as it should."""
        rows = f"(SELECT count(*) FROM row) + {BLOCK} * (SELECT count(*) FROM block)"
        query = f"SELECT rows = {rows} AND filings = (SELECT count(*) FROM filing) FROM position"
        return self._only_row(query) == (1,) and self._only_row("PRAGMA quick_check(1)") == ("ok",)

    def head(self, space: str) -> Head:
        """How far a space has come."""
        if (head := self._heads.get(space)) is None:
            query = f"SELECT {', '.join(Head._fields)} FROM head WHERE space = ?"
            head = self._heads[space] = Head(*self.db.execute(query, (space,)).fetchone() or ())
        return head

    def spaces(self) -> list[str]:
        """The spaces that have claims, in order."""
        return sorted(space for (space,) in self.db.execute("SELECT space FROM head"))

    def rows(
        self, lookup: Lookup[R], space: str, terms: Collection[str], where: Filter = EVER
    ) -> dict[int, R]:
        """By key, the rows that are filed under any of the terms and pass the filter."""
        if not terms:
            return {}
        headings = hashed_in(space, terms)
        one = len(headings) == 1
        parameters = (
            headings[0] if one else json_array(sorted(headings)),
            *facet_range(lookup, where.predicate),
            where.learned_from,
            where.learned_by,
            where.replaced_after,
            where.start_by,
            where.reach_after,
        )
        found = self.db.execute(_UNDER_ONE if one else _UNDER_ANY, parameters).fetchall()
        return self._filed(lookup, space, terms, where, found) if found else {}

    def page(
        self, lookup: Lookup[R], space: str, term: str, since: Head, place: Place | None
    ) -> tuple[dict[int, R], Place | None]:
        """A page of the rows under a term that were added since a head, and where the next starts.

        With no `place`, it is the first page. After the last, there is none.
        """
        [heading], (first, last) = hashed_in(space, [term]), facet_range(lookup, None)
        is_claim = lookup.row is Claim
        after, before = (
            (-sys.maxsize, -since.last_seq) if is_claim else (since.last_key, sys.maxsize)
        )
        facet, key = place or (first, after)
        while facet is not None:
            if found := self.db.execute(
                _NEXT_FILED, (heading, facet, key, before, PAGE)
            ).fetchall():
                return self._filed(lookup, space, [term], EVER, found), (facet, found[-1][0])
            query = f"SELECT min(facet) FROM filing WHERE {_FILED}"
            [(facet,)], key = self.db.execute(query, (heading, facet + 1, last)), after
        return {}, None

    def count(
        self, lookup: Lookup[Any], space: str, term: str, predicate: str | None, cap: int
    ) -> int:
        """How many rows are filed under a term, up to `cap`. It is kept until the space changes."""
        key, version = (lookup, space, term, predicate, cap), self.head(space).version
        if (kept := self._counts.get(key)) is None or kept[0] != version:
            if len(self._counts) > _MOST_CACHED:
                self._counts.clear()
            kept = self._counts[key] = version, self.count_afresh(*key)
        return kept[1]

    def count_afresh(
        self, lookup: Lookup[Any], space: str, term: str, predicate: str | None, cap: int
    ) -> int:
        """How many rows are filed under a term, up to `cap`."""
        query = f"SELECT count(*) FROM (SELECT 1 FROM filing WHERE {_FILED} LIMIT ?4)"
        parameters = *hashed_in(space, [term]), *facet_range(lookup, predicate), cap
        return int(self.db.execute(query, parameters).fetchall()[0][0])

    def latest_claims(self, space: str, term: str, before: int, count: int) -> list[Claim]:
        """The last few claims under a term before a sequence number, the newest first."""
        parameters = *hashed_in(space, [term]), CLAIMS.code, -before, 0, count
        found = self.db.execute(_NEXT_FILED, parameters).fetchall()
        claims = self._filed(CLAIMS, space, [term], EVER, found)
        return [claims[key] for key in sorted(claims)]

    def listed(
        self, kind: type[R], space: str, past: int, backwards: bool, count: int
    ) -> tuple[dict[int, R], int | None]:
        """The next rows of one of the `LISTED` types past a number, and the last number read.

        A row's number is its key without the sign. After the last, there is none.
        """
        beyond, order, sign = *(("<", "DESC") if backwards else (">", "")), "-" * (kind is Claim)
        query = f"""SELECT {sign}number, body FROM extent LEFT JOIN row ON key = {sign}number
            WHERE space = ? AND extent.kind = ? AND number {beyond} ?
            ORDER BY number {order} LIMIT ?"""
        found: list[tuple[int, bytes | None]] = []
        for key, body in self.db.execute(
            query, (hashed(space), KINDS[kind], past, count)
        ).fetchall():
            found += [(key, body)] if body else [(k, None) for k in block_keys(key >> BLOCK_BITS)]
            past = abs(key)
            if len(found) >= count:
                break
        rows = self._decoded(kind, found, all_there=True)
        in_order = sorted(rows, key=abs, reverse=backwards)
        return {k: rows[k] for k in in_order if rows[k].space == space}, past if found else None

    def by_key(self, kind: type[R], keys: Collection[int]) -> dict[int, R]:
        """The rows of a type that have these keys."""
        found = self.db.execute(_BY_KEY, (json_array(keys), KINDS[kind])).fetchall() if keys else []
        return self._decoded(kind, found, all_there=False)

    def between(self, kind: type[R], keys: range) -> dict[int, R | None]:
        """The rows of a type whose keys are in a range. One that is damaged is None."""
        found: dict[int, R | None] = {}
        first, last, code = keys[0], keys[-1], KINDS[kind]
        query = "SELECT key, body FROM row WHERE key BETWEEN ? AND ? AND kind = ?"
        for key, body in self.db.execute(query, (first, last, code)).fetchall():
            found[key] = decoded(kind, {key: body})[key] if is_sound(body) else None
        query = "SELECT id, body FROM block WHERE id BETWEEN ? AND ? AND kind = ?"
        ids = first >> BLOCK_BITS, last >> BLOCK_BITS
        for id, body in self.db.execute(query, (*ids, code)).fetchall():
            own = [key for key in block_keys(id) if key in keys]
            found |= unpacked(kind, body, own) if is_sound(body) else dict.fromkeys(own)
        return found

    def every(self, kind: type[StoredRow]) -> Iterator[RowsByKey]:
        """Every row of a type, a page at a time, the oldest first."""
        for keys in self.position().key_ranges(kind):
            give_way()
            if None in (page := self.between(kind, keys)).values():
                raise IndexDamaged("a row fails its checksum")
            if page:
                yield {key: cast(StoredRow, page[key]) for key in sorted(page, key=abs)}

    def namings(self, space: str, ids: Collection[str]) -> Iterable[Naming]:
        """Every naming of some entities."""
        return self.rows(NAMINGS, space, ids).values()

    def keys_of(self, rows: Collection[StoredRow]) -> dict[StoredRow, int]:
        """The keys of some derived rows. Raises `IndexDamaged` unless it has them all."""
        if len(keys := self.find_keys(rows)) < len(rows):
            raise IndexDamaged("it has lost a row")
        return keys

    def find_keys(self, rows: Collection[StoredRow]) -> dict[StoredRow, int]:
        """The keys of those of some derived rows that it has."""
        return find_keys(rows, self.rows)

    def revisions(self, space: str, since: Head) -> dict[int, int]:
        """By key, the new `replaced_at` of each row that has changed since a head."""
        query = (
            "SELECT key, replaced FROM revision WHERE space = ? AND version > ? ORDER BY version"
        )
        return dict(self.db.execute(query, (hashed(space), since.version)))

    def has_filed(self, rows: RowsByKey) -> bool:
        """Whether some rows of one type are filed under all of their headings."""
        query = """SELECT count(*) FROM json_each(?1) CROSS JOIN filing
            ON heading = json_extract(value, '$[0]') AND facet = json_extract(value, '$[1]')
            AND filing.key = json_extract(value, '$[2]')"""
        expected = {one for own in by_space(rows).values() for one in layout.filings(own)}
        return self.db.execute(query, (json_array(sorted(expected)),)).fetchall() == [
            (len(expected),)
        ]

    def vectors(self, model: str, keys: Collection[int]) -> dict[int, bytes]:
        """A model's embeddings that are kept under these keys. One that is damaged is left out."""
        query = """SELECT value, body FROM vector_model CROSS JOIN json_each(?)
            CROSS JOIN vector ON vector.key = value WHERE name = ?"""
        found = self.db.execute(query, (json_array(sorted(keys)), model))
        return {key: body[:-CHECKSUM_SIZE] for key, body in found if is_sound(body)}

    def all_vectors(self, space: str, items: Collection[str]) -> dict[str, dict[int, bytes]]:
        """By model and key, every sound embedding of the items with these ids."""
        query = "SELECT name, key, body FROM vector_model, vector WHERE key BETWEEN ? AND ?"
        found: dict[str, dict[int, bytes]] = defaultdict(dict)
        for keys in (vector_keys(space, item) for item in items):
            for model, key, body in self.db.execute(query, (keys[0], keys[-1])):
                if is_sound(body):
                    found[model][key] = body[:-CHECKSUM_SIZE]
        return found

    def arrays(
        self, index: SearchIndexId, segment: str, names: Collection[str]
    ) -> dict[str, bytes]:
        """Those of a segment's arrays that are kept. One that is damaged is left out."""
        query = """SELECT name, body FROM json_each(?) CROSS JOIN search
            ON (space, kind, segment, name) = (?, ?, ?, value)"""
        found = self.db.execute(query, (json_array(names), index.space, index.kind, segment))
        return {name: body[:-CHECKSUM_SIZE] for name, body in found if is_sound(body)}

    def manifest(self, index: SearchIndexId) -> bytes | None:
        """A search index's manifest, unless there is none, or it is damaged."""
        segment, name = MANIFEST
        return self.arrays(index, segment, [name]).get(name)

    def _filed(
        self, lookup: Lookup[R], space: str, terms: Collection[str], where: Filter, found: list[Any]
    ) -> dict[int, R]:
        """The rows that some filings lead to, less those that only share a hash with the terms."""
        if all(map(_BODY, found)):
            rows, untested = decoded(lookup.row, dict(found)), []
        else:  # SQLite has tested the times of all but the rows in blocks
            rows = self._decoded(lookup.row, found, all_there=True)
            untested = [key for key, body in found if body is None and where is not EVER]
        is_all, own = ALL in terms and lookup in LISTING_ALL, where.predicate
        unwanted, terms_of = frozenset(terms).isdisjoint, lookup.terms
        wrong = [
            key
            for key, row in rows.items()
            if (row.space != space and not lookup.shared)
            or (own is not None and isinstance(row, Version) and row.content.predicate != own)
            or (not is_all and unwanted(terms_of(row)))
        ]
        if untested:
            wrong = list({*wrong, *(key for key in untested if not where.keeps(rows[key]))})
        for key in wrong:
            del rows[key]
        return rows

    def _decoded(self, kind: type[R], found: list[Any], all_there: bool) -> dict[int, R]:
        """The rows of some keys and bodies. One with no body is in a block, if it is anywhere."""
        bodies = dict(found)
        if None not in bodies.values():
            return decoded(kind, bodies)
        blocks: dict[int, list[int]] = defaultdict(list)
        for key in [key for key, body in bodies.items() if body is None]:
            blocks[key >> BLOCK_BITS].append(key)
            del bodies[key]
        rows = decoded(kind, bodies)
        for id, body in self.db.execute(_BLOCKS, (json_array(blocks), KINDS[kind])).fetchall():
            rows |= unpacked(kind, body, blocks.pop(id))
        if blocks and all_there:
            raise IndexDamaged("it has lost a row")
        return rows

    def _only_row(self, query: str) -> tuple[Any, ...]:
        found: list[tuple[Any, ...]] = self.db.execute(query).fetchall()
        if len(found) != 1:
            raise IndexDamaged("it does not say how far it has come")
        return found[0]
