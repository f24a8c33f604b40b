"""From proposals to claims: the checks, the speaker, the dates and the names."""

from __future__ import annotations

from dataclasses import dataclass, field

from msgspec.structs import replace

from hitherto.errors import Error, InvalidError, quoted
from hitherto.extractors import relative_dates
from hitherto.extractors.proposals import SELF, Proposal, message_of
from hitherto.graph.result import StatementRef
from hitherto.graph.transaction import Stamp
from hitherto.graph.writer import Writer
from hitherto.ontology.claims import Claim, Origin
from hitherto.ontology.content import Draft, Mention, checked_importance
from hitherto.ontology.label import own_draft
from hitherto.ontology.names import name_key
from hitherto.ontology.period import Period
from hitherto.ontology.validity import Timing

GATE = 4
"""What is less important than this stays in its message, and out of the graph."""


@dataclass
class Remembered:
    """What came of one message."""

    id: str
    statements: list[StatementRef] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    """Why each thing that was proposed is not in the graph."""
    notices: list[str] = field(default_factory=list)
    """Names that were matched to another spelling, and times that could not be read."""
    error: str | None = None
    """Why it has not been extracted, if it should have been. It is stored all the same."""


class Acceptance:
    """Everything is learned at the message's time, and has the message as its source."""

    def __init__(self, writer: Writer, said: Claim, report: Remembered) -> None:
        self._writer = writer
        self._message = message_of(said)
        self._at = said.learned_at
        self._report = report
        self._text = _squeezed(self._message.text)

    def accept(self, proposal: Proposal) -> None:
        try:
            with self._writer.tx.savepoint():
                notices = self._write(proposal)
                scene = self._writer.scene(self._at)
                [version] = scene.statements(self._writer.last_id())
        except Error as error:
            self._writer.binder.forget()
            self._report.dropped.append(f"{quoted(proposal.quote)}: {error}")
        else:
            self._report.notices += notices
            self._report.statements.append(StatementRef(version.id, scene.text(version)))

    def _write(self, proposal: Proposal) -> list[str]:
        from hitherto.extractors.resolution import match_spelling

        if not proposal.quote.strip() or _squeezed(proposal.quote) not in self._text:
            raise InvalidError("the message does not say this")
        if checked_importance(proposal.importance) < GATE:
            raise InvalidError(f"its importance, {proposal.importance}, is below {GATE}")
        notices: list[str] = []
        draft = self._draft(proposal)
        stamp = Stamp(self._at, Origin(self._message.id, quote=proposal.quote))
        for _, mention in draft.mentions:
            self._writer.declare_type(mention.type, stamp)
            if match := match_spelling(
                self._writer, mention, Stamp(self._at, Origin(self._message.id))
            ):
                took = f"took {quoted(mention.name)} to be {quoted(match.entity)}"
                notices.append(f"{took} (score {match.score:.2f})")
        timing = self._timing(proposal, draft, notices)
        self._writer.assert_(
            draft, stamp, timing, None, proposal.status, importance=proposal.importance
        )
        return notices

    def _draft(self, proposal: Proposal) -> Draft:
        tx = self._writer.tx
        if proposal.predicate is None:
            draft = own_draft(proposal.label or "", proposal.kind)
        else:
            predicate = tx.ontology.predicate(proposal.predicate)
            fillers = dict(proposal.fillers)
            for name, given in fillers.items():
                if predicate.role(name).type == "date" and isinstance(given, str):
                    fillers[name] = relative_dates.resolve(given, self._at, tx.zone) or given
            draft = predicate.draft(fillers, tx.zone, self._at)
        return replace(draft, mentions=tuple((role, self._spoken(m)) for role, m in draft.mentions))

    def _spoken(self, mention: Mention) -> Mention:
        if name_key(mention.name or "") not in SELF:
            return mention
        return replace(mention, name=self._message.speaker or self._message.role.title())

    def _timing(self, proposal: Proposal, draft: Draft, notices: list[str]) -> Timing:
        def period(wording: str | None, tense: relative_dates.Tense) -> Period | None:
            found = (
                relative_dates.resolve(wording, self._at, self._writer.tx.zone, tense)
                if wording
                else None
            )
            if wording and not found:
                notices.append(f"could not tell when {quoted(wording)} is")
            return found

        planned = proposal.status == "planned"
        start = period(proposal.start, "future" if planned else "past")
        end = period(proposal.end, "past" if proposal.over and not planned else "future")
        if end:
            return Timing(start, end, "until")
        if draft.kind == "event":
            return Timing(start, None, "on" if start else None)
        return Timing(start, None, "unknown" if proposal.over else None)


def _squeezed(text: str) -> str:
    return " ".join(name_key(text).replace("\u2019", "'").split())
