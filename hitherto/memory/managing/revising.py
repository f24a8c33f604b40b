"""`revise`: a new version of a message or a note, which keeps its id. The old one stays known."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from hitherto.errors import InvalidError, NotFoundError, quoted
from hitherto.graph.reading.records import Entry, latest, said_at
from hitherto.graph.writing.writer import Writer
from hitherto.instruments import measured
from hitherto.memory.context import MemoryContext
from hitherto.memory.lifecycle import drawn_from
from hitherto.memory.managing.getting import get
from hitherto.memory.metadata import set_metadata
from hitherto.memory.notes.writing import reword
from hitherto.memory.remembering import check_statements, extract_stored
from hitherto.ontology.claims.metadata import checked_metadata
from hitherto.ontology.claims.records import Message
from hitherto.ontology.names import checked_text
from hitherto.results.memory import Item, Remembered
from hitherto.results.rows import StatementRef

_STATEMENT = "revise the message that it came from, or `correct` it"
_INSTEAD = {
    "fact": _STATEMENT,
    "event": _STATEMENT,
    "chunk": "edit its document's file, and ingest that again",
    "document": "edit its file, and ingest that again",
}


@measured("revise")
def revise(
    memory: MemoryContext,
    id: str,
    text: str | None,
    metadata: Mapping[str, Any] | None,
    statements: Sequence[Mapping[str, Any]] | None,
    wait: bool,
) -> Remembered:
    """Replace the text or the metadata of an item in the space that a handle writes."""
    started = time.perf_counter()
    memory.access.check_writes()
    if text is None and metadata is None:
        raise InvalidError("give the new text, the new `metadata`, or both")
    if text is not None and not checked_text(text, "the new text").strip():
        raise InvalidError("the new text cannot be empty", "`forget` or `erase` takes it away")
    fields = None if metadata is None else checked_metadata(metadata)
    check_statements(statements)
    with memory.own().view() as view:
        old = get(view, id)
    _check_kind(old, text, statements)
    if text is None:
        memory.access.write(lambda writer: _retag(writer, old.id, fields))
        return Remembered(old.id)
    if old.kind == "note":
        note = reword(memory, old.id, text, fields)
        return Remembered(old.id, notices=note.notices, usage=note.usage)
    entry, before = memory.access.write(lambda writer: _replace(writer, old.id, text, fields))
    [report] = extract_stored(memory, [(entry, statements)], wait, None, None, started)
    with memory.own().view() as view:
        gone = [statement for statement in before if not view.statements(statement.id)]
    report.notices += (f"took back {quoted(statement.text, 120)}" for statement in gone)
    return report


def _check_kind(old: Item, text: str | None, statements: object) -> None:
    """Refuse to change what an item of this kind does not have for itself."""
    if old.kind in _INSTEAD and not (old.kind == "document" and text is None):
        refusal = f"the {old.kind} {quoted(old.id)} is neither a message nor a note"
        raise InvalidError(refusal, _INSTEAD[old.kind])
    if statements and (text is None or old.kind != "message"):
        raise InvalidError("`statements` go with the new text of a message")


def _retag(writer: Writer, id: str, fields: str | None) -> None:
    get(writer.view(), id)  # it may have been erased since
    if fields is not None:
        set_metadata(writer, id, fields, writer.tx.later_stamp())


def _replace(
    writer: Writer, id: str, text: str, fields: str | None
) -> tuple[Entry[Message], list[StatementRef]]:
    """Store a message's new text, and take back what was drawn from the old.

    Returns the message, and the statements that the old text stood behind.
    """
    _retag(writer, id, fields)
    old = latest(writer.tx.overlay, [writer.space], Message, [id])[id]
    if old.record.text == text:
        return old, []
    view, stamp = writer.view(), writer.tx.later_stamp()
    before = [StatementRef(version.id, view.text(version)) for version in drawn_from(view, [id])]
    with suppress(NotFoundError):
        writer.retract_source(id, stamp, with_parts=False)
    message = replace(old.record, text=text, said_at=said_at(old.claim))
    return Entry(message, writer.tx.append(writer.space, message, stamp)), before
