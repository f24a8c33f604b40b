"""What a claim can say: one class for each kind of body."""

from __future__ import annotations

from typing import ClassVar, Literal, get_args

from msgspec import UNSET, UnsetType

from hitherto.ontology.claims.base import BaseBody
from hitherto.ontology.claims.content import DEFAULT_CONFIDENCE, DEFAULT_IMPORTANCE, Content, Status
from hitherto.ontology.claims.records import Record
from hitherto.ontology.time.period import Period
from hitherto.ontology.time.validity import UNDATED, Ending, Timing

LinkKind = Literal[
    "contains", "clarifies", "extends", "causes", "prevents", "leads_to", "precedes", "similar"
]
LINK_KINDS: tuple[LinkKind, ...] = get_args(LinkKind)


class Declare(BaseBody, frozen=True):
    """Declares an entity type with its parent, or a predicate with its label and rule.

    The kind `rule` is a predicate whose facts are derived. In a claim, each type, predicate and
    role is given by its id, which is the name that it was first declared with.
    """

    name: str
    kind: Literal["entity", "fact", "event", "rule"]
    parent: str | None = None
    label: str | None = None
    one: tuple[str, ...] = ()
    per: tuple[str, ...] = ()
    description: str | None = None
    """What it means, for an extracting model. None keeps the one that it has, and "" drops it."""
    tenant: str | None = None
    """A digest of the space whose tools or token declared it for every space, if one's did."""
    derivations: tuple[str, ...] = ()
    """Each `if` of a rule, in the language."""
    uses: tuple[str, ...] = ()
    """The predicates that those name."""
    symmetric: bool = False
    where: str | None = None
    """The condition that each statement must meet, in the language."""
    tests: tuple[str, ...] = ()
    """The types that its condition, or its derivations, test with `is`."""
    iri: str | None = None
    """What it is called in RDF. None keeps the one that it has, and "" drops it."""


class RenameDeclared(BaseBody, frozen=True, tag="rename_declared"):
    """Gives a type, a predicate or a role a new name. Its id and its earlier names stay."""

    kind: Literal["type", "predicate", "role"]
    id: str
    name: str
    of: str = ""
    """For a role, its predicate."""


class Drop(BaseBody, frozen=True):
    """Takes a type or a predicate out of the ontology, and frees all of its names."""

    kind: Literal["type", "predicate"]
    id: str


class Adopt(BaseBody, frozen=True):
    """Makes a space's statements whose own label has some wording into those of a predicate."""

    predicate: str
    kind: Literal["fact", "event"]
    label: str
    """The predicate's, as it was then."""
    timezone: str = "UTC"
    """The store's, in which a date in a label is read."""


class Add(BaseBody, frozen=True):
    """Says that an entity exists. Said again, it narrows the type or brings another name."""

    entity: str
    name: str
    type: str | None = None
    implied: bool = False
    """Nobody asked for it: a statement named the entity."""


class Alias(BaseBody, frozen=True):
    """Gives an entity one more name by which it can be found."""

    entity: str
    name: str


class Unalias(BaseBody, frozen=True):
    """Takes an alias away from an entity."""

    entity: str
    name: str


class Rename(BaseBody, frozen=True):
    """Gives an entity a new name, and keeps the old one as an alias.

    With a date, the name changed then. Without, the latest name was wrong.
    """

    entity: str
    name: str
    on: Period | None = None
    by_edition: bool = False
    """An edition of that date gave it. If that edition added the entity, it has been issued
    again, and the first name was wrong."""


class Retype(BaseBody, frozen=True):
    """Gives an entity another type, which need not be narrower."""

    entity: str
    type: str


class Merge(BaseBody, frozen=True):
    """Makes an entity count as another, until it is unmerged."""

    entity: str
    into: str
    score: float | None = None
    """Set when fuzzy resolution, and not a person, made the merge."""


class Unmerge(BaseBody, frozen=True):
    """Undoes the merge of an entity into another. What was merged into it goes with it."""

    entity: str


class Suggest(BaseBody, frozen=True):
    """Says that two entities may be one. Nothing follows from it until someone merges them."""

    entity: str
    into: str
    score: float


class Distinguish(BaseBody, frozen=True):
    """Says that two entities are not one, whatever their names suggest."""

    entity: str
    other: str


class Edition(BaseBody, frozen=True):
    """Says that a feed listed all of a predicate's facts that held throughout a date.

    It is learned at that date's first instant, and so are the claims about its rows.
    """

    predicate: str
    date: Period
    feed: str = ""
    """Empty for the predicate's one feed that has no name."""


class Assert(BaseBody, frozen=True):
    """Says that a statement holds. The fold decides whether it is new or repeats another."""

    id: str
    content: Content
    timing: Timing = UNDATED
    named: bool = False
    """The caller chose the id, so the id decides which statement this is."""
    confidence: float = DEFAULT_CONFIDENCE
    importance: int = DEFAULT_IMPORTANCE
    edition: Edition | None = None
    """This edition lists it, as the row with this id. See `fold/feeds.py`."""
    confirms: bool = False
    """It tells the fact with this id again, in less detail. Without that fact, it stands alone."""


class Absent(BaseBody, frozen=True):
    """Says that an edition lacks the row with this id."""

    id: str
    edition: Edition
    content: ClassVar[None] = None


class Withdraw(BaseBody, frozen=True):
    """Cancels what a snapshot of format 1 claimed of an id, when an edition takes its place.

    It has the snapshot's source, and is learned at the same instant.
    """

    id: str
    content: ClassVar[None] = None


class Correct(BaseBody, frozen=True):
    """Says that a detail of a statement was wrong, and gives the right one.

    What is left unset stays. `end` goes with `ending`, and `content` keeps the old status.
    """

    id: str
    content: Content | None = None
    start: Period | UnsetType | None = UNSET
    end: Period | None = None
    ending: Ending | UnsetType | None = UNSET
    status: Status | None = None
    confidence: float | None = None
    importance: int | None = None


class End(BaseBody, frozen=True):
    """Says that a statement stopped holding: in the period `on`, or else at an unknown time."""

    id: str
    on: Period | None = None
    content: ClassVar[None] = None


class Retract(BaseBody, frozen=True):
    """Says that a statement was never true."""

    id: str
    content: ClassVar[None] = None


class RetractSource(BaseBody, frozen=True, tag="retract_source"):
    """Takes back all that a source has claimed so far of statements and links."""

    source: str


class Link(BaseBody, frozen=True):
    """Joins one statement, the tail, to another, the head."""

    tail: str
    kind: LinkKind
    head: str


class Unlink(BaseBody, frozen=True):
    """Removes a link between two statements."""

    tail: str
    kind: LinkKind
    head: str


class OldSnapshot(BaseBody, frozen=True, tag="snapshot"):
    """Marks an edition as format 1 wrote it, with each row as an ordinary assertion.

    It is only ever read: new editions are written as `Edition`.
    """

    predicate: str


class Erased(BaseBody, frozen=True):
    """Counts what an erasure destroyed. Nothing else is kept of an erasure."""

    entities: int = 0
    statements: int = 0
    messages: int = 0
    claims: int = 0


StatementBody = Assert | Absent | Withdraw | Correct | End | Retract
NamingBody = Add | Alias | Unalias | Rename | Retype
OntologyBody = Declare | RenameDeclared | Drop | Adopt
ClaimBody = (
    OntologyBody
    | NamingBody
    | Merge
    | Unmerge
    | StatementBody
    | RetractSource
    | Link
    | Unlink
    | Suggest
    | Distinguish
    | Record
    | Edition
    | OldSnapshot
    | Erased
)


def entities_in(body: ClaimBody) -> list[str]:
    """The ids of the entities that a claim's body mentions."""
    if isinstance(body, StatementBody):
        return [entity for _, entity in body.content.entities] if body.content else []
    if isinstance(body, Merge | Suggest):
        return [body.entity, body.into]
    if isinstance(body, Distinguish):
        return [body.entity, body.other]
    return [body.entity] if isinstance(body, NamingBody | Unmerge) else []


def edition_of(body: ClaimBody) -> Edition | None:
    """The edition that a body says lists a row, or lacks one; None for any other body."""
    return body.edition if isinstance(body, Assert | Absent) else None


def stem(id: str) -> str:
    """An id without the `~2` or `~3` that the fold adds where a generated id is taken."""
    return id.partition("~")[0]
