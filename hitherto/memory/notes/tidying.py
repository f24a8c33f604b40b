"""Consolidating statements under notes, and merging and pruning notes. Nothing is destroyed."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from hitherto.graph import linking
from hitherto.graph.ledger import latest
from hitherto.graph.query import StatementId
from hitherto.graph.result import Rows
from hitherto.graph.scene import Scene, chronological
from hitherto.graph.stories import Stories
from hitherto.graph.writer import Writer
from hitherto.memory.lifecycle import forgotten, swept
from hitherto.memory.mind import Mind
from hitherto.memory.notes.writing import settled_tags, write_note
from hitherto.memory.repeats import Gist
from hitherto.memory.traces import uses
from hitherto.ontology.claims import Origin
from hitherto.ontology.content import DEFAULT_IMPORTANCE, checked_number
from hitherto.ontology.instants import DAY
from hitherto.ontology.names import digest
from hitherto.ontology.records import Annotation, Standing
from hitherto.ontology.rows import Version
from hitherto.store.lookups import ALL, VERSIONS

_FEWEST, _MOST = 3, 20


def consolidate(mind: Mind, dry_run: bool) -> Rows:
    """The note is only a heading. Recall shows it with its statements as they then stand."""

    def work(writer: Writer) -> Iterator[Sequence[Any]]:
        scene = writer.scene()
        plans = [(_heading(scene, group), group) for group in _groups(scene)]
        for (text, keywords), group in plans:
            ids = tuple(version.id for version in group)
            id = f"n{digest(ids)}"
            stamp = writer.tx.stamp(origin=Origin(id))
            annotation = Annotation(id, keywords, cause="consolidated", gathers=ids)
            write_note(
                writer, text, annotation, stamp, max(version.importance for version in group)
            )
            for member in ids:
                linking.link(writer, StatementId(id), "contains", StatementId(member), stamp)
            yield id, text, ids

    return swept(mind, dry_run, ("id", "text", "contains"), work)


def merge_notes(mind: Mind, dry_run: bool) -> Rows:
    """A note that says nothing beyond another is forgotten, and the other takes its tags."""

    def work(writer: Writer) -> Iterator[Sequence[Any]]:
        scene, stamp = writer.scene(), writer.tx.stamp()
        notes = _notes(scene)
        texts = {id: scene.text(version) for id, (version, _) in notes.items()}
        gists = {id: Gist.of(text) for id, text in texts.items()}
        counts = Counter(word for gist in gists.values() for word in gist.words)
        kept: dict[str, list[str]] = defaultdict(list)
        for id in sorted(notes, key=lambda id: -len(gists[id].words)):
            gist = gists[id]
            rarest = min(gist.words, key=counts.__getitem__, default="")
            into = next((other for other in kept[rarest] if gist.repeats(gists[other])), None)
            if into is None:
                for word in gist.words:
                    kept[word].append(id)
                continue
            (version, old), (_, own) = notes[into], notes[id]
            origins = (*old.drawn_from, id, *own.drawn_from)
            merged = replace(
                old,
                tags=settled_tags((*old.tags, *own.tags), []),
                cause=f"merged {id}",
                drawn_from=origins,
            )
            notes[into] = version, merged
            writer.append(merged, stamp)
            writer.append(Standing(id, forgotten=True), stamp)
            linking.link(writer, StatementId(into), "similar", StatementId(id), stamp)
            yield id, texts[id], into, texts[into]

    return swept(mind, dry_run, ("id", "text", "other_id", "other_text"), work)


def prune_notes(mind: Mind, days: float, dry_run: bool) -> Rows:
    """Forget those that are older than this, of no special importance, unlinked and never shown."""
    age = checked_number(days, "`days`") * DAY

    def work(writer: Writer) -> Iterator[Sequence[Any]]:
        scene = writer.scene()
        counts, stories = uses(scene)[0], Stories(scene)
        for id, (version, _) in _notes(scene).items():
            idle = not counts[id] and not stories.links(version)
            if (
                idle
                and version.importance <= DEFAULT_IMPORTANCE
                and scene.now - version.learned_at > age
            ):
                writer.append(Standing(id, forgotten=True), writer.tx.stamp())
                yield id, scene.text(version)

    return swept(mind, dry_run, ("id", "text"), work)


def _notes(scene: Scene) -> dict[str, tuple[Version, Annotation]]:
    """Those that someone wrote, and that can be recalled."""
    gone = forgotten(scene)
    return {
        id: (version, entry.record)
        for id, entry in latest(scene.view, scene.spaces, Annotation).items()
        if id not in gone and not entry.record.gathers
        for version in scene.statements(id)
    }


def _groups(scene: Scene) -> Iterator[list[Version]]:
    """Statements of one predicate about one subject: a few, or two that say the same."""
    annotations = latest(scene.view, scene.spaces, Annotation).values()
    taken = forgotten(scene) | {id for entry in annotations for id in entry.record.gathers}
    versions = scene.view.rows(VERSIONS, scene.spaces[0], [ALL], scene.filter())
    scene.prefetch(versions)
    groups: dict[Hashable, list[Version]] = defaultdict(list)
    for version in sorted(versions, key=lambda v: (chronological(v.validity), v.id)):
        if version.content.entities and version.id not in taken:
            groups[version.content.predicate, scene.participants(version)[0]].append(version)
    for group in groups.values():
        for part in (group[start : start + _MOST] for start in range(0, len(group), _MOST)):
            if len(part) >= _FEWEST or len(set(map(scene.text, part))) < len(part):
                yield part


def _heading(scene: Scene, group: list[Version]) -> tuple[str, tuple[str, ...]]:
    role, subject = scene.participants(group[0])[0]
    others = {
        entity.name: None
        for version in group
        for _, entity in scene.participants(version)
        if entity != subject
    }
    if predicate := scene.ontology.predicates.get(group[0].content.predicate):
        blanks = {name: ["…"] for name, other in predicate.roles.items() if not other.optional}
        return predicate.label.render(blanks | {role: [subject.name]}), tuple(others)
    return f"About {subject.name}", tuple(others)
