"""The queue is the ledger itself: a passage is pending until a claim says it has been extracted.

So a killed ingest resumes where it was, and an erased message is gone from the queue too.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import cast

from hitherto.extractors.offline.extractor import OfflineExtractor
from hitherto.graph.reading.records import Entry, T, entries, latest, passages
from hitherto.ontology.claims.records import (
    Chunk,
    Document,
    Extracted,
    Failure,
    Message,
    Passage,
    speaker_of,
)
from hitherto.ontology.names import name_key
from hitherto.spool import in_parts
from hitherto.store.lookups import CLAIMS, about, record_term
from hitherto.store.port import Head, Prefetch, Reader

_OFFLINE = OfflineExtractor.name
Sequel = tuple[str, str]
"""A conversation, a speaker or a document, by kind and name. Its passages go in order."""

_LOOK_BACK = 8  # turns


def is_pending(reader: Reader, entry: Entry[Passage], again: bool = False) -> bool:
    """Whether a passage is still stored, is current, and is waiting to be extracted.

    With `again`, so is one that is set aside, or that only the offline extractor has read.
    """
    passage, claim = entry
    space = [claim.space]
    if not passage.extract or entries(reader, space, type(passage), [passage.id])[-1:] != [entry]:
        return False
    if isinstance(passage, Chunk):
        current = latest(reader, space, Document, [passage.document]).get(passage.document)
        if current and current.record.edition != passage.edition:
            return False
    if not again and any(failure.final for failure in records_of(reader, entry, Failure)):
        return False
    return all(
        again and done.extractor == _OFFLINE for done in records_of(reader, entry, Extracted)
    )


def records_of(reader: Reader, passage: Entry[Passage], kind: type[T]) -> list[T]:
    """A passage's records of a kind, but for those of its earlier versions."""
    found = entries(reader, [passage.claim.space], kind, [passage.record.id])
    return [record for record, claim in found if claim.seq > passage.claim.seq]


def still_pending(
    reader: Reader, given: Sequence[Entry[Passage]], again: bool = False
) -> list[Entry[Passage]]:
    """Those of some passages of one space that are pending, in order."""
    found = []
    for part in in_parts(given):
        kinds = type(part[0].record), Failure, Extracted
        sought = [record_term(kind, passage.record.id) for passage in part for kind in kinds]
        reader.prefetch(part[0].claim.space, Prefetch({CLAIMS: sought}))
        found += [passage for passage in part if is_pending(reader, passage, again)]
    return found


def pending_in(
    reader: Reader, space: str, again: bool = False, since: Head | None = None
) -> list[Entry[Passage]]:
    """A space's pending passages in the order that they were stored: all, or those since a head."""

    def stored(kind: type[T]) -> Iterator[Entry[T]]:
        for page in reader.pages(CLAIMS, space, record_term(kind), since):
            yield from (Entry(cast(T, claim.body), claim) for claim in page.values())

    read: dict[str, int] = {}
    for done, claim in stored(Extracted):
        if not (again and done.extractor == _OFFLINE):
            read[done.id] = max(claim.seq, read.get(done.id, 0))
    unread: list[Entry[Passage]] = []
    for texts in (stored(Message), stored(Chunk)):
        unread += (p for p in texts if p.record.extract and read.get(p.record.id, 0) < p.claim.seq)
    return still_pending(reader, sorted(unread, key=lambda p: p.claim.seq), again)


def pending_before(reader: Reader, passage: Entry[Passage]) -> list[Entry[Passage]]:
    """The pending messages that lead up to one in its conversation, the oldest first."""
    record, claim = passage
    found: list[Entry[Passage]] = []
    while isinstance(record, Message) and record.conversation:
        term = about("conversation", record.conversation)
        turns = reader.latest_claims(claim.space, term, claim, _LOOK_BACK)[::-1]
        waiting = still_pending(reader, [Entry(cast(Message, turn.body), turn) for turn in turns])
        if not waiting:
            break
        found, claim = waiting + found, turns[0]
    return found


def set_aside_in(reader: Reader, space: str) -> dict[str, str]:
    """By id, why each passage that kept failing is no longer pending."""
    ids = {failure.id for failure, _ in entries(reader, [space], Failure) if failure.final}
    return {
        failure.id: failure.cause
        for passage in passages(reader, [space], ids)
        if is_pending(reader, passage, again=True)
        for failure in records_of(reader, passage, Failure)
        if failure.final
    }


def sequels_of(passage: Passage) -> set[Sequel]:
    """What a passage continues: its document; or its speaker's words, and its conversation."""
    if isinstance(passage, Chunk):
        return {("document", passage.document)}
    if not passage.conversation:
        return {("speaker", name_key(speaker_of(passage)))}
    spoken = {("speaker", name_key(passage.speaker))} if passage.speaker else set()
    return {("conversation", passage.conversation), *spoken}
