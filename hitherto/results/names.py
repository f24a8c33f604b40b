"""What a search by name gives."""

from __future__ import annotations

from dataclasses import dataclass

from hitherto.ontology.claims.content import EntityRef


@dataclass(frozen=True)
class Candidate:
    """An entity that a name may mean, as `resolve` gives it."""

    entity: EntityRef
    score: float
    """How alike the names are, from 0 to 1."""
    accepted: bool
    """Whether the name would be taken to mean this entity. At most one candidate is accepted."""
    reason: str
    """Why it matches, in words, such as "the same name"."""


@dataclass(frozen=True, order=True)
class NameMatch:
    """A name that completes what has been typed, with its entity's type and id."""

    name: str
    type: str | None
    id: str
