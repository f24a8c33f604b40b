"""What changed between two dates: in the world, or in what was known of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec.structs import replace

from hitherto.errors import InvalidError, NotFoundError
from hitherto.explorer.cards import entity_card, marking_names, paged
from hitherto.explorer.context import ExplorerContext, Json
from hitherto.graph.querying.history import belief_changes
from hitherto.graph.reading.view import View
from hitherto.nlp.dates.time_clauses import ClauseReader
from hitherto.ontology.claims.content import Mention
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import checked_name, written_id
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.instants import BEGINNING, instant_text
from hitherto.store.lookups import ALL, VERSIONS, VERSIONS_BY_ENTITY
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
        start, end = (ClauseReader(view.zone, view.now).period(clause, t) for t in (after, through))
        if start.last >= end.last:
            raise InvalidError(f"{after} does not end before {through} does")
        about = _entity_card(view, entity) if entity else None
        if clock == "world":
            view = view.at(When(as_of=end, known_at=context.sliders.known_at))
            where = replace(view.filter(timely=False), start_by=end.last, reach_after=start.last)
            found = list(_in_the_world(_versions(view, entity, where), start.last, end.last))
        else:
            view = view.at(When(known_at=end))
            where = Filter(learned_by=end.last, replaced_after=start.last)
            found = list(_in_knowledge(_versions(view, entity, where), start.last, end.last))
        kept = [change for change in found if kind in (None, change.kind)]
        kept.sort(key=lambda change: (-change.instant, change.kind, change.version.id))
        shown, paging = paged(kept, page, _PAGE)
        view = marking_names(view)
        view.prefetch([change.version for change in shown])
        return {
            "entity": about,
            "kinds": dict(Counter(change.kind for change in found)),
            "changes": [_card(view, change) for change in shown],
            "paging": paging,
        }


def _entity_card(view: View, id: str) -> Json:
    if not (found := view.entities[view.spaces[0]].find(Mention(id=checked_name(id, "an id")))):
        raise NotFoundError(f"there is no entity {written_id('@', id)}")
    return entity_card(found[0])


def _versions(view: View, entity: str | None, where: Filter) -> Iterator[Version]:
    """The versions within some bounds: all of them, or those of an entity."""
    if entity:
        entities = view.entities[space := view.spaces[0]]
        members = entities.members([entities.ref(entity).id])
        yield from view.reader.rows(VERSIONS_BY_ENTITY, space, members, where)
        return
    for space in view.spaces:
        for page in view.reader.pages(VERSIONS, space, ALL):
            view.check_time()
            yield from filter(where.keeps, page.values())


def _in_the_world(versions: Iterator[Version], after: int, last: int) -> Iterator[_Change]:
    """The dated starts, ends and events, of what is actual, that may lie between two instants."""
    for version in versions:
        content, own = version.content, version.validity
        if content.status != "actual" or content.kind == "note":
            continue
        start = "happened" if own.momentary else "began"
        bounds = [(start, own.valid_from, own.start_min, own.start_max)]
        if own.ended:
            bounds.append(("ended", own.valid_to, own.end_min, own.end_max))
        for kind, date, earliest, latest in bounds:
            if earliest != BEGINNING and after < latest and earliest <= last:
                certain = after < earliest and latest <= last
                yield _Change(earliest, kind, date, version, certain=certain)


def _in_knowledge(versions: Iterator[Version], after: int, last: int) -> Iterator[_Change]:
    """Each new version and retraction between two instants, with the version that it replaced."""
    for instant, kind, version, replaced in belief_changes(list(versions), after + 1, last):
        yield _Change(instant, kind, instant_text(instant), version, replaced)


def _card(view: View, change: _Change) -> Json:
    version, before = change.version, change.before
    return {
        "kind": change.kind,
        "date": change.date,
        "certain": change.certain,
        "id": version.id,
        "space": version.space,
        "sentence": view.text(version),
        "validity": str(version.validity),
        "before": before and {"sentence": view.text(before), "validity": str(before.validity)},
    }
