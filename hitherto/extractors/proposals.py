"""What an extractor proposes. It is all still words: code decides the ids, dates and closings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from hitherto.ontology.claims import Claim, Message
from hitherto.ontology.content import DEFAULT_IMPORTANCE, Kind, Status
from hitherto.ontology.schema import Ontology

SELF = ("i", "me", "myself", "my")
"""The names that stand for whoever is speaking."""


@dataclass(frozen=True)
class Proposal:
    quote: str
    predicate: str | None = None
    fillers: dict[str, object] = field(default_factory=dict)
    label: str | None = None
    """With no predicate: a sentence with its entities in braces, of this `kind`."""
    kind: Kind = "fact"
    start: str | None = None
    end: str | None = None
    """Times as the message words them. An event's `start` is when it happened."""
    over: bool = False
    """It no longer holds, whether or not the message says since when."""
    status: Status = "actual"
    importance: int = DEFAULT_IMPORTANCE


@dataclass(frozen=True)
class Reading:
    """A message, with what an extractor may know beside it."""

    message: Message
    earlier: Sequence[Message]
    ontology: Ontology
    strict: bool


@dataclass
class Extraction:
    proposals: list[Proposal] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    """Why each item that could not be used was left out."""


class Extractor(Protocol):
    @property
    def name(self) -> str: ...

    def extract(self, reading: Reading) -> Extraction:
        """Raises `ExtractionError` when it cannot tell what the message says."""


def message_of(claim: Claim) -> Message:
    assert isinstance(claim.act, Message)
    return claim.act
