"""Deciding which entity a name means. A wrong merge costs more than a missed one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from hitherto.extractors.names.index import NameIndex
from hitherto.extractors.names.likeness import ACCEPT, DOUBTED, PART, SUGGEST, Likeness, leads
from hitherto.extractors.names.scoring import scored
from hitherto.graph.reading.entities import Entities
from hitherto.graph.transactions.snapshot import Snapshot
from hitherto.ontology.claims.content import EntityRef, Mention
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.instants import DAY, LATEST
from hitherto.ontology.time.period import Period
from hitherto.results.names import Candidate
from hitherto.store.lookups import VERSIONS_BY_ENTITY
from hitherto.store.port import known_at

EXACT = Likeness(1.0, "the same name")
_LIFETIME = 30 * 365 * DAY  # nothing known of it within this long rules a namesake out


class NameContext(NamedTuple):
    """What surrounds a name in its text, as evidence of which entity it means."""

    beside: Sequence[Mention] = ()
    """The other participants of its statement."""
    recent: frozenset[str] = frozenset()
    """The ids of the entities named in the same text, or just before it."""
    at: Period | None = None
    others: frozenset[str] = frozenset()
    """The ids of those whom its own sentence calls something else, and who are not it."""


class Resolver:
    """Ranks the entities that a name may mean.

    It goes by the names that they have now, whenever the text was written.
    """

    def __init__(self, snapshot: Snapshot, space: str, indexes: Sequence[NameIndex]) -> None:
        self._snapshot = snapshot
        self._space = space
        self._indexes = indexes
        self._entities = Entities(snapshot.reader, space, snapshot.ontologies[space])

    def candidates(
        self, mention: Mention, context: NameContext, besides: str | None = None
    ) -> list[Candidate]:
        """The entities that a mention may mean, best first.

        At most one is accepted. `besides` is an entity to leave out.
        """
        fits = self._snapshot.ontology.fits
        best = self._alike(mention)
        best |= dict.fromkeys(self._entities.find(mention), EXACT)
        found = [
            Candidate(entity, round(score, 3), False, reason)
            for entity, (score, reason, _) in best.items()
            if entity.id != besides
            and (fits(entity.type, mention.type) or fits(mention.type, entity.type))
        ]
        found.sort(key=lambda c: (-c.score, c.reason != EXACT.reason, c.entity.name, c.entity.id))
        if winner := self._winner(found, context):
            return [winner, *(c for c in found if c.entity != winner.entity)]
        return found

    def _alike(self, mention: Mention) -> dict[EntityRef, Likeness]:
        """Returns each entity's best likeness, doubted if another of its names conflicts.

        Otherwise "Oak" would join "Oak Ltd." to "Oak GmbH", and "J. Roe" John Roe to Jane Roe.
        """
        found = [
            (naming.id, likeness)
            for naming, likeness in scored(self._indexes, self._snapshot.ontology, mention)
            if likeness.score >= SUGGEST or likeness.conflict
        ]
        if all(likeness.score < SUGGEST for _, likeness in found):
            return {}
        self._entities.load(id for id, _ in found)
        best: dict[EntityRef, Likeness] = {}
        conflicting = set()
        for id, likeness in found:
            entity = self._entities.ref(id)
            if likeness.score >= SUGGEST:
                best[entity] = max(likeness, best.get(entity, likeness))
            if likeness.conflict:
                conflicting.add(entity)
        for entity in conflicting.intersection(best):
            if DOUBTED < best[entity].score < 1:
                best[entity] = Likeness(DOUBTED, f"{best[entity].reason}, unlike its other names")
        return best

    def _winner(self, found: list[Candidate], context: NameContext) -> Candidate | None:
        """The candidate to accept: one that leads clearly, or that the context singles out."""
        beside = {ref.id for mention in context.beside for ref in self._entities.find(mention)}
        exact = [candidate for candidate in found if candidate.reason == EXACT.reason]
        found = exact or [candidate for candidate in found if candidate.entity.id not in beside]
        rivals = [c for c in found if not leads(found[0].score, c.score)]
        if len(rivals) == 1 and rivals[0].score >= ACCEPT:
            return replace(rivals[0], accepted=True)
        if not (rivals and (beside or context.recent or context.at)):
            return None
        known = {rival: self._statements(rival.entity) for rival in rivals}
        named = [rival for rival in rivals if rival.entity.id in context.recent]
        evidence = {
            "a shared neighbour": [
                r for r in rivals if not beside.isdisjoint(self._around(known[r]))
            ],
            "named just before": [] if exact else named,
            "the dates": [
                r for r in rivals if len(rivals) > 1 and _could_be_at(known[r], context.at)
            ],
        }
        for why, fitting in evidence.items():
            if len(fitting) == 1 and _needs_only_evidence(fitting[0], context):
                return replace(fitting[0], accepted=True, reason=f"{fitting[0].reason}; {why}")
        return None

    def neighbours(self, entity: EntityRef) -> set[str]:
        """The ids of the other entities that share a statement with this one."""
        return self._around(self._statements(entity)) - {entity.id}

    def _statements(self, entity: EntityRef) -> list[Version]:
        members = self._entities.members([entity.id])
        reader = self._snapshot.reader
        return reader.rows(VERSIONS_BY_ENTITY, self._space, members, known_at(LATEST))

    def _around(self, statements: list[Version]) -> set[str]:
        """The ids of the entities in some statements, as merged."""
        ids = {id for version in statements for _, id in version.content.entities}
        self._entities.load(ids)
        return {self._entities.ref(id).id for id in ids}


def _needs_only_evidence(candidate: Candidate, context: NameContext) -> bool:
    """Whether a candidate is alike enough to be accepted once the context favours it."""
    part = candidate.reason == PART.reason and candidate.entity.id not in context.others
    return part or candidate.score >= ACCEPT


def _could_be_at(statements: list[Version], at: Period | None) -> bool:
    """Whether any of an entity's dated statements is near a period. True with no dates to judge."""
    dated = [version.validity for version in statements if version.validity.valid_from]
    if at is None or not dated:
        return True
    return any(
        v.start_min - _LIFETIME <= at.last
        and at.first <= (v.end_max if v.valid_to else v.start_max) + _LIFETIME
        for v in dated
    )
