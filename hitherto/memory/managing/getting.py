"""`get`: one item by its id, and the public form of any item."""

from __future__ import annotations

import json
from collections.abc import Sequence

from hitherto.errors import NotFoundError, quoted
from hitherto.graph.reading.records import forgotten_ids, latest, passages, stored_metadata
from hitherto.graph.reading.view import View
from hitherto.memory.ingest.documents import chunks_of
from hitherto.memory.recall.provenance import provenances
from hitherto.memory.recall.recalling import described
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.claims.metadata import NO_METADATA
from hitherto.ontology.claims.records import Document, Message
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import checked_name
from hitherto.ontology.time.period import instant_period
from hitherto.results.memory import Item


def get(view: View, id: str) -> Item:
    """The item with an id, from the first of a view's spaces that has one."""
    id = checked_name(id, "an id")
    for space in view.spaces:
        rows: list[Version | Claim] = [
            passage.claim for passage in passages(view.reader, [space], [id], view.when.known)
        ] or [version for version in view.statements(id) if version.space == space]
        if rows:
            return items_of(view, rows[:1])[0]
        if document := _document(view, space, id):
            return document
    then = f" at {view.when.known_at}" if view.when.known_at else ""
    raise NotFoundError(f"no message, note, statement or document has the id {quoted(id)}{then}")


def items_of(view: View, rows: Sequence[Version | Claim]) -> list[Item]:
    """The public form of some statements, messages and chunks."""
    descriptions = [described(view, row) for row in rows]
    ids = {id for id, *_ in descriptions}
    hidden = {
        space: forgotten_ids(view.reader, [space], ids, view.when.known)
        for space in {row.space for row in rows}
    }
    items = []
    for row, description, said in zip(rows, descriptions, provenances(view, rows), strict=True):
        id, kind, text, sources = description
        role = row.body.role if isinstance(row, Claim) and isinstance(row.body, Message) else None
        items.append(
            Item(
                *(id, kind, text, said.at, said.speaker, role, said.conversation, said.metadata),
                sources=sources,
                forgotten=id in hidden[row.space],
            )
        )
    return items


def _document(view: View, space: str, id: str) -> Item | None:
    """A document's current edition, with the text of all its chunks; None if it has none."""
    reader, known = view.reader, view.when.known
    edition = latest(reader, [space], Document, [id], known).get(id)
    if not (edition and edition.record.pages):
        return None
    text = "\n\n".join(chunk.text for chunk, _ in chunks_of(reader, edition))
    metadata = json.loads(stored_metadata(reader, space, [id], known).get(id, NO_METADATA))
    at = instant_period(edition.learned_at)
    return Item(id, "document", text, at, metadata=metadata, sources=(id,))
