"""What changed between two dates: in the world, or in what was known of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import tzinfo
from typing import Literal, NamedTuple

from msgspec.structs import replace

from hitherto.errors import InvalidError, NotFoundError
from hitherto.explorer import renamings
from hitherto.explorer.cards import entity_card, marking_names, paged
from hitherto.explorer.clocks import read_period
from hitherto.explorer.context import ExplorerContext, Json
from hitherto.explorer.renamings import EntityChange
from hitherto.graph.querying.history import belief_changes
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.content import Mention
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import checked_name, written_id
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.instants import BEGINNING, instant_text
from hitherto.ontology.time.period import boundary_text
from hitherto.store.lookups import VERSIONS, VERSIONS_BY_ENTITY
from hitherto.store.port import Filter

_PAGE = 50


class _Change(NamedTuple):
    instant: int
    kind: str
    date: str | None
    version: Version
    before: Version | None = None
    certain: bool = True


def changes(
    context: ExplorerContext,
    clock: Literal["world", "knowledge"],
    after: str,
    through: str,
    entity: str | None = None,
    kind: str | None = None,
    page: int = 1,
) -> Json:
    """A page of the changes from the close of one period to that of another, the latest first.

    `entity` keeps those of one entity of the first space, and `kind` those such as "ended".
    """
    with context.viewing(When()) as view:
        clause = "as_of" if clock == "world" else "known_at"
        start, end = read_period(view, clause, after), read_period(view, clause, through)
        if start.last >= end.last:
            raise InvalidError(f"{after} does not end before {through} does")
        about = _entity_card(view, entity) if entity else None
        span = start.last, end.last
        found: list[_Change | EntityChange]
        if clock == "world":
            view = view.at(When(as_of=end, known_at=context.sliders.known_at))
            where = replace(view.filter(timely=False), start_by=end.last, reach_after=start.last)
            found = list(_in_the_world(_versions(view, entity, where), view.zone, *span))
            found += _of_entity(view, entity, renamings.renamed(view, *span))
        else:
            view = view.at(When(known_at=end))
            where = Filter(learned_by=end.last, replaced_after=start.last)
            found = list(_in_knowledge(_versions(view, entity, where), *span))
            found += _of_entity(view, entity, renamings.learned(view, *span))
        kept = [change for change in found if kind in (None, change.kind)]
        shown, paging = paged(sorted(kept, key=_order), page, _PAGE)
        view = marking_names(view)
        view.prefetch([change.version for change in shown if isinstance(change, _Change)])
        return {
            "entity": about,
            "kinds": dict(Counter(change.kind for change in found)),
            "changes": [_card(view, change) for change in shown],
            "paging": paging,
        }


def _order(change: _Change | EntityChange) -> tuple[int, str, str]:
    subject = change.version if isinstance(change, _Change) else change.entity
    return -change.instant, change.kind, subject.id


def _of_entity(view: View, id: str | None, found: Iterator[EntityChange]) -> list[EntityChange]:
    entity = id and view.entities[view.spaces[0]].ref(id)
    return [change for change in found if not entity or change.entity == entity]


def _entity_card(view: View, id: str) -> Json:
    if not (found := view.entities[view.spaces[0]].find(Mention(id=checked_name(id, "an id")))):
        raise NotFoundError(f"there is no entity {written_id('@', id)}")
    return entity_card(found[0])


def _versions(view: View, entity: str | None, where: Filter) -> Iterable[Version]:
    """The versions within some bounds: all of them, or those of an entity."""
    if entity:
        entities = view.entities[space := view.spaces[0]]
        members = entities.members([entities.ref(entity).id])
        return view.reader.rows(VERSIONS_BY_ENTITY, space, members, where)
    return filter(where.keeps, view.scan(VERSIONS, *view.spaces))


def _in_the_world(
    versions: Iterable[Version], zone: tzinfo, after: int, last: int
) -> Iterator[_Change]:
    """The dated starts, ends and events, of what is actual, that may lie between two instants."""
    for version in versions:
        content, own = version.content, version.validity
        if content.status != "actual" or content.kind == "note":
            continue
        start = "happened" if own.momentary else "began"
        bounds = [(start, own.valid_from, own.start_min, own.start_max)]
        if own.ended:
            # What holds `through 2020` ends as 2021 begins.
            end = boundary_text(own.end_min, zone) if own.ended == "through" else own.valid_to
            bounds.append(("ended", end, own.end_min, own.end_max))
        for kind, date, earliest, latest in bounds:
            if earliest != BEGINNING and after < latest and earliest <= last:
                certain = after < earliest and latest <= last
                yield _Change(earliest, kind, date, version, certain=certain)


def _in_knowledge(versions: Iterable[Version], after: int, last: int) -> Iterator[_Change]:
    """Each new version and retraction between two instants, with the version that it replaced."""
    for instant, kind, version, replaced in belief_changes(list(versions), after + 1, last):
        yield _Change(instant, kind, instant_text(instant), version, replaced)


def _card(view: View, change: _Change | EntityChange) -> Json:
    card: Json = {"kind": change.kind, "date": change.date}
    if isinstance(change, EntityChange):
        return card | {"sentence": change.sentence, "entity": entity_card(change.entity)}
    version, before = change.version, change.before
    return card | {
        "certain": change.certain,
        "id": version.id,
        "space": version.space,
        "sentence": view.text(version),
        "validity": str(version.validity),
        "before": before and {"sentence": view.text(before), "validity": str(before.validity)},
    }
