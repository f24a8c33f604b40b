"""The changes to entities between two dates: their new names, and their merges."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, TypeVar

from hitherto.explorer.cards import marked
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.content import EntityRef, Mention
from hitherto.ontology.fold.rows import Merger, Naming
from hitherto.ontology.time.instants import instant_text
from hitherto.store.lookups import ALL, MERGERS, NAMINGS, Lookup

Row = TypeVar("Row", Naming, Merger)


class EntityChange(NamedTuple):
    """A change to an entity, in a sentence whose names are marked."""

    instant: int
    kind: str
    date: str
    sentence: str
    entity: EntityRef


def renamed(view: View, after: int, last: int) -> Iterator[EntityChange]:
    """The dated names, of those known, that came into use after one instant and by another."""
    for space, entities in view.entities.items():
        for naming in filter(view.filter().keeps, _rows(view, NAMINGS, space)):
            for old, until in naming.former:
                if after < until.first <= last:
                    sentence = f"{marked(old)} became {marked(naming.name_at(until.first))}"
                    entity = entities.ref(naming.id)
                    yield EntityChange(until.first, "renamed", str(until), sentence, entity)


def learned(view: View, after: int, last: int) -> Iterator[EntityChange]:
    """The new names, merges and unmerges that were learned after one instant and by another."""
    for space, entities in view.entities.items():
        found = [*_new_names(view, space), *_merges(view, space)]
        for instant, kind, sentence, id in found:
            if after < instant <= last:
                yield EntityChange(instant, kind, instant_text(instant), sentence, entities.ref(id))


def _new_names(view: View, space: str) -> Iterator[tuple[int, str, str, str]]:
    namings = list(_rows(view, NAMINGS, space))
    replaced = {(naming.id, naming.replaced_at): naming.name for naming in namings}
    for new in namings:
        if (old := replaced.get((new.id, new.learned_at), new.name)) != new.name:
            yield new.learned_at, "renamed", f"{marked(old)} became {marked(new.name)}", new.id


def _merges(view: View, space: str) -> Iterator[tuple[int, str, str, str]]:
    mergers = list(_rows(view, MERGERS, space))
    starts = {(merger.entity, merger.learned_at) for merger in mergers}
    for merger in mergers:
        owners = (
            view.entities[space].owners(Mention(id=id)) for id in (merger.entity, merger.root)
        )
        both = " and ".join(marked(naming.name) for own in owners for naming in own)
        yield merger.learned_at, "merged", f"{both} are one", merger.root
        if (merger.entity, merger.replaced_at) not in starts:
            yield merger.replaced_at, "unmerged", f"{both} are two", merger.entity


def _rows(view: View, lookup: Lookup[Row], space: str) -> Iterator[Row]:
    for page in view.reader.pages(lookup, space, ALL):
        view.check_time()
        yield from page.values()
