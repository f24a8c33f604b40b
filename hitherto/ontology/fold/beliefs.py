"""What each claim does to the statements that are believed when it is learned."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from itertools import count
from typing import Literal, NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from hitherto.ontology.claims.bodies import (
    Absent,
    Assert,
    Correct,
    End,
    Retract,
    StatementBody,
    Withdraw,
    stem,
)
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.claims.content import Content
from hitherto.ontology.fold.belief import Belief
from hitherto.ontology.fold.belief_index import BeliefIndex
from hitherto.ontology.fold.feeds import EditionRun, between, first_id, is_withdrawn
from hitherto.ontology.fold.merges import Merges
from hitherto.ontology.fold.rows import VersionChange
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.time.period import Period
from hitherto.ontology.time.validity import UNDATED, Timing

EffectKind = Literal["new", "repeated", "corrected", "ended", "retracted", "skipped"]


class Effect(NamedTuple):
    """What one claim did when it was folded."""

    kind: EffectKind
    statement: Belief | None = None
    twin: Belief | None = None
    """For a new statement that is open, another open one that says the same."""
    reason: str = ""
    """Why it was skipped."""


class _Skip(Exception):
    """Raised, with the reason, when a claim does not apply to what is believed at its time."""


class Beliefs:
    """All that a fold believes so far. It is given claims one at a time, in fold order."""

    def __init__(
        self,
        ontology: Ontology,
        merges: Merges,
        kept_ids: Mapping[int, str],
        withdrawn: Collection[Hashable],
    ) -> None:
        """Start with nothing believed.

        `kept_ids` gives, by sequence number, the id to keep if that claim starts a statement.
        `withdrawn` has the `withdrawal_key` of each `Withdraw`.
        """
        self.by_id: dict[str, Belief] = {}
        """By id, and by the generated id of each claim that has folded into one."""
        self.outcomes: dict[int, Belief | str] = {}
        """By sequence number: the statement that a claim stands behind, or why it is skipped."""
        self.touched: dict[str, Belief] = {}
        self.moved: dict[int, Claim] = {}
        """What may have changed since the fold last looked."""
        self.unseen: set[int] = set()
        """The claims whose entities reach no version, because they were replaced at once."""
        self._effects: dict[int, EffectKind] = {}
        self._listed: dict[str, Belief] = {}
        """By the id of a feed's row, its fact, while the feed lists it."""
        self._lacked: dict[str, Period] = {}
        """By the id of a feed's row, the last edition that lacked it."""
        self._fresh: dict[Belief, list[Claim]] = {}
        self._merges = merges
        self._kept_ids = kept_ids
        self._withdrawn = withdrawn
        self._old_ids: dict[tuple[Hashable, int], str] = {}
        """By what it said and when, the id that a withdrawn assertion would have given."""
        self._index = BeliefIndex(ontology, self._merged, self._touch)
        self._borrowed: list[tuple[Claim, Content]] = []
        self._cause: Claim

    def apply(self, claim: Claim) -> None:
        """Fold in the next claim, which is on a statement or else is a merge or an unmerge."""
        if self._fresh and claim.learned_at != self._cause.learned_at:
            self._fresh = {}
        self._cause = claim
        if isinstance(claim.body, StatementBody):
            self._fold_in(claim, claim.body)
        else:
            self._follow_merge()

    def effect(self, seq: int) -> Effect:
        """What the claim with this sequence number did."""
        outcome, kind = self.outcomes[seq], self._effects.get(seq, "repeated")
        if isinstance(outcome, str):
            return Effect("skipped", reason=outcome)
        return Effect(kind, outcome, self._index.open_twin(outcome) if kind == "new" else None)

    def stands(self, row: Assert) -> bool:
        """Whether the fact of a feed's row is open, and says what the row does."""
        fact = self._listed.get(row.id)
        return fact is not None and self._matches_row(fact, row) and not fact.validity().ended

    def _fold_in(self, claim: Claim, body: StatementBody) -> None:
        """Apply a claim on a statement, and keep its outcome: a belief, or why it is skipped."""
        self.moved[claim.seq] = claim
        try:
            if isinstance(body, Withdraw) or is_withdrawn(claim, body, self._withdrawn):
                self._pass_on_id(body)
                raise _Skip("an edition has taken the place of its snapshot")
            if isinstance(body, Assert):
                belief = self._list(claim, body) if body.edition else self._assert(claim, body)
            else:
                belief = self._unlist(body) if isinstance(body, Absent) else self._amend(body)
        except _Skip as skip:
            self.outcomes[claim.seq] = str(skip)
            return
        self.outcomes[claim.seq] = belief
        belief.claims.append(claim)
        if body.content and body.content.entities == belief.content.entities:
            self._fresh.setdefault(belief, []).append(claim)
        else:
            self.unseen.add(claim.seq)

    def _pass_on_id(self, body: StatementBody) -> None:
        """Let a withdrawn assertion's id, which other claims use, lead to the listed fact."""
        if isinstance(body, Assert) and not body.named:
            content_key, now = self._index.content_key(body.content), self._cause.learned_at
            self._old_ids[content_key, now] = body.id
            for fact in self._index.holding(content_key, now):
                self.by_id.setdefault(body.id, fact)

    def _assert(self, claim: Claim, body: Assert) -> Belief:
        """Start a belief, or else correct, end or confirm the one that the assertion is about."""
        now, timing = claim.learned_at, body.timing
        fuller = self.by_id.get(body.id) if body.confirms else None
        if fuller and not fuller.retracted and fuller.validity().end_max > now:
            self._confirm(fuller, now)
            return fuller
        old = self.by_id.get(body.id) if body.named else self._index.repeated(body, now)
        if old is None or old.retracted:
            return self._begin(claim, body, old)
        if body.named:
            same = self._index.content_key(body.content) == old.content_key
            content = old.content if same else body.content
            self._revise(old, "corrected", content, timing, body.confidence, body.importance)
        else:
            self.by_id.setdefault(body.id, old)
            if set(body.content.entities) != set(old.content.entities):
                self._borrowed.append((claim, old.content))
            if timing.end or (timing.ending == "unknown" and not old.validity().ended):
                ended = Timing(old.timing.start, timing.end, timing.ending)
                self._revise(old, "corrected" if old.timing.end else "ended", old.content, ended)
        if timing == UNDATED and old.validity().end_max > now:
            self._confirm(old, now)
        return old

    def _list(self, claim: Claim, body: Assert) -> Belief:
        """Apply an edition's listing of a row: the row's fact goes on, or one begins."""
        assert body.edition
        now, date, before = claim.learned_at, body.edition.date, self._lacked.get(body.id)
        fact = self._listed.get(body.id)
        if fact and not (self._matches_row(fact, body) and now < fact.validity().end_max):
            self._close(fact, date)  # another claim has ended or changed it since
            before, fact = fact.editions.last if fact.editions else None, None
        if fact := fact or self._adopt(body, date, before):
            assert fact.editions
            fact.editions.last = date
            stated = body.timing.start
            start = fact.editions.start(stated) if stated else fact.timing.start
            timing = replace(fact.timing, start=start)
            self._revise(fact, "corrected", fact.content, timing, body.confidence, body.importance)
        else:
            self._end_namesake(body)
            old_id = self._old_ids.pop((self._index.content_key(body.content), now), None)
            id = self._free_id(claim, old_id or first_id(body.id))
            fact = self.by_id[id] = Belief.asserted(id, body, now, before)
            self._index.add(fact)
            self._effects[claim.seq] = "new"
        self._confirm(fact, date.last)
        self._listed[body.id] = fact
        self._touch(fact)
        return fact

    def _adopt(self, row: Assert, date: Period, before: Period | None) -> Belief | None:
        """Give a row the open fact that it repeats, if there is one that no feed lists."""
        now = self._cause.learned_at
        for fact in self._index.holding(self._index.content_key(row.content), now):
            same_id = not row.named or fact.id == first_id(row.id)
            holds = fact.start_range()[1] <= date.last and not fact.validity().ended
            if same_id and holds and not fact.editions:
                self._index.remove(fact)
                lacked = before if fact.first_learned == now else None
                fact.editions = EditionRun(row.id, lacked, date, date)
                self._index.add(fact)
                return fact
        return None

    def _end_namesake(self, row: Assert) -> None:
        """End an open fact of no feed whose id a new row has, so that the row follows it."""
        fact = self.by_id.get(first_id(row.id)) if row.named else None
        if fact and not (fact.editions or fact.retracted or fact.validity().ended):
            ended = Timing(fact.timing.start, None, "unknown")
            if ended.can_hold(self._cause.learned_at):
                self._revise(fact, "ended", fact.content, ended)

    def _unlist(self, body: Absent) -> Belief:
        """Apply an edition's lack of a row, which ends the row's fact."""
        self._lacked[body.id] = body.edition.date
        if (fact := self._listed.pop(body.id, None)) is None:
            raise _Skip("the edition before did not list it either")
        self._close(fact, body.edition.date)
        return fact

    def _close(self, fact: Belief, edition: Period) -> None:
        """End a listed fact between its last edition and this one, unless it has ended by then."""
        assert fact.editions
        if not fact.retracted and edition.first < fact.validity().end_max:
            ended = Timing(fact.timing.start, between(fact.editions.last, edition), "until")
            self._revise(fact, "ended", fact.content, ended)

    def _matches_row(self, fact: Belief, row: Assert) -> bool:
        return not fact.retracted and fact.content_key == self._index.content_key(row.content)

    def _begin(self, claim: Claim, body: Assert, retracted: Belief | None) -> Belief:
        """Start a new belief. One that revives a retracted belief takes over its id."""
        self._effects[claim.seq] = "new"
        if retracted:
            id = retracted.id
            for earlier in retracted.claims:
                self._drop(earlier, "the statement was retracted, and later asserted anew")
        else:
            id = body.id if body.named else self._free_id(claim, body.id)
        belief = self.by_id[id] = Belief.asserted(id, body, claim.learned_at)
        if body.named or body.id not in self.by_id:
            self.by_id[body.id] = belief
        self._index.add(belief)
        return belief

    def _free_id(self, claim: Claim, wanted: str) -> str:
        """An unused id: the claim's from before a replay, else `wanted`, else a numbered one."""
        for id in (self._kept_ids.get(claim.seq, wanted), wanted):
            if id not in self.by_id:
                return id
        numbered = (f"{stem(wanted)}~{number}" for number in count(2))
        return next(id for id in numbered if id not in self.by_id)

    def _amend(self, body: Correct | End | Retract) -> Belief:
        """Correct, end or retract the belief that a claim names."""
        belief = self.by_id.get(body.id)
        if belief is None or belief.retracted:
            raise _Skip("there was no such statement at that time")
        if isinstance(body, Retract):
            self._index.remove(belief)
            self._mark_unseen(belief)
            belief.retracted = True
            self._effects[self._cause.seq] = "retracted"
        elif isinstance(body, Correct):
            self._correct(belief, body)
        elif (validity := belief.validity()).momentary:
            raise _Skip("it happened at one instant, so it has no end")
        elif body.on or not validity.ended:
            timing = Timing(belief.timing.start, body.on, "until" if body.on else "unknown")
            self._revise(belief, "ended", belief.content, timing)
        return belief

    def _correct(self, belief: Belief, body: Correct) -> None:
        """Apply a `correct`: what it gives is changed, and the rest stays."""
        old = belief.timing
        start = old.start if body.start is UNSET else body.start
        if body.ending is not UNSET:
            timing = Timing(start, body.end, body.ending)
        elif old.ending == "on" and body.start is not UNSET:
            timing = Timing(start)
        else:
            timing = Timing(start, old.end, old.ending)
        status = body.status or belief.content.status
        content = replace(body.content or belief.content, status=status)
        if timing.ending == "on" and content.kind != "event":
            raise _Skip("only an event happens `on` a date; a fact holds `from` one")
        self._revise(belief, "corrected", content, timing, body.confidence, body.importance)

    def _revise(
        self,
        belief: Belief,
        change: VersionChange,
        content: Content,
        timing: Timing,
        confidence: float | None = None,
        importance: int | None = None,
    ) -> None:
        """Change a belief, if anything differs. It may not end before it starts."""
        now = self._cause.learned_at
        ended_by = belief.ended_by if belief.timing.ending == "unknown" else now
        if not timing.can_hold(ended_by):
            raise _Skip(f"`{timing}` would end before it starts")
        old = belief.content, belief.timing, belief.confidence, belief.importance
        new = content, timing, old[2] if confidence is None else confidence, importance or old[3]
        if new != old:
            with_end = replace(belief.timing, end=timing.end, ending=timing.ending)
            only_ends = not belief.timing.ending and new == (old[0], with_end, *old[2:])
            self._effects[self._cause.seq] = "ended" if only_ends else "corrected"
            self._index.remove(belief)
            if content.entities != belief.content.entities:
                self._mark_unseen(belief)
            belief.content, belief.timing, belief.confidence, belief.importance = new
            belief.ended_by, belief.change = ended_by, (now, change)
            self._index.add(belief)

    def _confirm(self, belief: Belief, now: int) -> None:
        """Note that a belief held at an instant, unless it cannot have started by then."""
        if belief.start_range()[0] <= now:
            belief.confirmed = max(belief.confirmed, now)

    def _follow_merge(self) -> None:
        """Regroup the statements whose entities a merge or an unmerge has moved."""
        for id, belief in list(self.by_id.items()):
            live = id == belief.id and not belief.retracted
            if live and self._index.content_key(belief.content) != belief.content_key:
                self._index.remove(belief)
                self._index.add(belief)
        # A claim that only repeated a statement because of a merge gets its own one back.
        borrowed, self._borrowed = self._borrowed, []
        for claim, content in borrowed:
            host, body = self.outcomes[claim.seq], claim.body
            if isinstance(host, str) or host.retracted or not isinstance(body, Assert):
                continue
            if self._index.content_key(body.content) == self._index.content_key(content):
                self._borrowed.append((claim, content))
                continue
            host.claims.remove(claim)
            if self.by_id.get(body.id) is host and host.id != body.id:
                del self.by_id[body.id]
            self._fold_in(claim, body)

    def _merged(self, content: Content) -> tuple[tuple[str, str], ...]:
        """The content's roles and entities, as the merges so far map them."""
        if not self._merges.families:
            return content.entities
        root = self._merges.root
        return tuple([(role, root(entity, self._cause)) for role, entity in content.entities])

    def _touch(self, belief: Belief) -> None:
        """Mark a belief as one that may need a new version."""
        belief.recorded = max(belief.recorded, self._cause.recorded_at)
        self.touched[belief.id] = belief

    def _mark_unseen(self, belief: Belief) -> None:
        """Note that no version will show the entities of a belief's claims of this instant."""
        for claim in self._fresh.pop(belief, ()):
            self.unseen.add(claim.seq)
            self.moved[claim.seq] = claim

    def _drop(self, claim: Claim, reason: str) -> None:
        """Turn a claim that was applied into one that is skipped."""
        self.outcomes[claim.seq] = reason
        self.moved[claim.seq] = claim
