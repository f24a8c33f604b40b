"""The fold: claims in, versions of statements out."""

from __future__ import annotations

from bisect import insort
from collections.abc import Hashable, Mapping, Sequence

from msgspec.structs import replace

from hitherto.ontology.claims.bodies import (
    Assert,
    RetractSource,
    StatementBody,
    Withdraw,
    edition_of,
    entities_in,
)
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.belief import Belief
from hitherto.ontology.fold.beliefs import Beliefs
from hitherto.ontology.fold.feeds import first_id, withdrawal_key
from hitherto.ontology.fold.merges import Merges
from hitherto.ontology.fold.rows import Changes, Listing, StoredRow, Support, Version, VersionChange
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.time.instants import BEGINNING, FOREVER
from hitherto.ontology.time.validity import Validity


class Fold:
    """Folds the claims of one unit, or of several that corrections have joined.

    It may be fed again, with claims that come later in fold order, and ends in the same rows
    as if it had been fed them all at once.
    """

    def __init__(
        self, space: str, ontology: Ontology, merges: Merges, ids: Mapping[int, str] | None = None
    ) -> None:
        """`ids` gives, by sequence number, the id to use if that claim starts a statement."""
        self.now = BEGINNING
        self._withdrawn: set[Hashable] = set()
        self.beliefs = Beliefs(ontology, merges, ids or {}, self._withdrawn)
        self._space = space
        self._ontology = ontology
        self._merges = merges
        self._claims: list[Claim] = []
        self._sources: set[str | None] = set()
        self._retracted: dict[str, Claim] = {}
        self._first_lost: dict[str, int] = {}
        """By retracted source, the sequence number of its first claim."""
        self._units: dict[int, str | None] = {}
        self._versions: dict[str, list[Version]] = {}
        self._supports: dict[int, list[Support]] = {}
        self._recorded = BEGINNING
        self._rows: dict[str, Claim] = {}
        """By the id of a feed's row, the last claim on it, whatever has become of its source."""
        self._moved_rows: set[str] = set()
        self._listings: dict[str, list[Listing]] = {}

    def feed(self, claims: Sequence[Claim], units: Mapping[int, str], changes: Changes) -> None:
        """Fold claims, given in fold order, and put the rows that result in `changes`.

        They are claims on statements, with the merges and the retractions of sources that bear on
        them. `units` gives the unit of each claim with content, by its sequence number.
        """
        if withdrawn := {withdrawal_key(c, c.body) for c in claims if isinstance(c.body, Withdraw)}:
            self._withdrawn |= withdrawn
            self._replay_without([], "")
        for claim in claims:
            if claim.learned_at != self.now:
                self._publish(changes)
                self.now = claim.learned_at
            if isinstance(claim.body, RetractSource):
                if claim.body.source in self._sources:
                    self._sources.remove(claim.body.source)
                    self._retracted[claim.body.source] = claim
                continue
            if self._retracted:
                self._forget_sources()
            if isinstance(claim.body, StatementBody):
                self._sources.add(claim.origin.source)
                if edition_of(claim.body):
                    self._note_row(claim.body.id, claim)
            self._units[claim.seq] = units.get(claim.seq)
            if (said_at := claim.origin.said_at) is None:
                self._claims.append(claim)
                self.beliefs.apply(claim)
            else:
                self._insert(replace(claim, learned_at=said_at))
        self._publish(changes)

    def _insert(self, claim: Claim) -> None:
        """Fold a revised message's claim where the message was said, and all after it again."""

        def place(one: Claim) -> tuple[int, int]:
            """Among the claims of one instant, a revision's stand where the old text's did."""
            source = one.origin.source if one.origin.said_at is not None else None
            return one.learned_at, self._first_lost.get(source or "", one.seq)

        insort(self._claims, claim, key=place)
        self._replay_without([], "")

    def _note_row(self, id: str, claim: Claim) -> None:
        """Note a claim on a feed's row. Of two from one edition, only the later counts."""
        earlier, self._rows[id] = self._rows.get(id), claim
        self._moved_rows.add(id)
        if earlier and earlier.learned_at == claim.learned_at:
            self._replay_without([earlier], "a later claim on this edition took its place")

    def _forget_sources(self) -> None:
        """Fold again without the claims of the sources that have just been retracted."""
        lost = [
            claim
            for claim in self._claims
            if isinstance(claim.body, StatementBody) and claim.origin.source in self._retracted
        ]
        for claim in lost:
            self._first_lost.setdefault(claim.origin.source or "", claim.seq)
        self._replay_without(lost, "its source was retracted")
        self._recorded = max(self._recorded, *(c.recorded_at for c in self._retracted.values()))
        self._retracted = {}

    def _replay_without(self, dropped: list[Claim], reason: str) -> None:
        """Fold the claims so far again, and skip some of them for the given reason."""
        old, lost = self.beliefs, {claim.seq for claim in dropped}
        kept_ids = {seq: b.id for seq, b in old.outcomes.items() if isinstance(b, Belief)}
        new = self.beliefs = Beliefs(self._ontology, self._merges, kept_ids, self._withdrawn)
        claims, self._claims = self._claims, []
        new.outcomes = {seq: s if isinstance(s, str) else reason for seq, s in old.outcomes.items()}
        new.moved, new.unseen = old.moved, old.unseen
        for claim in claims:
            if claim.seq in lost:
                new.moved[claim.seq], new.outcomes[claim.seq] = claim, reason
            else:
                self._claims.append(claim)
                new.apply(claim)
        for belief in (*old.by_id.values(), *old.touched.values()):
            if belief.id not in new.touched:
                belief.retracted = True
                new.touched[belief.id] = belief

    def _publish(self, changes: Changes) -> None:
        """Turn what changed at this instant into rows."""
        if self._retracted:
            self._forget_sources()
        beliefs = self.beliefs
        for id, belief in beliefs.touched.items():
            versions = self._versions.setdefault(id, [])
            version = None if belief.retracted else self._version(belief, versions)
            changes.advance(versions, self.now, version)
        for seq, claim in beliefs.moved.items():
            changes.advance(self._supports.setdefault(seq, []), self.now, self._support(claim))
        if self._rows:
            self._publish_listings(changes)
        beliefs.touched, beliefs.moved = {}, {}

    def _publish_listings(self, changes: Changes) -> None:
        """Give a new `Listing` to each row of a feed whose claims or whose fact have changed."""
        touched = {b.editions.row for b in self.beliefs.touched.values() if b.editions}
        for id in sorted(self._moved_rows | touched):
            row, listing = self._rows[id].body, None
            if isinstance(row, Assert):
                listing = Listing(self._space, self.now, FOREVER, row, self.beliefs.stands(row))
            changes.advance(self._listings.setdefault(id, []), self.now, listing)
        self._moved_rows = set()

    def _version(self, belief: Belief, versions: list[Version]) -> Version:
        """A belief as the version that is believed from now on. `versions` are its earlier ones."""
        validity = belief.validity()
        return Version(
            *(self._space, self.now, FOREVER, belief.id, belief.content, validity),
            *(belief.confidence, belief.importance, max(belief.recorded, self._recorded)),
            self._change(belief, validity, versions) if versions else "asserted",
        )

    def _change(self, belief: Belief, validity: Validity, versions: list[Version]) -> VersionChange:
        """How a new version differs from the one before it: asserted, corrected or ended."""
        before = [v for v in versions[-2:] if v.learned_at < self.now <= v.replaced_at]
        if not before:
            return "asserted"
        if belief.change and belief.change[0] == self.now:
            return belief.change[1]
        return "ended" if validity.ended and not before[0].validity.ended else "corrected"

    def _support(self, claim: Claim) -> Support:
        """The row that says which statement a claim now stands behind, if any."""
        body, outcome = claim.body, self.beliefs.outcomes[claim.seq]
        assert isinstance(body, StatementBody)
        belief = None if isinstance(outcome, str) else outcome
        shown = belief is not None and claim.seq not in self.beliefs.unseen
        return Support(
            *(self._space, self.now, FOREVER, claim.seq, body.id),
            belief.id if belief else None,
            *(claim.origin.source, self._units[claim.seq]),
            () if shown else tuple(entities_in(body)),
        )


def stand_alone(claims: Sequence[Claim]) -> bool:
    """Whether some claims of one unit are assertions of which none repeats or closes another.

    That is so of one by itself, and of the rows of a history table that gives its own ends.
    """
    if len(claims) == 1:
        return isinstance(claims[0].body, Assert) and claims[0].origin.said_at is None
    starts, ids, open_from = set(), set(), []
    for claim in claims:
        body = claim.body
        if not isinstance(body, Assert) or body.edition or (start := body.timing.start) is None:
            return False
        if claim.origin.said_at is not None:
            return False
        starts.add(start.first)
        ids.add(body.id)
        open_from += [] if body.timing.ending else [start.first]
    return len(starts) == len(ids) == len(claims) and open_from in ([], [max(starts)])


def fold_alone(claim: Claim, body: Assert, unit: str) -> list[StoredRow]:
    """The rows that a `Fold` would make of an assertion that nothing else bears on.

    It is a fast path: most assertions in a load are of this kind.
    """
    space, now = claim.space, claim.learned_at
    id = first_id(body.id) if body.edition else body.id
    validity = Belief.asserted(id, body, now).validity()
    qualities = body.confidence, body.importance, claim.recorded_at
    rows: list[StoredRow] = [
        Version(space, now, FOREVER, id, body.content, validity, *qualities, "asserted"),
        Support(space, now, FOREVER, claim.seq, body.id, id, claim.origin.source, unit, ()),
    ]
    if body.edition:
        rows.append(Listing(space, now, FOREVER, body, True))
    return rows
