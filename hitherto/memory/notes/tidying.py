"""Consolidating statements under notes, and merging and pruning notes. Nothing is destroyed."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from hitherto.graph.expression_tree import StatementId
from hitherto.graph.reading.links import LinkReader
from hitherto.graph.reading.records import latest
from hitherto.graph.reading.view import View
from hitherto.graph.writing import linking
from hitherto.graph.writing.writer import Writer
from hitherto.memory.context import MemoryContext
from hitherto.memory.forgetting import forgotten
from hitherto.memory.lifecycle import run_tidying
from hitherto.memory.notes.writing import canonical_tags, write_note
from hitherto.memory.repeats import Gist
from hitherto.memory.traces import uses
from hitherto.ontology.claims.claim import Origin
from hitherto.ontology.claims.content import DEFAULT_IMPORTANCE, checked_number
from hitherto.ontology.claims.records import Annotation, RecallWeight
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import digest
from hitherto.ontology.time.instants import DAY
from hitherto.ontology.time.spans import chronological
from hitherto.results.rows import Rows
from hitherto.store.lookups import ALL, VERSIONS

_FEWEST, _MOST = 3, 20


def consolidate(memory: MemoryContext, dry_run: bool) -> Rows:
    """Gather each group of statements with one predicate and subject under a new note.

    The note is only a heading. Recall shows it with its statements as they then stand.
    """

    def work(writer: Writer) -> Iterator[Sequence[Any]]:
        view = writer.view()
        plans = [(_heading(view, group), group) for group in _groups(view)]
        for (text, keywords), group in plans:
            ids = tuple(version.id for version in group)
            id = f"n{digest(ids)}"
            stamp = writer.tx.stamp(origin=Origin(id))
            annotation = Annotation(id, keywords, cause="consolidated", gathers=ids)
            importance = max(version.importance for version in group)
            write_note(writer, text, annotation, stamp, importance)
            for member in ids:
                linking.link(writer, StatementId(id), "contains", StatementId(member), stamp)
            yield id, text, ids

    return run_tidying(memory, dry_run, ("id", "text", "contains"), work)


def merge_notes(memory: MemoryContext, dry_run: bool) -> Rows:
    """Forget each note that says nothing beyond another, and give the other its tags."""

    def work(writer: Writer) -> Iterator[Sequence[Any]]:
        view, stamp = writer.view(), writer.tx.stamp()
        notes = _notes(view)
        texts = {id: view.text(version) for id, (version, _) in notes.items()}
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
            tags = canonical_tags((*old.tags, *own.tags), [])
            merged = replace(old, tags=tags, cause=f"merged {id}", drawn_from=origins)
            notes[into] = version, merged
            writer.append(merged, stamp)
            writer.append(RecallWeight(id, forgotten=True), stamp)
            linking.link(writer, StatementId(into), "similar", StatementId(id), stamp)
            yield id, texts[id], into, texts[into]

    return run_tidying(memory, dry_run, ("id", "text", "other_id", "other_text"), work)


def prune_notes(memory: MemoryContext, days: float, dry_run: bool) -> Rows:
    """Forget the notes older than `days` that are unlinked and have never been shown.

    A note of more than the default importance is kept.
    """
    age = checked_number(days, "`days`") * DAY

    def work(writer: Writer) -> Iterator[Sequence[Any]]:
        view = writer.view()
        counts, link_reader = uses(view)[0], LinkReader(view)
        for id, (version, _) in _notes(view).items():
            idle = not counts[id] and not link_reader.links(version)
            old = view.now - version.learned_at > age
            if idle and old and version.importance <= DEFAULT_IMPORTANCE:
                writer.append(RecallWeight(id, forgotten=True), writer.tx.stamp())
                yield id, view.text(version)

    return run_tidying(memory, dry_run, ("id", "text"), work)


def _notes(view: View) -> dict[str, tuple[Version, Annotation]]:
    """By id, the notes that are not forgotten, leaving out the headings that `consolidate` made."""
    gone = forgotten(view)
    return {
        id: (version, entry.record)
        for id, entry in latest(view.reader, view.spaces, Annotation).items()
        if id not in gone and not entry.record.gathers
        for version in view.statements(id)
    }


def _groups(view: View) -> Iterator[list[Version]]:
    """The groups of statements to consolidate, each of one predicate about one subject.

    A group needs a few statements, or two that say the same. None is forgotten or already gathered.
    """
    annotations = latest(view.reader, view.spaces, Annotation).values()
    taken = forgotten(view) | {id for entry in annotations for id in entry.record.gathers}
    versions = view.reader.rows(VERSIONS, view.spaces[0], [ALL], view.filter())
    view.prefetch(versions)
    groups: dict[Hashable, list[Version]] = defaultdict(list)
    for version in sorted(versions, key=lambda v: (chronological(v.validity), v.id)):
        if version.content.entities and version.id not in taken:
            groups[version.content.predicate, view.participants(version)[0]].append(version)
    for group in groups.values():
        for part in (group[start : start + _MOST] for start in range(0, len(group), _MOST)):
            if len(part) >= _FEWEST or len(set(map(view.text, part))) < len(part):
                yield part


def _heading(view: View, group: list[Version]) -> tuple[str, tuple[str, ...]]:
    """The text and the keywords of the note that gathers a group."""
    role, subject = view.participants(group[0])[0]
    others = {
        entity.name: None
        for version in group
        for _, entity in view.participants(version)
        if entity != subject
    }
    if predicate := view.ontology.predicates.get(group[0].content.predicate):
        blanks = {name: ["…"] for name, other in predicate.roles.items() if not other.optional}
        return predicate.label.render(blanks | {role: [subject.name]}), tuple(others)
    return f"About {subject.name}", tuple(others)
