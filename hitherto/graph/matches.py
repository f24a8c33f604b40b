"""`matches`: what fuzzy resolution has accepted, and what it suggests."""

from __future__ import annotations

from collections.abc import Iterator

from hitherto.graph.expressions import Cells
from hitherto.graph.scene import Scene
from hitherto.ontology.claims import Claim, Distinguish, Merge, Suggest, Unmerge, fold_order
from hitherto.ontology.content import Mention
from hitherto.ontology.instants import FOREVER
from hitherto.ontology.period import instant_period
from hitherto.store.lookups import CLAIMS, MATCHES, MERGES
from hitherto.store.port import Filter

COLUMNS = ("id", "name", "other_id", "other_name", "status", "score", "reason", "learned_at")


def matches(scene: Scene) -> Iterator[Cells]:
    """The suggestions come first, best first."""
    for space, entities in scene.entities.items():
        claims = _claims(scene, space)
        apart = kept_apart(scene, space)
        found: dict[frozenset[str], Cells] = {}
        for claim in claims:
            act = claim.act
            if isinstance(act, Merge | Suggest) and act.score is not None:
                roots = frozenset(entities.ref(id).id for id in (act.entity, act.into))
                merged = len(roots) == 1
                standing = merged or (isinstance(act, Suggest) and roots not in apart)
                if standing and scene.when.believed(claim.learned_at, FOREVER):
                    [own], other = entities.owners(Mention(id=act.entity)), entities.ref(act.into)
                    found[frozenset([own.id]) if merged else roots] = (
                        *(own.id, own.name, other.id, other.name),
                        *("accepted" if merged else "suggested", act.score),
                        *(claim.origin.because, instant_period(claim.learned_at)),
                    )
        yield from sorted(found.values(), key=lambda row: (row[4] == "accepted", -row[5], row[1]))


def kept_apart(scene: Scene, space: str) -> set[frozenset[str]]:
    """The pairs that someone has unmerged or distinguished, by the ids that they now count as."""
    ref = scene.entities[space].ref
    into: dict[str, str] = {}
    pairs = []
    for act in (claim.act for claim in _claims(scene, space)):
        if isinstance(act, Merge):
            into[act.entity] = act.into
        elif isinstance(act, Unmerge) and act.entity in into:
            pairs.append((act.entity, into[act.entity]))
        elif isinstance(act, Distinguish):
            pairs.append((act.entity, act.other))
    return {frozenset(ref(id).id for id in pair) for pair in pairs}


def _claims(scene: Scene, space: str) -> list[Claim]:
    where = Filter(learned_by=scene.when.known)
    return sorted(scene.view.rows(CLAIMS, space, [MERGES, MATCHES], where), key=fold_order)
