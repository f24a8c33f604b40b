"""What an extractor proposes. It is all still words: code decides the ids, dates and closings."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from hitherto.extractors.llm import Usage
from hitherto.ontology.claims import LinkKind
from hitherto.ontology.content import DEFAULT_IMPORTANCE, Kind, Status
from hitherto.ontology.schema import Ontology

GATE = 4
"""What is less important than this stays in its message, and out of the graph."""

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
    """Times as the text words them. An event's `start` is when it happened."""
    over: bool = False
    """It no longer holds, whether or not the text says since when."""
    status: Status = "actual"
    importance: int = DEFAULT_IMPORTANCE
    corrects: int | None = None
    """The number of a known statement that had it wrong."""
    only_ends: bool = False
    """It is no news: it only ends this fact, if that is known to hold."""


class Ending(NamedTuple):
    """A known statement, by its number, no longer holds."""

    known: int
    quote: str
    end: str | None = None


class Connection(NamedTuple):
    """A link between two proposals, by their numbers from 1."""

    tail: int
    kind: LinkKind
    head: int


class Turn(NamedTuple):
    speaker: str
    text: str


class Known(NamedTuple):
    id: str
    text: str


@dataclass(frozen=True)
class Reading:
    """A text, with all that an extractor may know beside it."""

    turn: Turn
    earlier: tuple[Turn, ...]
    known: tuple[Known, ...]
    """Current statements about the entities that it names, numbered from 1."""
    ontology: Ontology = field(compare=False)
    strict: bool


@dataclass
class Extraction:
    proposals: dict[int, Proposal] = field(default_factory=dict)
    endings: list[Ending] = field(default_factory=list)
    connections: list[Connection] = field(default_factory=list)
    speaker: str | None = None
    """The name that the speaker gives for themselves."""
    dropped: list[str] = field(default_factory=list)
    """Why each item that could not be used was left out."""


class Extractor(Protocol):
    @property
    def name(self) -> str: ...

    def extract(self, reading: Reading, usage: Usage) -> Extraction:
        """Raises `ModelError` when it cannot tell what the text says."""
