"""`matches`: what fuzzy resolution has accepted, and what it suggests."""

from __future__ import annotations

from collections.abc import Iterator

from hitherto.graph.query_tree import Cells
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.bodies import Distinguish, Merge, Suggest, Unmerge
from hitherto.ontology.claims.claim import Claim, fold_order
from hitherto.ontology.claims.content import Mention
from hitherto.ontology.time.instants import FOREVER
from hitherto.ontology.time.period import instant_period
from hitherto.store.lookups import CLAIMS, MATCHES, MERGES
from hitherto.store.port import Filter

COLUMNS = ("id", "name", "other_id", "other_name", "status", "score", "reason", "learned_at")


def matches(view: View) -> Iterator[Cells]:
    """A row for each fuzzy merge and each open suggestion.

    In each space the suggestions come first, best first.
    """
    for space, entities in view.entities.items():
        claims = _claims(view, space)
        apart = kept_apart(view, space)
        found: dict[frozenset[str], Cells] = {}
        for claim in claims:
            body = claim.body
            if isinstance(body, Merge | Suggest) and body.score is not None:
                roots = frozenset(entities.ref(id).id for id in (body.entity, body.into))
                merged = len(roots) == 1
                live = merged or (isinstance(body, Suggest) and roots not in apart)
                if live and view.when.believed(claim.learned_at, FOREVER):
                    [own], other = entities.owners(Mention(id=body.entity)), entities.ref(body.into)
                    found[frozenset([own.id]) if merged else roots] = (
                        *(own.id, own.name, other.id, other.name),
                        *("accepted" if merged else "suggested", body.score),
                        *(claim.origin.because, instant_period(claim.learned_at)),
                    )
        yield from sorted(found.values(), key=lambda row: (row[4] == "accepted", -row[5], row[1]))


def kept_apart(view: View, space: str) -> set[frozenset[str]]:
    """The pairs that someone has unmerged or distinguished, by the ids that they now count as."""
    ref = view.entities[space].ref
    into: dict[str, str] = {}
    pairs = []
    for body in (claim.body for claim in _claims(view, space)):
        if isinstance(body, Merge):
            into[body.entity] = body.into
        elif isinstance(body, Unmerge) and body.entity in into:
            pairs.append((body.entity, into[body.entity]))
        elif isinstance(body, Distinguish):
            pairs.append((body.entity, body.other))
    return {frozenset(ref(id).id for id in pair) for pair in pairs}


def _claims(view: View, space: str) -> list[Claim]:
    where = Filter(learned_by=view.when.known)
    return sorted(view.reader.rows(CLAIMS, space, [MERGES, MATCHES], where), key=fold_order)
