"""The first view: a client's spaces, the ontology, and how much each part of it is used."""

from __future__ import annotations

from collections import Counter
from itertools import islice

import numpy as np
from msgspec.structs import replace

from hitherto.dsl.spelling import in_current_names
from hitherto.explorer.cards import entity_card
from hitherto.explorer.clocks import extents
from hitherto.explorer.context import ExplorerContext, Json
from hitherto.explorer.standing import Mask, VersionColumns, tally
from hitherto.graph.querying.usage import count_entities
from hitherto.graph.reading.view import View
from hitherto.ontology.schema.declarations import declaration_text
from hitherto.ontology.time.clauses import When
from hitherto.store.lookups import VERSIONS

_SAMPLE = 20_000
_BUSIEST = 12


def spaces(context: ExplorerContext) -> Json:
    """The spaces that a client reads unless it chooses, and all that it may choose from."""
    from hitherto.memory.managing import listing

    rights = context.memory.access.rights
    reached = {*rights.spaces, *(rights.confined or ()), *rights.shared}
    return {"own": list(rights.spaces), "all": sorted({*reached, *listing.spaces(context.memory)})}


def store(context: ExplorerContext) -> Json:
    """The ontology, and the times that the sliders span, which are those of a sample."""
    with context.viewing(When()) as view:
        ontology = view.ontology
        declared = [in_current_names(ontology, one) for one in ontology.declarations()]
        return {
            "declarations": [
                {
                    "kind": one.kind,
                    "name": one.name,
                    "parent": one.parent,
                    "description": one.description,
                    "text": declaration_text(replace(one, description=None, iri=None)),
                }
                for one in declared
            ],
            "now": view.now // 1000,
            "timezone": str(view.zone),
            **extents(view, list(islice(view.scan(VERSIONS, *view.spaces), _SAMPLE))),
        }


def counts(context: ExplorerContext) -> Json:
    """The statements of each predicate by standing, the entities of each type, and the busiest."""
    with context.viewing() as view:
        columns = context.cached(view, _columns)
        believed, standings = columns.believed(view.when), columns.standings(view.when)
        name_of = view.ontology.predicate_name
        entities, types = context.cached(view, _entity_counts, view.when.known)
        return {
            "standings": tally(standings[believed]),
            "predicates": {
                name_of(id): tally(standings[believed & (columns.predicate == code)])
                for id, code in columns.predicates.items()
            },
            "entities": entities,
            "types": types,
            "busiest": _busiest(view, columns, believed),
        }


def _columns(view: View) -> VersionColumns:
    return VersionColumns(view.scan(VERSIONS, *view.spaces))


def _entity_counts(view: View, known: int) -> tuple[int, dict[str, int]]:
    """How many entities were known then; and of each type, with its subtypes."""
    spaces = [count_entities(view, space) for space in view.spaces]
    by_type = sum((one.by_type for one in spaces), Counter[str]())
    named = {view.ontology.type_name(id) or id: count for id, count in by_type.items()}
    return sum(one.total for one in spaces), named


def _busiest(view: View, columns: VersionColumns, believed: Mask) -> list[Json]:
    """The entities that are in most statements, each with how many."""
    degrees, keys = columns.degrees(believed), list(columns.entities)
    codes = [code for code in np.argsort(-degrees, kind="stable")[:_BUSIEST] if degrees[code]]
    cards = []
    for entity in {view.entities[keys[code][0]].ref(keys[code][1]): None for code in codes}:
        members = view.entities[entity.space].members([entity.id])
        count = (columns.having(entity.space, members) & believed).sum()
        cards.append({**entity_card(entity), "statements": int(count)})
    return sorted(cards, key=lambda card: -card["statements"])
