"""Spells: statements that are worked out from others when a question is asked, and never stored."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from datetime import tzinfo
from itertools import combinations, product
from operator import attrgetter
from typing import TypeVar

from msgspec.structs import replace

from hitherto.ontology.claims.content import DEFAULT_CONFIDENCE, DEFAULT_IMPORTANCE, Content
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.schema.label import Label
from hitherto.ontology.time import spans
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.instants import BEGINNING, FOREVER
from hitherto.ontology.time.period import Period
from hitherto.ontology.time.validity import Truth, Validity

Stretch = tuple[Validity, Truth]
"""A time for which something holds, and how surely it holds then."""

V = TypeVar("V", bound=Version)

_NO, _CERTAINLY = Truth.NO, Truth.CERTAINLY  # quicker to reach than an enum's members
_NOTHING = Content()


class Spell(Version, frozen=True, eq=False):
    """A derived fact, or the tenure that `continuous` makes of several statements."""

    doubts: tuple[Stretch, ...] = ()
    """Its stretches, unless it surely holds for the whole of its validity."""
    premises: tuple[Version, ...] = ()
    """The statements from all of which it follows."""
    alternatives: tuple[Version, ...] = ()
    """The statements that it joins, each of which makes it hold for a while."""
    wording: Label | None = None
    """The label of the rule that derives it."""
    resumes_after: int = BEGINNING
    """What ends by this instant is surely broken off from it, even if their dates overlap."""

    def __eq__(self, other: object) -> bool:
        """Equal spells say the same of the same time, however each was derived."""
        return isinstance(other, Spell) and self._identity() == other._identity()

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[object, ...]:
        return self.space, self.content, self.validity, self.doubts


def derived(
    space: str,
    content: Content,
    stretch: Stretch,
    premises: Sequence[Version] = (),
    wording: Label | None = None,
    bounding: Sequence[Version] = (),
) -> Spell:
    """The spell that follows from some statements. It is learned when the last of them was.

    `bounding` are the statements, and the absences, that its stretch is common to.
    """
    learned, recorded, confidence = BEGINNING, BEGINNING, DEFAULT_CONFIDENCE
    for premise in premises:
        learned, recorded = max(learned, premise.learned_at), max(recorded, premise.recorded_at)
        confidence = min(confidence, premise.confidence)
    validity, truth = stretch
    return Spell(
        *(space, learned, FOREVER, "", content, validity),
        *(confidence, DEFAULT_IMPORTANCE, recorded, "asserted"),
        *(() if truth == Truth.CERTAINLY else (stretch,), tuple(premises), (), wording),
        resumes_after=max(map(_resumes_after, bounding), default=BEGINNING),
    )


def stretches(version: Version) -> tuple[Stretch, ...]:
    """The times for which a statement holds. They may overlap, and then the surer one counts."""
    if isinstance(version, Spell) and version.doubts:
        return version.doubts
    return ((version.validity, Truth.CERTAINLY),)


def judged(when: When, version: Version) -> Truth:
    """How surely a statement, stored or not, meets the validity clauses."""
    is_event = version.content.kind == "event"
    if isinstance(version, Spell) and version.doubts:
        return max(min(truth, when.judge(own, is_event)) for own, truth in version.doubts)
    return when.judge(version.validity, is_event)


def merged(versions: Sequence[Version], doubts: Sequence[Stretch] = ()) -> Spell:
    """One spell that says what the first of some statements does, for as long as they span."""
    first, validity = versions[0], spans.joined([version.validity for version in versions])
    return Spell(
        *(first.space, max(version.learned_at for version in versions), FOREVER),
        *(first.id, first.content, validity),
        confidence=min(version.confidence for version in versions),
        importance=first.importance,
        recorded_at=max(version.recorded_at for version in versions),
        change=first.change,
        doubts=tuple(doubts),
        alternatives=tuple(versions),
        wording=first.wording if isinstance(first, Spell) else None,
        resumes_after=min(map(_resumes_after, versions)),
    )


def runs(versions: Iterable[V], least: Truth, gap: int = 0) -> Iterator[list[V]]:
    """Split statements, in order of start, wherever they meet less surely than `least`."""
    for first, *rest in spans.runs(versions, attrgetter("validity"), least, gap):
        run, reach = [first], first.validity.end_max
        for version in rest:
            if not gap and reach <= _resumes_after(version):
                yield run
                run = []
            run.append(version)
            reach = max(reach, version.validity.end_max)
        yield run


def spells(versions: Sequence[Version], gap: int = 0) -> Iterator[Version]:
    """Join the statements that may overlap, hand over, or be no more than `gap` apart.

    A spell is sure of no seam that may be a break, and of no time that only a doubtful one covers.
    """
    for run in runs(versions, Truth.POSSIBLY, gap):
        if len(run) == 1:
            yield run[0]
            continue
        whole = merged(run)
        sure = [own for one in run for own, truth in stretches(one) if truth == Truth.CERTAINLY]
        sure = spans.unbroken(sure, Truth.CERTAINLY, gap)
        validity = spans.widened(whole.validity, spans.joined(sure)) if sure else whole.validity
        doubts = [(validity, Truth.POSSIBLY), *((own, Truth.CERTAINLY) for own in sure)]
        yield replace(whole, validity=validity, doubts=() if sure == [validity] else tuple(doubts))


def absences(cuts: Sequence[Stretch], zone: tzinfo) -> list[Spell]:
    """The times at which none of some stretches holds, as spells that say nothing."""
    may_hold = (validity for validity, _ in cuts)
    holds = [validity for validity, truth in cuts if truth == Truth.CERTAINLY]
    found = dict.fromkeys(spans.gaps(holds, Truth.CERTAINLY, zone), Truth.POSSIBLY)
    found |= dict.fromkeys(spans.gaps(may_hold, Truth.POSSIBLY, zone), Truth.CERTAINLY)
    # The times on either side of a cut overlap if its own dates do, though it surely parts them.
    brief = [cut for cut in holds if cut.end_min <= cut.start_max]
    return [
        replace(
            of_time(gap, truth),
            resumes_after=max(
                (c.start_max for c in brief if c.end_min <= gap.start_min), default=BEGINNING
            ),
        )
        for gap, truth in found.items()
    ]


def of_time(validity: Validity, truth: Truth = Truth.CERTAINLY) -> Spell:
    """A spell that says nothing, and only stands for a time."""
    return derived("", _NOTHING, (validity, truth))


def shared(statements: Sequence[Version]) -> Iterator[Stretch]:
    """The stretches for which some statements all hold together.

    Intervals that overlap in pairs have an instant in common, so pairs are enough.
    """
    distinct = [one for n, one in enumerate(statements) if one not in statements[:n]]
    for chosen in product(*map(stretches, distinct)):
        validities, truth = [validity for validity, _ in chosen], Truth.CERTAINLY
        for _, own in chosen:
            truth = min(truth, own)
        for one, other in combinations(validities, 2):
            truth = min(truth, one.overlaps(other))
        if truth:
            yield spans.common(validities), truth


def coincide(statement: Version, others: Sequence[Version | None]) -> Truth:
    """How surely a statement holds at one instant with others, which do so among themselves."""
    own, truth = statement.validity, _CERTAINLY
    has_doubts = type(statement) is Spell and bool(statement.doubts)
    for other in others:
        if other is None:
            continue
        beside = other.validity
        if own.start_min >= beside.end_max or beside.start_min >= own.end_max:
            return _NO
        if type(other) is Spell and other.doubts:
            has_doubts = True
        elif own.start_max >= beside.end_min or beside.start_max >= own.end_min:
            truth = truth if statement == other else min(truth, own.overlaps(beside))
    if has_doubts:
        found = shared([statement, *filter(None, others)])
        return max((truth for _, truth in found), default=_NO)
    return truth


def related(a: Version, relation: str, b: Version) -> Truth:
    """How surely one statement is `before`, `after` or `during` another, or `overlaps` it."""
    if a == b:
        return Truth.of(relation in ("during", "overlaps"), True)
    if relation == "overlaps":
        return coincide(a, [b])
    if relation == "during":
        return max(min(truth, a.validity.during(own)) for own, truth in stretches(b))
    truth: Truth = getattr(a.validity, relation)(b.validity)
    return truth


def grounds(statement: Version, when: When | None = None) -> list[Version]:
    """The stored statements that one derivation of a statement rests on, each once.

    It is the derivation that best meets the validity clauses. Its statements hold at one instant.
    """
    when = when or When()
    while isinstance(statement, Spell) and statement.alternatives:
        statement = max(statement.alternatives, key=lambda one: judged(when, one))
    validity, window = statement.validity, when.valid_during or when.valid_throughout
    instant = min(max(validity.start_max, window.first), window.last) if window else None
    then = when.as_of or _instant(validity.start_max if instant is None else instant)
    found: dict[Version, None] = {}
    stack, seen, at = [statement], set(), When(as_of=then)
    while stack:
        if not isinstance(one := stack.pop(), Spell):
            found[one] = None
        elif id(one) not in seen:
            seen.add(id(one))
            best = sorted(one.alternatives, key=lambda other: -judged(at, other))[:1]
            stack += best or reversed(one.premises)
    return list(found)


def _resumes_after(version: Version) -> int:
    return version.resumes_after if isinstance(version, Spell) else BEGINNING


def _instant(instant: int) -> Period:
    return Period(instant, instant, "")
