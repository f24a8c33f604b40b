"""What the folds derive from claims: rows that were each believed over a discovery interval."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, TypeVar

from msgspec import Struct
from msgspec.structs import astuple, replace

from hitherto.ontology.claims.bodies import Assert, LinkKind
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.claims.content import Content
from hitherto.ontology.time.instants import FOREVER
from hitherto.ontology.time.period import Period
from hitherto.ontology.time.validity import Validity

VersionChange = Literal["asserted", "corrected", "ended"]


class Derived(Struct, frozen=True, array_like=True, gc=False):
    """The base of the rows that folds give. One is believed from `learned_at` to `replaced_at`.

    That is, at each `t` with `learned_at <= t < replaced_at`.
    """

    space: str
    learned_at: int
    replaced_at: int

    def state(self) -> tuple[Any, ...]:
        """What the row says. While that stays the same, there is no new row."""
        return astuple(self)[3:]


class Version(Derived, frozen=True):
    """A statement as it was believed for a while."""

    id: str
    content: Content
    validity: Validity
    confidence: float
    importance: int
    recorded_at: int
    change: VersionChange

    def state(self) -> tuple[Any, ...]:
        """What it says. When it was recorded, and by what kind of change, do not count."""
        return self.content, self.validity, self.confidence, self.importance


class Support(Derived, frozen=True):
    """What became of one claim on a statement. Each such claim has one from its `learned` on."""

    seq: int
    id: str
    """The id that the claim gave."""
    statement: str | None
    """The statement that the claim stands behind; None while it is skipped."""
    source: str | None
    unit: str | None
    """The unit of folding that the claim's content is in, if it has content; or two, spaced."""
    unseen: tuple[str, ...]
    """The claim's entities, where no version shows them: a merge must still find the claim."""


class Naming(Derived, frozen=True):
    """An entity's names and type."""

    id: str
    name: str
    type: str | None
    aliases: tuple[str, ...]
    former: tuple[tuple[str, Period], ...] = ()
    """The names that it had before `name`, oldest first, each with the date when it gave way."""

    @property
    def names(self) -> tuple[str, ...]:
        """Its name, and then its aliases."""
        return self.name, *self.aliases

    def name_at(self, instant: int) -> str:
        """What it was called then. A new name counts from the first instant of its date."""
        for name, until in self.former:
            if instant < until.first:
                return name
        return self.name


class Listing(Derived, frozen=True):
    """A row that a run of a feed's editions list. A new edition is compared with these.

    The run is from the edition at `learned_at` until the one at `replaced_at`.
    """

    row: Assert
    """As the first of those editions gave it."""
    standing: bool
    """Its fact is open and reads as listed: no other claim has ended or changed it."""

    def state(self) -> tuple[Any, ...]:
        """The row and whether its fact stands. Which edition gave the row does not count."""
        return replace(self.row, edition=None), self.standing


class Merger(Derived, frozen=True):
    """Says that an entity counts as another, its root, which is not itself merged."""

    entity: str
    root: str


class Linkage(Derived, frozen=True):
    """A link from one statement to another, as it was believed for a while."""

    tail: str
    kind: LinkKind
    head: str


class Declaration(Derived, frozen=True):
    """A line of the ontology, for those who read the graph with Cypher."""

    name: str
    kind: str
    text: str


StoredRow = Claim | Version | Support | Naming | Listing | Merger | Linkage | Declaration
R = TypeVar("R", bound=StoredRow)
D = TypeVar("D", Version, Support, Naming, Listing, Merger, Linkage, Declaration)


class Changes:
    """Rows to add and rows to remove. Adding and removing the same row cancel out."""

    def __init__(self) -> None:
        self.added: dict[StoredRow, None] = {}
        self.removed: dict[StoredRow, None] = {}

    def add(self, row: StoredRow) -> None:
        """Add a row, or cancel its removal."""
        if self.removed and row in self.removed:
            del self.removed[row]
        else:
            self.added[row] = None

    def remove(self, row: StoredRow) -> None:
        """Remove a row, or cancel its addition."""
        if row in self.added:
            del self.added[row]
        else:
            self.removed[row] = None

    def remove_all(self, rows: Iterable[StoredRow]) -> None:
        """Remove each of the rows, as `remove` does."""
        for row in rows:
            self.remove(row)

    def advance(self, history: list[D], now: int, row: D | None) -> None:
        """Make `row` what is believed of one thing from `now` on; None for nothing.

        An instant may be advanced to more than once. Only its last word is kept.
        """
        if history and history[-1].learned_at == now:
            self.remove(history.pop())
        if history and history[-1].replaced_at >= now:
            last = history[-1]
            unchanged = row is not None and row.state() == last.state()
            history[-1] = replace(last, replaced_at=FOREVER if unchanged else now)
            self.remove(last)
            self.add(history[-1])
            if unchanged:
                return
        if row is not None:
            history.append(row)
            self.add(row)
