"""Making segments of recall's index from a space's rows.

An item is a version of a fact or an event, a message, a chunk or a note's annotation. An `ident` is
the hash of a space and an id, which all of its versions share, and so is an `entity`.

A statement's words are kept in parts: its own, its predicate's, its participants' and those of the
reasons given for it. The parts are summed when a question is asked, with the names, merges and
reasons known at its `known-at`, so that nothing learned later can change a score.
"""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, cast

from hitherto.fair_share import give_way
from hitherto.graph.reading.records import entries, has_claims, said_at
from hitherto.graph.search.indexes import IndexKind, revisions_of
from hitherto.graph.search.segment import Segment, SegmentBuilder
from hitherto.memory.recall.index.features import ItemFeatures, ItemKind, of_chunk, of_message
from hitherto.memory.recall.index.wording import wordings
from hitherto.nlp.search_terms import terms
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.claims.content import DEFAULT_IMPORTANCE, value_text
from hitherto.ontology.claims.metadata import terms_in
from hitherto.ontology.claims.records import (
    Annotation,
    Chunk,
    Document,
    Message,
    Metadata,
    RecallWeight,
)
from hitherto.ontology.fold.rows import Merger, Naming, Support, Version
from hitherto.ontology.schema.label import own_label
from hitherto.ontology.time.instants import DAY
from hitherto.store import lookups
from hitherto.store.hashing import hashed, hashed_in
from hitherto.store.lookups import ALL, CLAIMS, about, record_term
from hitherto.store.port import Head, Reader, RowsByKey, known_at

VECTORS, NAMES_SEEN = "items.vectors", "namings.seen"
"""The matrices that embedding gives a segment: see `vectors.py` and `embedding.py`."""

_INTERVAL = "key", "learned_at", "replaced_at"
_NAME_LENGTH = 2  # the words that a participant adds to a statement's length, whatever its name


def _parts(reader: Reader, space: str, since: Head) -> Iterator[tuple[Segment, RowsByKey]]:
    """Segments of what a space has gained since a head, each with the rows of its items."""
    for namings in reader.pages(lookups.NAMINGS, space, ALL, since):
        yield _namings(space, namings), {}
    for mergers in reader.pages(lookups.MERGERS, space, ALL, since):
        yield _mergers(space, mergers), {}
    for versions in reader.pages(lookups.VERSIONS, space, ALL, since):
        notes = {key: row for key, row in versions.items() if row.content.kind == "note"}
        yield (
            _by_ident(space, "notes", {key: (row, row.id) for key, row in notes.items()}).built(),
            {},
        )
        statements = {key: row for key, row in versions.items() if key not in notes}
        yield _statements(space, statements), dict(statements)
    has_reasons = has_claims(reader, space, lookups.REASONED)
    has_texts = any(has_claims(reader, space, record_term(kind)) for kind in (Message, Chunk))
    if has_reasons or has_texts:
        for supports in reader.pages(lookups.SUPPORTS, space, ALL, since):
            if has_reasons:
                yield _reasons(reader, space, supports), {}
            if has_texts:
                yield _drawn(space, supports), {}
    for weights in reader.pages(CLAIMS, space, record_term(RecallWeight), since):
        yield _recall_weights(space, weights), {}
    superseded: dict[int, int] = {}
    for kind in (Message, Chunk, Annotation, Document, Metadata):
        for claims in reader.pages(CLAIMS, space, record_term(kind), since):
            superseded |= _superseded(reader, space, list(claims.values()))
            if kind is Metadata:
                yield _metadata(space, claims), {}
            elif kind is not Document:
                yield _records(reader, space, claims), dict(claims)
    yield revisions_of(space, superseded), {}


RECALL = IndexKind("recall 2", _parts, (VECTORS, NAMES_SEEN))


def _namings(space: str, rows: Mapping[int, Naming]) -> Segment:
    builder = _intervals(space, "namings", rows)
    builder.column("namings.entity", hashed_in(space, [row.id for row in rows.values()]))
    builder.column("namings.name", [hashed(row.name) >> 34 for row in rows.values()])
    builder.words("namings.words", [list({*terms(" ".join(row.names))}) for row in rows.values()])
    return builder.built()


def _mergers(space: str, rows: Mapping[int, Merger]) -> Segment:
    builder = _intervals(space, "mergers", rows)
    builder.column("mergers.entity", hashed_in(space, [row.entity for row in rows.values()]))
    builder.column("mergers.root", hashed_in(space, [row.root for row in rows.values()]))
    return builder.built()


def _statements(space: str, rows: Mapping[int, Version]) -> Segment:
    """Items of the versions of facts and events."""
    give_way()
    contents = [row.content for row in rows.values()]
    words = [
        terms(" ".join([*(value_text(value) for _, value in c.values), own_label(c.label).words]))
        if c.values or c.label
        else []
        for c in contents
    ]
    counts = [len(content.entities) for content in contents]
    builder = _items(space, rows, [row.id for row in rows.values()], words)
    builder.column(
        "items.length", [len(w) + _NAME_LENGTH * n for w, n in zip(words, counts, strict=True)]
    )
    builder.column(
        "items.kind", [ItemKind.EVENT if c.kind == "event" else ItemKind.FACT for c in contents]
    )
    builder.column("items.predicate", [content.predicate for content in contents])
    builder.column("items.importance", [row.importance for row in rows.values()])
    builder.columns(
        "items",
        ("start_min", "start_max", "end_min", "end_max", "momentary", "dated"),
        [
            (v.start_min, v.start_max, v.end_min, v.end_max, v.momentary, bool(v.valid_from))
            for v in [row.validity for row in rows.values()]
        ],
    )
    entities = hashed_in(space, [id for content in contents for _, id in content.entities])
    builder.postings("items.entities", entities, counts)
    return builder.built()


def _records(reader: Reader, space: str, claims: Mapping[int, Claim]) -> Segment:
    """Items of messages, of chunks or of notes' annotations."""
    worded = wordings(
        reader, space, [c for c in claims.values() if not isinstance(c.body, Message)]
    )
    importance = _importance_of_notes(reader, space, claims.values())
    ids, words, features = [], [], []
    for claim in claims.values():
        give_way()
        record, at = cast("Message | Chunk | Annotation", claim.body), said_at(claim)
        ids.append(record.id)
        words.append(terms(record.text if isinstance(record, Message) else worded[claim]))
        if isinstance(record, Message):
            session = _session(space, record.conversation, at // DAY) if record.conversation else 0
            features.append(
                of_message(record.text, words[-1], at)._replace(
                    session=session,
                    part_of=hashed_in(space, [record.conversation or ""])[0] if session else 0,
                    first_seq=_first_seq(reader, space, record),
                    speaker=record.speaker or "",
                )
            )
        elif isinstance(record, Chunk):
            session = _session(space, record.document, f"edition {record.edition}")
            [document] = hashed_in(space, [record.document])
            features.append(of_chunk(record.text)._replace(session=session, part_of=document))
        else:
            features.append(ItemFeatures(ItemKind.NOTE, importance=importance[claim.seq]))
    builder = _items(space, claims, ids, words)
    builder.column("items.length", list(map(len, words)))
    builder.columns("items", ItemFeatures._fields, features)
    return builder.built()


def _importance_of_notes(reader: Reader, space: str, claims: Iterable[Claim]) -> dict[int, int]:
    """By each annotation's sequence number, the importance that its note had when it was made."""
    notes = [(claim, claim.body.id) for claim in claims if isinstance(claim.body, Annotation)]
    versions = defaultdict(list)
    for version in reader.rows(lookups.VERSIONS, space, {id for _, id in notes}) if notes else ():
        versions[version.id].append(version)
    return {
        claim.seq: next(
            (one.importance for one in versions[id] if known_at(claim.learned_at).keeps(one)),
            DEFAULT_IMPORTANCE,
        )
        for claim, id in notes
    }


def _first_seq(reader: Reader, space: str, message: Message) -> int:
    """The sequence number of a revised message's first version; 0 for any other message."""
    if message.said_at is None:
        return 0
    return entries(reader, [space], Message, [message.id])[0].claim.seq


def _metadata(space: str, claims: Mapping[int, Claim]) -> Segment:
    records = {key: cast(Metadata, claim.body) for key, claim in claims.items()}
    builder = _by_ident(space, "metadata", {k: (claims[k], own.id) for k, own in records.items()})
    terms_of = cache(lambda metadata: list(terms_in(metadata)))
    builder.words("metadata.words", [terms_of(record.json) for record in records.values()])
    return builder.built()


def _drawn(space: str, supports: Mapping[int, Support]) -> Segment:
    """The source of each claim, while the claim stands behind a statement."""
    supports = {key: s for key, s in supports.items() if s.statement and s.source}
    builder = _by_ident(space, "drawn", {k: (s, s.statement or "") for k, s in supports.items()})
    builder.column("drawn.source", hashed_in(space, [s.source or "" for s in supports.values()]))
    return builder.built()


def _reasons(reader: Reader, space: str, supports: Mapping[int, Support]) -> Segment:
    """The `because` of each claim, while the claim stands behind a statement."""
    claims = reader.claims(space, {support.seq for support in supports.values()})
    because = {claim.seq: claim.origin.because for claim in claims if claim.origin.because}
    supports = {key: s for key, s in supports.items() if s.statement and s.seq in because}
    builder = _by_ident(space, "reasons", {k: (s, s.statement or "") for k, s in supports.items()})
    builder.words("reasons.words", [list({*terms(because[s.seq])}) for s in supports.values()])
    return builder.built()


def _recall_weights(space: str, claims: Mapping[int, Claim]) -> Segment:
    weights = {key: cast(RecallWeight, claim.body) for key, claim in claims.items()}
    builder = _by_ident(
        space, "weights", {key: (claims[key], own.id) for key, own in weights.items()}
    )
    cells = [(round(weight.strength * 1000), weight.forgotten) for weight in weights.values()]
    builder.columns("weights", ("strength", "forgotten"), cells)
    return builder.built()


def _superseded(reader: Reader, space: str, new: list[Claim]) -> dict[int, int]:
    """By key, when each record that new claims bear on gives way to a later one."""
    sought = set()
    for record in (claim.body for claim in new):
        if isinstance(record, Annotation | Metadata):
            sought.add(record_term(type(record), record.id))
        elif isinstance(record, Message) and record.said_at is not None:
            sought.add(record_term(Message, record.id))
        elif isinstance(record, Chunk | Document):
            id = record.id if isinstance(record, Document) else record.document
            sought |= {record_term(Document, id), about("document", id)}
    series: dict[object, dict[tuple[int, int], list[Claim]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for claim in reader.rows(CLAIMS, space, sought):
        if isinstance(record := claim.body, Annotation | Message | Metadata):
            series[type(record), record.id][claim.learned_at, claim.seq].append(claim)
        elif isinstance(record, Chunk | Document):
            id = record.id if isinstance(record, Document) else record.document
            series[Document, id][claim.learned_at, record.edition].append(claim)
    seqs = {claim.seq for claim in new}
    ends: dict[int, int] = {}
    for editions in (sorted(own.items()) for own in series.values()):
        for (_, earlier), ((learned, _), later) in pairwise(editions):
            if any(claim.seq in seqs for claim in (*earlier, *later)):
                ends |= {-claim.seq: learned for claim in earlier}
    return ends


def _session(space: str, id: str, part: object) -> int:
    """A number above 0 for one day of a conversation, or one edition of a document."""
    return hashed_in(space, [f"{part} {id}"])[0] | 1


def _items(
    space: str, rows: Mapping[int, Version | Claim], ids: list[str], words: Sequence[list[str]]
) -> SegmentBuilder:
    """A builder that has the columns and the postings that every kind of item has."""
    builder = _intervals(space, "items", rows)
    builder.column("items.ident", hashed_in(space, ids))
    builder.column("items.tiebreak", [zlib.crc32(id.encode()) >> 12 for id in ids])
    builder.words("items.words", words)
    return builder


def _by_ident(space: str, table: str, rows: Mapping[int, tuple[Any, str]]) -> SegmentBuilder:
    """A builder of a table whose rows each have the id of an item."""
    builder = _intervals(space, table, {key: row for key, (row, _) in rows.items()})
    builder.column(f"{table}.ident", hashed_in(space, [id for _, id in rows.values()]))
    return builder


def _intervals(space: str, table: str, rows: Mapping[int, Any]) -> SegmentBuilder:
    """A builder of a table that has some rows' keys, and when each was believed."""
    builder = SegmentBuilder(space, {table: len(rows)})
    cells = [(key, row.learned_at, row.replaced_at) for key, row in rows.items()]
    builder.columns(table, _INTERVAL, cells)
    return builder
