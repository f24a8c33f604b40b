"""What each claim does to the statements that are believed when it is learned."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from itertools import count
from typing import Literal, NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from hitherto.ontology.claims import (
    Absent,
    Assert,
    Claim,
    Correct,
    End,
    Retract,
    StatementAct,
    Withdraw,
    stem,
)
from hitherto.ontology.content import Content
from hitherto.ontology.feeds import Spell, between, first_id, is_withdrawn
from hitherto.ontology.merges import Merges
from hitherto.ontology.period import Period
from hitherto.ontology.register import Register
from hitherto.ontology.rows import Change
from hitherto.ontology.schema import Ontology
from hitherto.ontology.statement import Statement
from hitherto.ontology.validity import UNDATED, Timing

EffectKind = Literal["new", "repeated", "corrected", "ended", "retracted", "skipped"]


class Effect(NamedTuple):
    """What one claim did when it was folded."""

    kind: EffectKind
    statement: Statement | None = None
    twin: Statement | None = None
    """For a new statement that is open, another open one that says the same."""
    reason: str = ""
    """Why it was skipped."""


class _Skip(Exception):
    """The claim does not apply to what is believed at its time."""


class Beliefs:
    """The state of a fold. It is given claims in fold order."""

    def __init__(
        self,
        ontology: Ontology,
        merges: Merges,
        heirs: Mapping[int, str],
        withdrawn: Collection[Hashable],
    ) -> None:
        """`heirs` gives, by sequence number, the id to keep if that claim starts a statement.
        `withdrawn` has the `withdrawal_key` of each `Withdraw`.
        """
        self.statements: dict[str, Statement] = {}
        """By id, and by the generated id of each claim that has folded into one."""
        self.outcomes: dict[int, Statement | str] = {}
        """By sequence number: the statement that a claim stands behind, or why it is skipped."""
        self.touched: dict[str, Statement] = {}
        self.moved: dict[int, Claim] = {}
        """What may have changed since the fold last looked."""
        self.unseen: set[int] = set()
        """The claims whose entities reach no version, because they were replaced at once."""
        self._effects: dict[int, EffectKind] = {}
        self._listed: dict[str, Statement] = {}
        """By the id of a feed's row, its fact, while the feed lists it."""
        self._lacked: dict[str, Period] = {}
        """By the id of a feed's row, the last edition that lacked it."""
        self._fresh: dict[Statement, list[Claim]] = {}
        self._merges = merges
        self._heirs = heirs
        self._withdrawn = withdrawn
        self._old_ids: dict[tuple[Hashable, int], str] = {}
        """By what it said and when, the id that a withdrawn assertion would have given."""
        self._register = Register(ontology, self._merged, self._touch)
        self._borrowed: list[tuple[Claim, Content]] = []
        self._cause: Claim

    def apply(self, claim: Claim) -> None:
        if self._fresh and claim.learned_at != self._cause.learned_at:
            self._fresh = {}
        self._cause = claim
        if isinstance(claim.act, StatementAct):
            self._fold_in(claim, claim.act)
        else:
            self._follow_merge()

    def effect(self, seq: int) -> Effect:
        """What the claim with this sequence number did."""
        outcome, kind = self.outcomes[seq], self._effects.get(seq, "repeated")
        if isinstance(outcome, str):
            return Effect("skipped", reason=outcome)
        return Effect(kind, outcome, self._register.open_twin(outcome) if kind == "new" else None)

    def stands(self, row: Assert) -> bool:
        """Whether the fact of a feed's row is open, and says what the row does."""
        fact = self._listed.get(row.id)
        return fact is not None and self._says(fact, row) and not fact.validity().ended

    def _fold_in(self, claim: Claim, act: StatementAct) -> None:
        self.moved[claim.seq] = claim
        try:
            if isinstance(act, Withdraw) or is_withdrawn(claim, act, self._withdrawn):
                self._pass_on_id(act)
                raise _Skip("an edition has taken the place of its snapshot")
            if isinstance(act, Assert):
                statement = self._list(claim, act) if act.edition else self._assert(claim, act)
            else:
                statement = self._unlist(act) if isinstance(act, Absent) else self._amend(act)
        except _Skip as skip:
            self.outcomes[claim.seq] = str(skip)
            return
        self.outcomes[claim.seq] = statement
        statement.claims.append(claim)
        if act.content and act.content.entities == statement.content.entities:
            self._fresh.setdefault(statement, []).append(claim)
        else:
            self.unseen.add(claim.seq)

    def _pass_on_id(self, act: StatementAct) -> None:
        """The listed fact answers to the id of a withdrawn assertion, which other claims use."""
        if isinstance(act, Assert) and not act.named:
            saying, now = self._register.saying(act.content), self._cause.learned_at
            self._old_ids[saying, now] = act.id
            for fact in self._register.holding(saying, now):
                self.statements.setdefault(act.id, fact)

    def _assert(self, claim: Claim, act: Assert) -> Statement:
        now, timing = claim.learned_at, act.timing
        old = self.statements.get(act.id) if act.named else self._register.repeated(act, now)
        if old is None or old.retracted:
            return self._begin(claim, act, old)
        if act.named:
            same = self._register.saying(act.content) == old.saying
            content = old.content if same else act.content
            self._revise(old, "corrected", content, timing, act.confidence, act.importance)
        else:
            self.statements.setdefault(act.id, old)
            if set(act.content.entities) != set(old.content.entities):
                self._borrowed.append((claim, old.content))
            if timing.end or (timing.ending == "unknown" and not old.validity().ended):
                ended = Timing(old.timing.start, timing.end, timing.ending)
                self._revise(old, "corrected" if old.timing.end else "ended", old.content, ended)
        if timing == UNDATED and old.validity().end_max > now:
            self._confirm(old, now)
        return old

    def _list(self, claim: Claim, act: Assert) -> Statement:
        """An edition lists a row: its fact goes on, or one begins."""
        assert act.edition
        now, date, before = claim.learned_at, act.edition.date, self._lacked.get(act.id)
        fact = self._listed.get(act.id)
        if fact and not (self._says(fact, act) and now < fact.validity().end_max):
            self._close(fact, date)  # another claim has ended or changed it since
            before, fact = fact.spell.last if fact.spell else None, None
        if fact := fact or self._adopt(act, date, before):
            assert fact.spell
            fact.spell.last = date
            start = fact.spell.start(act.timing.start) if act.timing.start else fact.timing.start
            timing = replace(fact.timing, start=start)
            self._revise(fact, "corrected", fact.content, timing, act.confidence, act.importance)
        else:
            self._end_namesake(act)
            old_id = self._old_ids.pop((self._register.saying(act.content), now), None)
            id = self._free_id(claim, old_id or first_id(act.id))
            fact = self.statements[id] = Statement.asserted(id, act, now, before)
            self._register.put(fact)
            self._effects[claim.seq] = "new"
        self._confirm(fact, date.last)
        self._listed[act.id] = fact
        self._touch(fact)
        return fact

    def _adopt(self, row: Assert, date: Period, before: Period | None) -> Statement | None:
        """The fact that a row repeats, if one holds that no feed lists."""
        now = self._cause.learned_at
        for fact in self._register.holding(self._register.saying(row.content), now):
            same_id = not row.named or fact.id == first_id(row.id)
            holds = fact.start_range()[1] <= date.last and not fact.validity().ended
            if same_id and holds and not fact.spell:
                self._register.take(fact)
                fact.spell = Spell(
                    row.id, before if fact.first_learned == now else None, date, date
                )
                self._register.put(fact)
                return fact
        return None

    def _end_namesake(self, row: Assert) -> None:
        """A row that has the id of a fact of no feed, and says something else, follows it."""
        fact = self.statements.get(first_id(row.id)) if row.named else None
        if fact and not (fact.spell or fact.retracted or fact.validity().ended):
            ended = Timing(fact.timing.start, None, "unknown")
            if ended.can_hold(self._cause.learned_at):
                self._revise(fact, "ended", fact.content, ended)

    def _unlist(self, act: Absent) -> Statement:
        self._lacked[act.id] = act.edition.date
        if (fact := self._listed.pop(act.id, None)) is None:
            raise _Skip("the edition before did not list it either")
        self._close(fact, act.edition.date)
        return fact

    def _close(self, fact: Statement, edition: Period) -> None:
        """End a listed fact between its last edition and this one, unless it has ended by then."""
        assert fact.spell
        if not fact.retracted and edition.first < fact.validity().end_max:
            ended = Timing(fact.timing.start, between(fact.spell.last, edition), "until")
            self._revise(fact, "ended", fact.content, ended)

    def _says(self, fact: Statement, row: Assert) -> bool:
        return not fact.retracted and fact.saying == self._register.saying(row.content)

    def _begin(self, claim: Claim, act: Assert, retracted: Statement | None) -> Statement:
        self._effects[claim.seq] = "new"
        if retracted:
            id = retracted.id
            for earlier in retracted.claims:
                self._drop(earlier, "the statement was retracted, and later asserted anew")
        else:
            id = act.id if act.named else self._free_id(claim, act.id)
        statement = self.statements[id] = Statement.asserted(id, act, claim.learned_at)
        if act.named or act.id not in self.statements:
            self.statements[act.id] = statement
        self._register.put(statement)
        return statement

    def _free_id(self, claim: Claim, wanted: str) -> str:
        for id in (self._heirs.get(claim.seq, wanted), wanted):
            if id not in self.statements:
                return id
        numbered = (f"{stem(wanted)}~{number}" for number in count(2))
        return next(id for id in numbered if id not in self.statements)

    def _amend(self, act: Correct | End | Retract) -> Statement:
        statement = self.statements.get(act.id)
        if statement is None or statement.retracted:
            raise _Skip("there was no such statement at that time")
        if isinstance(act, Retract):
            self._register.take(statement)
            self._unshow(statement)
            statement.retracted = True
            self._effects[self._cause.seq] = "retracted"
        elif isinstance(act, Correct):
            self._correct(statement, act)
        elif (validity := statement.validity()).momentary:
            raise _Skip("it happened at one instant, so it has no end")
        elif act.on or not validity.ended:
            timing = Timing(statement.timing.start, act.on, "until" if act.on else "unknown")
            self._revise(statement, "ended", statement.content, timing)
        return statement

    def _correct(self, statement: Statement, act: Correct) -> None:
        old = statement.timing
        start = old.start if act.start is UNSET else act.start
        if act.ending is not UNSET:
            timing = Timing(start, act.end, act.ending)
        elif old.ending == "on" and act.start is not UNSET:
            timing = Timing(start)
        else:
            timing = Timing(start, old.end, old.ending)
        status = act.status or statement.content.status
        content = replace(act.content or statement.content, status=status)
        if timing.ending == "on" and content.kind != "event":
            raise _Skip("only an event happens `on` a date; a fact holds `from` one")
        self._revise(statement, "corrected", content, timing, act.confidence, act.importance)

    def _revise(
        self,
        statement: Statement,
        change: Change,
        content: Content,
        timing: Timing,
        confidence: float | None = None,
        importance: int | None = None,
    ) -> None:
        now = self._cause.learned_at
        ended_by = statement.ended_by if statement.timing.ending == "unknown" else now
        if not timing.can_hold(ended_by):
            raise _Skip(f"`{timing}` would end before it starts")
        old = statement.content, statement.timing, statement.confidence, statement.importance
        new = content, timing, old[2] if confidence is None else confidence, importance or old[3]
        if new != old:
            only_ends = new == (
                old[0],
                replace(old[1], end=timing.end, ending=timing.ending),
                *old[2:],
            )
            self._effects[self._cause.seq] = (
                "ended" if only_ends and not old[1].ending else "corrected"
            )
            self._register.take(statement)
            if content.entities != statement.content.entities:
                self._unshow(statement)
            statement.content, statement.timing, statement.confidence, statement.importance = new
            statement.ended_by, statement.change = ended_by, (now, change)
            self._register.put(statement)

    def _confirm(self, statement: Statement, now: int) -> None:
        if statement.start_range()[0] <= now:
            statement.confirmed = max(statement.confirmed, now)

    def _follow_merge(self) -> None:
        """Regroup the statements whose entities a merge or an unmerge has moved."""
        for id, statement in list(self.statements.items()):
            standing = id == statement.id and not statement.retracted
            if standing and self._register.saying(statement.content) != statement.saying:
                self._register.take(statement)
                self._register.put(statement)
        # A claim that only repeated a statement because of a merge gets its own one back.
        borrowed, self._borrowed = self._borrowed, []
        for claim, content in borrowed:
            host, act = self.outcomes[claim.seq], claim.act
            if isinstance(host, str) or host.retracted or not isinstance(act, Assert):
                continue
            if self._register.saying(act.content) == self._register.saying(content):
                self._borrowed.append((claim, content))
                continue
            host.claims.remove(claim)
            if self.statements.get(act.id) is host and host.id != act.id:
                del self.statements[act.id]
            self._fold_in(claim, act)

    def _merged(self, content: Content) -> tuple[tuple[str, str], ...]:
        if not self._merges.families:
            return content.entities
        root = self._merges.root
        return tuple([(role, root(entity, self._cause)) for role, entity in content.entities])

    def _touch(self, statement: Statement) -> None:
        statement.recorded = max(statement.recorded, self._cause.recorded_at)
        self.touched[statement.id] = statement

    def _unshow(self, statement: Statement) -> None:
        for claim in self._fresh.pop(statement, ()):
            self.unseen.add(claim.seq)
            self.moved[claim.seq] = claim

    def _drop(self, claim: Claim, reason: str) -> None:
        self.outcomes[claim.seq] = reason
        self.moved[claim.seq] = claim
