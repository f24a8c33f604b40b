"""When an item was said and by whom, and the metadata that it has or inherits."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from hitherto.graph.reading.records import Entry, T, latest, said_at
from hitherto.graph.reading.view import View
from hitherto.memory.recall.filters import EVERYTHING, ItemFilter
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.claims.metadata import NO_METADATA
from hitherto.ontology.claims.records import Chunk, Message, Metadata
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.period import Period, instant_period
from hitherto.store.lookups import CLAIMS, record_term


class Provenance(NamedTuple):
    """An item's time, speaker, conversation and metadata."""

    at: Period
    speaker: str | None
    conversation: str | None
    metadata: dict[str, Any]


def provenances(
    view: View, rows: Sequence[Version | Claim], within: ItemFilter = EVERYTHING
) -> list[Provenance]:
    """The provenance of each of some statements, messages and chunks.

    A statement has the time and the speaker of its latest message, and the metadata of all its
    sources, the later over the earlier. Under a filter, only the sources that it keeps count.
    """
    found: dict[Version | Claim, Provenance] = {}
    for space in {row.space for row in rows}:
        own = [row for row in rows if row.space == space]
        sources = _Sources(view, space, own)
        found |= {row: sources.provenance(row, within) for row in own}
    return [found[row] for row in rows]


class _Sources:
    """The messages, chunks and metadata behind some rows of one space, read all at once."""

    def __init__(self, view: View, space: str, rows: Sequence[Version | Claim]) -> None:
        self._view, self._space = view, space
        self._ids: dict[Version | Claim, Sequence[str]] = {}
        self._passages: dict[str, Claim] = {}
        for row in rows:
            if isinstance(row, Claim):
                assert isinstance(row.body, Message | Chunk)
                self._ids[row], self._passages[row.body.id] = [row.body.id], row
            else:
                self._ids[row] = [row.id] if row.content.kind == "note" else view.sources(row)
        cited = {id for ids in self._ids.values() for id in ids}
        has_metadata = self._has_any(Metadata)
        for kind in (Message, Chunk) if has_metadata else (Message,):
            unread = cited - self._passages.keys()
            found = self._latest(kind, unread) if unread and self._has_any(kind) else {}
            self._passages |= {id: entry.claim for id, entry in found.items()}
        self._metadata = self._latest(Metadata, {*map(self._owner, cited)}) if has_metadata else {}

    def provenance(self, row: Version | Claim, within: ItemFilter) -> Provenance:
        at, speaker, conversation = None, None, None
        fields: dict[str, Any] = {}
        for id in self._ids[row]:
            stored = self._metadata.get(self._owner(id))
            metadata = stored.record.json if stored else NO_METADATA
            claim = self._passages.get(id)
            message = claim.body if claim and isinstance(claim.body, Message) else None
            if not within.keeps(metadata, message.conversation if message else None):
                continue
            fields |= json.loads(metadata)
            if claim and message:
                at, speaker, conversation = said_at(claim), message.speaker, message.conversation
        return Provenance(
            instant_period(row.learned_at if at is None else at), speaker, conversation, fields
        )

    def _owner(self, id: str) -> str:
        """The id that a source's metadata is kept under. A chunk has that of its document."""
        claim = self._passages.get(id)
        return claim.body.document if claim and isinstance(claim.body, Chunk) else id

    def _has_any(self, kind: type[T]) -> bool:
        return bool(self._view.reader.count(CLAIMS, self._space, record_term(kind), None, 1))

    def _latest(self, kind: type[T], ids: Collection[str]) -> dict[str, Entry[T]]:
        return latest(self._view.reader, [self._space], kind, ids, self._view.when.known)
