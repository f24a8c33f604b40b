"""The verbs of the language that read memory, such as `notes`, `traces` and `playbook`.

Records have no validity, so only the clauses on when something was learned or recorded apply.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import asdict

from hitherto.errors import NotFoundError, quoted
from hitherto.graph.expression_tree import Shape
from hitherto.graph.querying.executor import fixed_column_rows
from hitherto.graph.reading.links import LinkReader
from hitherto.graph.reading.records import Entry, T, entries, latest, stored_metadata
from hitherto.graph.reading.view import View
from hitherto.memory.context import MemoryContext
from hitherto.memory.forgetting import forgotten
from hitherto.memory.ingest.documents import chunks_of
from hitherto.memory.learning import trace_review
from hitherto.memory.learning.playbooks import worth
from hitherto.memory.tags import canonical_tag
from hitherto.memory.traces import uses
from hitherto.ontology.claims.metadata import NO_METADATA
from hitherto.ontology.claims.records import PHASES, Annotation, Document, Lesson
from hitherto.ontology.names import written_id
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.instants import FOREVER
from hitherto.ontology.time.period import instant_period
from hitherto.progress import Progress
from hitherto.results.rows import JsonObject, Rows

if TYPE_CHECKING:
    from hitherto.memory.recall.filters import Narrowing

_Fields = dict[str, Any]


class _RecordQuery(NamedTuple):
    """A verb's source of rows, and the names of its columns."""

    rows: Callable[[View, str | None], Iterator[_Fields]]
    shown: str
    hidden: str
    """The columns that only `return` and `where` reach."""


def answer_verb(
    memory: MemoryContext,
    verb: str,
    when: When,
    operand: str | None,
    only: str | None,
    shape: Shape,
    progress: Progress | None,
    narrowing: Narrowing | None = None,
) -> Rows:
    """Run one of the verbs that read memory, and return its rows as `shape` asks."""
    given = narrowing or {}
    # These three import late, so that the other verbs do not wait for NumPy and the index.
    if verb == "recall":
        from hitherto.memory.recall.filters import ItemFilter
        from hitherto.memory.recall.ranking import Ranking
        from hitherto.memory.recall.recalling import recall_rows

        within = ItemFilter.of(given.get("where"), given.get("conversation"))
        asked_by = given.get("asked_by")
        ranking = Ranking(memory, when, operand or "", only, within=within, asked_by=asked_by)
        return recall_rows(ranking, shape, progress)
    if verb == "messages":
        from hitherto.memory.managing.listing import message_rows
        from hitherto.memory.recall.filters import ItemFilter

        within = ItemFilter.of(given.get("where"), given.get("conversation", operand))
        return message_rows(memory, when, within, shape)
    if verb == "spaces":
        from hitherto.memory.managing.listing import spaces

        names = spaces(memory)
        with memory.view() as view:
            return fixed_column_rows(view, ["space"], zip(names), shape)
    rows, shown, hidden = _VERBS[verb]
    columns = f"{shown} {hidden}".split()
    with memory.view(when) as view:
        cells = map(itemgetter(*columns), rows(view, operand))
        return fixed_column_rows(view, columns, cells, shape, len(shown.split()))


def _fields(entry: Entry[Any]) -> _Fields:
    return asdict(entry.record) | {"learned_at": instant_period(entry.learned_at)}


def _current(view: View, kind: type[T], id: str | None = None) -> Iterator[Entry[T]]:
    """The latest record of a kind for each id in each space, if the time clauses admit it."""
    for space in view.spaces:
        found = latest(view.reader, [space], kind, None if id is None else [id], view.when.known)
        yield from (e for e in found.values() if view.when.believed(e.learned_at, FOREVER))


def _notes(view: View, id: str | None) -> Iterator[_Fields]:
    """A row for each note as it stands; or, given an id, for each version of that note."""
    ids = None if id is None else [id]
    histories: dict[tuple[str, str], list[Entry[Annotation]]] = defaultdict(list)
    for entry in entries(view.reader, view.spaces, Annotation, ids, view.when.known):
        histories[entry.claim.space, entry.record.id].append(entry)
    if id is not None and not histories:
        raise NotFoundError(f"there is no note {written_id('#', id)}")
    counts, gone, links = uses(view)[0], forgotten(view), LinkReader(view)
    metadata = {
        space: stored_metadata(view.reader, space, ids, view.when.known) for space in view.spaces
    }
    for (space, note), history in histories.items():
        for statement in (version for version in view.statements(note) if version.space == space):
            texts = [v for v in view.statements(note, ever=True) if v.space == space] if id else []
            unversioned = {
                "metadata": JsonObject(json.loads(metadata[space].get(note, NO_METADATA))),
                "links": tuple(other.id for other in links.neighbours(statement, "similar")),
                "retrievals": counts[note],
                "forgotten": note in gone,
            }
            for number, entry in list(enumerate(history, 1))[0 if id else -1 :]:
                if view.when.believed(entry.learned_at, FOREVER):
                    then = [v for v in texts if v.learned_at <= entry.learned_at] or [statement]
                    version = {"version": number, "cause": entry.record.cause or None}
                    version["text"] = view.text(then[-1])
                    yield _fields(entry) | unversioned | version


def _documents(view: View, _: str | None) -> Iterator[_Fields]:
    """A row for the latest edition of each document, unless it is emptied or retired."""
    for entry in _current(view, Document):
        if entry.record.pages:
            yield _fields(entry) | {"path": entry.record.path or entry.record.id}


def _chunks(view: View, document: str | None) -> Iterator[_Fields]:
    """A row for each current chunk: of all documents, or of the one with this id or path."""
    editions = list(_current(view, Document, document))
    if document is not None and not editions:
        editions = [entry for entry in _current(view, Document) if entry.record.path == document]
    if document is not None and not editions:
        view.notice(f"there is no document {quoted(document)}; `documents` lists them")
    return (_fields(chunk) for edition in editions for chunk in chunks_of(view.reader, edition))


def _playbook(view: View, topic: str | None) -> Iterator[_Fields]:
    """A row for each lesson that is not dropped, by topic and phase, the best first."""
    found = _of_topic(list(_current(view, Lesson)), topic)
    found.sort(key=lambda e: (e.record.topic, PHASES.index(e.record.phase), -worth(e.record)))
    return (_fields(entry) for entry in found if not entry.record.dropped)


def _lessons(view: View, topic: str | None) -> Iterator[_Fields]:
    """A row for each edit of a lesson.

    With `learned-after`, the rows tell how the playbook differs between then and `known-at`.
    """
    known = view.when.learned_range[1]
    versions = _of_topic(entries(view.reader, view.spaces, Lesson, known=known), topic)
    before: dict[str, Lesson] = {}
    if after := view.when.learned_after:
        before = {e.record.id: e.record for e in versions if e.learned_at <= after.last}
        versions = list({e.record.id: e for e in versions if e.learned_at > after.last}.values())
    for entry in versions:
        new = entry.record
        old, before[new.id] = before.get(new.id), new
        was, text = _wording(old), _wording(new)
        if new != old and (was or text):
            yield _fields(entry) | {"change": _change(was, text), "text": text, "was": was}


def _wording(lesson: Lesson | None) -> str | None:
    return None if lesson is None or lesson.dropped else lesson.text


def _change(was: str | None, text: str | None) -> str:
    """The word for an edit, from a lesson's text before and after it."""
    if was and text:
        return "counted" if was == text else "reworded"
    return "added" if text else "dropped"


def _of_topic(lessons: list[Entry[Lesson]], topic: str | None) -> list[Entry[Lesson]]:
    wanted = topic and canonical_tag(topic, [entry.record.topic for entry in lessons])
    return [entry for entry in lessons if wanted in (None, entry.record.topic)]


_VERBS = {
    "notes": _RecordQuery(
        _notes,
        "id text keywords tags context version cause learned_at",
        "links retrievals forgotten significance emotions reflection metadata",
    ),
    "documents": _RecordQuery(_documents, "id title edition pages learned_at path", "summary"),
    "chunks": _RecordQuery(_chunks, "id document page section text", "edition learned_at"),
    "traces": _RecordQuery(
        trace_review.traces,
        "id question answer topic correct stale learned_at",
        "changed comment score cited lessons clauses calls tokens seen_at",
    ),
    "trace": _RecordQuery(trace_review.trace, "step phase action reason problem", "rejected found"),
    "playbook": _RecordQuery(
        _playbook, "id topic phase text helped harmed", "learned_at drawn_from"
    ),
    "lessons": _RecordQuery(_lessons, "id topic change text was learned_at", "phase helped harmed"),
}
