"""The fold: claims in, versions of statements out."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence

from hitherto.ontology.beliefs import Beliefs
from hitherto.ontology.claims import (
    Assert,
    Claim,
    RetractSource,
    StatementAct,
    Withdraw,
    edition_of,
    entities_in,
)
from hitherto.ontology.feeds import first_id, withdrawal_key
from hitherto.ontology.instants import BEGINNING, FOREVER
from hitherto.ontology.merges import Merges
from hitherto.ontology.rows import Change, Changes, Listing, Row, Support, Version
from hitherto.ontology.schema import Ontology
from hitherto.ontology.statement import Statement
from hitherto.ontology.validity import Validity


class Fold:
    """Folds the claims of one unit, or of several that corrections have joined.

    It may be fed again, with claims that come later in fold order, and ends in the same rows
    as if it had been fed them all at once.
    """

    def __init__(self, space: str, ontology: Ontology, merges: Merges) -> None:
        self.now = BEGINNING
        self._withdrawn: set[Hashable] = set()
        self.beliefs = Beliefs(ontology, merges, {}, self._withdrawn)
        self._space = space
        self._ontology = ontology
        self._merges = merges
        self._claims: list[Claim] = []
        self._sources: set[str | None] = set()
        self._retracted: dict[str, Claim] = {}
        self._units: dict[int, str | None] = {}
        self._versions: dict[str, list[Version]] = {}
        self._supports: dict[int, list[Support]] = {}
        self._recorded = BEGINNING
        self._rows: dict[str, Claim] = {}
        """By the id of a feed's row, the last claim on it, whatever has become of its source."""
        self._moved_rows: set[str] = set()
        self._listings: dict[str, list[Listing]] = {}

    def feed(self, claims: Sequence[Claim], units: Mapping[int, str], changes: Changes) -> None:
        """Take claims in fold order: on statements, and the merges and retractions that bear.

        `units` gives the unit of each claim with content, by its sequence number.
        """
        if withdrawn := {withdrawal_key(c, c.act) for c in claims if isinstance(c.act, Withdraw)}:
            self._withdrawn |= withdrawn
            self._believe_again([], "")
        for claim in claims:
            if claim.learned_at != self.now:
                self._publish(changes)
                self.now = claim.learned_at
            if isinstance(claim.act, RetractSource):
                if claim.act.source in self._sources:
                    self._sources.remove(claim.act.source)
                    self._retracted[claim.act.source] = claim
                continue
            if self._retracted:
                self._forget_sources()
            if isinstance(claim.act, StatementAct):
                self._sources.add(claim.origin.source)
                if edition_of(claim.act):
                    self._note_row(claim.act.id, claim)
            self._claims.append(claim)
            self._units[claim.seq] = units.get(claim.seq)
            self.beliefs.apply(claim)
        self._publish(changes)

    def _note_row(self, id: str, claim: Claim) -> None:
        """Of two claims on one row of one edition, only the later counts."""
        earlier, self._rows[id] = self._rows.get(id), claim
        self._moved_rows.add(id)
        if earlier and earlier.learned_at == claim.learned_at:
            self._believe_again([earlier], "a later claim on this edition took its place")

    def _forget_sources(self) -> None:
        lost = [
            claim
            for claim in self._claims
            if isinstance(claim.act, StatementAct) and claim.origin.source in self._retracted
        ]
        self._believe_again(lost, "its source was retracted")
        self._recorded = max(self._recorded, *(c.recorded_at for c in self._retracted.values()))
        self._retracted = {}

    def _believe_again(self, without: list[Claim], reason: str) -> None:
        """Start over, and leave some of the claims so far out."""
        old, lost = self.beliefs, {claim.seq for claim in without}
        heirs = {seq: s.id for seq, s in old.outcomes.items() if isinstance(s, Statement)}
        new = self.beliefs = Beliefs(self._ontology, self._merges, heirs, self._withdrawn)
        claims, self._claims = self._claims, []
        new.outcomes = {seq: s if isinstance(s, str) else reason for seq, s in old.outcomes.items()}
        new.moved, new.unseen = old.moved, old.unseen
        for claim in claims:
            if claim.seq in lost:
                new.moved[claim.seq], new.outcomes[claim.seq] = claim, reason
            else:
                self._claims.append(claim)
                new.apply(claim)
        for statement in (*old.statements.values(), *old.touched.values()):
            if statement.id not in new.touched:
                statement.retracted = True
                new.touched[statement.id] = statement

    def _publish(self, changes: Changes) -> None:
        """Turn what changed at this instant into rows."""
        if self._retracted:
            self._forget_sources()
        beliefs = self.beliefs
        for id, statement in beliefs.touched.items():
            versions = self._versions.setdefault(id, [])
            version = None if statement.retracted else self._version(statement, versions)
            changes.advance(versions, self.now, version)
        for seq, claim in beliefs.moved.items():
            changes.advance(self._supports.setdefault(seq, []), self.now, self._support(claim))
        if self._rows:
            self._publish_listings(changes)
        beliefs.touched, beliefs.moved = {}, {}

    def _publish_listings(self, changes: Changes) -> None:
        touched = {s.spell.row for s in self.beliefs.touched.values() if s.spell}
        for id in sorted(self._moved_rows | touched):
            row, listing = self._rows[id].act, None
            if isinstance(row, Assert):
                listing = Listing(self._space, self.now, FOREVER, row, self.beliefs.stands(row))
            changes.advance(self._listings.setdefault(id, []), self.now, listing)
        self._moved_rows = set()

    def _version(self, statement: Statement, versions: list[Version]) -> Version:
        validity = statement.validity()
        return Version(
            *(self._space, self.now, FOREVER, statement.id, statement.content, validity),
            *(statement.confidence, statement.importance, max(statement.recorded, self._recorded)),
            self._change(statement, validity, versions) if versions else "asserted",
        )

    def _change(self, statement: Statement, validity: Validity, versions: list[Version]) -> Change:
        before = [v for v in versions[-2:] if v.learned_at < self.now <= v.replaced_at]
        if not before:
            return "asserted"
        if statement.change and statement.change[0] == self.now:
            return statement.change[1]
        return "ended" if validity.ended and not before[0].validity.ended else "corrected"

    def _support(self, claim: Claim) -> Support:
        act, outcome = claim.act, self.beliefs.outcomes[claim.seq]
        assert isinstance(act, StatementAct)
        statement = None if isinstance(outcome, str) else outcome
        shown = statement is not None and claim.seq not in self.beliefs.unseen
        return Support(
            *(self._space, self.now, FOREVER, claim.seq, act.id),
            statement.id if statement else None,
            *(claim.origin.source, self._units[claim.seq]),
            () if shown else tuple(entities_in(act)),
        )


def fold_alone(claim: Claim, act: Assert, unit: str) -> list[Row]:
    """What a `Fold` makes of an assertion that nothing else bears on, as most in a load are."""
    space, now = claim.space, claim.learned_at
    id = first_id(act.id) if act.edition else act.id
    validity = Statement.asserted(id, act, now).validity()
    qualities = act.confidence, act.importance, claim.recorded_at
    rows: list[Row] = [
        Version(space, now, FOREVER, id, act.content, validity, *qualities, "asserted"),
        Support(space, now, FOREVER, claim.seq, act.id, id, claim.origin.source, unit, ()),
    ]
    if act.edition:
        rows.append(Listing(space, now, FOREVER, act, True))
    return rows
