"""Taking up a feed that format 1 began, whose editions asserted every row each time."""

from __future__ import annotations

from collections.abc import Collection

from msgspec.structs import replace

from hitherto.graph.editions import Feed, ListedRow
from hitherto.graph.transaction import Stamp, Transaction
from hitherto.ontology.claims import Assert, Claim, Edition, Origin, Retract, fold_order
from hitherto.ontology.feeds import row_id
from hitherto.ontology.period import instant_period, shifted
from hitherto.store.lookups import CLAIMS, SUPPORTS_BY_SOURCE, VERSIONS, about
from hitherto.store.port import Filter


def take_up(tx: Transaction, space: str, new: Edition, ids: Collection[str]) -> bool:
    """Write the old snapshots as editions, from the one before a new edition on.

    `ids` are the new edition's rows. The facts that the old ones made go on as they are.
    Returns whether there were any.
    """
    snapshots = tx.settled().rows(CLAIMS, space, [about("snapshot", new.predicate)])
    if new.feed or not snapshots:
        return False
    snapshots.sort(key=fold_order)
    done = {stored.instant for stored in Feed(tx, space, new.predicate, "").editions}
    instants = {claim.learned_at for claim in snapshots}
    since = max((at for at in instants | done if at < new.date.first), default=new.date.first)
    wanted = sorted(at for at in instants - done if at >= since)
    for instant in wanted:
        sources = [claim.origin.source for claim in snapshots if claim.learned_at == instant]
        day = shifted(instant, 0, "day", tx.zone)
        edition = Edition(new.predicate, day if day.first == instant else instant_period(instant))
        rows: dict[str, ListedRow] = {}
        for claim, act in _assertions(tx, space, edition, sources):
            id = row_id(edition, act.content, act.id if act.named else None)
            rows[id] = ListedRow(replace(act, id=id, edition=edition), claim.origin)
            if instant == new.date.first and id not in ids and _began(tx, claim, act):
                origin = Origin(claim.origin.source, because="the edition was issued again")
                tx.append(space, Retract(act.id), Stamp(instant, origin))
        Feed(tx, space, new.predicate, "").publish(edition, sources[-1], rows)
    return bool(wanted)


def _assertions(
    tx: Transaction, space: str, edition: Edition, sources: list[str | None]
) -> list[tuple[Claim, Assert]]:
    view, instant = tx.settled(), edition.date.first
    names = [source for source in sources if source]
    supports = view.rows(SUPPORTS_BY_SOURCE, space, names, Filter(instant, instant))
    return [
        (claim, claim.act)
        for claim in sorted(view.claims({support.seq for support in supports}), key=fold_order)
        if isinstance(claim.act, Assert)
        and (claim.learned_at, claim.act.content.predicate) == (instant, edition.predicate)
        and not claim.act.edition
    ]


def _began(tx: Transaction, claim: Claim, act: Assert) -> bool:
    versions = tx.overlay.rows(VERSIONS, claim.space, [act.id])
    return bool(versions) and min(v.learned_at for v in versions) == claim.learned_at
