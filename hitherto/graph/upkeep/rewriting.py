"""The changes to a space's rows when claims that it has already are removed or rewritten."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from operator import attrgetter

from hitherto.graph.transactions.refold import Refolder, statements_touching
from hitherto.graph.transactions.units import Units
from hitherto.graph.transactions.workspace import Workspace, replayed
from hitherto.ontology.claims import bodies
from hitherto.ontology.claims.bodies import entities_in
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import Changes, StoredRow
from hitherto.store.lookups import CLAIMS, MERGES, RETRACTIONS, about

Rewrites = Mapping[Claim, Claim | None]
"""Claims of one space, each with what takes its place: None, or one with the same `seq`."""


def rewritten(workspace: Workspace, space: str, rewrites: Rewrites) -> Changes:
    """The changes that some rewrites make. Only what they can affect is folded again."""
    before = sorted(_affected(workspace, space, rewrites), key=attrgetter("seq"))
    after = filter(None, (rewrites.get(claim, claim) for claim in before))
    old, new = (replayed(claims, workspace.declared_in).overlay for claims in (before, after))
    return _difference(old.changes.added, new.changes.added)


def _difference(old: Iterable[StoredRow], new: Iterable[StoredRow]) -> Changes:
    changes = Changes()
    changes.added = dict.fromkeys(new)
    changes.remove_all(old)
    return changes


def _affected(workspace: Workspace, space: str, changed: Collection[Claim]) -> set[Claim]:
    """Some claims, with all those whose rows they bear on, and all that bear on those rows."""
    reader = workspace.fold_pending()
    families = Refolder(reader, space).merges.families
    said = [claim.body for claim in changed]
    merging = (body for body in said if isinstance(body, bodies.Merge | bodies.Unmerge))
    parted = {families[entity] for body in merging for entity in entities_in(body)}
    kin = {entity for entity, family in families.items() if family in parted}
    sources = {body.source for body in said if isinstance(body, bodies.RetractSource)}
    ids = {body.id for body in said if isinstance(body, bodies.StatementBody)}
    units = Units(workspace.ontology(space), families)
    units.widen(reader, space, ids | statements_touching(reader, space, kin, sources))
    sourced = reader.rows(CLAIMS, space, [about("link source", source) for source in sources])
    terms = {MERGES, RETRACTIONS}
    for body in (*said, *(claim.body for claim in sourced)):
        if isinstance(body, bodies.NamingBody):
            terms.add(about("entity", body.entity))
        elif isinstance(body, bodies.Link | bodies.Unlink):
            terms.add(about("link", body.tail, body.kind, body.head))
    return {*changed, *units.stored.values(), *reader.rows(CLAIMS, space, terms)}
