"""Plans: moving one, calling it off, and seeing it come true."""

from __future__ import annotations

import re
from dataclasses import replace

from hitherto.extractors.checks.dating import Dating
from hitherto.extractors.proposals import Briefing, Proposal
from hitherto.extractors.reconciling.edits import Edits
from hitherto.nlp.english import cues
from hitherto.nlp.english.relevance import relevance, stems_of
from hitherto.ontology.claims.content import Draft, Mention
from hitherto.ontology.fold.rows import Version

_VAGUE = re.compile(r"\b(?:that|it|plans?|offer|job|move|trip)\b", re.IGNORECASE)
_NAMES_SOMETHING = re.compile(r"(?<=[a-z] )[A-Z]\w")


class Plans:
    """Finds the plan that a text speaks of, and writes what has become of it."""

    def __init__(self, edits: Edits, dating: Dating, briefing: Briefing) -> None:
        self._edits = edits
        self._dating = dating
        self._briefing = briefing

    def spoken_of(self, proposal: Proposal) -> list[Version]:
        """The plan that a proposal's words fit best, as a list of one.

        The list is empty if no plan fits, or if several fit equally well.
        A vague "it" means the plan that the last turns spoke of.
        """
        held, turn = self._edits.held(), self._briefing.turn
        people = [*held.entities.find(Mention(turn.speaker)), *held.entities.named_in(turn.text)]
        plans = list({v: None for one in people for v in held.about([one.id]) if held.is_plan(v)})
        stems = [stems_of(held.text(plan)) - stems_of(f"{turn.speaker} planned") for plan in plans]
        words = " ".join((proposal.sentence, *proposal.terms))
        scores = relevance(words, stems)
        if not any(scores) and _VAGUE.search(words) and not _NAMES_SOMETHING.search(words):
            lately = stems_of(" ".join(turn.text for turn in self._briefing.earlier[-2:]))
            scores = [float(not own.isdisjoint(lately)) for own in stems]
        best = [plan for plan, score in zip(plans, scores, strict=True) if score == max(scores) > 0]
        return best if len(best) == 1 else []

    def cancel(self, plan: Version) -> None:
        """Correct a plan's status to `cancelled`."""
        self._edits.correct(plan, status="cancelled")

    def retold(self, plan: Version, proposal: Proposal, draft: Draft) -> None:
        """Update a stored plan from a proposal that says the same thing.

        The plan comes true, stays as it is, or moves to a new date. But if it was for a moment that
        has passed, a new date makes a second statement.
        """
        edits, validity = self._edits, plan.validity
        start = self._dating.timing(proposal, draft.kind == "event").start
        to_come = start.first > edits.now if start else validity.start_min > edits.now
        said = proposal.said
        begun = not start and (cues.BEGINS.search(said) or cues.CHANGES.search(said))
        if proposal.status == "actual" and (begun or not to_come):
            self.fulfil(plan, proposal, draft)
        elif not start or start.text == validity.valid_from:
            edits.touched.append(plan.id)
        elif validity.momentary and validity.start_max < edits.now:
            edits.assert_(proposal, draft)  # its day has passed, so this is another
        else:
            edits.replace(plan, replace(proposal, status=plan.content.status), draft)

    def fulfil(self, plan: Version, proposal: Proposal, draft: Draft | None = None) -> None:
        """Make a plan actual. It keeps its dates, unless the text gives others or it came early."""
        held = self._edits.held()
        event = (draft or plan.content).kind == "event"
        timing, planned = self._dating.timing(proposal, event), held.start_of(plan)
        start = timing.start or (planned if planned and planned.first <= self._edits.now else None)
        end: dict[str, object] = {}
        if timing.end or (plan.validity.momentary and (start or not event)):
            moment = "on" if event else timing.ending
            end = {"end": timing.end, "ending": "until" if timing.end else moment}
        fuller = draft and (not draft.predicate or held.fillers(draft) - held.fillers(plan.content))
        self._edits.correct(plan, draft if fuller else None, start=start, status="actual", **end)
