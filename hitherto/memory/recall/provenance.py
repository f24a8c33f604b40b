"""When an item was said and by whom, and the metadata that it has or inherits."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from hitherto.graph.reading.records import has_claims, latest, said_at, stored_metadata
from hitherto.graph.reading.view import View
from hitherto.memory.recall.filters import EVERYTHING, ItemFilter
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.claims.metadata import NO_METADATA
from hitherto.ontology.claims.records import Chunk, Message, Metadata
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.period import Period, instant_period
from hitherto.store.lookups import record_term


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
        reader, known = view.reader, view.when.known
        self._ids: dict[Version | Claim, Sequence[str]] = {}
        self._passages: dict[str, Claim] = {}
        for row in rows:
            if isinstance(row, Claim):
                assert isinstance(row.body, Message | Chunk)
                self._ids[row], self._passages[row.body.id] = [row.body.id], row
            else:
                self._ids[row] = [row.id] if row.content.kind == "note" else view.sources(row)
        cited = {id for ids in self._ids.values() for id in ids}
        has_metadata = has_claims(reader, space, record_term(Metadata))
        for kind in (Message, Chunk) if has_metadata else (Message,):
            unread = cited - self._passages.keys()
            if unread and has_claims(reader, space, record_term(kind)):
                found = latest(reader, [space], kind, unread, known)
                self._passages |= {id: entry.claim for id, entry in found.items()}
        owners = {*map(self._owner, cited)}
        self._metadata = stored_metadata(reader, space, owners, known) if has_metadata else {}

    def provenance(self, row: Version | Claim, within: ItemFilter) -> Provenance:
        at, speaker, conversation = None, None, None
        fields: dict[str, Any] = {}
        for id in self._ids[row]:
            metadata = self._metadata.get(self._owner(id), NO_METADATA)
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
