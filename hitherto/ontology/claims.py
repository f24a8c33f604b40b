"""Claims: the entries of the ledger, from which everything else is derived."""

from __future__ import annotations

from typing import ClassVar, Literal, get_args

from msgspec import UNSET, Struct, UnsetType

from hitherto.ontology.act import BaseAct
from hitherto.ontology.content import DEFAULT_CONFIDENCE, DEFAULT_IMPORTANCE, Content, Status
from hitherto.ontology.instants import FOREVER
from hitherto.ontology.period import Period
from hitherto.ontology.records import Record
from hitherto.ontology.validity import UNDATED, Ending, Timing

LinkKind = Literal[
    "contains", "clarifies", "extends", "causes", "prevents", "leads_to", "precedes", "similar"
]
LINK_KINDS: tuple[LinkKind, ...] = get_args(LinkKind)

NO_SPACE = ""
"""The space of what the whole store shares: the ontology and the record of erasures."""


class Origin(Struct, frozen=True, omit_defaults=True, gc=False):
    """Where a claim came from, and why it was made."""

    source: str | None = None
    row: int | None = None
    quote: str | None = None
    because: str | None = None


NO_ORIGIN = Origin()


class Declare(BaseAct, frozen=True):
    """An entity type with its parent, or a predicate with its label and rule."""

    name: str
    kind: Literal["entity", "fact", "event"]
    parent: str | None = None
    label: str | None = None
    one: tuple[str, ...] = ()
    per: tuple[str, ...] = ()
    description: str | None = None
    """What it means, for an extracting model. None keeps the one that it has, and "" drops it."""


class Add(BaseAct, frozen=True):
    """An entity exists. Said again, it narrows the type or brings another name."""

    entity: str
    name: str
    type: str | None = None
    implied: bool = False
    """Nobody asked for it: a statement named the entity."""


class Alias(BaseAct, frozen=True):
    entity: str
    name: str


class Unalias(BaseAct, frozen=True):
    entity: str
    name: str


class Rename(BaseAct, frozen=True):
    """With a date, the name changed then. Without, the latest name was wrong."""

    entity: str
    name: str
    on: Period | None = None
    by_edition: bool = False
    """An edition of that date gave it. If that edition added the entity, it has been issued
    again, and the first name was wrong."""


class Merge(BaseAct, frozen=True):
    entity: str
    into: str
    score: float | None = None
    """Set when fuzzy resolution, and not a person, made the merge."""


class Unmerge(BaseAct, frozen=True):
    entity: str


class Suggest(BaseAct, frozen=True):
    """Two entities may be one. Nothing follows from it until someone merges them."""

    entity: str
    into: str
    score: float


class Distinguish(BaseAct, frozen=True):
    """Two entities are not one, whatever their names suggest."""

    entity: str
    other: str


class Edition(BaseAct, frozen=True):
    """A feed listed all of a predicate's facts that held throughout a date.

    It is learned at that date's first instant, and so are the claims about its rows.
    """

    predicate: str
    date: Period
    feed: str = ""
    """Empty for the predicate's one feed that has no name."""


class Assert(BaseAct, frozen=True):
    id: str
    content: Content
    timing: Timing = UNDATED
    named: bool = False
    """The caller chose the id, so the id decides which statement this is."""
    confidence: float = DEFAULT_CONFIDENCE
    importance: int = DEFAULT_IMPORTANCE
    edition: Edition | None = None
    """This edition lists it, as the row with this id. See `feeds.py`."""


class Absent(BaseAct, frozen=True):
    """An edition lacks the row with this id."""

    id: str
    edition: Edition
    content: ClassVar[None] = None


class Withdraw(BaseAct, frozen=True):
    """An edition takes the place of a snapshot of format 1. What the snapshot claimed of this id
    no longer counts. It has the snapshot's source, and is learned at the same instant.
    """

    id: str
    content: ClassVar[None] = None


class Correct(BaseAct, frozen=True):
    """What is left unset stays. `end` goes with `ending`, and `content` keeps the old status."""

    id: str
    content: Content | None = None
    start: Period | UnsetType | None = UNSET
    end: Period | None = None
    ending: Ending | UnsetType | None = UNSET
    status: Status | None = None
    confidence: float | None = None
    importance: int | None = None


class End(BaseAct, frozen=True):
    id: str
    on: Period | None = None
    content: ClassVar[None] = None


class Retract(BaseAct, frozen=True):
    id: str
    content: ClassVar[None] = None


class RetractSource(BaseAct, frozen=True, tag="retract_source"):
    source: str


class Link(BaseAct, frozen=True):
    tail: str
    kind: LinkKind
    head: str


class Unlink(BaseAct, frozen=True):
    tail: str
    kind: LinkKind
    head: str


class Snapshot(BaseAct, frozen=True):
    """Format 1's edition, each of whose rows is an ordinary assertion. None is written now."""

    predicate: str


class Erased(BaseAct, frozen=True):
    """All that is kept of an erasure."""

    entities: int = 0
    statements: int = 0
    messages: int = 0
    claims: int = 0


StatementAct = Assert | Absent | Withdraw | Correct | End | Retract
NamingAct = Add | Alias | Unalias | Rename
Act = (
    Declare
    | NamingAct
    | Merge
    | Unmerge
    | StatementAct
    | RetractSource
    | Link
    | Unlink
    | Suggest
    | Distinguish
    | Record
    | Edition
    | Snapshot
    | Erased
)


class Claim(Struct, frozen=True, array_like=True, gc=False):
    seq: int
    space: str
    learned_at: int
    recorded_at: int
    act: Act
    origin: Origin = NO_ORIGIN
    replaced_at: ClassVar[int] = FOREVER

    @property
    def op(self) -> str:
        return str(self.act.__struct_config__.tag)


def fold_order(claim: Claim) -> tuple[int, int]:
    """Claims are folded in order of `learned`, and then of arrival."""
    return claim.learned_at, claim.seq


def entities_in(act: Act) -> list[str]:
    """The ids of the entities that an act mentions."""
    if isinstance(act, StatementAct):
        return [entity for _, entity in act.content.entities] if act.content else []
    if isinstance(act, Merge | Suggest):
        return [act.entity, act.into]
    if isinstance(act, Distinguish):
        return [act.entity, act.other]
    return [act.entity] if isinstance(act, NamingAct | Unmerge) else []


def edition_of(act: Act) -> Edition | None:
    """The edition that an act says to list a row, or to lack one."""
    return act.edition if isinstance(act, Assert | Absent) else None


def stem(id: str) -> str:
    """The id that a claim gave. The fold adds `~2`, `~3` where a generated id is taken."""
    return id.partition("~")[0]
