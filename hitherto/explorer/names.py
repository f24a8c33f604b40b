"""Finding entities by what a person types: the explorer's search, and the REPL's completion."""

from __future__ import annotations

import heapq
from collections import Counter
from itertools import islice
from typing import NamedTuple

from hitherto.explorer.cards import entity_card, marking_names
from hitherto.explorer.context import ExplorerContext, Json
from hitherto.explorer.spelling import has_words, search_key
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.content import EntityRef, Mention
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import checked_name, checked_text, name_key
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.spans import chronological
from hitherto.results.names import NameMatch
from hitherto.store.lookups import VERSIONS_BY_ENTITY

_COMPLETIONS = 100
_FACTS_COMPARED = 50
_BY_ID, _THE_SAME, _OPENS, _STARTS_WORDS, _RESEMBLES, _INSIDE = range(6)
"""How a search found an entity, from the best way."""


class _SearchedName(NamedTuple):
    """A name or an alias, with its entity's space and id."""

    key: str
    text: str
    type: str | None
    space: str
    id: str


def completions(context: ExplorerContext, text: str, type: str | None) -> list[NameMatch]:
    """The first hundred names that complete typed text, among entities that fit the type.

    Those that start with the text come first, and then those with a later word that does.
    """
    start = f" {name_key(checked_text(text, 'a name'))}"
    words = search_key(text).split()
    with context.viewing(When()) as view:
        fitting = (
            (
                not key.startswith(start),
                name.text,
                name.id,
                NameMatch(name.text, name.type, name.id),
            )
            for name in context.cached(view, _all_names)
            if has_words(name.key, words)
            and start in (key := f" {name_key(name.text)}")
            and view.ontology.fits(name.type, type)
        )
        return [found[3] for found in heapq.nsmallest(_COMPLETIONS, fitting)]


def search(context: ExplorerContext, text: str, most: int) -> Json:
    """The entities that text may mean, best first, each once and with a fact that tells it apart.

    It goes by ids, by parts of names and aliases, and by what `resolve` would suggest. If none of
    those finds anything, it gives the nearest names.
    """
    resembling = _resembling(context, text := checked_name(text))
    with context.viewing(When()) as view:
        ranks = _by_name(view, context.cached(view, _all_names), search_key(text))
        for entity in resembling:
            ranks[entity] = min(ranks.get(entity, _RESEMBLES), _RESEMBLES)
        for entities in view.entities.values():
            for id in {text, text.removeprefix("@").strip('"') or text}:
                ranks |= dict.fromkeys(entities.find(Mention(id=id)), _BY_ID)
        if only_near := not ranks:
            ranks = _nearest(view, text)
        best = heapq.nsmallest(most, ranks, key=lambda e: (ranks[e], e.name, e.space, e.id))
        found = [
            {**entity_card(entity), "other_names": _other_names(view, entity), "fact": fact}
            for entity, fact in zip(best, _telling_facts(view, best), strict=True)
        ]
    return {"found": found, "total": len(ranks), "only_near": only_near}


def _all_names(view: View) -> list[_SearchedName]:
    return [
        _SearchedName(
            search_key(name), name, view.ontologies[space].type_name(one.type), space, one.id
        )
        for space, entities in view.entities.items()
        for one in entities.all()
        for name in one.names
    ]


def _resembling(context: ExplorerContext, text: str) -> list[EntityRef]:
    """What `resolve` suggests for a name, in each space that is read."""
    from hitherto.extractors.names.review import resolve

    access = context.memory.access
    own = (access.only(space) for space in access.spaces)
    return [candidate.entity for one in own for candidate in resolve(one, text, None, (), None)]


def _by_name(view: View, names: list[_SearchedName], key: str) -> dict[EntityRef, int]:
    """The entities that have all the words of a key in one of their names, each with its rank."""
    words = key.split()
    found = [name for name in names if has_words(name.key, words)] if words else []
    for space, entities in view.entities.items():
        entities.load(name.id for name in found if name.space == space)
    ranks: dict[EntityRef, int] = {}
    for name in found:
        if name.key.startswith(key):
            rank = _THE_SAME if name.key == key else _OPENS
        else:
            rank = _STARTS_WORDS if all(f" {word}" in name.key for word in words) else _INSIDE
        entity = view.entities[name.space].ref(name.id)
        ranks[entity] = min(rank, ranks.get(entity, rank))
    return ranks


def _nearest(view: View, text: str) -> dict[EntityRef, int]:
    return {
        entity: rank
        for entities in view.entities.values()
        for rank, name in enumerate(entities.nearest(text))
        for entity in entities.find(Mention(name))
    }


def _other_names(view: View, entity: EntityRef) -> list[str]:
    names = view.entities[entity.space].names_of(entity.id)
    return [name for name in dict.fromkeys(names) if name != entity.name]


def _telling_facts(view: View, entities: list[EntityRef]) -> list[str | None]:
    """For each entity, the sentence that fewest of the others share, and of those the latest."""
    view = marking_names(view)
    facts = [{view.text(one): one for one in _some_facts(view, entity)} for entity in entities]
    shared = Counter(sentence for own in facts for sentence in own)
    chosen = [
        min(own.items(), key=lambda f: (shared[f[0]], -chronological(f[1].validity)), default=None)
        for own in facts
    ]
    return [fact and f"{fact[0]} {fact[1].validity}".rstrip() for fact in chosen]


def _some_facts(view: View, entity: EntityRef) -> list[Version]:
    """A few of the statements that are believed of an entity, in order of validity."""
    view.check_time()
    members = view.entities[entity.space].members([entity.id])
    pages = (
        page for id in members for page in view.reader.pages(VERSIONS_BY_ENTITY, entity.space, id)
    )
    believed = filter(view.filter().keeps, (one for page in pages for one in page.values()))
    view.prefetch(facts := list(islice(believed, _FACTS_COMPARED)))
    return sorted(facts, key=lambda one: chronological(one.validity))
