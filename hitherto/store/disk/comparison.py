"""Comparing a generation's graph with its index, and each with its checksums."""

from __future__ import annotations

import sqlite3
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hitherto.errors import quoted
from hitherto.fair_share import give_way
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import StoredRow, Version
from hitherto.progress import Stage
from hitherto.store.disk.graph_file import GraphFile
from hitherto.store.disk.index import layout
from hitherto.store.disk.index.reader import IndexReader
from hitherto.store.kuzu.cypher import probed_version
from hitherto.store.kuzu.resources import SCANNING_POOL
from hitherto.store.kuzu.tables import PARTICIPANT, TABLES, participant_cells

if TYPE_CHECKING:
    from hitherto.store.kuzu.engine import Engine

_Copy = dict[int, StoredRow | None]
"""Rows by key. One that is damaged is None."""


def differences(graph: GraphFile | None, reader: IndexReader) -> list[str]:
    """In words, what is damaged in an index, and in a graph that should be at the same commit."""
    from hitherto.store.kuzu.engine import Engine

    found: list[str] = []
    is_sound = graph is not None and graph.is_sound()
    try:
        if graph and (is_sound or probed_version(graph.path, True) == reader.position().version):
            with Engine(graph.path, read_only=True, pool=SCANNING_POOL) as engine:
                found += _differences(engine, reader)
        elif not reader.is_intact():
            found.append("the index does not find all of its rows")
    except sqlite3.Error as error:
        if not layout.is_damage(error):
            raise
        found.append(f"the index is damaged: {error}")
    return found or (["the graph's file is damaged"] if graph and not is_sound else [])


def _differences(engine: Engine, reader: IndexReader) -> Iterator[str]:
    is_filed, position = reader.is_intact(), reader.position()
    edges, edges_match = 0, True
    with Stage("comparing the copies", position.claims + position.last_key) as stage:
        for kind, table in TABLES.items():
            unlike, unseen = 0, engine.count(table)
            for keys in position.key_ranges(kind):
                give_way()
                ours: _Copy = dict(reader.between(kind, keys))
                theirs: _Copy = {}
                if ours or unseen:
                    theirs |= engine.claims(keys) if kind is Claim else engine.derived(table, keys)
                sound = {key: row for key, row in ours.items() if row}
                is_filed = is_filed and reader.has_filed(sound)
                wrong = [k for k in ours | theirs if k not in sound or sound[k] != theirs.get(k)]
                if kind is Claim:
                    yield from (_damaged(key, ours.get(key), theirs.get(key)) for key in wrong)
                elif kind is Version and theirs:
                    expected = Counter(participant_cells(sound))
                    edges_match &= expected == Counter(engine.participants(keys))
                    edges += expected.total()
                unlike, unseen = unlike + len(wrong) * (kind is not Claim), unseen - len(theirs)
                stage.advance(len(ours))
            if count := unlike + unseen:
                yield f"the table {table.name} has rows that differ from the index's: {count:,}"
    if not edges_match or edges != engine.count(PARTICIPANT):
        yield "the participant edges do not match their statements"
    if not is_filed:
        yield "the index does not find all of its rows"


def _damaged(key: int, in_index: StoredRow | None, in_graph: StoredRow | None) -> str:
    """Name a claim that is damaged or missing in either copy."""
    if not isinstance(claim := in_index or in_graph, Claim):
        return f"claim {-key:,} is damaged in both the graph and the index"
    what = f"claim {claim.seq:,} (`{claim.op}`, in the space {quoted(claim.space)})"
    bad, good = ("graph", "index") if in_index else ("index", "graph")
    return f"{what} is damaged in the {bad}, and sound in the {good}"
