"""Fitting what is said to what the graph holds: whether it repeats, ends, corrects or is new."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace as changed

from msgspec import UNSET
from msgspec.structs import replace

from hitherto.errors import InvalidError
from hitherto.extractors.checks.dating import Dating
from hitherto.extractors.checks.held import Held
from hitherto.extractors.checks.words import has_phrase
from hitherto.extractors.english import cues
from hitherto.extractors.prompting.relevance import relevance, stems_of
from hitherto.extractors.proposals import Proposal, Reading
from hitherto.graph.query import StatementId
from hitherto.graph.transaction import Stamp
from hitherto.graph.writer import Writer
from hitherto.ontology.claims import Correct
from hitherto.ontology.content import Content, Draft, Mention, value_text
from hitherto.ontology.instants import BEGINNING
from hitherto.ontology.period import Period, parse_bound, shifted, window
from hitherto.ontology.rows import Version
from hitherto.ontology.validity import UNDATED, Timing

_SIDE_JOB = re.compile(r"\b(?:also|consults?|freelances?|volunteers?|side)\b")


class Reconciler:
    """Writes the claims for one piece of text. `touched` gathers the statements that they bear on."""

    def __init__(self, writer: Writer, reading: Reading, dating: Dating, at: int) -> None:
        self.touched: list[str] = []
        self._writer = writer
        self._reading = reading
        self._dating = dating
        self._at = at
        self._correcting = bool(cues.CORRECTS.search(reading.turn.text))
        self._has_retracted = False
        self._ended: list[Version] = []
        """What this text has ended, as it was before. Something in the text may replace it."""

    @property
    def held(self) -> Held:
        return Held(self._writer.scene(self._at))

    def write(self, proposal: Proposal, draft: Draft, stamp: Stamp) -> None:
        """Take in a proposal whose mentions are ids."""
        held = self.held
        alike = held.alike(draft)
        holding, plans = [v for v in alike if held.holds(v)], [v for v in alike if held.is_plan(v)]
        if proposal.mistaken:
            self._retract([v for v in alike if v.content.status != "negated"][-1:], stamp, True)
        elif proposal.status == "negated":
            self._deny(proposal, draft, [v for v in holding if v not in plans], plans, stamp)
        elif proposal.status == "cancelled" and (plans := plans or self.plans_like(proposal)):
            self.cancel(plans[-1], stamp)
        elif (
            proposal.status == "cancelled"
            and (off := [v for v in alike if v.content.status == "cancelled"])
            and not holding
        ):
            self.touched.append(off[-1].id)
        elif proposal.status == "cancelled" and proposal.only_ends and not holding:
            raise InvalidError("the message calls it off, and no such plan is known")
        elif proposal.status == "cancelled" and holding:
            self.end(holding[-1], changed(proposal, status="actual", over=True), stamp)
        elif proposal.status == "planned" and plans:
            self._replan(plans[-1], proposal, draft, stamp)
        elif proposal.status != "actual":
            self._assert(proposal, draft, self._timing(proposal, draft), stamp)
        elif (
            plans
            and proposal.over
            and not cues.STOPS.search(proposal.said)
            and cues.CALLS_OFF.search(self._reading.turn.text)
        ):
            self.cancel(plans[-1], stamp)
        elif planned := [v for v in plans if v.content.status == "planned"]:
            self.fulfil(planned[-1], proposal, stamp, draft)
        elif draft.kind == "event":
            self._happen(proposal, draft, alike, stamp)
        else:
            self._hold(proposal, draft, [v for v in alike if v.content.status == "actual"], stamp)
            for denial in (v for v in alike if v.content.status == "negated" and held.is_open(v)):
                self._close(denial, None, stamp) if not proposal.over else None

    def end(self, fact: Version, proposal: Proposal, stamp: Stamp) -> None:
        """End a fact when the proposal says, or else some time since it was last confirmed."""
        held = self.held
        if held.is_plan(fact) and not proposal.end:
            self.cancel(fact, stamp)
            return
        # A document tells its story at one instant, so that says nothing of what held then.
        confirmed = held.confirmed(fact)
        timing = self._dating.timing(
            proposal, False, confirmed if confirmed < self._at else BEGINNING
        )
        if timing.start and not fact.validity.valid_from:
            self._correct(fact, stamp, start=timing.start)
        self._close(fact, timing.end, stamp)

    def cancel(self, plan: Version, stamp: Stamp) -> None:
        self._correct(plan, stamp, status="cancelled")

    def fulfil(
        self, plan: Version, proposal: Proposal, stamp: Stamp, draft: Draft | None = None
    ) -> None:
        """A plan has come true. It keeps its date, unless the text gives one or that is yet to come."""
        event = (draft or plan.content).kind == "event"
        timing, planned = self._dating.timing(proposal, event), self._start_of(plan)
        start = timing.start or (planned if planned and planned.first <= self._at else None)
        if event and not plan.validity.momentary and not timing.end:
            self._correct(plan, stamp, start=start, status="actual")
            return
        fuller = draft and (
            not draft.predicate or self.held.fillers(draft) - self.held.fillers(plan.content)
        )
        ending = timing.ending if timing.end or not event else "on" if start else None
        keeps_end = ending is None and not plan.validity.momentary
        end = {} if keeps_end else {"end": timing.end, "ending": ending}
        self._correct(plan, stamp, draft if fuller else None, start=start, status="actual", **end)

    def replace(self, wrong: Version, proposal: Proposal, draft: Draft, stamp: Stamp) -> None:
        """Put a statement right. The times that the proposal does not give stay as they were."""
        timing = self._timing(proposal, draft)
        end = {"end": timing.end, "ending": timing.ending} if timing.ending else {}
        self._correct(
            wrong, stamp, draft, start=timing.start or UNSET, status=proposal.status, **end
        )

    def retract(self, wrong: Version, stamp: Stamp) -> None:
        self._retract([wrong], stamp, True)

    def plans_like(self, proposal: Proposal) -> list[Version]:
        """The speaker's one plan that some words fit best, if there is one."""
        scene, held, reading = self._writer.scene(self._at), self.held, self._reading
        entities = scene.entities[self._writer.space]
        people = [
            *entities.find(Mention(reading.turn.speaker)),
            *entities.named_in(reading.turn.text),
        ]
        plans = list({v: None for one in people for v in held.about([one.id]) if held.is_plan(v)})
        own = stems_of(reading.turn.speaker) | stems_of("planned")
        stems = [stems_of(scene.text(plan)) - own for plan in plans]
        words = " ".join(
            (proposal.clause.sentence if proposal.clause else proposal.said, *proposal.terms)
        )
        scores = relevance(words, stems)
        if not any(scores):  # "That's off", just after the plan was told
            sources = [stems_of(turn.text) for turn in reading.earlier[-2:]]
            vague = re.search(
                r"(?i)\b(?:that|it|plans?|offer|move|trip)\b", words
            ) and not re.search(r"(?<=[a-z] )[A-Z]\w", words)
            scores = [float(bool(vague) and any(one & said for said in sources)) for one in stems]
        best = [plan for plan, score in zip(plans, scores, strict=True) if score == max(scores) > 0]
        return best if len(best) == 1 else []

    def _deny(
        self,
        proposal: Proposal,
        draft: Draft,
        holding: list[Version],
        plans: list[Version],
        stamp: Stamp,
    ) -> None:
        never = self._correcting or bool(cues.NEVER.search(proposal.said))
        held = self.held
        holding = [v for v in holding if held.fillers(draft) <= held.fillers(v.content)]
        self._retract(holding if never else [], stamp, False)
        for fact in () if never else holding:
            self.end(
                fact,
                changed(
                    proposal,
                    status="actual",
                    over=True,
                    start=None,
                    end=proposal.end or proposal.start,
                ),
                stamp,
            )
        for plan in plans:
            self.cancel(plan, stamp)
        self._assert(
            proposal, draft, UNDATED if holding or plans else self._timing(proposal, draft), stamp
        )

    def _replan(self, plan: Version, proposal: Proposal, draft: Draft, stamp: Stamp) -> None:
        """A plan that is told again may have moved, unless its day has passed and this is another."""
        timing = self._timing(proposal, draft)
        if (
            timing.start
            and plan.validity.momentary
            and plan.validity.start_max < self._at
            and not self._correcting
        ):
            self._assert(proposal, draft, timing, stamp)
        elif timing.start and timing.start.text != plan.validity.valid_from:
            self.replace(plan, changed(proposal, status=plan.content.status), draft, stamp)
        else:
            self.touched.append(plan.id)

    def _happen(self, proposal: Proposal, draft: Draft, alike: list[Version], stamp: Stamp) -> None:
        if self._correcting and alike:
            self.replace(max(alike, key=lambda v: v.learned_at), proposal, draft, stamp)
        else:
            self._assert(proposal, draft, self._timing(proposal, draft), stamp)

    def _hold(self, proposal: Proposal, draft: Draft, alike: list[Version], stamp: Stamp) -> None:
        """Take in an actual fact, given those that say the same."""
        held, timing = self.held, self._timing(proposal, draft)
        same = [fact for fact in alike if self._is_same_spell(fact, timing)]
        same.sort(
            key=lambda fact: (held.fillers(draft) <= held.fillers(fact.content), held.holds(fact))
        )
        if not same:
            self._begin(proposal, draft, timing, stamp)
            return
        fact, extra = same[-1], held.fillers(draft) - held.fillers(same[-1].content)
        lost = held.fillers(fact.content) - held.fillers(draft)
        clash = {role for role, _ in extra} & {role for role, _ in lost} and not _rewords(
            extra, lost
        )
        changes = cues.CHANGES.search(proposal.said) and not self._reading.document
        if extra and (clash or (changes and not lost)) and not self._correcting:
            self._succeed(fact, proposal, draft, timing, stamp, bool(changes))
            return
        if extra and not _rewords(extra, lost):
            self._correct(fact, stamp, draft)
        start = self._start_of(fact)
        if timing.start and (
            not start
            or self._correcting
            or timing.start.last - timing.start.first < start.last - start.first
        ):
            self._correct(fact, stamp, start=timing.start)
        if timing.ending:
            self.end(fact, proposal, stamp)
        else:
            self._confirm(fact.id, stamp)

    def _is_same_spell(self, fact: Version, timing: Timing) -> bool:
        """Whether a fact is the time that is spoken of, and not an earlier or a later one."""
        held, validity = self.held, fact.validity
        if timing.start and validity.valid_from:
            overlaps = (
                timing.start.first <= validity.start_max and validity.start_min <= timing.start.last
            )
            return overlaps or (self._correcting and held.holds(fact))
        told_together = held.confirmed(fact) == self._at and self._reading.document
        if timing.start:
            within = validity.end_max > timing.start.first and (
                not timing.end or timing.end.last >= held.confirmed(fact)
            )
            return (within and held.holds(fact)) or (
                told_together and validity.end_max > timing.start.first
            )
        if timing.end:
            unsettled = held.holds(fact) or validity.ended != "until" or self._correcting
            return validity.start_min < timing.end.last and (
                unsettled or validity.valid_to == timing.end.text
            )
        return held.holds(fact) or bool(timing.ending) or told_together

    def _succeed(
        self,
        fact: Version,
        proposal: Proposal,
        draft: Draft,
        timing: Timing,
        stamp: Stamp,
        announced: bool,
    ) -> None:
        """The same fact with another detail, such as a new title, ends the old one if only one can hold."""
        predicate = self._writer.tx.ontology.predicate(draft.predicate)
        single = (predicate.one or announced) and not (
            proposal.alongside or cues.ADDS.search(proposal.said)
        )
        if single and not timing.ending and self.held.holds(fact):
            self._close(fact, timing.start, stamp)
        self._begin(proposal, draft, timing, stamp)

    def _begin(self, proposal: Proposal, draft: Draft, timing: Timing, stamp: Stamp) -> None:
        """Take in a fact that is new, and close what it replaces."""
        held = self.held
        rivals = held.rivals(draft)
        holding = [rival for rival in rivals if held.holds(rival)]
        if not timing.ending and (wrong := self._put_right_by(proposal, draft, holding)):
            self.replace(wrong, proposal, draft, stamp)
            return
        if holding and not timing.ending and self._as_side_job(proposal, draft, timing, stamp):
            return
        if (
            timing.ending == "unknown"
            and timing.start
            and any(
                r.validity.valid_from and r.validity.start_min > timing.start.last for r in rivals
            )
        ):
            timing = (
                Timing(timing.start) if draft.predicate else timing
            )  # the rule knows when it ended
        if not timing.ending:
            ruled = draft.predicate
            for old in (*held.contraries(draft), *(() if ruled else holding)):
                self._close(old, self._after(old, timing.start), stamp) if held.holds(old) else None
        bounded = Timing(self._since_replaced(draft)) if timing == UNDATED else timing
        id = self._assert(proposal, draft, bounded, stamp)
        if timing.start and draft.predicate:
            self._hand_over(id, draft, timing.start, stamp)
        if bounded != timing or (
            timing.start and not self._reading.document and self._says_it_holds(proposal)
        ):
            self._confirm(id, stamp)

    def _put_right_by(
        self, proposal: Proposal, draft: Draft, rivals: list[Version]
    ) -> Version | None:
        """The fact that a new one corrects, in a text that owns to a mistake."""
        text = self._reading.turn.text
        if (
            not self._correcting
            or self._has_retracted
            or cues.ADDS.search(text)
            or "forgot" in text
        ):
            return None
        held, scene = self.held, self._writer.scene(self._at)
        lately = " ".join((*(turn.text for turn in self._reading.earlier[-2:]), text))
        spoken_of = [
            fact
            for fact in dict.fromkeys((*rivals, *held.worded_alike(draft)))
            if held.holds(fact)
            and held.confirmed(fact) < self._at
            and has_phrase(lately, scene.participants(fact)[-1][1].name)
        ]
        announces = cues.BEGINS.search(proposal.said) or cues.CHANGES.search(proposal.said)
        found = spoken_of or ([] if announces else rivals)
        return found[0] if len(found) == 1 else None

    def _as_side_job(self, proposal: Proposal, draft: Draft, timing: Timing, stamp: Stamp) -> bool:
        """Write what holds beside an exclusive fact under a label of its own, which no rule closes."""
        held, ids = self.held, [str(mention.id) for _, mention in draft.mentions]
        fillers = {id for _, id in held.fillers(draft)}
        known = [
            v
            for v in held.about(ids, "")
            if held.holds(v)
            and _SIDE_JOB.search(v.content.label)
            and {id for _, id in held.fillers(v.content)} <= fillers
        ]
        if known and not (cues.CHANGES.search(proposal.said) or cues.BEGINS.search(proposal.said)):
            self._confirm(known[-1].id, stamp)
            return True
        if not (proposal.alongside or cues.ADDS.search(proposal.said)):
            for side_job in known:
                self._close(side_job, timing.start, stamp)
            return False
        if self._reading.strict:
            raise InvalidError(
                "it holds beside a fact that its rule would close",
                "declare a predicate for it that has no rule",
            )
        self._assert(proposal, self._with_also(draft), timing, stamp)
        return True

    def _with_also(self, draft: Draft) -> Draft:
        if not draft.predicate:
            return replace(draft, label=re.sub(r" (is|are) ", r" \1 also ", draft.label, count=1))
        fillers: dict[str, list[str]] = {}
        for number, (role, _) in enumerate(draft.mentions, 1):
            fillers.setdefault(role, []).append(f"\0{number}\1")
        for role, value in draft.values:
            fillers.setdefault(role, []).append(value_text(value))
        text = self._writer.tx.ontology.predicate(draft.predicate).label.render(fillers)
        text = text.replace("{", "{{").replace("}", "}}").replace("\0", "{").replace("\1", "}")
        label = re.sub(r"\} (?:is |are )?", r"\g<0>also ", text, count=1)
        return Draft(
            "", tuple((str(n), m) for n, (_, m) in enumerate(draft.mentions, 1)), label=label
        )

    def _since_replaced(self, draft: Draft) -> Period | None:
        """The days in which an undated fact began, if it takes the place of one that has ended.

        It cannot have begun before that one was last known to hold. Where a rule is to close the
        other, the fold works this out.
        """
        held = self.held
        rivals = held.rivals(draft)
        if draft.predicate and any(not rival.validity.ended for rival in rivals):
            return None
        ended = {old.id for old in self._ended}
        worded = [v for v in held.worded_alike(draft) if v.id in ended] if ended else []
        earlier = [v for v in held.alike(draft) if v.content.status == "actual"]
        replaced = (v.validity for v in (*rivals, *held.contraries(draft), *worded, *earlier))
        earliest = max((v.end_min for v in replaced if v.end_min <= self._at), default=BEGINNING)
        if earliest <= BEGINNING + 1 or earliest == self._at:
            return None
        first, last = (shifted(at, 0, "day", self._writer.tx.zone) for at in (earliest, self._at))
        return first if first == last else window(first, last)

    def _hand_over(self, id: str, draft: Draft, start: Period, stamp: Stamp) -> None:
        """End, where a dated fact starts, the rivals that its rule cannot tell it follows."""
        held = self.held
        [new] = self._writer.scene(self._at).statements(id)
        for rival in held.rivals(draft):
            validity = rival.validity
            if (
                validity.ended == "unknown"
                and validity.valid_from
                and validity.start_max < start.first <= validity.end_max
            ):
                if held.confirmed(rival) == self._at or validity.end_min <= start.last:
                    self._correct(rival, stamp, end=None, ending=None)
            elif validity.ended == "unknown" and not validity.valid_from:
                if (
                    any(old.id == rival.id for old in self._ended)
                    and validity.end_min <= start.last
                ):
                    self._close(rival, start, stamp)
            elif not validity.ended and not new.validity.ended and self._after(rival, start):
                self._close(rival, start, stamp)

    def _says_it_holds(self, proposal: Proposal) -> bool:
        """Whether a dated fact is said to hold still, as it is by "since" or by its own subject."""
        return bool(re.search(r"(?i)\bsince\b|\bha(?:s|ve)\b", proposal.said)) or (
            proposal.terms[0].lower() in ("i", "we")
        )

    def _confirm(self, id: str, stamp: Stamp) -> None:
        """Record that a fact held when the text was written."""
        [fact] = self._writer.scene(self._at).statements(id)
        if self.held.holds(fact) and fact.validity.start_min <= self._at:
            self._writer.assert_(_draft_of(fact.content), stamp)
        self.touched.append(id)

    def _assert(self, proposal: Proposal, draft: Draft, timing: Timing, stamp: Stamp) -> str:
        self._writer.assert_(
            draft, stamp, timing, None, proposal.status, importance=proposal.importance
        )
        self.touched.append(id := self._writer.last_id())
        return id

    def _close(self, fact: Version, on: Period | None, stamp: Stamp) -> None:
        if on or not fact.validity.ended or self.held.is_open(fact):
            if on is None and fact.validity.ended:  # it has ended sooner than it was due to
                self._correct(fact, stamp, end=None, ending="unknown")
            else:
                self._writer.end(StatementId(fact.id), on, stamp)
            self._ended.append(fact)
        self.touched.append(fact.id)

    def _correct(
        self, old: Version, stamp: Stamp, draft: Draft | None = None, **changes: object
    ) -> None:
        self._writer.correct(StatementId(old.id), Correct("", **changes), draft, stamp)  # type: ignore[arg-type]
        self.touched.append(old.id)

    def _retract(self, wrong: Sequence[Version], stamp: Stamp, needed: bool) -> None:
        if needed and not wrong:
            raise InvalidError("the graph holds no such statement to take back")
        for version in wrong:
            self._writer.retract(StatementId(version.id), stamp)
            self._has_retracted = True
            self.touched.append(version.id)

    def _timing(self, proposal: Proposal, draft: Draft) -> Timing:
        return self._dating.timing(proposal, draft.kind == "event")

    def _start_of(self, version: Version) -> Period | None:
        start = version.validity.valid_from
        return parse_bound(start, self._writer.tx.zone) if start else None

    def _after(self, old: Version, start: Period | None) -> Period | None:
        """A start, if a fact that it replaces could end there."""
        return start if start and start.last > old.validity.start_min else None


def _draft_of(content: Content) -> Draft:
    mentions = tuple((role, Mention(id=id)) for role, id in content.entities)
    return Draft(content.predicate, mentions, content.values, content.kind, content.label)


def _rewords(new: frozenset[tuple[str, object]], old: frozenset[tuple[str, object]]) -> bool:
    """Whether a detail is a shorter form of the one that is held: "engineer" for "data engineer"."""
    words = [
        {w for _, value in side for w in str(value).split()} - {"a", "an", "the"}
        for side in (new, old)
    ]
    return words[0] <= words[1]
