"""What is left of a statement's history once some of its claims are erased."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field

from msgspec import UNSET
from msgspec.structs import replace

from hitherto.graph.reading.fields import bound
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims import bodies
from hitherto.ontology.claims.bodies import edition_of, stem
from hitherto.ontology.claims.claim import Claim, Origin
from hitherto.ontology.claims.content import DEFAULT_CONFIDENCE, DEFAULT_IMPORTANCE
from hitherto.ontology.fold.feeds import is_withdrawn, withdrawal_key
from hitherto.ontology.fold.rows import Support
from hitherto.ontology.time.validity import Timing, Validity
from hitherto.store.lookups import SUPPORTS_BY_STEM
from hitherto.store.port import Reader


def statements_of(reader: Reader, space: str, claims: Iterable[Claim]) -> dict[int, str]:
    """By sequence number, the statement that each claim on one last stood behind, or named.

    What is withdrawn is part of no statement's story.
    """
    said = [(c, c.body) for c in claims if isinstance(c.body, bodies.StatementBody)]
    withdrawn = {withdrawal_key(c, body) for c, body in said if isinstance(body, bodies.Withdraw)}
    ids = {c.seq: body.id for c, body in said if not is_withdrawn(c, body, withdrawn)}
    supports = reader.rows(SUPPORTS_BY_STEM, space, set(map(stem, ids.values())))
    return ids | last_statements(support for support in supports if support.seq in ids)


def last_statements(supports: Iterable[Support]) -> dict[int, str]:
    """By sequence number, the statement that each of some supports' claims last stood behind."""
    in_order = sorted(supports, key=lambda support: support.learned_at)
    return {support.seq: support.statement for support in in_order if support.statement}


@dataclass
class HistoryMender:
    """Takes the claims that name what is erased, or come from it, out of statements' histories."""

    writer: Writer
    sources: Container[str | None]
    mentions_erased: Callable[[Claim], bool]
    in_force: Container[int]
    """The sequence numbers of the claims that stand behind a statement, and are not skipped."""
    stranded: list[Claim] = field(default_factory=list)
    """The claims from elsewhere that go, as only an erased source had asserted what they amend."""

    def repaired(self, id: str, history: list[Claim]) -> Iterator[Claim]:
        """What is left of one statement's claims, made to tell the rest of its history truly."""
        asserted = damaged = corrected_away = False
        for claim in history:
            body = claim.body
            if claim.origin.source in self.sources:
                damaged = True
            elif self.mentions_erased(claim):
                corrects = isinstance(body, bodies.Correct) or getattr(body, "named", False)
                if asserted and corrects and not edition_of(body):
                    origin = Origin(claim.origin.source)
                    yield replace(claim, body=bodies.Retract(id), origin=origin)
                    asserted = False
                damaged, corrected_away = True, not asserted
            elif asserted or not damaged or edition_of(body):
                asserted = asserted or isinstance(body, bodies.Assert)
                yield claim
            elif isinstance(body, bodies.Assert):
                asserted = True
                yield replace(claim, body=replace(body, id=id))  # later claims name it by this id
            elif isinstance(body, bodies.Correct) and body.content and corrected_away:
                for restated in self._restated(id, claim):
                    asserted = True
                    yield restated
            elif not corrected_away and claim.seq in self.in_force:
                if alone := self._in_its_own_words(id, claim):
                    asserted = True
                    yield alone
                else:
                    self.stranded.append(claim)

    def _in_its_own_words(self, id: str, claim: Claim) -> Claim | None:
        """A correction that gives a whole statement, as an assertion of just what it gives.

        It takes only the status from what it corrected, since without that a denial would affirm.
        """
        body, now = claim.body, claim.learned_at
        if not (isinstance(body, bodies.Correct) and body.content):
            return None
        for version in self.writer.view(now).statements(id):
            if timing := _own_timing(body, version.validity, now):
                content = replace(body.content, status=version.content.status)
                confidence = DEFAULT_CONFIDENCE if body.confidence is None else body.confidence
                qualities = confidence, body.importance or DEFAULT_IMPORTANCE
                return replace(claim, body=bodies.Assert(id, content, timing, True, *qualities))
        return None

    def _restated(self, id: str, correction: Claim) -> Iterator[Claim]:
        """A correction from an erased entity to another, as an assertion that stands alone."""
        assert isinstance(correction.body, bodies.Correct) and correction.body.content
        view = self.writer.view(correction.learned_at)
        for version in view.statements(id):
            validity = version.validity
            start, end = bound(view, validity.valid_from), bound(view, validity.valid_to)
            if validity.ended is None or validity.ended == "superseded":
                timing = Timing(start, None, "on" if validity.momentary and start else None)
            else:
                timing = Timing(start, end, validity.ended)
            content = replace(correction.body.content, status=version.content.status)
            body = bodies.Assert(id, content, timing, True, version.confidence, version.importance)
            yield replace(correction, body=body)


def _own_timing(correction: bodies.Correct, validity: Validity, now: int) -> Timing | None:
    """The dates that a correction gives, unless they would make it hold when it did not.

    With no start it says that it has begun, and with no end that it still holds.
    """
    start = correction.start or None
    if start is None and validity.start_min > now:
        return None
    if correction.ending is not UNSET:
        return Timing(start, correction.end, correction.ending)
    closed_by_rule = start is not None and validity.ended == "superseded"
    is_over = validity.end_max <= now and not validity.momentary and not closed_by_rule
    return Timing(start, None, "unknown" if is_over else None)


def without_loose_ends(kept: list[Claim]) -> list[Claim]:
    """The claims, less those that speak of a row or an assertion that none of them makes."""
    listed = {c.body.id for c in kept if isinstance(c.body, bodies.Assert) and c.body.edition}
    kept = [c for c in kept if not isinstance(c.body, bodies.Absent) or c.body.id in listed]
    said = {c.body.id for c in kept if isinstance(c.body, bodies.Assert | bodies.End)}
    return [c for c in kept if not isinstance(c.body, bodies.Withdraw) or c.body.id in said]
