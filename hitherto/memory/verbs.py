"""The verbs of the language that read memory. Only the discovery clauses bear on records."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from hitherto.errors import NotFoundError, quoted
from hitherto.graph.executor import tabled
from hitherto.graph.expressions import Cells
from hitherto.graph.ledger import Entry, T, entries, latest
from hitherto.graph.query import Shape
from hitherto.graph.result import Rows
from hitherto.graph.scene import Scene
from hitherto.graph.stories import Stories
from hitherto.memory.answering import reviewing
from hitherto.memory.answering.playbooks import worth
from hitherto.memory.documents import chunks_of
from hitherto.memory.lifecycle import forgotten
from hitherto.memory.mind import Mind
from hitherto.memory.repeats import settled_tag
from hitherto.memory.traces import uses
from hitherto.ontology.clauses import When
from hitherto.ontology.instants import FOREVER
from hitherto.ontology.names import written_id
from hitherto.ontology.period import instant_period
from hitherto.ontology.records import PHASES, Annotation, Document, Lesson
from hitherto.progress import Progress


def answer_verb(
    mind: Mind,
    verb: str,
    when: When,
    operand: str | None,
    only: str | None,
    shape: Shape,
    progress: Progress | None,
) -> Rows:
    if verb == "recall":
        from hitherto.memory.recall.recalling import recall_rows

        return recall_rows(mind, when, operand or "", only, shape, progress)
    rows, shown, hidden = _VERBS[verb]
    with mind.scene(when) as scene:
        return tabled(
            scene, f"{shown} {hidden}".split(), rows(scene, operand), shape, len(shown.split())
        )


def _current(scene: Scene, kind: type[T], id: str | None = None) -> Iterator[Entry[T]]:
    for space in scene.spaces:
        found = latest(scene.view, [space], kind, None if id is None else [id], scene.when.known)
        yield from (
            entry for entry in found.values() if scene.when.believed(entry.learned_at, FOREVER)
        )


def _notes(scene: Scene, id: str | None) -> Iterator[Cells]:
    """Each note as it stands; or each version of one."""
    versions = entries(
        scene.view, scene.spaces, Annotation, None if id is None else [id], scene.when.known
    )
    if id is not None and not versions:
        raise NotFoundError(f"there is no note {written_id('#', id)}")
    numbers: dict[tuple[str, str], list[Entry[Annotation]]] = {}
    for entry in versions:
        numbers.setdefault((entry.claim.space, entry.record.id), []).append(entry)
    counts, gone, stories = uses(scene)[0], forgotten(scene), Stories(scene)
    for (space, note), own in numbers.items():
        for statement in (version for version in scene.statements(note) if version.space == space):
            links = tuple(other.id for other in stories.neighbours(statement, "similar"))
            for number, (a, claim) in list(enumerate(own, 1))[0 if id else -1 :]:
                if scene.when.believed(claim.learned_at, FOREVER):
                    yield (
                        *(
                            a.id,
                            scene.text(statement),
                            a.keywords,
                            a.tags,
                            a.context,
                            number,
                            a.cause or None,
                        ),
                        *(instant_period(claim.learned_at), links, counts[a.id], a.id in gone),
                        *(a.significance, a.emotions, a.reflection),
                    )


def _documents(scene: Scene, _: str | None) -> Iterator[Cells]:
    for d, claim in _current(scene, Document):
        yield d.id, d.title, d.edition, d.pages, instant_period(claim.learned_at), d.summary


def _chunks(scene: Scene, document: str | None) -> Iterator[Cells]:
    editions = list(_current(scene, Document, document))
    if document is not None and not editions:
        scene.notice(f"there is no document {quoted(document)}; `documents` lists them")
    for edition in editions:
        for c, claim in chunks_of(scene.view, edition):
            yield (
                c.id,
                c.document,
                c.page,
                c.section,
                c.text,
                c.edition,
                instant_period(claim.learned_at),
            )


def _playbook(scene: Scene, topic: str | None) -> Iterator[Cells]:
    found = [
        entry
        for entry in _of_topic(list(_current(scene, Lesson)), topic)
        if not entry.record.dropped
    ]
    found.sort(key=lambda e: (e.record.topic, PHASES.index(e.record.phase), -worth(e.record)))
    for one, claim in found:
        yield (
            one.id,
            one.topic,
            one.phase,
            one.text,
            one.helped,
            one.harmed,
            instant_period(claim.learned_at),
            one.drawn_from,
        )


def _lessons(scene: Scene, topic: str | None) -> Iterator[Cells]:
    """Each edit. With `learned-after`, how the playbook differs between then and `known-at`."""
    versions = _of_topic(
        entries(scene.view, scene.spaces, Lesson, known=scene.when.learned_range[1]), topic
    )
    before: dict[str, Lesson] = {}
    if after := scene.when.learned_after:
        before = {e.record.id: e.record for e in versions if e.learned_at <= after.last}
        versions = list({e.record.id: e for e in versions if e.learned_at > after.last}.values())
    for new, claim in versions:
        old, before[new.id] = before.get(new.id), new
        was = None if old is None or old.dropped else old.text
        if new != old and not (new.dropped and was is None):
            change = (
                "dropped"
                if new.dropped
                else "added"
                if was is None
                else "counted"
                if was == new.text
                else "reworded"
            )
            yield (
                new.id,
                new.topic,
                change,
                None if new.dropped else new.text,
                was,
                instant_period(claim.learned_at),
                new.phase,
                new.helped,
                new.harmed,
            )


def _of_topic(lessons: list[Entry[Lesson]], topic: str | None) -> list[Entry[Lesson]]:
    wanted = topic and settled_tag(topic, [entry.record.topic for entry in lessons])
    return [entry for entry in lessons if wanted in (None, entry.record.topic)]


_VERBS: dict[str, tuple[Callable[[Scene, str | None], Iterator[Cells]], str, str]] = {
    "notes": (
        _notes,
        "id text keywords tags context version cause learned_at",
        "links retrievals forgotten significance emotions reflection",
    ),
    "documents": (_documents, "id title edition pages learned_at", "summary"),
    "chunks": (_chunks, "id document page section text", "edition learned_at"),
    "traces": (
        reviewing.traces,
        "id question answer topic correct stale learned_at",
        "changed comment score cited lessons clauses calls tokens seen_at",
    ),
    "trace": (reviewing.trace, "step phase action reason problem", "rejected found"),
    "playbook": (_playbook, "id topic phase text helped harmed", "learned_at drawn_from"),
    "lessons": (_lessons, "id topic change text was learned_at", "phase helped harmed"),
}
"""Each one's rows, the columns that it shows, and those that only `return` and `where` reach."""
