"""A statement while it is being folded: what is believed of it at the fold's instant."""

from __future__ import annotations

from collections.abc import Hashable

from msgspec import Struct

from hitherto.ontology.claims.bodies import Assert
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.claims.content import Content
from hitherto.ontology.fold.feeds import EditionRun
from hitherto.ontology.fold.rows import VersionChange
from hitherto.ontology.time.instants import BEGINNING
from hitherto.ontology.time.period import Period
from hitherto.ontology.time.validity import Range, Timing, Validity


class Belief(Struct, eq=False):
    """A statement as the fold holds it. Claims change it in place; a `Version` is a copy."""

    id: str
    content: Content
    timing: Timing
    confidence: float
    importance: int
    first_learned: int
    confirmed: int
    """The last instant at which an undated assertion said that it held."""
    ended_by: int
    """When `until unknown` was learned."""
    born_ended: bool
    """It was first asserted with an end and no start."""
    claims: list[Claim]
    retracted: bool = False
    recorded: int = BEGINNING
    change: tuple[int, VersionChange] | None = None
    """The instant and the kind of the last change that a claim made directly."""
    editions: EditionRun | None = None
    """The editions that list it, if a feed does."""

    content_key: Hashable = None
    """Its content, with entities as merged: equal for statements that say the same."""
    per: Hashable = None
    one: Hashable = None
    """Its fillers on each side of an exclusive rule; None unless it takes part in one."""
    successor: Belief | None = None
    predecessors: dict[Belief, None] | None = None
    handover: int = BEGINNING
    """If it is undated, the first instant after its predecessors are known to have held."""

    @staticmethod
    def asserted(id: str, body: Assert, now: int, before: Period | None = None) -> Belief:
        """The belief that an assertion starts, learned at `now`.

        If an edition lists it, `before` is the date of the last earlier edition that lacked it.
        """
        timing, editions = body.timing, None
        if body.edition:
            editions = EditionRun(body.id, before, body.edition.date, body.edition.date)
            timing = Timing(editions.start(timing.start))
        undated = timing.start is None
        return Belief(
            id,
            body.content,
            timing,
            body.confidence,
            body.importance,
            first_learned=now,
            confirmed=now if undated and not timing.ending else BEGINNING,
            ended_by=now,
            born_ended=undated and timing.ending is not None,
            claims=[],
            editions=editions,
        )

    @property
    def anchor(self) -> Range | None:
        """Where it stands under an exclusive rule: its start, or else when it was learned.

        One that was first asserted with an end and no start has none, and closes nothing.
        """
        if start := self.timing.start:
            return start.first, start.last
        if self.born_ended and self.timing.ending:
            return None
        return self.first_learned, self.first_learned

    @property
    def start(self) -> Period | None:
        """Its start as it was stated, or else as a feed's editions bound it."""
        return self.timing.start or (self.editions.appeared() if self.editions else None)

    def start_range(self) -> Range:
        """The earliest and the latest instant at which it may have started.

        An undated fact starts after the facts that it closes, and by the time it was learned.
        """
        if self.timing.start is None:
            earliest = max(self.handover, start.first) if (start := self.start) else self.handover
            return min(earliest, self.first_learned), self.first_learned
        return self.timing.start_range(self.first_learned)

    def validity(self) -> Validity:
        """When it holds, as believed so far. A successor ends it where that one starts."""
        timing, start = self.timing, self.start_range()
        valid_from = shown.text if (shown := self.start) else None
        timeless = self.content.kind == "event" and not timing.start and not timing.ending
        if timing.ending == "on" or timeless:
            return Validity.moment(start, valid_from)
        if successor := self.successor:
            valid_to = shown.text if (shown := successor.start) else None
            end = successor.start_range()
            return Validity.between(start, end, valid_from, valid_to, "superseded")
        end = timing.end_range(self.confirmed, self.ended_by)
        if start[0] >= end[1]:  # a stated end outranks a derived start
            start = BEGINNING, start[1]
        valid_to = timing.end.text if timing.end else None
        return Validity.between(start, end, valid_from, valid_to, timing.ending)
