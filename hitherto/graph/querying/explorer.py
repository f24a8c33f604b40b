"""What a person browses by: names as they are typed, and the graph round some entities."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from hitherto.graph.reading.entities import Entities
from hitherto.graph.reading.fields import bound
from hitherto.graph.reading.view import View
from hitherto.graph.transactions.open_store import Graph
from hitherto.ontology.claims.bodies import StatementBody, entities_in
from hitherto.ontology.claims.claim import NO_SPACE
from hitherto.ontology.claims.content import EntityRef, Mention
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import checked_name, checked_text, name_key
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.instants import BEGINNING, FOREVER
from hitherto.ontology.time.spans import chronological
from hitherto.ontology.time.validity import Truth
from hitherto.results.names import NameMatch
from hitherto.store.lookups import VERSIONS_BY_ENTITY

_NAMES = 100
_OPENED = 20
_PER_ENTITY = 40
_RECENT = 500  # claims, to suggest where to start
_TICKS = 60


def names(graph: Graph, view: View, text: str, type: str | None) -> list[NameMatch]:
    """The first hundred names that match typed text, among entities that fit the type.

    Those that start with the text come first, and then those with a later word that does.
    """
    state = [(space, view.snapshot.stored.head(space)) for space in (NO_SPACE, *view.spaces)]
    if graph.in_transaction:
        cached = state, list(_all_names(view))
    elif (cached := graph.caches.get(names, ([], [])))[0] != state:
        cached = graph.caches[names] = state, list(_all_names(view))
    key = f" {name_key(checked_text(text, 'a name'))}"
    fitting = (
        (not known.startswith(key), named.name, named.id, named)
        for known, named in cached[1]
        if key in known and view.ontology.fits(named.type, type)
    )
    return [found[3] for found in heapq.nsmallest(_NAMES, fitting)]


def around(view: View, ids: Sequence[str]) -> dict[str, Any]:
    """The statements believed of some entities, each with whether it holds, as plain JSON.

    It gives the extent of both clocks too. With no ids it picks an entity that has lately been much
    written of. Times are in milliseconds.
    """
    ids = [checked_name(id, "an id") for id in ids[:_OPENED]] or _recently_active(view)
    everyone = View(view.snapshot, view.spaces[:1], When()).entities[view.spaces[0]]
    opened, ever = [], []
    shown: dict[Version, Truth] = {}
    for id in (id for id in ids if everyone.owners(Mention(id=id))):
        entity, versions, judged = _opened(view, everyone, id)
        best = heapq.nlargest(_PER_ENTITY, judged, key=lambda v: (bool(judged[v]), _order(v)))
        holding = sum(map(bool, judged.values()))
        counts = {"believed": len(judged), "holding": holding, "shown": len(best)}
        opened.append({**_entity(entity), "asked": id, **counts})
        ever += versions
        shown |= {version: judged[version] for version in best}
    view.prefetch(list(shown))
    return {
        "opened": opened,
        "statements": [_statement(view, v, shown[v]) for v in sorted(shown, key=_order)],
        **_clocks(view, ever),
    }


def _opened(
    view: View, everyone: Entities, id: str
) -> tuple[EntityRef, list[Version], dict[Version, Truth]]:
    """An entity, its versions at any time, and whether each that is believed holds."""
    space = view.spaces[0]
    entities = view.entities[space]
    members = set(entities.members([entities.ref(id).id]))
    ever = {*members, *everyone.members([everyone.ref(id).id])}
    versions = view.reader.rows(VERSIONS_BY_ENTITY, space, ever)
    own = (v for v in versions if view.when.believed(v.learned_at, v.replaced_at))
    if ever != members:
        own = (v for v in own if any(entity in members for _, entity in v.content.entities))
    naming = entities if entities.owners(Mention(id=id)) else everyone
    return naming.ref(id), versions, {version: view.judge(version) for version in own}


def _order(version: Version) -> tuple[object, ...]:
    return chronological(version.validity), version.id


def _clocks(view: View, versions: list[Version]) -> dict[str, Any]:
    """The span of the versions' validity, the times when they changed, and the view's times."""
    changes = {v.learned_at for v in versions} | {v.replaced_at for v in versions}
    learned = sorted({instant // 1000 for instant in changes - {FOREVER}})
    texts = {v.validity.valid_from for v in versions} | {v.validity.valid_to for v in versions}
    periods = filter(None, (bound(view, text) for text in texts - {"always"}))
    edges = [instant // 1000 for p in periods for instant in (p.first, p.last)] or learned
    return {
        "valid": [min(edges), max(edges)] if edges else None,
        "learned": [*learned[:-1][:: len(learned) // _TICKS + 1], *learned[-1:]],
        "now": view.now // 1000,
        "at": (view.when.as_of.last if view.when.as_of else view.now) // 1000,
        "known": view.present // 1000,
    }


def _all_names(view: View) -> Iterator[tuple[str, NameMatch]]:
    """Every name and alias, with a key to search in which a space comes before each word."""
    for space, entities in view.entities.items():
        for naming in entities.all():
            type = view.ontologies[space].type_name(naming.type)
            for name in naming.names:
                yield f" {name_key(name)}", NameMatch(name, type, naming.id)


def _recently_active(view: View) -> list[str]:
    """The id of the entity that recent statements most often open with, or else of any one."""
    space = view.spaces[0]
    claims = list(islice(view.reader.ledger(space, newest_first=True), _RECENT))[::-1]
    own = (c.body for c in claims if isinstance(c.body, StatementBody))
    counts = Counter(id for body in own for id in entities_in(body)[:1])
    busiest = [id for id, _ in counts.most_common(1)]
    return busiest or [naming.id for naming in view.entities[space].all()[:1]]


def _entity(entity: EntityRef) -> dict[str, Any]:
    return {"id": entity.id, "name": entity.name, "type": entity.type}


def _statement(view: View, version: Version, truth: Truth) -> dict[str, Any]:
    validity, content = version.validity, version.content
    ranges = validity.start_min, validity.start_max, validity.end_min, validity.end_max
    return {
        "id": version.id,
        "text": view.text(version),
        "kind": content.kind,
        "status": content.status,
        "validity": str(validity),
        "ranges": [None if t in (BEGINNING, FOREVER) else t // 1000 for t in ranges],
        "momentary": validity.momentary,
        "holds": truth.name.lower(),
        "participants": [
            {
                "role": view.ontologies[version.space].role_name(content.predicate, role),
                **_entity(entity),
            }
            for role, entity in view.participants(version)[:_PER_ENTITY]
        ],
    }
