"""What a search by name gives."""

from __future__ import annotations

from dataclasses import dataclass

from hitherto.ontology.claims.content import EntityRef


@dataclass(frozen=True)
class Candidate:
    entity: EntityRef
    score: float
    accepted: bool
    reason: str


@dataclass(frozen=True, order=True)
class NameMatch:
    name: str
    type: str | None
    id: str
