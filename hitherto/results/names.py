"""What a search by name gives."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from hitherto.ontology.claims.content import EntityRef


@dataclass(frozen=True)
class Candidate:
    entity: EntityRef
    score: float
    accepted: bool
    reason: str


class NameMatch(NamedTuple):
    name: str
    type: str | None
    id: str
