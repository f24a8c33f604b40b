"""Finding the few statements of a long unit that one more claim can change.

It applies where every statement has a stated start that never changes, as in a dated history. A
fact is then closed by the earliest of the later, unlike facts that are known, whatever else there
is. So its versions follow from its own claims and those of the facts that are ever that one.
"""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from operator import attrgetter
from typing import NamedTuple

from msgspec import UNSET, Struct

from hitherto.ontology.claims.bodies import Assert, Correct, End, Retract
from hitherto.ontology.claims.claim import Claim, fold_order
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.time.instants import FOREVER

_RANK = attrgetter("rank")
_NEVER = FOREVER, 0


class _Statement(Struct, eq=False):
    id: str
    rank: tuple[int, int, int, str]
    """As `Succession` orders facts: its start's first and last instant, when learned, its id."""
    order: tuple[int, int]
    """That of its first claim in the fold."""
    one: Hashable
    """Its fillers under `one`; None if it takes no part in an exclusive rule."""
    claims: list[Claim]
    is_retracted: bool = False
    may_end_itself: bool = False
    """A claim ends it at an unknown time, unless a successor has. That touches those it closes."""


class Replay(NamedTuple):
    """The claims to fold, and the statements whose rows that gives as the whole unit would."""

    claims: list[Claim]
    changed: dict[str, list[Claim]]
    """By id, with their own claims. No other statement's rows change."""


class LongUnit:
    """The statements of one unit, by start.

    No merge or retracted source may bear on it, and its predicate may not be symmetric.
    """

    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology
        self._by_id: dict[str, _Statement] = {}
        self._by_saying: dict[Hashable, _Statement] = {}
        self._ranked: list[_Statement] = []
        self._widest = 0
        self._budget = 0
        """How many more facts may be looked at, before folding all of them would be quicker."""

    @staticmethod
    def of(
        ontology: Ontology, claims: Iterable[Claim], statements: Mapping[int, str]
    ) -> LongUnit | None:
        """The unit of some claims, given each one's statement by `seq`; None unless so dated."""
        unit = LongUnit(ontology)
        for claim in sorted(claims, key=fold_order):
            statement = unit._take(claim, statements.get(claim.seq))
            if statement is None or statement.id != statements.get(claim.seq):
                return None
        unit._ranked = sorted((s for s in unit._by_id.values() if s.one is not None), key=_RANK)
        return unit

    def __contains__(self, id: str) -> bool:
        return id in self._by_id

    def add(self, claim: Claim) -> Replay | None:
        """Take in a claim, and say what to fold again. None means all, and this is then spent."""
        if (subject := self._take(claim, None)) is None:
            return None
        changed = needed = {subject: None}
        if subject.one is not None:
            if len(subject.claims) == 1:
                insort(self._ranked, subject, key=_RANK)
            self._budget = 8 * len(self._ranked) + 1000
            changed = self._reached([subject], self._closed_by)
            needed = self._reached(changed, self._closers)
            if self._budget < 0:
                return None
        claims = sorted((claim for one in needed for claim in one.claims), key=fold_order)
        return Replay(claims, {one.id: one.claims for one in changed})

    def _take(self, claim: Claim, stored_as: str | None) -> _Statement | None:
        """Give a claim to its statement, and return that; None if it might move or divide one."""
        body, statement = claim.body, None
        if claim.origin.said_at is not None:
            return None
        if isinstance(body, Assert) and body.timing.start and not body.edition:
            content, start = body.content, body.timing.start
            fillers = *content.entities, *content.values
            saying = content.predicate, content.status, frozenset(fillers), start.first, start.last
            if (statement := self._by_saying.get(saying)) is None and body.id not in self._by_id:
                rule = self._ontology.predicates.get(content.predicate)
                if rule and rule.pair:
                    return None
                one = None
                if rule and rule.one and content.status == "actual":
                    [one] = rule.sides(fillers).values()
                rank = start.first, start.last, claim.learned_at, body.id
                statement = _Statement(body.id, rank, fold_order(claim), one, [claim])
                self._by_id[body.id] = self._by_saying[saying] = statement
                self._widest = max(self._widest, start.last - start.first)
                return statement if content.kind == "fact" else None
            if body.named or (statement and statement.is_retracted):
                return None
        elif isinstance(body, End | Retract) or (
            isinstance(body, Correct) and not (body.content or body.status) and body.start is UNSET
        ):
            statement = self._by_id.get(stored_as or body.id)
        if statement is None or fold_order(claim) < statement.order:
            return None
        if isinstance(body, Retract):
            statement.is_retracted = True
            if any(fold_order(other) > fold_order(claim) for other in statement.claims):
                return None
        is_unknown = isinstance(body, Assert) and body.timing.ending == "unknown"
        statement.may_end_itself |= is_unknown or (isinstance(body, End) and body.on is None)
        statement.claims.append(claim)
        return statement

    def _reached(
        self, facts: Iterable[_Statement], step: Callable[[_Statement], Iterable[_Statement]]
    ) -> dict[_Statement, None]:
        """Some facts and those a step away. It goes on from any of those that may end itself."""
        reached = dict.fromkeys(queue := list(facts))
        for fact in queue:
            for other in step(fact) if self._budget >= 0 else ():
                queue += [other] if other.may_end_itself and other not in reached else []
                reached[other] = None
        return reached

    def _closed_by(self, subject: _Statement) -> Iterator[_Statement]:
        """The earlier facts that a fact may close at some time: no nearer one was known by then."""
        nearer: list[_Statement] = []  # the first known of those passed, of two unlike kinds
        for place in reversed(range(bisect_left(self._ranked, subject.rank, key=_RANK))):
            fact = self._ranked[place]
            self._budget -= 1
            first = fact.rank[0]
            if len(nearer) == 2 and all(
                other.order < subject.order and first + self._widest < other.rank[0]
                for other in nearer
            ):
                return
            met = max(fact.order, subject.order)
            if _closes(subject, fact) and not any(
                o.order < met and _closes(o, fact) for o in nearer
            ):
                yield fact
            if not fact.is_retracted and not all(
                o.order < subject.order for o in nearer[1:] or [subject]
            ):
                earliest, *others = sorted([*nearer, fact], key=attrgetter("order"))
                nearer = [earliest, *[other for other in others if other.one != earliest.one][:1]]

    def _closers(self, fact: _Statement) -> Iterator[_Statement]:
        """The later facts that may close a fact at some time: each was known before any nearer."""
        earliest, ranked = _NEVER, self._ranked
        for place in range(bisect_left(ranked, (fact.rank[1] + 1,), key=_RANK), len(ranked)):
            self._budget -= 1
            if (other := ranked[place]).order < earliest and other.one != fact.one:
                yield other
                earliest = earliest if other.is_retracted else other.order
                if earliest < fact.order:
                    return


def _closes(later: _Statement, fact: _Statement) -> bool:
    """Whether one fact closes another, unless an earlier one does."""
    return later.one != fact.one and fact.rank[1] < later.rank[0]
