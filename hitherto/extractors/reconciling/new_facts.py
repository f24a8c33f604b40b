"""A fact that the graph does not hold yet, and what it takes the place of."""

from __future__ import annotations

import re

from msgspec.structs import replace

from hitherto.errors import InvalidError
from hitherto.extractors.checks.words import has_phrase
from hitherto.extractors.proposals import Briefing, Proposal
from hitherto.extractors.reconciling.edits import Edits
from hitherto.nlp.english import cues
from hitherto.ontology.claims.content import Draft, value_text
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.time.instants import BEGINNING
from hitherto.ontology.time.period import Period, shifted, window
from hitherto.ontology.time.validity import UNDATED, Timing

_STILL = re.compile(r"\bsince\b|\bha(?:s|ve)\b", re.IGNORECASE)


class NewFacts:
    """Writes new facts, and ends or corrects those that they take the place of."""

    def __init__(self, edits: Edits, briefing: Briefing) -> None:
        self._edits = edits
        self._briefing = briefing

    def begin(self, proposal: Proposal, draft: Draft, timing: Timing) -> None:
        """Write a new fact, and close what it replaces.

        If the text admits a mistake, it corrects the old fact instead. A side job closes nothing.
        """
        edits, held = self._edits, self._edits.held()
        rivals = held.rivals(draft)
        holding = list(filter(held.holds, rivals))
        if timing.ending == "unknown" and timing.start and draft.predicate:
            start = timing.start
            if any(r.validity.valid_from and r.validity.start_min > start.last for r in rivals):
                timing = Timing(start)  # what followed it is known, so the rule can close it
        elif not timing.ending:
            if wrong := self._put_right(proposal, draft, holding):
                edits.replace(wrong, proposal, draft)
                return
            if holding and self._kept_beside(proposal, draft, timing):
                return
            unruled = [] if draft.predicate else holding
            for old in filter(held.holds, (*held.contraries(draft), *unruled)):
                edits.close(old, timing.start if held.could_end(old, timing.start) else None)
        bounded = Timing(self._since_replaced(draft)) if timing == UNDATED else timing
        fact = edits.assert_(proposal, draft, bounded)
        if timing.start and draft.predicate:
            self._hand_over(fact, draft, timing.start)
        if bounded != timing or (timing.start and self._says_it_still_holds(proposal)):
            edits.confirm(fact.id)
        edits.touched.append(fact.id)

    def _put_right(self, proposal: Proposal, draft: Draft, rivals: list[Version]) -> Version | None:
        """The fact that a new one corrects, in a text that admits a mistake."""
        briefing, held = self._briefing, self._edits.held()
        text = briefing.turn.text
        adds = cues.ADDS.search(text) or "forgot" in text
        if not cues.CORRECTS.search(text) or adds or self._edits.has_retracted:
            return None
        lately = " ".join((*(turn.text for turn in briefing.earlier[-2:]), text))
        spoken_of = [
            fact
            for fact in dict.fromkeys((*rivals, *held.worded_alike(draft)))
            if held.holds(fact)
            and fact.id not in self._edits.ended
            and held.confirmed(fact) < self._edits.now
            and has_phrase(lately, held.names(fact)[-1])
        ]
        announces = cues.BEGINS.search(proposal.said) or cues.CHANGES.search(proposal.said)
        found = spoken_of or ([] if announces else rivals)
        return found[0] if len(found) == 1 else None

    def _kept_beside(self, proposal: Proposal, draft: Draft, timing: Timing) -> bool:
        """Write a side job under a label of its own, so that no rule has it close the main one.

        Returns whether the proposal was a side job.
        """
        edits, held, said = self._edits, self._edits.held(), proposal.said
        known = [f for f in held.with_own_labels(draft) if cues.SIDELINE.search(f.content.label)]
        if known and not (cues.CHANGES.search(said) or cues.BEGINS.search(said)):
            edits.confirm(known[-1].id)
            return True
        if not (proposal.alongside or cues.ADDS.search(said)):
            for side_job in known:  # it has become the main one
                start = timing.start if held.could_end(side_job, timing.start) else None
                edits.close(side_job, start)
            return False
        if self._briefing.strict:
            hint = "declare a predicate for it that has no rule"
            raise InvalidError("it holds beside a fact that its rule would close", hint)
        edits.assert_(proposal, _with_also(draft, self._briefing.ontology), timing)
        return True

    def _since_replaced(self, draft: Draft) -> Period | None:
        """The days in which an undated fact began, if it takes the place of one that has ended.

        It cannot have begun before that one was last known to hold. Where a rule is about to close
        the other, the fold works this out.
        """
        edits, held = self._edits, self._edits.held()
        rivals = held.rivals(draft)
        if draft.predicate and any(not rival.validity.ended for rival in rivals):
            return None
        just_ended = (
            [v for v in held.worded_alike(draft) if v.id in edits.ended] if edits.ended else []
        )
        replaced = (*rivals, *held.contraries(draft), *just_ended, *held.alike(draft))
        ends = (v.validity.end_min for v in replaced if v.content.status == "actual")
        earliest = max((end for end in ends if end < edits.now), default=BEGINNING)
        if earliest <= BEGINNING + 1:
            return None
        first, last = (shifted(at, 0, "day", held.zone) for at in (earliest, edits.now))
        return first if first == last else window(first, last)

    def _hand_over(self, fact: Version, draft: Draft, start: Period) -> None:
        """End, where a dated fact starts, the rivals that its rule has not closed there."""
        edits, held = self._edits, self._edits.held()
        for rival in held.rivals(draft):
            validity = rival.validity
            ended_about_then = validity.end_min <= start.last and start.first <= validity.end_max
            if validity.ended == "unknown" and ended_about_then:
                if validity.valid_from and validity.start_max < start.first:
                    edits.correct(rival, end=None, ending=None)  # now the rule can tell when
                elif not validity.valid_from and rival.id in edits.ended:
                    edits.close(rival, start)
            elif not (validity.ended or fact.validity.ended) and held.could_end(rival, start):
                edits.close(rival, start)  # they began in one period, and this was told second

    def _says_it_still_holds(self, proposal: Proposal) -> bool:
        """Whether a message confirms a dated fact: by "since" or "has", or as the speaker's own."""
        own = self._briefing.is_speaker(proposal.terms[0])
        return not self._briefing.document and (own or bool(_STILL.search(proposal.said)))


def _with_also(draft: Draft, ontology: Ontology) -> Draft:
    """The draft with "also" in a label of its own: "{1} also works at {2}"."""
    if not draft.predicate:
        return replace(draft, label=re.sub(" (?:is|are) ", r"\g<0>also ", draft.label, count=1))
    fillers: dict[str, list[str]] = {}
    for number, (role, _) in enumerate(draft.mentions, 1):
        fillers.setdefault(role, []).append(f"\0{number}\0")
    for role, value in draft.values:
        fillers.setdefault(role, []).append(value_text(value).replace("\0", ""))
    text = ontology.predicate(draft.predicate).label.render(fillers)
    text = re.sub(r"\0(\d+)\0", r"{\1}", re.sub("[{}]", r"\g<0>\g<0>", text))
    mentions = tuple((str(number), m) for number, (_, m) in enumerate(draft.mentions, 1))
    return Draft("", mentions, label=re.sub(r"\} (?:is |are )?", r"\g<0>also ", text, count=1))
