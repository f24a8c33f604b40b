"""The statements round some entities: counted, filtered, sorted, and a page at a time."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from hitherto.explorer.cards import PAGE, entity_card, paged, statement_cards
from hitherto.explorer.clocks import extents
from hitherto.explorer.context import ExplorerContext, Json
from hitherto.explorer.spelling import has_words, search_key
from hitherto.explorer.standing import STANDINGS, TRUE, Codes, Mask, VersionColumns, tally
from hitherto.graph.reading.entities import Entities
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.bodies import StatementBody, entities_in
from hitherto.ontology.claims.content import EntityRef, Mention
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import checked_name, checked_text
from hitherto.ontology.time.spans import chronological
from hitherto.store.lookups import VERSIONS_BY_ENTITY

Order = Literal["true", "earliest", "latest", "learned", "text"]

_MOST_OPENED = 20
_PER_ENTITY = 40
_RECENT_CLAIMS = 500


class _Opened(NamedTuple):
    """An entity that the page has asked for."""

    asked: str
    entity: EntityRef
    names: list[str]
    members: list[str]
    """The ids that counted as it at the view's `known-at`. It has none if it was not yet known."""


class _AllVersions(NamedTuple):
    """Every version that some entities have ever had, in order of validity."""

    versions: list[Version]
    columns: VersionColumns
    extents: Json


def graph(
    context: ExplorerContext,
    entities: list[str],
    words: str = "",
    predicate: str | None = None,
    standing: str | None = None,
    order: Order = "true",
    page: int = 1,
    size: int = PAGE,
) -> Json:
    """A page of the statements believed of some entities of the first space.

    `words`, `predicate` and `standing` filter them. The predicate "" is that of an own label.
    """
    ids = [checked_name(id, "an id") for id in entities[:_MOST_OPENED]]
    with context.viewing() as view:
        space = view.spaces[0]
        opened, ever, missing = _open(view, ids)
        versions, columns, spans = context.cached(view, _all_versions, ever)
        believed, standings = columns.believed(view.when), columns.standings(view.when)
        own = [columns.having(space, one.members) & believed for one in opened]
        joined = np.sum([np.zeros(len(versions), int), *own], axis=0)
        names = np.array([view.ontology.predicate_name(id) for id in columns.predicates], object)
        predicates = names[columns.predicate]
        kept = joined > 0
        counts = {
            "standings": tally(standings[kept]),
            "predicates": dict(Counter(predicates[kept])),
        }
        if predicate is not None:
            kept &= predicates == predicate
        if standing is not None:
            kept &= standings == (STANDINGS.index(standing) if standing in STANDINGS else -1)
        found = _with_words(view, versions, np.flatnonzero(kept), checked_text(words, "a filter"))
        found = _sorted(view, versions, found, order, joined, standings)
        positions, paging = paged(found.tolist(), page, max(1, size))
        positions = sorted(positions) if order == "true" else list(positions)
        return {
            "opened": [
                _opened_card(one, mask, standings, positions)
                for one, mask in zip(opened, own, strict=True)
            ],
            "missing": missing,
            "statements": _cards(view, [versions[position] for position in positions]),
            "paging": paging,
            "now": view.now // 1000,
            "at": (view.when.as_of.last if view.when.as_of else view.now) // 1000,
            "known": view.present // 1000,
            **counts,
            **spans,
        }


def around(context: ExplorerContext, entities: Sequence[str]) -> Json:
    """The first page of `graph`. With no ids, it is of an entity that was lately written of."""
    with context.viewing() as view:
        ids = list(entities[:_MOST_OPENED]) or _recently_active(view)
    return graph(context, ids, size=_PER_ENTITY * len(ids))


def _open(view: View, ids: list[str]) -> tuple[list[_Opened], frozenset[str], list[str]]:
    """The entities with some ids, each once; all ids ever merged with them; and the unknown ids."""
    space = view.spaces[0]
    then, latest = view.entities[space], Entities(view.reader, space, view.ontologies[space])
    opened: dict[str, _Opened] = {}
    ever, missing = set(), []
    for id in ids:
        if not latest.owners(Mention(id=id)):
            missing.append(id)
            continue
        is_known = bool(then.owners(Mention(id=id)))
        entity = (then if is_known else latest).ref(id)
        members = then.members([entity.id]) if is_known else []
        opened.setdefault(entity.id, _Opened(id, entity, then.names_of(entity.id), members))
        ever |= {*members, *latest.members([latest.ref(id).id])}
    return list(opened.values()), frozenset(ever), missing


def _all_versions(view: View, ids: frozenset[str]) -> _AllVersions:
    versions = view.reader.rows(VERSIONS_BY_ENTITY, view.spaces[0], ids)
    versions = sorted(versions, key=lambda one: (chronological(one.validity), one.id))
    return _AllVersions(versions, VersionColumns(versions), extents(view, versions))


def _with_words(view: View, versions: list[Version], positions: Codes, text: str) -> Codes:
    """Those of some positions whose statements have all the words of a text."""
    if not (words := search_key(text).split()):
        return positions
    return positions[[has_words(key, words) for key in _keys(view, versions, positions)]]


def _keys(view: View, versions: list[Version], positions: Codes) -> list[str]:
    view.prefetch(chosen := [versions[position] for position in positions])
    return list(map(search_key, view.texts(chosen)))


def _sorted(
    view: View,
    versions: list[Version],
    positions: Codes,
    order: Order,
    joined: Codes,
    standings: Codes,
) -> Codes:
    """Some positions in an order. `true` puts first what joins most of the entities, and holds."""
    match order:
        case "true":
            return positions[np.lexsort((-positions, standings[positions], -joined[positions]))]
        case "learned":
            learned = [-versions[position].learned_at for position in positions]
            return positions[np.argsort(learned, kind="stable")]
        case "text":
            keys = _keys(view, versions, positions)
            return positions[sorted(range(len(keys)), key=keys.__getitem__)]
    return positions if order == "earliest" else positions[::-1]


def _opened_card(opened: _Opened, own: Mask, standings: Codes, shown: list[int]) -> Json:
    return {
        **entity_card(opened.entity),
        "asked": opened.asked,
        "is_known": bool(opened.members),
        "other_names": [name for name in dict.fromkeys(opened.names) if name != opened.entity.name],
        "believed": int(own.sum()),
        "holding": int((standings[own] == TRUE).sum()),
        "shown": int(own[shown].sum()),
    }


def _cards(view: View, versions: list[Version]) -> list[Json]:
    """The cards of a page. A possible fact has `rule` if that excludes another on the page."""
    cards = statement_cards(view, versions)
    rivals: dict[Hashable, list[tuple[Hashable, Json]]] = defaultdict(list)
    for version, card in zip(versions, cards, strict=True):
        predicate = view.ontologies[version.space].predicates.get(version.content.predicate)
        if predicate and predicate.one and card["standing"] == "possibly":
            fillers = *view.participants(version), *version.content.values
            for per, one in predicate.sides(fillers).items():
                for other, other_card in rivals[predicate.id, per]:
                    if other != one:
                        card["rule"] = other_card["rule"] = predicate.exclusive_rule
                rivals[predicate.id, per].append((one, card))
    return cards


def _recently_active(view: View) -> list[str]:
    """The id of the entity that recent statements most often open with, or else of any one."""
    space = view.spaces[0]
    claims = list(islice(view.reader.ledger(space, newest_first=True), _RECENT_CLAIMS))[::-1]
    own = (claim.body for claim in claims if isinstance(claim.body, StatementBody))
    counts = Counter(id for body in own for id in entities_in(body)[:1])
    busiest = [id for id, _ in counts.most_common(1)]
    return busiest or [naming.id for naming in view.entities[space].all()[:1]]
