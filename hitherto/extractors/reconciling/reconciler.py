"""Whether a proposal repeats, ends, corrects or adds to what the graph holds."""

from __future__ import annotations

import re
from dataclasses import replace

from hitherto.errors import InvalidError
from hitherto.extractors.checks.dating import Dating
from hitherto.extractors.proposals import Briefing, Proposal, ProposedChange
from hitherto.extractors.reconciling.edits import Edits
from hitherto.extractors.reconciling.held import Fillers
from hitherto.extractors.reconciling.new_facts import NewFacts
from hitherto.extractors.reconciling.plans import Plans
from hitherto.nlp.english import cues
from hitherto.ontology.claims.content import Draft
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.instants import BEGINNING
from hitherto.ontology.time.validity import UNDATED, Timing

_NOT_YET = re.compile(
    r"(?:\bam|['\u2019]m|\bis|\bare|\bbe) (?:\w+ )?(?:leaving|quitting|retiring)\b"
)


class Reconciler:
    """Turns the proposals and changes of one piece of text into edits."""

    def __init__(self, edits: Edits, dating: Dating, briefing: Briefing) -> None:
        self._edits = edits
        self._dating = dating
        self._briefing = briefing
        self._plans = Plans(edits, dating, briefing)
        self._new = NewFacts(edits, briefing)
        self._correcting = bool(cues.CORRECTS.search(briefing.turn.text))

    def change(self, change: ProposedChange, target: Version | None) -> None:
        """Write what has become of a known statement; with none, cancel the plan that is meant."""
        said = Proposal(change.quote, clause=change.clause)
        if target is None:
            for plan in self._plans.spoken_of(said):
                self._plans.cancel(plan)
        elif change.how == "mistaken":
            self._edits.retract(target)
        elif change.how == "happened":
            self._plans.fulfil(target, replace(said, start=change.when))
        else:
            self.end(target, replace(said, end=change.when, over=True))

    def write(self, proposal: Proposal, draft: Draft) -> None:
        """Write a proposal according to its status. The draft has its entities by id."""
        edits, held = self._edits, self._edits.held()
        alike = held.alike(draft)
        planned = [v for v in alike if v.content.status == "planned"]
        if proposal.mistaken:
            if not (wrong := [v for v in alike if v.content.status != "negated"]):
                raise InvalidError("the graph holds no such statement to take back")
            edits.retract(wrong[-1])
        elif proposal.status == "negated":
            self._deny(proposal, draft, alike)
        elif proposal.status == "cancelled":
            self._call_off(proposal, draft, alike)
        elif planned and proposal.over and cues.CALLS_OFF.search(self._briefing.turn.text):
            self._plans.cancel(planned[-1])
        elif planned and proposal.status != "hypothetical":
            self._plans.retold(planned[-1], proposal, draft)
        elif proposal.status == "actual" and draft.kind == "fact":
            self._hold(proposal, draft, [v for v in alike if v.content.status == "actual"])
            for denial in alike if not proposal.over else ():
                if denial.content.status == "negated" and held.is_open(denial):
                    edits.close(denial, None)
        elif self._correcting and alike:
            edits.replace(max(alike, key=lambda version: version.learned_at), proposal, draft)
        else:
            edits.assert_(proposal, draft)

    def end(self, fact: Version, proposal: Proposal) -> None:
        """End a fact when the proposal says. What had not begun is cancelled."""
        edits, held = self._edits, self._edits.held()
        if fact.content.status == "planned" or (held.is_plan(fact) and not proposal.end):
            self._plans.cancel(fact)
            return
        # A document tells its whole story at one instant, which says nothing of what held then.
        confirmed = held.confirmed(fact)
        confirmed = confirmed if confirmed < edits.now else BEGINNING
        timing, said = self._dating.timing(proposal, False, confirmed), proposal.said
        if not timing.end and (cues.INTENDS.search(said) or _NOT_YET.search(said)):
            raise InvalidError("it has not ended yet, and the message does not say when it will")
        if timing.start and not fact.validity.valid_from:
            edits.correct(fact, start=timing.start)
        edits.close(fact, timing.end)

    def _deny(self, proposal: Proposal, draft: Draft, alike: list[Version]) -> None:
        """Write a denial, and end the fact that it denies; or retract that, if never true."""
        edits, held = self._edits, self._edits.held()
        current = (v for v in alike if held.holds(v) or held.is_plan(v))
        denied = [v for v in current if held.fillers(draft) <= held.fillers(v.content)]
        end = proposal.end or proposal.start
        ending = replace(proposal, status="actual", over=True, start=None, end=end)
        for fact in denied:
            if (self._correcting or cues.NEVER.search(proposal.said)) and not held.is_plan(fact):
                edits.retract(fact)
            else:
                self.end(fact, ending)
        edits.assert_(proposal, draft, UNDATED if denied else None)

    def _call_off(self, proposal: Proposal, draft: Draft, alike: list[Version]) -> None:
        """Cancel the plan, or end the fact, that a proposal calls off.

        With neither, the proposal is asserted as cancelled, unless that is known already.
        """
        edits, held = self._edits, self._edits.held()
        cancelled = [v for v in alike if v.content.status == "cancelled"]
        if plans := list(filter(held.is_plan, alike)):
            self._plans.cancel(plans[-1])
        elif holding := list(filter(held.holds, alike)):
            self.end(holding[-1], replace(proposal, status="actual", over=True))
        elif cancelled:
            edits.touched.append(cancelled[-1].id)
        elif plans := self._plans.spoken_of(proposal):
            self._plans.cancel(plans[0])
        else:
            edits.assert_(proposal, draft)

    def _hold(self, proposal: Proposal, draft: Draft, alike: list[Version]) -> None:
        """Write an actual fact, given those that say the same but for details such as a title."""
        held, timing = self._edits.held(), self._dating.timing(proposal, False)
        said = held.fillers(draft)
        differing = [fact for fact in alike if not _adds_nothing(said, held.fillers(fact.content))]
        same = [fact for fact in alike if self._is_same_period(fact, timing)]
        if not same:
            earlier = [fact for fact in differing if held.could_end(fact, timing.start)]
            self._succeed(earlier, proposal, draft, timing)
            return
        fact = max(same, key=lambda v: (v not in differing, held.holds(v), same.index(v)))
        announced = cues.CHANGES.search(proposal.said) and not self._briefing.document
        fills_in = held.fillers(fact.content) < said and not announced
        if fact in differing and not (fills_in or self._correcting):
            self._succeed([fact], proposal, draft, timing)
        else:
            self._repeat(fact, proposal, draft, fact in differing, timing)

    def _is_same_period(self, fact: Version, timing: Timing) -> bool:
        """Whether a timing is that of this fact, and not of an earlier or a later one like it."""
        held, validity, (start, end) = self._edits.held(), fact.validity, (timing.start, timing.end)
        holds, confirmed = held.holds(fact), held.confirmed(fact)
        same_document = self._briefing.document and confirmed == self._edits.now
        if start and validity.valid_from:
            overlaps = start.first <= validity.start_max and validity.start_min <= start.last
            return overlaps or (self._correcting and holds)
        if start:
            lasted_until_confirmed = holds and (not end or end.last >= confirmed)
            return start.first < validity.end_max and (lasted_until_confirmed or same_document)
        if end:
            open_to_change = holds or validity.ended != "until" or self._correcting
            could_end_then = open_to_change or validity.valid_to == end.text
            return validity.start_min < end.last and could_end_then
        return holds or bool(timing.ending) or same_document

    def _repeat(
        self, fact: Version, proposal: Proposal, draft: Draft, is_fuller: bool, timing: Timing
    ) -> None:
        """Confirm or end a fact that is told again, and add any further detail or closer start."""
        edits, new = self._edits, timing.start
        old = edits.held().start_of(fact)
        if is_fuller:
            edits.correct(fact, draft)
        if new and (not old or self._correcting or new.last - new.first < old.last - old.first):
            edits.correct(fact, start=new)
        if timing.ending:
            self.end(edits.held().latest(fact.id), proposal)
        else:
            edits.confirm(fact.id, draft)

    def _succeed(
        self, earlier: list[Version], proposal: Proposal, draft: Draft, timing: Timing
    ) -> None:
        """Write a fact that differs from earlier ones in a detail, such as a job's title.

        They end if their predicate is exclusive, or if the text tells of a change.
        """
        predicate = self._briefing.ontology.predicates.get(draft.predicate)
        replaces = (predicate and predicate.one) or cues.CHANGES.search(proposal.said)
        beside = proposal.alongside or cues.ADDS.search(proposal.said)
        if replaces and not (timing.ending or beside):
            for fact in filter(self._edits.held().holds, earlier):
                self._edits.close(fact, timing.start)
        self._new.begin(proposal, draft, timing)


def _adds_nothing(said: Fillers, held: Fillers) -> bool:
    """Whether each detail that is said is held already, if in more words: "data engineer"."""
    words = [{w for _, value in side for w in str(value).split()} for side in (said, held)]
    return words[0] - {"a", "an", "the"} <= words[1]
