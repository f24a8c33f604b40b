"""Remembering: the message is stored first, so that it is never lost, and extracted after."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

from hitherto.errors import Error, InvalidError, NotFoundError, quoted, suggestion
from hitherto.graph.reading.records import Entry, entries
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing.writer import Writer
from hitherto.instruments import measured
from hitherto.memory import telemetry
from hitherto.memory.context import MemoryContext
from hitherto.memory.extraction import queue
from hitherto.memory.extraction.extracting import Extracting
from hitherto.memory.metadata import set_metadata
from hitherto.ontology.claims.metadata import NO_METADATA, checked_metadata
from hitherto.ontology.claims.records import Message, Metadata
from hitherto.ontology.names import checked_name, checked_text, digest
from hitherto.ontology.time.period import Period, to_period
from hitherto.progress import Progress
from hitherto.results.memory import Remembered

_FIELDS = (
    *("text", "speaker", "at", "conversation", "id", "role"),
    *("metadata", "extract", "statements"),
)


@measured("remember")
def remember(
    memory: MemoryContext,
    messages: Iterable[Mapping[str, Any]],
    wait: bool = True,
    trace_id: str | None = None,
    progress: Progress | None = None,
) -> list[Remembered]:
    """Store messages and extract their statements, with a report for each.

    All are stored, or none. One that was stored before is extracted again only if it is pending or
    brings its own statements.
    """
    started = time.perf_counter()
    if isinstance(messages, str | Mapping) or not isinstance(messages, Iterable):
        raise InvalidError('give a list of messages, such as [{"text": "…", "speaker": "Dana"}]')
    given = list(messages)
    trace_id = checked_name(trace_id, "a trace's id") if trace_id else None
    stored = memory.access.write(lambda writer: _store_all(writer, given))
    pairs = list(zip(stored, (fields.get("statements") for fields in given), strict=True))
    return extract_stored(memory, pairs, wait, trace_id, progress, started)


def extract_stored(
    memory: MemoryContext,
    pairs: Sequence[tuple[Entry[Message], Any]],
    wait: bool,
    trace_id: str | None,
    progress: Progress | None,
    started: float,
) -> list[Remembered]:
    """Extract stored messages, each given with its caller's own statements if it has any."""
    trace_id = trace_id or telemetry.new_trace_id()
    reports: list[Remembered] = []
    # Those that bring their own statements need no extractor, and keep their place in the order.
    for brought, run in groupby(pairs, key=lambda pair: bool(pair[1])):
        if brought:
            reports += (Extracting(memory).take(entry, list(own or ())) for entry, own in run)
        else:
            reports += queue.extract(memory, [entry for entry, _ in run], wait, progress)
    for (entry, _), report in zip(pairs, reports, strict=True):
        figures = {
            "kept": len(report.statements),
            "dropped": len(report.dropped),
            "gate": memory.gate,
            "pending": report.pending,
            "tokens": report.usage.tokens,
        }
        telemetry.log("remember", started, entry.record.conversation, trace_id, **figures)
    return reports


def _store_all(writer: Writer, given: list[Mapping[str, Any]]) -> list[Entry[Message]]:
    """Store each message. If there are several, an error says which one it is about."""
    stored = []
    for number, fields in enumerate(given, 1):
        try:
            stored.append(store_message(writer, fields))
        except Error as error:
            if len(given) > 1:
                error.message = f"message {number}: {error.message}"
            raise
    return stored


def store_message(
    writer: Writer, fields: Mapping[str, Any], account: str | None = None
) -> Entry[Message]:
    """Store one message, or return the stored one that it repeats.

    If it is refused, nothing has been written.
    """
    if not isinstance(fields, Mapping):
        raise InvalidError('a message is a dict, such as {"text": "…", "speaker": "Dana"}')
    for name in fields.keys() - set(_FIELDS):
        raise InvalidError(f"a message has no field {quoted(name)}", suggestion(str(name), _FIELDS))
    text = checked_text(fields.get("text"), "a message's text")
    check_statements(fields.get("statements"))
    speaker, conversation, id, role = (
        None
        if fields.get(name) in (None, "")
        else checked_name(fields[name], f"a message's {name}")
        for name in ("speaker", "conversation", "id", "role")
    )
    metadata = checked_metadata(fields.get("metadata"))
    given = [] if metadata == NO_METADATA else [metadata]
    role, at = role or "user", fields.get("at")
    stamp = writer.tx.later_stamp() if at is None else writer.tx.stamp(at)
    id = id or f"m{digest(text, speaker, role, conversation, stamp.learned, *given)}"
    extract = role == "user" if fields.get("extract") is None else bool(fields["extract"])
    if versions := entries(writer.tx.overlay, [writer.space], Message, [id]):
        said = {(old.text, old.speaker, old.conversation) for old, _ in versions}
        if (text, speaker, conversation) not in said:
            raise InvalidError(f"another message already has the id {quoted(id)}")
        had = {old.json for old, _ in entries(writer.tx.overlay, [writer.space], Metadata, [id])}
        if given and metadata not in had:
            refusal = f"the message {quoted(id)} is stored with other metadata"
            raise InvalidError(refusal, "`revise` changes it")
        return versions[-1]
    offset = _utc_offset(to_period(at, writer.tx.zone, writer.tx.now)) if at else None
    account = account and checked_name(account, "a message's account")
    message = Message(id, text, speaker, role, conversation, extract, offset, account)
    entry = Entry(message, writer.tx.append(writer.space, message, stamp))
    if given:
        set_metadata(writer, id, metadata, stamp)
    return entry


def store_version(writer: Writer, message: Message, stamp: Stamp) -> Entry[Message]:
    """Store a later version of a message, and take back what was drawn from the earlier ones."""
    with suppress(NotFoundError):
        writer.retract_source(message.id, stamp, with_parts=False)
    return Entry(message, writer.tx.append(writer.space, message, stamp))


def check_statements(given: object) -> None:
    """Refuse a caller's own statements of a message, unless they are a list or None."""
    if not isinstance(given, list | tuple | None):
        example = '[{"subject": "I", "predicate": "works_at", "object": "Acme"}]'
        raise InvalidError(f"a message's `statements` must be a list, such as {example}")


def _utc_offset(at: Period) -> int | None:
    """The offset from UTC, in seconds, that a time was written with; None if it has none.

    An offset of 0 counts as none: servers stamp times in UTC, whatever the speaker's clock says.
    """
    found = re.search(r"T.*([+-])(\d\d):?(\d\d)?$", at.text)
    seconds = int(f"{found[1]}1") * (int(found[2]) * 3600 + int(found[3] or 0) * 60) if found else 0
    return seconds or None
