"""The claims that one piece of text makes, and which statements they touch."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from msgspec import UNSET, structs

from hitherto.extractors.checks.dating import Dating
from hitherto.extractors.proposals import Proposal
from hitherto.extractors.reconciling.held import HeldStatements
from hitherto.graph.expression_tree import StatementId
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import Correct
from hitherto.ontology.claims.content import Draft, Mention
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.period import Period
from hitherto.ontology.time.validity import Timing


class Edits:
    """Writes the claims of one piece of text, and keeps track of the statements they touch.

    Every claim has the current `stamp`, which carries the quote behind it.
    """

    def __init__(self, writer: Writer, dating: Dating, stamp: Stamp) -> None:
        self.stamp = stamp
        self.now = stamp.learned
        self.touched: list[str] = []
        """The ids of the statements that were asserted, changed, retracted or told again."""
        self.ended: set[str] = set()
        self.has_retracted = False
        self._writer = writer
        self._dating = dating

    def held(self) -> HeldStatements:
        """The graph with these edits so far."""
        return HeldStatements(self._writer.view(self.now))

    def assert_(self, proposal: Proposal, draft: Draft, timing: Timing | None = None) -> Version:
        """Assert a statement and return it. The timing is the proposal's, unless one is given."""
        timing = timing or self._dating.timing(proposal, draft.kind == "event")
        status, importance = proposal.status, proposal.importance
        body = self._writer.assertion(
            draft, self.stamp, timing, None, status, importance=importance
        )
        self._writer.append(body, self.stamp)
        id, view = self._writer.last_id(), self._writer.view(self.now)
        # A later revision of a message may have made it repeat a statement that was unknown then.
        [version] = view.statements(id) or view.statements(body.id)
        self.touched.append(version.id)
        return version

    def confirm(self, id: str, said: Draft | None = None) -> None:
        """Claim that a fact held when the text was written, unless it had ended or not begun.

        If what was `said` lacks a detail, only that is claimed, so the detail goes with its source.
        """
        held = self.held()
        fact = held.latest(id)
        content, holds = fact.content, held.holds(fact) and not held.is_plan(fact)
        if holds and said and held.fillers(said) != held.fillers(content):
            body = self._writer.assertion(said, self.stamp)
            self._writer.append(structs.replace(body, id=fact.id, confirms=True), self.stamp)
        elif holds:
            mentions = tuple((role, Mention(id=entity)) for role, entity in content.entities)
            same = Draft(content.predicate, mentions, content.values, content.kind, content.label)
            self._writer.assert_(same, self.stamp)
        self.touched.append(id)

    def close(self, fact: Version, on: Period | None) -> None:
        """End a fact on a date; or with none, at some time since it was last confirmed."""
        if on or not fact.validity.ended:
            self._writer.end(StatementId(fact.id), on, self.stamp)
        elif self.held().is_open(fact):  # sooner than it was due to
            self.correct(fact, end=None, ending="unknown")
        self.ended.add(fact.id)
        self.touched.append(fact.id)

    def correct(self, old: Version, draft: Draft | None = None, **changes: Any) -> None:
        """Correct a statement's content to a draft, or its other fields as `Correct` names them."""
        self._writer.correct(StatementId(old.id), Correct("", **changes), draft, self.stamp)
        self.touched.append(old.id)

    def replace(self, wrong: Version, proposal: Proposal, draft: Draft) -> None:
        """Put a statement right. The times that the proposal does not give stay as they were."""
        ahead = replace(proposal, status="planned") if self.held().is_plan(wrong) else proposal
        timing = self._dating.timing(ahead, draft.kind == "event")
        end = {"end": timing.end, "ending": timing.ending} if timing.ending else {}
        self.correct(wrong, draft, start=timing.start or UNSET, status=proposal.status, **end)

    def retract(self, wrong: Version) -> None:
        """Retract a statement that was never true."""
        self._writer.retract(StatementId(wrong.id), self.stamp)
        self.has_retracted = True
        self.touched.append(wrong.id)
