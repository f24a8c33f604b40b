"""`revise`: a new version of a message or a note, which keeps its id. The old one stays known."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from hitherto.errors import InvalidError, quoted
from hitherto.graph.reading.records import Entry, latest, said_at
from hitherto.graph.reading.view import View
from hitherto.graph.writing.writer import Writer
from hitherto.instruments import measured
from hitherto.memory.context import MemoryContext
from hitherto.memory.forgetting import drawn_from, follow_forgotten
from hitherto.memory.managing.getting import get
from hitherto.memory.metadata import set_metadata
from hitherto.memory.notes.writing import reword
from hitherto.memory.remembering import check_statements, extract_stored, store_version
from hitherto.ontology.claims.bodies import stem
from hitherto.ontology.claims.metadata import checked_metadata
from hitherto.ontology.claims.records import Message
from hitherto.ontology.names import checked_text
from hitherto.ontology.time.instants import LATEST
from hitherto.results.memory import Item, Remembered
from hitherto.results.rows import StatementRef
from hitherto.store.lookups import SUPPORTS_BY_STEM, VERSIONS_BY_ENTITY
from hitherto.store.port import Filter, known_at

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
    extract: bool | None,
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
    entry, before = memory.access.write(
        lambda writer: _replace(writer, old.id, text, fields, extract)
    )
    [report] = extract_stored(memory, [(entry, statements)], wait, None, None, started)
    with memory.own().view() as view:
        report.notices += _what_went(view, old.id, before)
        report.notices += _denials(view, report.statements)
    return report


def _what_went(view: View, id: str, before: list[StatementRef]) -> Iterator[str]:
    """A notice for each statement that is no longer so, with the sources that had changed it."""
    for statement in before:
        if statement.text in view.texts(view.statements(statement.id)):
            continue
        yield f"took back {quoted(statement.text, 120)}"
        supports = view.reader.rows(
            SUPPORTS_BY_STEM, view.spaces[0], [stem(statement.id)], known_at(LATEST)
        )
        for source in sorted({s.source for s in supports if s.source and not s.statement} - {id}):
            yield f"{quoted(source)} had ended or corrected that, which no longer counts"


def _denials(view: View, drawn: list[StatementRef]) -> Iterator[str]:
    """A notice for each new fact that holds beside its denial, which a later message may be."""
    for new in (version for statement in drawn for version in view.statements(statement.id)):
        subject = [entity for _, entity in new.content.entities[:1]]
        where = Filter(
            replaced_after=view.now, predicate=new.content.predicate, reach_after=view.now
        )
        for other in view.reader.rows(VERSIONS_BY_ENTITY, new.space, subject, where):
            is_contrary = {new.content.status, other.content.status} == {"actual", "negated"}
            if is_contrary and where.keeps(new) and view.plain_text(other) == view.plain_text(new):
                yield f"{view.described(new)} now holds beside {view.described(other)}; `end` one"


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
    writer: Writer, id: str, text: str, fields: str | None, extract: bool | None
) -> tuple[Entry[Message], list[StatementRef]]:
    """Store a message's new text, and take back what was drawn from the old.

    Returns the message, and the statements that the old text stood behind.
    """
    _retag(writer, id, fields)
    old = latest(writer.tx.overlay, [writer.space], Message, [id])[id]
    extract = old.record.extract if extract is None else bool(extract)
    if (new := replace(old.record, text=text, extract=extract)) == old.record:
        return old, []
    view, stamp = writer.view(), writer.tx.later_stamp()
    before = [StatementRef(version.id, view.text(version)) for version in drawn_from(view, [id])]
    entry = store_version(writer, replace(new, said_at=said_at(old.claim)), stamp)
    follow_forgotten(writer, [statement.id for statement in before])
    return entry, before
