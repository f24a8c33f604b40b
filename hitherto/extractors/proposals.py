"""What an extractor proposes. It is all still words: code decides the ids, dates and closings."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Protocol

from msgspec import Struct

from hitherto.nlp.english.clauses import Clause
from hitherto.ontology.claims.bodies import LinkKind
from hitherto.ontology.claims.content import DEFAULT_IMPORTANCE, Kind, Status
from hitherto.ontology.names import name_key, several
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.schema.label import names_in
from hitherto.ontology.schema.predicate import Predicate
from hitherto.results.memory import Usage

GATE = 4
"""The default gate: what is less important stays in its message, and out of the graph."""


How = Literal["ended", "cancelled", "happened", "mistaken"]


@dataclass(frozen=True)
class Proposal:
    """A statement that an extractor finds in a text, with its names and times still as words."""

    quote: str | None
    """The words of the text that support it. With None, code looks for them."""
    predicate: str | None = None
    fillers: dict[str, object] = field(default_factory=dict)
    label: str | None = None
    """With no predicate: a sentence with its entities in braces, of this `kind`."""
    kind: Kind = "fact"
    start: str | None = None
    end: str | None = None
    """Times as the text words them, or as dates. An event's `start` is when it happened."""
    over: bool = False
    """It no longer holds, or is to end, whether or not the text says when."""
    status: Status = "actual"
    importance: int = DEFAULT_IMPORTANCE
    corrects: int | None = None
    """The number of a known statement that had it wrong."""
    mistaken: bool = False
    """It was said before, and was never true."""
    alongside: bool = False
    """It holds beside a fact that an exclusive rule would have it close."""
    only_ends: bool = False
    """It may end a stored fact, but is not asserted if there is none."""
    replaced_by: str | None = None
    """The name that takes the place of its object: Globex, in "left Acme for Globex"."""
    clause: Clause | None = None
    """The clause that says it, once that has been found."""

    @property
    def said(self) -> str:
        """The words of its clause."""
        return self.clause.text if self.clause else self.quote or ""

    @property
    def sentence(self) -> str:
        """The sentence that its clause is in; or with no clause, its quote."""
        return self.clause.sentence if self.clause else self.said

    @property
    def position(self) -> int:
        """Where its clause starts in the text; or with no clause, 0."""
        return self.clause.start if self.clause else 0

    @property
    def terms(self) -> list[str]:
        """Its names and values as text, the subject first."""
        if self.predicate is None:
            return names_in(self.label or "")
        return [str(term) for given in self.fillers.values() for term in several(given)]

    def __str__(self) -> str:
        return self.quote or self.label or f"{self.predicate}({', '.join(self.terms)})"


class ProposedChange(NamedTuple):
    """What has become of a known statement."""

    known: int | None
    """Its number. With None, it is the plan that the quote speaks of."""
    quote: str
    how: How = "ended"
    when: str | None = None
    clause: Clause | None = None


class ProposedLink(Struct, frozen=True):
    """A link between two proposals, by their numbers from 1."""

    tail: int
    kind: LinkKind
    head: int


class Turn(NamedTuple):
    """A stretch of text, and who said it."""

    speaker: str
    text: str


class KnownStatement(NamedTuple):
    """A statement of the graph, as an extractor is shown it."""

    id: str
    text: str
    predicate: str
    terms: tuple[str, ...]
    """Its names and values as text, the subject first."""
    planned: bool = False


@dataclass(frozen=True)
class Briefing:
    """A text, with all that an extractor may know beside it."""

    turn: Turn
    date: str
    """The day on which it was said, such as "Tuesday 2025-05-20"."""
    earlier: tuple[Turn, ...]
    known: tuple[KnownStatement, ...]
    """The current statements that it is most likely to change, numbered from 1."""
    ontology: Ontology = field(compare=False)
    strict: bool
    document: bool
    """It is part of a document, which has no speaker."""
    preceding: str = ""
    """What its writer wrote just before it. Names and dates may need it. No model sees it."""

    def is_speaker(self, name: str) -> bool:
        """Whether a name is the speaker's own, or a pronoun for them."""
        return is_first_person(name) or name.lower() == self.turn.speaker.lower()

    def others(self, terms: Iterable[str]) -> list[str]:
        """The terms that are not the speaker."""
        return [term for term in terms if not self.is_speaker(term)]

    def with_text(self, text: str) -> Briefing:
        """The same briefing for another text by the same speaker."""
        return replace(self, turn=self.turn._replace(text=text))

    def predicate_of(self, proposal: Proposal) -> Predicate | None:
        """The declared predicate that a proposal names, if it names one."""
        return self.ontology.predicates.get(proposal.predicate or "")

    def name_of(self, proposal: Proposal) -> str:
        """The current name of a proposal's predicate."""
        return self.ontology.predicate_name(proposal.predicate or "")

    def wording(self, proposal: Proposal) -> str:
        """The words of a proposal's label, without its terms."""
        predicate = self.predicate_of(proposal)
        return predicate.label.words if predicate else re.sub(r"\{.*?\}", "", proposal.label or "")

    def shown(self) -> Iterator[str]:
        """Every text that a model is shown of it: the turns, their speakers and what is known."""
        yield from (part for turn in (self.turn, *self.earlier) for part in turn)
        yield from (known.text for known in self.known)


@dataclass
class Extraction:
    """All that an extractor finds in one piece of text. Proposals are keyed by their numbers."""

    proposals: dict[int, Proposal] = field(default_factory=dict)
    changes: list[ProposedChange] = field(default_factory=list)
    links: list[ProposedLink] = field(default_factory=list)
    same: list[tuple[str, str]] = field(default_factory=list)
    """Pairs of names for one entity. The second is the one to keep."""
    dropped: list[str] = field(default_factory=list)
    """A line for each part of a reply that was left out or put right, with the reason."""


class Extractor(Protocol):
    """Finds what a text says, with a model or without one. It writes nothing."""

    @property
    def name(self) -> str:
        """What it is called: a model's name, or "offline"."""

    def extract(self, briefing: Briefing, usage: Usage) -> list[tuple[Briefing, Extraction]]:
        """What each piece of the text says. Raises `ModelError` when it cannot tell."""


def is_first_person(name: str) -> bool:
    """Whether a name is a pronoun for whoever is speaking. "US" and "ME" are places."""
    return name_key(name) in ("i", "me", "myself", "my", "we", "us") and name not in ("US", "ME")
