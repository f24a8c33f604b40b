"""From proposals to claims. Each item is written whole or dropped, and the report says which."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from dataclasses import replace as changed

from msgspec.structs import replace

from hitherto.errors import Error, InvalidError, quoted
from hitherto.extractors.checks.dating import Dating
from hitherto.extractors.checks.mentions import Mentions
from hitherto.extractors.checks.reconciling import Reconciler
from hitherto.extractors.checks.values import number_in, truth_in
from hitherto.extractors.dates.narrative import Narrative
from hitherto.extractors.english import cues
from hitherto.extractors.english.clauses import clauses_of
from hitherto.extractors.llm import Usage
from hitherto.extractors.names.settling import Settler
from hitherto.extractors.prompting.briefing import clock_of
from hitherto.extractors.proposals import Change, Extraction, Proposal, Reading
from hitherto.graph import linking
from hitherto.graph.ledger import Entry
from hitherto.graph.query import StatementId
from hitherto.graph.result import StatementRef
from hitherto.graph.transaction import Stamp
from hitherto.graph.writer import Writer
from hitherto.ontology.claims import Origin
from hitherto.ontology.content import Draft, Mention, checked_importance
from hitherto.ontology.label import own_draft
from hitherto.ontology.records import Message, Passage
from hitherto.ontology.rows import Version


@dataclass
class Remembered:
    """What came of one message."""

    id: str
    statements: list[StatementRef] = field(default_factory=list)
    """Those asserted, confirmed, corrected or ended."""
    dropped: list[str] = field(default_factory=list)
    """Why each thing that was proposed is not in the graph."""
    notices: list[str] = field(default_factory=list)
    """Names that were taken for others, statements taken back, and times that were not used."""
    pending: bool = False
    """It is stored, and has yet to be extracted."""
    error: str | None = None
    """Why it is not extracted, if that was tried."""
    usage: Usage = field(default_factory=Usage)


class Acceptance:
    """Writes what one piece of a passage says. It is learned then, with the passage as its source."""

    def __init__(
        self,
        writer: Writer,
        settler: Settler,
        entry: Entry[Passage],
        reading: Reading,
        report: Remembered,
        gate: int,
    ) -> None:
        self._writer = writer
        self._settler = settler
        self._passage, self._at = entry.record, entry.learned_at
        self._reading = reading
        self._report = report
        self._gate = gate
        self._notices: list[str] = []
        named_speaker = isinstance(self._passage, Message) and bool(self._passage.speaker)
        self._mentions = Mentions(writer, settler, reading, named_speaker, self._notices)
        narrative = Narrative(self._at, writer.tx.zone, clock_of(self._passage))
        self._dating = Dating(narrative, reading, self._notices)
        self._reconciler = Reconciler(writer, reading, self._dating, self._at)

    def accept(self, found: Extraction) -> None:
        """Names come first, and then what ends, so that what begins can follow it."""
        self._report.dropped += found.dropped
        for name, other in found.same:
            with self._item(f"that {quoted(name)} is {quoted(other)}"):
                self._mentions.same(name, other, self._stamp(None))
        proposals, changes = self._with_corrections(found)
        for change in changes:
            with self._item(quoted(change.quote)):
                self._change(change)
        ids: dict[int, StatementId] = {}
        for number in sorted(proposals, key=lambda number: self._turn(proposals[number])):
            with self._item(quoted(proposals[number])):
                self._write(proposals[number])
                ids |= {number: StatementId(id) for id in self._reconciler.touched[-1:]}
        for tail, kind, head in found.connections:
            with self._item(f"the link {tail} {kind} {head}"):
                if tail not in ids or head not in ids:
                    raise InvalidError("it joins a statement that is not there")
                linking.link(self._writer, ids[tail], kind, ids[head], self._stamp(None))

    def _turn(self, proposal: Proposal) -> tuple[bool, int]:
        """A document goes in the order of its story. A message may say what ends after what is new."""
        position = proposal.clause.start if proposal.clause else 0
        dated = self._reading.document or proposal.start
        ends = proposal.mistaken or proposal.over or proposal.status in ("negated", "cancelled")
        told_before = (
            proposal.terms[1:2]
            and self._reading.turn.text.find(proposal.terms[1], 0, position) >= 0
        )
        return not (ends and not dated and not told_before), position

    def _with_corrections(self, found: Extraction) -> tuple[dict[int, Proposal], list[Change]]:
        """A mistaken statement is corrected, and not retracted, if one proposal takes its place."""
        proposals, changes = dict(found.proposals), []
        for change in found.changes:
            known = self._reading.known[change.known - 1] if change.known else None
            heirs = [
                number
                for number, p in proposals.items()
                if known
                and change.how == "mistaken"
                and (p.predicate or "") == known.predicate
                and p.status in ("actual", "planned")
                and not (p.mistaken or p.corrects)
            ]
            if len(heirs) == 1:
                proposals[heirs[0]] = changed(proposals[heirs[0]], corrects=change.known)
                proposals = {n: p for n, p in proposals.items() if not p.mistaken}
            else:
                changes.append(change)
        return proposals, changes

    @contextmanager
    def _item(self, name: str) -> Iterator[None]:
        self._settler.catch_up()
        self._notices.clear()
        self._reconciler.touched.clear()
        try:
            with self._writer.tx.savepoint():
                yield
        except Error as error:
            self._writer.binder.forget()
            self._report.dropped.append(f"{name}: {error}")
        else:
            self._report_touched()
            self._report.notices += self._notices

    def _report_touched(self) -> None:
        scene, report = self._writer.scene(self._at), self._report
        for id in dict.fromkeys(self._reconciler.touched):
            report.statements = [written for written in report.statements if written.id != id]
            report.statements += (StatementRef(v.id, scene.text(v)) for v in scene.statements(id))
            if not scene.statements(id):
                gone = scene.statements(id, ever=True)[-1:]
                self._notices += (f"took back {quoted(scene.text(v), 120)}" for v in gone)

    def _stamp(self, quote: str | None) -> Stamp:
        return Stamp(self._at, Origin(self._passage.id, quote=quote))

    def _known(self, number: int) -> Version:
        id = StatementId(self._reading.known[number - 1].id)
        return self._writer.targets(id, self._stamp(None))[0]

    def _change(self, change: Change) -> None:
        reconciler, stamp = self._reconciler, self._stamp(change.quote)
        clauses = clauses_of(self._reading.turn.text)
        clause = next((c for c in clauses if change.quote.strip(".!") in c.text), None)
        clause = clause or next((c for c in clauses if c.text.strip(".!") in change.quote), None)
        said = Proposal(change.quote, clause=clause)
        if change.known is None:
            for plan in reconciler.plans_like(said):
                reconciler.cancel(plan, stamp)
            return
        target = self._known(change.known)
        planned = target.content.status == "planned"
        if change.how == "mistaken":
            reconciler.retract(target, stamp)
        elif change.how == "happened" and not planned:
            raise InvalidError("what it says has happened was no plan")
        elif change.how == "happened" and not cues.CALLS_OFF.search(said.said):
            reconciler.fulfil(target, changed(said, start=change.when), stamp)
        elif planned or (change.how == "cancelled" and reconciler.held.is_plan(target)):
            reconciler.cancel(target, stamp)
        else:
            reconciler.end(target, changed(said, end=change.when, over=True), stamp)

    def _write(self, proposal: Proposal) -> None:
        reconciler, stamp = self._reconciler, self._stamp(proposal.quote)
        changes = (
            proposal.corrects
            or proposal.over
            or proposal.mistaken
            or proposal.status == "cancelled"
        )
        if checked_importance(proposal.importance) < self._gate and not changes:
            raise InvalidError(
                f"its importance, {proposal.importance}, is below the gate of {self._gate}"
            )
        if proposal.over and (self._leave(proposal, stamp) or proposal.only_ends):
            return
        draft = self._draft(proposal)
        timing = self._dating.timing(proposal, draft.kind == "event")
        roles, mentions = [role for role, _ in draft.mentions], [m for _, m in draft.mentions]
        ids = self._mentions.bound(mentions, timing.start or timing.end, stamp)
        draft = replace(draft, mentions=tuple(zip(roles, ids, strict=True)))
        if proposal.corrects:
            reconciler.replace(self._known(proposal.corrects), proposal, draft, stamp)
        else:
            reconciler.write(proposal, draft, stamp)

    def _leave(self, proposal: Proposal, stamp: Stamp) -> bool:
        """End the one fact that "left", "quit" or "gave up" can mean, whatever its predicate."""
        if proposal.start or not (proposal.only_ends or cues.LEAVES.search(proposal.said)):
            return False
        names = [str(self._mentions.plain(Mention(term)).name) for term in proposal.terms[:2]]
        facts = self._reconciler.held.joining(names, proposal.predicate)
        if len(facts) != 1:
            return False
        self._reconciler.end(facts[0], proposal, stamp)
        content = facts[0].content
        if proposal.replaced_by and content.predicate:
            roles, heirs = (
                (role for role, _ in content.entities),
                (proposal.terms[0], proposal.replaced_by),
            )
            fillers: dict[str, object] = dict(zip(roles, heirs, strict=True))
            self._write(
                Proposal(
                    proposal.quote,
                    content.predicate,
                    fillers,
                    start=proposal.end,
                    clause=proposal.clause,
                )
            )
        return True

    def _draft(self, proposal: Proposal) -> Draft:
        tx = self._writer.tx
        if proposal.predicate is None:
            draft = own_draft(proposal.label or "", proposal.kind)
            if not draft.mentions:
                raise InvalidError(f"the label {quoted(proposal.label)} has no entity in braces")
            return draft
        predicate = tx.ontology.predicate(proposal.predicate)
        fillers = {
            name: [self._value(predicate.role(name).type, one, proposal) for one in given]
            if isinstance(given, list)
            else self._value(predicate.role(name).type, given, proposal)
            for name, given in proposal.fillers.items()
        }
        return predicate.draft(fillers, tx.zone, self._at)

    def _value(self, type: str | None, given: object, proposal: Proposal) -> object:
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
