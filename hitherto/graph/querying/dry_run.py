"""What a transaction has changed so far, as the rows of a dry run."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from hitherto.errors import listed
from hitherto.graph.query_tree import Cells, Respell
from hitherto.graph.reading.entities import Entities, described
from hitherto.graph.reading.view import View
from hitherto.graph.transactions.snapshot import Snapshot
from hitherto.ontology.claims.claim import NO_SPACE
from hitherto.ontology.fold.rows import Changes, D, Linkage, Merger, Naming, Support, Version
from hitherto.ontology.names import written
from hitherto.ontology.schema.declarations import Ontology, declaration_text
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.instants import FOREVER, LATEST
from hitherto.results.rows import Rows
from hitherto.store.lookups import VERSIONS
from hitherto.store.port import known_at

COLUMNS = ("change", "id", "text", "was", "space")


def changes_made(before: Snapshot, after: Snapshot, changes: Changes, spell: Respell) -> Rows:
    """A row for each declaration, entity, statement and link that some changes make different.

    The snapshots have the ontology of each space that may have changed, and of `NO_SPACE`.
    """
    old, new = (View(one, list(one.ontologies), When()) for one in (before, after))
    rows = [
        *_declarations(before, after, spell),
        *_entities(old, new, changes),
        *_statements(old, new, changes),
        *_links(changes),
    ]
    counts = listed(f"{count:,} {change}" for change, count in Counter(r[0] for r in rows).items())
    summary = f"a dry run: nothing was written{f'; it would leave {counts}' if rows else ''}"
    return Rows(COLUMNS, rows, [summary if rows else f"{summary}, and no answer would change"])


def _declarations(before: Snapshot, after: Snapshot, spell: Respell) -> Iterator[Cells]:
    """The shared declarations that differ, and then those that differ in only one space."""
    seen = set()
    for space, new in after.ontologies.items():
        old = before.ontologies[space]
        was, now = _by_id(old), _by_id(new)
        for key in {**was, **now} if old is not new else ():
            texts = [
                declaration_text(spell(ontology, own[key])) if key in own else None
                for ontology, own in ((new, now), (old, was))
            ]
            if texts[0] != texts[1] and (row := (key, *texts)) not in seen:
                seen |= {row} if space == NO_SPACE else set()
                change = "renamed" if now.get(key) == was.get(key) else "redeclared"
                change = "dropped" if key not in now else change if key in was else "declared"
                yield change, None, *texts, space or None
        for adoption in new.adoptions[len(old.adoptions) :]:
            yield "declared", None, f"adopt {new.predicate_name(adoption.predicate)}", None, space


def _by_id(ontology: Ontology) -> dict[Hashable, Any]:
    return {(one.kind == "entity", one.name): one for one in ontology.declarations()}


def _entities(old: View, new: View, changes: Changes) -> Iterator[Cells]:
    for (space, id), (was, now) in _current(changes, Naming, lambda row: row.id).items():
        if was is None or now is None or was.state() != now.state():
            texts = _entity(new.entities[space], now), _entity(old.entities[space], was)
            yield "changed" if was and now else "added" if now else "erased", id, *texts, space
    for (space, id), (into, merged) in _current(changes, Merger, lambda row: row.entity).items():
        if (into and into.root) != (merged and merged.root):
            roots = (described(view.entities[space].ref(id)) for view in (new, old))
            yield "merged" if merged else "unmerged", id, *roots, space


def _entity(entities: Entities, naming: Naming | None) -> str | None:
    if naming is None:
        return None
    aliases = f", also {listed(naming.aliases, limit=5)}" if naming.aliases else ""
    return f"{entities.own_ref(naming).type or 'entity'} {written(naming.name)}{aliases}"


def _statements(old: View, new: View, changes: Changes) -> Iterator[Cells]:
    found = _current(changes, Version, lambda row: row.id)
    old.prefetch([was for was, _ in found.values() if was])
    new.prefetch([now for _, now in found.values() if now])
    rows = [
        (change, id, _statement(new, now, was), _statement(old, was, now), space)
        for (space, id), (was, now) in found.items()
        if (change := _change(new, space, id, was, now))
    ]
    rows += _sources(old, new, changes, {(row[4], row[1]) for row in rows})
    yield from sorted(rows, key=lambda row: (row[4], row[2] or row[3] or "", row[1]))


def _change(
    view: View, space: str, id: str, was: Version | None, now: Version | None
) -> str | None:
    """What becomes of a statement. There is nothing to say if only its past changes."""
    if now is None:
        if was is None:
            return None
        if view.canonical_id(space, id) != id:
            return "repeated"
        return "retracted" if view.reader.rows(VERSIONS, space, [id]) else "erased"
    if was is None:
        return "asserted"
    if was.state() == now.state():
        return None
    if (
        was.content.label
        and now.content == view.ontologies[space].adopted(was.content) != was.content
    ):
        return "adopted"
    if bool(now.validity.ended) == bool(was.validity.ended):
        return "corrected"
    if not now.validity.ended:
        return "reopened"
    return "closed" if now.validity.ended == "superseded" else "ended"


def _statement(view: View, version: Version | None, other: Version | None) -> str | None:
    """A statement with its dates, and with those of its qualities in which another differs."""
    if version is None:
        return None
    qualities = (
        f"{name} {getattr(version, name)}"
        for name in ("confidence", "importance")
        if other and getattr(other, name) != getattr(version, name)
    )
    return " ".join(filter(None, [view.text(version), str(version.validity), *qualities]))


def _sources(
    old: View, new: View, changes: Changes, listed_already: set[tuple[str, str]]
) -> Iterator[tuple[str, str, str | None, str | None, str]]:
    """A row for each other statement whose sources differ."""
    supports = (row for rows in (changes.added, changes.removed) for row in rows)
    touched = {
        (s.space, s.statement or "") for s in supports if isinstance(s, Support) and s.source
    }
    for space, id in touched - listed_already:
        for version in new.reader.rows(VERSIONS, space, [id] if id else [], known_at(LATEST)):
            now, was = (listed(map(written, view.sources(version))) for view in (new, old))
            if now != was:
                text = f"{new.text(version)}; sources:"
                yield "cited", id, f"{text} {now or 'none'}", f"{text} {was or 'none'}", space


def _links(changes: Changes) -> Iterator[Cells]:
    links = _current(changes, Linkage, lambda row: f"#{row.tail} {row.kind} #{row.head}")
    for (space, text), (was, now) in links.items():
        if bool(was) != bool(now):
            yield "linked" if now else "unlinked", None, now and text, was and text, space


def _current(
    changes: Changes, kind: type[D], id_of: Callable[[D], str]
) -> dict[tuple[str, str], list[D | None]]:
    """By space and id, the row of a kind that was believed last, and the one that is now."""
    found: dict[tuple[str, str], list[D | None]] = defaultdict(lambda: [None, None])
    for side, rows in enumerate((changes.removed, changes.added)):
        for row in rows:
            if isinstance(row, kind) and row.replaced_at == FOREVER:
                found[row.space, id_of(row)][side] = row
    return dict(sorted(found.items()))
