"""From proposals to claims. Each is written whole or dropped, and the report says which."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from hitherto.errors import Error, InvalidError, StoreError, quoted
from hitherto.extractors.checks.dating import Dating
from hitherto.extractors.checks.mentions import Mentions
from hitherto.extractors.checks.same_names import SameNames
from hitherto.extractors.checks.values import number_in, truth_in
from hitherto.extractors.names.linker import EntityLinker
from hitherto.extractors.prompting.briefing import clock_of
from hitherto.extractors.proposals import Briefing, Extraction, Proposal
from hitherto.extractors.reconciling.edits import Edits
from hitherto.extractors.reconciling.reconciler import Reconciler
from hitherto.graph.expression_tree import StatementId
from hitherto.graph.reading.records import Entry
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing import linking
from hitherto.graph.writing.writer import Writer
from hitherto.nlp.dates.narrative import Narrative
from hitherto.nlp.english import cues
from hitherto.ontology.claims.claim import Origin
from hitherto.ontology.claims.content import Draft, Mention, checked_importance
from hitherto.ontology.claims.records import Message, Passage
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.schema.label import own_draft
from hitherto.results.memory import Remembered
from hitherto.results.rows import StatementRef


class ProposalWriter:
    """Writes what one piece of a passage says, with the passage as its source and its time.

    `gate` is the least importance, from 1 to 10, that a proposal needs to enter the graph.
    """

    def __init__(
        self,
        writer: Writer,
        linker: EntityLinker,
        entry: Entry[Passage],
        briefing: Briefing,
        report: Remembered,
        gate: int,
    ) -> None:
        self._writer = writer
        self._linker = linker
        self._passage, self._at = entry.record, entry.learned_at
        self._briefing = briefing
        self._report = report
        self._gate = gate
        self._notices: list[str] = []
        named_speaker = isinstance(self._passage, Message) and bool(self._passage.speaker)
        self._mentions = Mentions(writer, linker, briefing, self._notices)
        narrative = Narrative(self._at, writer.tx.zone, clock_of(self._passage))
        self._dating = Dating(narrative, briefing, self._notices)
        self._edits = Edits(writer, self._dating, Stamp(self._at))
        self._reconciler = Reconciler(self._edits, self._dating, briefing)
        self._same_names = SameNames(
            writer, linker, self._mentions, briefing, named_speaker, self._notices
        )

    def write(self, found: Extraction) -> None:
        """Write an extraction: first names, then changes, then proposals, and last links.

        What ends goes before what begins, so that a new fact can follow an old one.
        """
        self._report.dropped += found.dropped
        for name, other in found.same:
            with self._attempt(f"that {quoted(name)} is {quoted(other)}"):
                self._same_names.join(name, other, self._edits.stamp)
        for change in found.changes:
            with self._attempt(quoted(change.quote), change.quote):
                self._reconciler.change(change, self._known(change.known) if change.known else None)
        ids: dict[int, StatementId] = {}
        for number, proposal in sorted(found.proposals.items(), key=lambda p: self._order(p[1])):
            with self._attempt(quoted(proposal), proposal.quote):
                self._write(proposal)
                if self._edits.touched:
                    ids[number] = StatementId(self._edits.touched[-1])
        for link in found.links:
            tail, kind, head = link.tail, link.kind, link.head
            with self._attempt(f"the link {tail} {kind} {head}"):
                if tail not in ids or head not in ids:
                    raise InvalidError("it joins a statement that is not there")
                linking.link(self._writer, ids[tail], kind, ids[head], self._edits.stamp)

    def _order(self, proposal: Proposal) -> tuple[bool, int]:
        """A sort key: the text's order, but a message's endings of older facts come first."""
        position = proposal.position
        ends = proposal.mistaken or proposal.over or proposal.status in ("negated", "cancelled")
        just_told = any(term in self._briefing.turn.text[:position] for term in proposal.terms[1:2])
        first = ends and not (self._briefing.document or proposal.start or just_told)
        return not first, position

    @contextmanager
    def _attempt(self, name: str, quote: str | None = None) -> Iterator[None]:
        """A savepoint for writing one proposal, change, link or pair of names.

        If that fails, it is undone, and is reported as dropped under `name`.
        """
        self._linker.catch_up()
        self._notices.clear()
        self._edits.touched.clear()
        self._edits.stamp = Stamp(self._at, Origin(self._passage.id, quote=quote))
        try:
            with self._writer.tx.savepoint():
                yield
        except StoreError:
            raise
        except Error as error:
            self._writer.binder.forget()
            self._report.dropped.append(f"{name}: {error}")
        else:
            self._report_touched()
            self._report.notices += self._notices

    def _report_touched(self) -> None:
        """Report the statements just written or told again, with a notice for each retracted."""
        view, report = self._writer.view(self._at), self._report
        for id in dict.fromkeys(self._edits.touched):
            believed = view.statements(id)
            report.statements = [written for written in report.statements if written.id != id]
            report.statements += (StatementRef(v.id, view.text(v)) for v in believed)
            for gone in () if believed else view.statements(id, ever=True)[-1:]:
                self._notices.append(f"took back {quoted(view.text(gone), 120)}")

    def _known(self, number: int) -> Version:
        """The current version of the statement that has this number in the briefing."""
        id = StatementId(self._briefing.known[number - 1].id)
        return self._writer.targets(id, self._edits.stamp)[0]

    def _write(self, proposal: Proposal) -> None:
        """Write one proposal: resolve its dates and names, and reconcile it with the graph.

        One below the gate is refused, unless it is marked as over, cancelled, mistaken or a
        correction.
        """
        amends = proposal.corrects or proposal.over or proposal.mistaken
        importance = checked_importance(proposal.importance)
        if importance < self._gate and not (amends or proposal.status == "cancelled"):
            raise InvalidError(f"its importance, {importance}, is below the gate of {self._gate}")
        ends = proposal.over and not proposal.mistaken
        if ends and (self._end_fact_between(proposal) or proposal.only_ends):
            return
        if proposal.over and proposal.mistaken and self._undo_ending(proposal):
            return
        draft = self._draft(proposal)
        timing = self._dating.timing(proposal, draft.kind == "event")
        roles, mentions = [role for role, _ in draft.mentions], [m for _, m in draft.mentions]
        at = timing.start or timing.end
        ids = self._mentions.bound(mentions, proposal.sentence, at, self._edits.stamp)
        draft = replace(draft, mentions=tuple(zip(roles, ids, strict=True)))
        if proposal.corrects:
            self._edits.replace(self._known(proposal.corrects), proposal, draft)
        else:
            self._reconciler.write(proposal, draft)

    def _end_fact_between(self, proposal: Proposal) -> bool:
        """End the stored fact between a proposal's subject and object, whatever its predicate.

        "I left Acme" does not say whether Acme was a job, a home or a club, so the graph decides.
        "Left Acme for Globex" also begins the same fact with Globex. Returns False, and writes
        nothing, if the proposal is not of this kind, or if not exactly one fact fits.
        """
        if proposal.start or not (proposal.only_ends or cues.LEAVES.search(proposal.said)):
            return False
        facts = self._edits.held().joining(self._names(proposal), proposal.predicate)
        if len(facts) != 1:
            return False
        self._reconciler.end(facts[0], proposal)
        content = facts[0].content
        if proposal.replaced_by and content.predicate:
            roles = (role for role, _ in content.entities)
            names = (proposal.terms[0], proposal.replaced_by)
            fillers: dict[str, object] = dict(zip(roles, names, strict=False))
            quote, start, clause = proposal.quote, proposal.end, proposal.clause
            self._write(Proposal(quote, content.predicate, fillers, start=start, clause=clause))
        return True

    def _undo_ending(self, proposal: Proposal) -> bool:
        """Reopen a fact whose ending was never true, as after "I quit Acme" and "Just kidding".

        Only a fact that was stored before its ending was told is reopened. One that came with its
        end is for the caller to retract whole. Returns whether the caller has nothing left to do.
        """
        facts = self._edits.held().lately_ended(self._names(proposal), proposal.predicate)
        for fact in facts[-1:]:
            self._edits.correct(fact, end=None, ending=None)
        return bool(facts) or proposal.only_ends

    def _names(self, proposal: Proposal) -> list[str]:
        """The proposal's subject and object, under the names that the graph would know them by."""
        return [str(self._mentions.plain(Mention(term)).name) for term in proposal.terms[:2]]

    def _draft(self, proposal: Proposal) -> Draft:
        """The proposal's content, with its values read by type, and its entities still as names."""
        tx = self._writer.tx
        if proposal.predicate is None:
            draft = own_draft(proposal.label or "", proposal.kind)
            if not draft.mentions:
                raise InvalidError(f"the label {quoted(proposal.label)} has no entity in braces")
            return self._writer.ontology.adopted_draft(draft)
        predicate = self._writer.ontology.predicate(proposal.predicate)
        fillers = {
            name: [self._value(predicate.role(name).type, one, proposal) for one in given]
            if isinstance(given, list)
            else self._value(predicate.role(name).type, given, proposal)
            for name, given in proposal.fillers.items()
        }
        return predicate.draft(fillers, tx.zone, self._at)

    def _value(self, type: str | None, given: object, proposal: Proposal) -> object:
        """A filler as a value of its role's type; or as it is, where it cannot be read as one."""
        if not isinstance(given, str):
            return given
        match type:
            case "date":
                return self._dating.value(given, proposal) or given
            case "number":
                return number_in(given)
            case "boolean":
                return truth_in(given)
        return given
