"""`conflicts`: facts that break a rule, that sources disagree on, or that are said twice."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from msgspec import UNSET

from hitherto.errors import quoted
from hitherto.graph.query_tree import Cells, Pattern
from hitherto.graph.querying.operators.intervals import Intervals
from hitherto.graph.reading.ordering import LARGEST_BATCH
from hitherto.graph.reading.patterns import Matcher
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.bodies import Assert, Correct, End
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.comparison import compared_alike
from hitherto.ontology.time.instants import BEGINNING, FOREVER
from hitherto.ontology.time.period import Period
from hitherto.ontology.time.validity import Timing, Truth

COLUMNS = ("id", "text", "other_id", "other_text", "certain", "kind", "detail")
KINDS = ("rule", "dates", "overlap")


class _Conflict(NamedTuple):
    first: Version
    second: Version
    detail: str
    truth: Truth = Truth.CERTAINLY


def conflicts(view: View, kinds: Collection[str] = KINDS) -> Iterator[Cells]:
    """A row for each conflict of some kinds. Its statements must pass the time clauses.

    Of a pair, the earlier fact comes first.
    """
    if "rule" in kinds:
        yield from _rows(view, "rule", _broken_rules(view))
    if "dates" in kinds or "overlap" in kinds:
        statements = Matcher(view, Pattern(None), status=None).statements()
        if "dates" in kinds:
            yield from _rows(view, "dates", _disputed_ends(view, statements))
        if "overlap" in kinds:
            yield from _rows(view, "overlap", _said_twice(view, statements))


def first_breach(view: View, predicate: str) -> tuple[Version, Version] | None:
    """Two of a predicate's facts that certainly break its exclusive rule, if any do."""
    return next(((one.first, one.second) for one in _broken_rules(view, predicate)), None)


def _rows(view: View, kind: str, found: Iterator[_Conflict]) -> Iterator[Cells]:
    for first, second, detail, own in found:
        if (truth := min(own, view.judge(first), view.judge(second))) >= view.when.least:
            texts = first.id, view.text(first), second.id, view.text(second)
            yield *texts, truth is Truth.CERTAINLY, kind, detail


def _broken_rules(view: View, only: str | None = None) -> Iterator[_Conflict]:
    """The facts with the same `per` and another `one` that certainly overlap, in pairs."""
    rules = {p: None for own in view.ontologies.values() for p in own.predicates.values() if p.one}
    for predicate in sorted((p for p in rules if only in (None, p.id)), key=lambda p: p.name):
        groups: dict[Hashable, dict[Version, Hashable]] = {}
        for version in Matcher(view, Pattern(predicate.id), "actual").statements():
            if view.ontologies[version.space].predicates[predicate.id] is predicate:
                fillers = *view.participants(version), *version.content.values
                for per, one in predicate.sides(fillers).items():
                    groups.setdefault((version.space, per), {})[version] = one
        seen: set[tuple[Version, Version]] = set()
        for group in groups.values():
            for first, second in (
                _overlapping(view, list(group)) if len({*group.values()}) > 1 else ()
            ):
                if group[first] != group[second] and (first, second) not in seen:
                    seen.add((first, second))
                    yield _Conflict(first, second, predicate.exclusive_rule)


def _said_twice(view: View, statements: Sequence[Version]) -> Iterator[_Conflict]:
    """The facts with generated ids and the same content that certainly overlap, in pairs."""
    groups: dict[Hashable, list[Version]] = {}
    for version in statements:
        if (version.content.kind, version.content.status) == ("fact", "actual"):
            groups.setdefault(view.content_key(version), []).append(version)
    suspects = [g for g in groups.values() if len(g) > 1 and any(_overlapping(view, g))]
    named = {
        version
        for version, claims in _claims(view, [one for group in suspects for one in group], 1)
        if any(isinstance(claim.body, Assert) and claim.body.named for claim in claims)
    }
    for group in suspects:
        for first, second in _overlapping(view, [one for one in group if one not in named]):
            dates = (str(one.validity) or "with no dates" for one in (first, second))
            yield _Conflict(first, second, ", and again ".join(dates))


def _overlapping(view: View, versions: list[Version]) -> Iterator[tuple[Version, Version]]:
    """The pairs of some statements that certainly overlap."""
    spans = [(one.validity.start_min, one.validity.end_max) for one in versions]
    positions = Intervals(range(len(versions)), spans)
    for position, version in enumerate(versions):
        view.check_time()
        for other in (versions[n] for n in positions.near(*spans[position]) if n > position):
            if version.validity.overlaps(other.validity) is Truth.CERTAINLY:
                yield version, other


def _disputed_ends(view: View, statements: Sequence[Version]) -> Iterator[_Conflict]:
    """The statements for which two sources have asserted different ends, and nobody has settled it.

    Ends that overlap, such as 2022 and 2022-06, only may differ.
    """
    for version, claims in _claims(view, [one for one in statements if one.validity.ended], 2):
        said, unsettled = _ends_by_source(claims)
        disputes = [
            (_differ(said[a], said[b]), a, b)
            for a, b in combinations(said, 2)
            if a in unsettled or b in unsettled
        ]
        truth, *sources = max(disputes, key=lambda dispute: dispute[0], default=(Truth.NO, "", ""))
        if truth:
            ends = (f"{quoted(str(one))} says {said[str(one)]}" for one in sources)
            yield _Conflict(version, version, ", and ".join(ends), Truth(truth))


def _ends_by_source(claims: Sequence[Claim]) -> tuple[dict[str, Timing], set[str]]:
    """The end that each source last asserted; and those that did so since the end was settled."""
    said: dict[str, Timing] = {}
    unsettled: set[str] = set()
    for claim in claims:
        body, source = claim.body, claim.origin.source
        is_by_id = isinstance(body, Assert) and body.named and claim is not claims[0]
        if (
            is_by_id
            or isinstance(body, End)
            or (isinstance(body, Correct) and body.ending is not UNSET)
        ):
            unsettled.clear()
        if isinstance(body, Assert) and body.timing.end and source is not None:
            said[source] = Timing(None, body.timing.end, body.timing.ending)
            unsettled.update([] if is_by_id else [source])
    return said, unsettled


def _differ(a: Timing, b: Timing) -> Truth:
    """How surely two stated ends differ. `through 2021` says the same as `until 2022-01-01`."""
    one, other = (Period(*timing.end_range(BEGINNING, FOREVER), "") for timing in (a, b))
    if a.ending != b.ending and one.first == other.first:
        return Truth.NO
    return compared_alike(one, "!=", other)


def _claims(
    view: View, statements: Sequence[Version], fewest: int
) -> Iterator[tuple[Version, list[Claim]]]:
    """Each of some statements that has so many claims behind it, with those, oldest first."""
    for start in range(0, len(statements), LARGEST_BATCH):
        view.check_time()
        view.prefetch_supports(batch := statements[start : start + LARGEST_BATCH])
        behind = [(one, own) for one in batch if len(own := view.supports(one)) >= fewest]
        claims: dict[tuple[str, int], Claim] = {}
        for space in view.spaces:
            seqs = [support.seq for one, own in behind if one.space == space for support in own]
            claims |= {(space, claim.seq): claim for claim in view.reader.claims(space, seqs)}
        for version, supports in behind:
            yield version, [claims[version.space, support.seq] for support in supports]
