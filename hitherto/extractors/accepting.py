"""From proposals to claims: the checks, the speaker, the dates and the names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from msgspec import UNSET
from msgspec.structs import replace

from hitherto.errors import Error, InvalidError, NotFoundError, quoted
from hitherto.extractors.dates.expressions import Span, Tense, resolve
from hitherto.extractors.dates.sentences import tense_of
from hitherto.extractors.llm import Usage
from hitherto.extractors.names.resolver import Context
from hitherto.extractors.names.settling import Settler
from hitherto.extractors.proposals import SELF, Extraction, Proposal, Reading
from hitherto.graph import identity, linking
from hitherto.graph.ledger import Entry
from hitherto.graph.query import Pattern, StatementId
from hitherto.graph.result import StatementRef
from hitherto.graph.transaction import Stamp
from hitherto.graph.writer import Writer
from hitherto.ontology.claims import Correct, Origin
from hitherto.ontology.content import Draft, Mention, checked_importance
from hitherto.ontology.label import own_draft
from hitherto.ontology.names import checked_name, name_key
from hitherto.ontology.records import Message, Passage
from hitherto.ontology.validity import Timing


@dataclass
class Remembered:
    """What came of one message."""

    id: str
    statements: list[StatementRef] = field(default_factory=list)
    """Those asserted, corrected or ended."""
    dropped: list[str] = field(default_factory=list)
    """Why each thing that was proposed is not in the graph."""
    notices: list[str] = field(default_factory=list)
    """Names that were matched to another spelling, and times that could not be read."""
    pending: bool = False
    """It is stored, and has yet to be extracted."""
    error: str | None = None
    """Why, if that was tried."""
    usage: Usage = field(default_factory=Usage)


class Acceptance:
    """Everything is learned at the passage's time, and has the passage as its source."""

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
        self._speaker = reading.turn.speaker
        self._text = _squeezed(reading.turn.text)
        self._notices: list[str] = []

    def accept(self, found: Extraction) -> None:
        """An item that fails is dropped and reported. The others are kept."""
        self._report.dropped += found.dropped
        if found.speaker and isinstance(self._passage, Message) and not self._passage.speaker:
            with self._item(f"the speaker's name {quoted(found.speaker)}"):
                self._introduce(found.speaker)
        for ending in found.endings:
            with self._item(quoted(ending.quote)):
                stamp, target = self._stamp(ending.quote), self._known(ending.known)
                end = self._span(ending.end, tense_of(ending.quote) or "past")
                self._writer.end(target, end.end or end.start, stamp)
                self._written()
        ids: dict[int, StatementId] = {}
        for number, proposal in found.proposals.items():
            with self._item(quoted(proposal.quote)):
                if self._write(proposal):
                    ids[number] = self._written()
        for tail, kind, head in found.connections:
            with self._item(f"the link {tail} {kind} {head}"):
                if tail not in ids or head not in ids:
                    raise InvalidError("it joins a statement that is not there")
                linking.link(self._writer, ids[tail], kind, ids[head], self._stamp())

    @contextmanager
    def _item(self, name: str) -> Iterator[None]:
        self._settler.catch_up()
        self._notices = []
        try:
            with self._writer.tx.savepoint():
                yield
        except Error as error:
            self._writer.binder.forget()
            self._report.dropped.append(f"{name}: {error}")
        else:
            self._report.notices += self._notices

    def _written(self) -> StatementId:
        scene = self._writer.scene(self._at)
        [version] = scene.statements(self._writer.last_id())
        written = StatementRef(version.id, scene.text(version))
        if written not in self._report.statements:
            self._report.statements.append(written)
        return StatementId(version.id)

    def _stamp(self, quote: str | None = None) -> Stamp:
        if quote is not None and not (quote.strip() and _squeezed(quote) in self._text):
            raise InvalidError("the message does not say this")
        return Stamp(self._at, Origin(self._passage.id, quote=quote))

    def _known(self, number: int) -> StatementId:
        if not 1 <= number <= len(self._reading.known):
            raise InvalidError(f"it refers to the known statement {number}, which was not shown")
        return StatementId(self._reading.known[number - 1].id)

    def _introduce(self, name: str) -> None:
        """Someone known only by their role has given their name."""
        if _squeezed(checked_name(name)) not in self._text:
            raise InvalidError("the message does not say this")
        writer, stamp, role = self._writer, self._stamp(), Mention(self._speaker)
        known = writer.binder.find(role)
        named = Mention(id=writer.binder.bind([Mention(name.strip())], stamp)[0])
        if known is None:
            role = Mention(id=writer.binder.create(role, stamp))
        if known is None or writer.binder.entities().ref(known.id).id == known.id:
            because = replace(stamp.origin, because="the speaker gave their name")
            identity.merge(writer, role, named, Stamp(self._at, because), 1.0)
        self._speaker = name.strip()

    def _write(self, proposal: Proposal) -> bool:
        stamp = self._stamp(proposal.quote)
        target = None if proposal.corrects is None else self._known(proposal.corrects)
        if checked_importance(proposal.importance) < self._gate and not (target or proposal.over):
            raise InvalidError(
                f"its importance, {proposal.importance}, is below the gate of {self._gate}"
            )
        draft = self._draft(proposal)
        timing = self._timing(proposal, draft)
        if proposal.only_ends:
            return self._end_if_holding(draft, stamp)
        draft = self._settled(draft, timing, stamp)
        if target:
            end = {"end": timing.end, "ending": timing.ending} if timing.ending else {}
            change = Correct("", start=timing.start or UNSET, status=proposal.status, **end)  # type: ignore[arg-type]
            self._writer.correct(target, change, draft, stamp)
        else:
            self._writer.assert_(
                draft, stamp, timing, None, proposal.status, importance=proposal.importance
            )
        return True

    def _end_if_holding(self, draft: Draft, stamp: Stamp) -> bool:
        try:
            pattern = Pattern(draft.predicate, (*draft.mentions, *draft.values))
            found = self._writer.targets(pattern, stamp, only_open=True)
        except NotFoundError:
            return False
        if holds := found[0].content.status == "actual":
            self._writer.end(pattern, None, stamp)
        return holds

    def _draft(self, proposal: Proposal) -> Draft:
        tx = self._writer.tx
        if proposal.predicate is None:
            draft = own_draft(proposal.label or "", proposal.kind)
            if not draft.mentions:
                raise InvalidError(f"the label {quoted(proposal.label)} has no entity in braces")
        else:
            predicate = tx.ontology.predicate(proposal.predicate)
            fillers = dict(proposal.fillers)
            for name, given in fillers.items():
                if predicate.role(name).type == "date" and isinstance(given, str):
                    span = resolve(given, self._at, tx.zone, tense_of(proposal.quote))
                    fillers[name] = span.period if span and all(span) else given
            draft = predicate.draft(fillers, tx.zone, self._at)
        return replace(draft, mentions=tuple((role, self._spoken(m)) for role, m in draft.mentions))

    def _spoken(self, mention: Mention) -> Mention:
        """A text may not add a type to the ontology, which every space shares."""
        name = mention.name or ""
        type = mention.type if mention.type in self._writer.tx.ontology.parents else None
        if name_key(name) in SELF:
            if not isinstance(self._passage, Message):
                raise InvalidError("a document has no speaker")
            return Mention(self._speaker, None, type)
        words = re.findall(r"\w+", _squeezed(name))
        if name[0].isupper() and not any(word[:4] in self._all_shown for word in words):
            raise InvalidError(f"the message does not name {quoted(name)}")
        return Mention(name, None, type)

    @cached_property
    def _all_shown(self) -> str:
        reading = self._reading
        turns = (part for turn in (reading.turn, *reading.earlier) for part in turn)
        return _squeezed(" ".join((*turns, *(known.text for known in reading.known))))

    def _settled(self, draft: Draft, timing: Timing, stamp: Stamp) -> Draft:
        given = [mention for _, mention in draft.mentions]
        settled: dict[Mention, Mention] = {}
        for mention in dict.fromkeys(given):
            beside = [settled.get(other, other) for other in given if other != mention]
            context = Context(beside, self._recent, timing.start or timing.end)
            settled[mention], match = self._settler.settle(mention, context, stamp)
            if match:
                took = f"took {quoted(mention.name)} to be {quoted(match.entity)}"
                self._notices.append(f"{took} ({match.reason}; score {match.score:.2f})")
        return replace(draft, mentions=tuple((role, settled[m]) for role, m in draft.mentions))

    @cached_property
    def _recent(self) -> frozenset[str]:
        text = "\n".join(turn.text for turn in (*self._reading.earlier, self._reading.turn))
        return frozenset(entity.id for entity in self._writer.binder.entities().named_in(text))

    def _timing(self, proposal: Proposal, draft: Draft) -> Timing:
        planned, tense = proposal.status == "planned", tense_of(proposal.quote)
        first = self._span(proposal.start, "future" if planned else tense or "past")
        last = self._span(
            proposal.end, "past" if proposal.over and not planned else tense or "future"
        )
        start, end = first.start, last.end or last.start
        if first.end != start and not end:
            end = first.end
        if end:
            return Timing(start, end, "until")
        if draft.kind == "event":
            return Timing(start, None, "on" if start else None)
        return Timing(start, None, "unknown" if proposal.over else None)

    def _span(self, wording: str | None, tense: Tense) -> Span:
        found = resolve(wording, self._at, self._writer.tx.zone, tense) if wording else None
        if wording and not found:
            self._notices.append(f"could not tell when {quoted(wording)} is")
        return found or Span(None, None)


def _squeezed(text: str) -> str:
    return " ".join(name_key(text).replace("\u2019", "'").split())
