"""A state of some spaces that stays whole while it is read, with their ontologies."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import tzinfo
from typing import NamedTuple

from hitherto.ontology.claims.bodies import OntologyBody
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.schema.declarations import Ontology
from hitherto.store.lookups import CLAIMS, ONTOLOGY
from hitherto.store.overlay import Overlay
from hitherto.store.port import Head, Reader, StoreSnapshot

Epochs = Mapping[str, int]
"""Some spaces' epochs when they were read. If one has moved, what was read may have been erased."""

NO_ONTOLOGY = Ontology()
_MOST_CACHED = 20_000


class Snapshot(NamedTuple):
    """A state of some spaces that stays whole for as long as it is being read."""

    reader: Reader
    ontologies: Mapping[str, Ontology]
    """Each space's: the shared one, with the space's own on top."""
    zone: tzinfo
    now: int
    stored: StoreSnapshot
    """What is committed. It is the reader too, unless that is a transaction or the past."""
    settled: int
    """The last instant at which nothing more can be recorded in these spaces."""
    notices: Sequence[str] = ()

    @property
    def ontology(self) -> Ontology:
        """The first space's ontology, with the names that only the others have."""
        first, *others = self.ontologies.values()
        for other in others:
            first = first if other is first else other.with_own(first)
        return first

    @property
    def is_unchanged(self) -> bool:
        """Whether it reads just what is committed, as a transaction does until it writes."""
        reader: Reader | None = self.reader
        while isinstance(reader, Overlay) and not reader.size:
            reader = reader.base
        return reader is self.stored

    def epochs(self, others: Sequence[str] = ()) -> Epochs:
        """The epoch of each of its spaces, and of some others."""
        return {space: self.stored.head(space).epoch for space in (*self.ontologies, *others)}


class OntologyCache:
    """What each space, and `NO_SPACE`, has declared. It is read again when the head has moved."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[Head, list[Claim], Ontology]] = {}

    def declared_in(self, stored: StoreSnapshot, space: str) -> Ontology:
        """The ontology that one space's declarations add up to."""
        head, kept = stored.head(space), self._kept.get(space)
        if kept is None or kept[0] != head:
            claims = declarations(stored, space)
            if kept and kept[1] == claims:
                ontology = kept[2]
            else:
                bodies = [claim.body for claim in claims if isinstance(claim.body, OntologyBody)]
                ontology = Ontology(bodies) if bodies else NO_ONTOLOGY
            if len(self._kept) > _MOST_CACHED:
                self._kept.clear()
            kept = self._kept[space] = head, claims, ontology
        return kept[2]


def declarations(reader: Reader, space: str) -> list[Claim]:
    """The claims that change the ontology in a space, in order of arrival."""
    return sorted(reader.rows(CLAIMS, space, [ONTOLOGY]), key=lambda claim: claim.seq)
