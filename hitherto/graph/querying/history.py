"""How knowledge came to be what it is: `history`, `changes` and `why`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from hitherto.graph.expression_tree import STATEMENT_COLUMNS, StatementId
from hitherto.graph.query_tree import Cells, Pattern
from hitherto.graph.reading.fields import bound, statement_cells
from hitherto.graph.reading.links import LinkReader
from hitherto.graph.reading.patterns import Matcher
from hitherto.graph.reading.view import View
from hitherto.graph.transactions.refold import Refolder
from hitherto.graph.transactions.units import Units
from hitherto.ontology.claims import bodies
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.claims.content import Mention
from hitherto.ontology.fold.belief import Belief
from hitherto.ontology.fold.fold import Fold
from hitherto.ontology.fold.rows import Changes, Version
from hitherto.ontology.names import written_id
from hitherto.ontology.time.instants import BEGINNING, FOREVER
from hitherto.ontology.time.period import Period, instant_period
from hitherto.ontology.time.validity import Timing, Truth, Validity
from hitherto.store.lookups import VERSIONS
from hitherto.store.port import Filter

HISTORY_COLUMNS = (*STATEMENT_COLUMNS, "replaced_at", "certain")
NAME_COLUMNS = ("name", "valid_from", "valid_to")
CHANGE_COLUMNS = ("change", *STATEMENT_COLUMNS, "certain", "was_text", "was_from", "was_to")
WHY_COLUMNS = ("claim", "id", "text", "learned_at", "source", "row", "quote", "because", "skipped")


class BeliefChange(NamedTuple):
    """A new version of a statement, or the retraction of its last."""

    instant: int
    kind: str
    version: Version
    """The new one; or, for a retraction, the one that it took back."""
    replaced: Version | None


def history(view: View, target: StatementId | Pattern) -> Iterator[Cells]:
    """A row for each version of the statements named that passes the clauses, oldest first."""
    cells = statement_cells(view)
    for version in _versions(view, target):
        if _in_range(view, version.learned_at) and view.judge(version) >= view.when.least:
            *shown, certain = cells(version)
            yield *shown, replaced_at(view, version), certain


def replaced_at(view: View, version: Version) -> Period | None:
    """When a version was replaced, if that was known by the view's `known-at`."""
    return instant_period(version.replaced_at) if version.replaced_at <= view.when.known else None


def names(view: View, entity: Mention) -> Iterator[Cells]:
    """An entity's names that pass the validity clauses, oldest first."""
    for found in view.resolve(entity):
        for naming in view.entities[found.space].owners(Mention(id=found.id)):
            start = None
            for name, end in (*naming.former, (naming.name, None)):
                first, after = start.first if start else BEGINNING, end.first if end else FOREVER
                held = Validity(None, None, None, first, first, after, after)
                if view.when.judge(held, event=False):
                    yield name, start, end
                start = end


def changes(view: View, pattern: Pattern) -> Iterator[Cells]:
    """A row for each change to the statements that match, in the order in which it was learned.

    A retraction shows the version that it took back, and when.
    """
    first, last = view.when.learned_range
    # A version that began or ended in the range, with the one before it, overlaps the range.
    where = Filter(learned_by=last, replaced_after=first - 1, predicate=pattern.predicate)
    matcher = Matcher(view, pattern, status=None, where=where)
    versions = matcher.read(matcher.best())
    if pattern.predicate is not None:  # a correction may have moved a statement in or out
        ids = {(version.space, version.id) for version in versions}
        versions, where = [], replace(where, predicate=None)
        for space in view.spaces:
            own = [id for s, id in ids if s == space]
            versions += view.reader.rows(VERSIONS, space, own, where)
    found = belief_changes(versions, first, last)
    view.prefetch([change.version for change in found])
    cells, least = statement_cells(view), view.when.least
    for instant, change, version, old in found:
        view.check_time()
        fits = {v: matcher.truth_of(v) for v in (version, old) if v}
        if any(min(fit, view.judge(one)) >= least for one, fit in fits.items()):
            dated = replace(version, learned_at=instant) if version is old else version
            *shown, certain = cells(dated)
            yield change, *shown, certain and Truth.CERTAINLY in fits.values(), *_before(view, old)


def belief_changes(versions: Sequence[Version], first: int, last: int) -> list[BeliefChange]:
    """How belief in some versions' statements changed from one instant to another, in order."""
    starting = {(v.learned_at, v.id, v.space): v for v in versions}
    stopping = {(v.replaced_at, v.id, v.space): v for v in versions}
    found = []
    for key in sorted(key for key in starting.keys() | stopping.keys() if first <= key[0] <= last):
        new, old = starting.get(key), stopping.get(key)
        change = new.change if new else "retracted"
        found.append(BeliefChange(key[0], change, new or stopping[key], old))
    return found


def why(view: View, target: StatementId | Pattern) -> Iterator[Cells]:
    """A row for each claim on the statements named, and then for what closed them and links them.

    It folds each statement's unit again, because only the fold knows what it skipped, and why.
    """
    latest = {(version.space, version.id): version for version in _versions(view, target)}
    for (space, id), version in latest.items():
        refolder = Refolder(view.reader, space)
        units = Units(view.ontologies[space], refolder.merges.families)
        units.widen(view.reader, space, [id])
        bearing = refolder.bearing_on(list(units.claims.values()))
        known = [claim for claim in bearing if claim.learned_at <= view.when.known]
        fold = Fold(space, view.ontologies[space], refolder.merges)
        fold.feed(known, units.unit_of, Changes())
        own = {s.seq for s in units.supports if id in (s.statement, s.id)}
        sources = {claim.origin.source for claim in known if claim.seq in own}
        belief = fold.beliefs.by_id.get(id)
        bounding = [c for c in known if belief and _bounds_start(c, belief)][-1:]
        for claim in known:
            outcome = fold.beliefs.outcomes.get(claim.seq)
            retracts = isinstance(claim.body, bodies.RetractSource) and claim.body.source in sources
            shown = (claim.seq in own or retracts) and not isinstance(claim.body, bodies.Withdraw)
            if belief and bodies.edition_of(claim.body):  # a row may have had other facts
                shown, outcome = outcome is belief or claim in bounding, None
            if shown and _in_range(view, claim.learned_at):
                yield _claim_row(view, id, claim, outcome)
        if version.replaced_at > view.when.known:
            yield from _consequences(view, version, fold.beliefs.by_id[id])


def _bounds_start(claim: Claim, belief: Belief) -> bool:
    """Whether the claim says that the edition before a fact's first one lacks its row."""
    body, editions = claim.body, belief.editions
    if not isinstance(body, bodies.Absent) or editions is None:
        return False
    return (body.id, body.edition.date) == (editions.row, editions.before)


def _versions(view: View, target: StatementId | Pattern) -> list[Version]:
    """Every version known of the statements named, oldest first."""
    if isinstance(target, StatementId):
        versions = view.statements(target.id, ever=True)
        if not versions:
            view.notice(f"no statement {written_id('#', target.id)} is known")
        return versions
    where = Filter(learned_by=view.when.known, predicate=target.predicate)
    matcher = Matcher(view, target, status=None, where=where)
    ids = {v.id for v in matcher.read(matcher.best()) if matcher.truth_of(v) >= view.when.least}
    versions = list({v: None for id in sorted(ids) for v in view.statements(id, ever=True)})
    return sorted(versions, key=lambda version: version.learned_at)


def _in_range(view: View, learned_at: int) -> bool:
    first, last = view.when.learned_range
    return first <= learned_at <= last


def _before(view: View, old: Version | None) -> Cells:
    """The cells `was_text`, `was_from` and `was_to`, for the version that a change replaced."""
    if old is None:
        return None, None, None
    validity = old.validity
    return view.text(old), bound(view, validity.valid_from), bound(view, validity.valid_to)


def _claim_row(view: View, id: str, claim: Claim, outcome: Belief | str | None) -> Cells:
    origin = claim.origin
    return (
        *(claim.op.replace("_", " "), id, _said(view, claim), instant_period(claim.learned_at)),
        *(origin.source, origin.row, origin.quote, origin.because),
        outcome if isinstance(outcome, str) else None,
    )


def _said(view: View, claim: Claim) -> str | None:
    """What a claim said, in words, for the `text` column of `why`."""
    body = claim.body
    parts: list[Any] = []
    if isinstance(body, bodies.Assert | bodies.Correct) and body.content:
        parts.append(
            view.ontologies[claim.space].render(body.content, view.entities[claim.space].name)
        )
    match body:
        case bodies.Assert():
            parts += [str(body.timing), body.edition and f"(in the edition of {body.edition.date})"]
        case bodies.Absent():
            parts.append(f"(not in the edition of {body.edition.date})")
        case bodies.Correct():
            parts.append("from null" if body.start is None else "")
            parts += [str(Timing(body.start or None, body.end, body.ending or None))]
            parts.append("until null" if body.ending is None else "")
            values = {name: getattr(body, name) for name in ("status", "confidence", "importance")}
            parts += [f"{name} {value}" for name, value in values.items() if value is not None]
        case bodies.End():
            parts.append(f"until {body.on or 'unknown'}")
        case bodies.RetractSource():
            parts.append(body.source)
    return " ".join(filter(None, parts)) or None


def _consequences(view: View, version: Version, belief: Belief) -> Iterator[Cells]:
    """The rows of `why` for the fact that closed a statement, and for the statement's links."""
    found = []
    if belief.successor:
        successors = [s for s in view.statements(belief.successor.id) if s.space == version.space]
        found += [("closed by", successor, version.learned_at) for successor in successors]
    for link, tail, head in LinkReader(view).links(version):
        outward = tail == version or link.kind == "similar"
        other = head if tail == version else tail
        found.append((link.kind if outward else f"{link.kind} this", other, link.learned_at))
    for relation, other, learned_at in sorted(found, key=lambda f: (f[2], f[0], f[1].id)):
        text = f"{view.text(other)} {other.validity}".rstrip()
        yield relation, other.id, text, instant_period(learned_at), None, None, None, None, None
