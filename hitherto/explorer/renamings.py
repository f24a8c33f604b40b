"""The changes to entities between two dates: their new names, and their merges."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from hitherto.explorer.cards import marked
from hitherto.graph.reading.entities import Entities
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.content import EntityRef, Mention
from hitherto.ontology.fold.rows import Merger
from hitherto.ontology.time.instants import instant_text
from hitherto.store.lookups import MERGERS, NAMINGS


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
        for naming in filter(view.filter().keeps, view.scan(NAMINGS, space)):
            for old, until in naming.former:
                if after < until.first <= last:
                    sentence = f"{marked(old)} became {marked(naming.name_at(until.first))}"
                    entity = entities.ref(naming.id)
                    yield EntityChange(until.first, "renamed", str(until), sentence, entity)


def learned(view: View, after: int, last: int) -> Iterator[EntityChange]:
    """The new names, merges and unmerges that were learned after one instant and by another."""
    instants = range(after + 1, last + 1)
    for space, entities in view.entities.items():
        found = chain(_new_names(view, space, instants), _merges(view, space, instants))
        for instant, kind, sentence, id in found:
            yield EntityChange(instant, kind, instant_text(instant), sentence, entities.ref(id))


def _new_names(view: View, space: str, instants: range) -> Iterator[tuple[int, str, str, str]]:
    namings = list(view.scan(NAMINGS, space))
    replaced = {(n.id, n.replaced_at): n.name for n in namings if n.replaced_at in instants}
    for new in namings:
        if (old := replaced.get((new.id, new.learned_at), new.name)) != new.name:
            yield new.learned_at, "renamed", f"{marked(old)} became {marked(new.name)}", new.id


def _merges(view: View, space: str, instants: range) -> Iterator[tuple[int, str, str, str]]:
    mergers = list(view.scan(MERGERS, space))
    starts = {(merger.entity, merger.learned_at) for merger in mergers}
    entities = view.entities[space]
    for merger in mergers:
        if merger.learned_at in instants:
            yield merger.learned_at, "merged", f"{_both(entities, merger)} are one", merger.root
        if merger.replaced_at in instants and (merger.entity, merger.replaced_at) not in starts:
            sentence = f"{_both(entities, merger)} are two"
            yield merger.replaced_at, "unmerged", sentence, merger.entity


def _both(entities: Entities, merger: Merger) -> str:
    """The own names of two entities that are merged."""
    owners = (entities.owners(Mention(id=id)) for id in (merger.entity, merger.root))
    return " and ".join(marked(naming.name) for own in owners for naming in own)
