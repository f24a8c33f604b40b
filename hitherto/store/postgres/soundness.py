"""Checking that each row's columns and filings, and each head, follow from the rows' bodies.

PostgreSQL's own checksums guard the bytes. This finds what was changed by hand, or half restored.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any, NamedTuple

from hitherto.errors import StoreError
from hitherto.fair_share import give_way
from hitherto.ontology.claims.claim import NO_SPACE, Claim, space_in_words
from hitherto.progress import Stage
from hitherto.store.keyed_changes import PAGE, KeyedChanges
from hitherto.store.lookups import LOOKUPS
from hitherto.store.port import Head, RowsByKey
from hitherto.store.postgres import layout
from hitherto.store.postgres.client.connections import Session
from hitherto.store.postgres.client.literals import array, text
from hitherto.store.postgres.snapshot import BEGIN_READING, SharedParts
from hitherto.store.postgres.writer import PostgresWriter

_COLUMNS = (
    "kind, key, learned_at, replaced_at, recorded_at, start, reach, facet, leads, checksum, body"
)
_UNMENDABLE = (
    "restore a backup; or, to accept that, export the claims and import them into a new store"
)


class _StoredHead(NamedTuple):
    marks: int
    claims: int
    head: Head


def damage(store: SharedParts) -> dict[str, list[str]]:
    """By space, in words, what does not follow from its rows."""
    schema = store.connections.schema
    session, [rows, filings, heads] = store.connections.start(
        f"""{BEGIN_READING}; SELECT space, count(*) FROM {schema}._row GROUP BY 1;
        SELECT coalesce(home, space), count(*) + sum(heading # facet # key)
        FROM {schema}._filing GROUP BY 1;
        SELECT space, marks, claims, {", ".join(Head._fields)} FROM {schema}._head"""
    )
    sums: dict[str, int] = dict(filings)
    marked = {
        space: _StoredHead(marks, claims, Head(*head)) for space, marks, claims, *head in heads
    }
    with closing(session), Stage("checking the tables", sum(count for _, count in rows)) as stage:
        found = {
            space: _damage_in(session, space, sums.get(space, 0), marked.get(space), stage)
            for space in sorted({*dict(rows), *sums, *marked})
        }
    return {space: problems for space, problems in found.items() if problems}


def refile(session: Session, writer: PostgresWriter, space: str) -> None:
    """Write a space's rows anew from their bodies, in a new epoch. Damaged derived rows go."""
    schema, name = session.schema, text(space)
    own = f"(space = {name} AND home IS NULL) OR (space = {text(NO_SPACE)} AND home = {name})"
    session.run(f"DELETE FROM {schema}._filing WHERE {own}")
    for kind, cells, rows in _pages(session, space):
        if kind is Claim and len(rows) < len(cells):
            raise StoreError(
                f"{space_in_words(space)} has a claim that has been changed", _UNMENDABLE
            )
        writer.call("_delete", space, layout.KINDS[kind], array(cells))
        writer.apply(KeyedChanges(inserted={kind: rows}))
        writer.send()
    change = writer.written.spaces[space]
    [(claims,)] = session.all(f"SELECT claims FROM {schema}._head WHERE space = {name}") or [(0,)]
    if change.claims < claims:
        raise StoreError(f"{space_in_words(space)} has lost claims", _UNMENDABLE)
    change.claims, change.is_erased = change.claims - claims, True
    writer.written.witnesses = []  # they were there before


def _damage_in(
    session: Session, space: str, filed: int, stored: _StoredHead | None, stage: Stage
) -> list[str]:
    faults: Counter[str] = Counter()
    marks, claims, is_behind = 0, 0, stored is None
    for kind, cells, rows in _pages(session, space):
        faults["that cannot be read, or have been changed"] += len(cells) - len(rows)
        expected = layout.cells(space, kind, rows)
        faults["whose columns are wrong"] += sum(cells[row[1]] != row[:-2] for row in expected)
        for lookup in (lookup for lookup in LOOKUPS[kind] if not lookup.paged_only):
            own = layout.filings(lookup, NO_SPACE if lookup.shared else space, rows)
            filed -= sum(1 + (heading ^ facet ^ key) for heading, facet, key in own)
        marks |= layout.marks_of(kind, rows)
        claims += len(cells) if kind is Claim else 0
        if stored:
            is_behind |= max(cells) > (
                stored.head.last_seq if kind is Claim else stored.head.last_key
            )
        stage.advance(len(cells))
    problems = [f"{space_in_words(space)} has rows {how}: {n:,}" for how, n in faults.items() if n]
    if filed:
        problems.append(f"{space_in_words(space)} has rows that are not filed as they should be")
    if stored and claims < stored.claims:
        problems.append(f"{space_in_words(space)} has lost claims: {stored.claims - claims:,}")
    elif is_behind or (stored and (marks & ~stored.marks or claims > stored.claims)):
        problems.append(f"the head of {space_in_words(space)} does not match its rows")
    return problems


def _pages(
    session: Session, space: str
) -> Iterator[tuple[type, dict[int, tuple[Any, ...]], RowsByKey]]:
    """A space's rows, by pages of one type: their other columns, and those that are sound."""
    after = -1, 0
    while True:
        give_way()
        found = session.all(
            f"""SELECT {_COLUMNS} FROM {session.schema}._row
            WHERE space = {text(space)} AND (kind, key) > {after} ORDER BY kind, key LIMIT {PAGE}"""
        )
        for number in sorted({row[0] for row in found} & layout.KIND_BY_NUMBER.keys()):
            kind, own = layout.KIND_BY_NUMBER[number], [row for row in found if row[0] == number]
            rows: RowsByKey = {}
            for row in own:
                if kind is Claim and row[-2] != layout.checksum_of(row[-1].encode()):
                    continue
                with suppress(StoreError):
                    rows |= layout.decoded(kind, [(row[1], row[-1])])
            yield kind, {row[1]: row[:-2] for row in own}, rows
        if len(found) < PAGE:
            return
        after = found[-1][:2]
