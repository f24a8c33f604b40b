"""The statements that stand at a fold's instant, arranged by the rules that relate them."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from hitherto.ontology.claims.bodies import Assert
from hitherto.ontology.claims.content import Content
from hitherto.ontology.fold.belief import Belief
from hitherto.ontology.fold.succession import Succession
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.time.validity import UNDATED, Timing

_Group = dict[Belief, None]


class Register:
    """Finds the statement that an assertion repeats, and lets exclusive facts close one another.

    A statement must be taken out before it is changed, and put back after.
    """

    def __init__(
        self,
        ontology: Ontology,
        merged: Callable[[Content], tuple[tuple[str, str], ...]],
        touch: Callable[[Belief], None],
    ) -> None:
        self._ontology = ontology
        self._merged = merged
        self._on_touch = touch
        self._by_start: dict[tuple[Hashable, Hashable], _Group] = {}
        self._by_end: dict[tuple[Hashable, Hashable], _Group] = {}
        self._maybe_holding: dict[Hashable, _Group] = {}
        self._successions: dict[Hashable, Succession] = {}

    def saying(self, content: Content) -> Hashable:
        fillers = frozenset((*self._merged(content), *content.values))
        return content.predicate, content.label, content.kind, content.status, fillers

    def put(self, statement: Belief) -> None:
        content = statement.content
        statement.saying = self.saying(content)
        for group in self._groups(statement):
            group[statement] = None
        self._touch(statement)
        predicate = self._ontology.predicates.get(content.predicate)
        if predicate and predicate.one and content.status == "actual":
            per, statement.one = predicate.sides((*self._merged(content), *content.values))
            statement.per = predicate.name, per
            if statement.per not in self._successions:
                self._successions[statement.per] = Succession(self._touch)
            self._successions[statement.per].add(statement)

    def take(self, statement: Belief) -> None:
        if statement.per is not None:
            self._successions[statement.per].remove(statement)
            statement.per = statement.one = None
        for group in self._groups(statement):
            del group[statement]
        self._maybe_holding[statement.saying].pop(statement, None)
        self._on_touch(statement)

    def repeated(self, body: Assert, now: int) -> Belief | None:
        """The statement that an assertion with no id of its own is about, if there is one."""
        saying, timing = self.saying(body.content), body.timing
        if timing.start or body.content.kind != "fact":
            found = list(self._by_start.get((saying, _start(timing)), ()))
        elif timing.ending is None:
            found = self.holding(saying, now)
        else:
            found = self._ending(saying, timing, now)
        if len(found) < 2:
            return found[0] if found else None

        def fit(statement: Belief) -> tuple[bool, bool, int, int, str]:
            same = set(statement.content.entities) == set(body.content.entities)
            first, last = statement.start_range()
            return same, first <= now, last, statement.first_learned, statement.id

        return max(found, key=fit)

    def open_twin(self, statement: Belief) -> Belief | None:
        """Another statement that says the same, if neither has ended."""
        endless = self._by_end.get((statement.saying, _end(UNDATED)), {})
        if statement not in endless or statement.successor:
            return None
        return next((s for s in endless if s is not statement and not s.successor), None)

    def holding(self, saying: Hashable, now: int) -> list[Belief]:
        """Those that have not ended by now, or that this very instant has confirmed."""
        group = self._maybe_holding.get(saying, {})
        for statement in list(group):
            if statement.validity().end_max <= now and (
                statement.confirmed < now or statement.timing.ending
            ):
                del group[statement]  # time only runs forward; a change to it puts it back
        return list(group)

    def _ending(self, saying: Hashable, timing: Timing, now: int) -> list[Belief]:
        alike = list(self._by_end.get((saying, _end(timing)), ()))
        # Two unknown ends are only sure to be the same end when they were learned together.
        same = [s for s in alike if timing.end or s.ended_by == now]
        if same:
            return same
        latest = timing.end_range(now, now)[1]
        endless = self._by_end.get((saying, _end(UNDATED)), ())
        can_end = [statement for statement in endless if statement.start_range()[0] < latest]
        return [statement for statement in can_end if not statement.successor] or alike or can_end

    def _groups(self, statement: Belief) -> tuple[_Group, _Group]:
        saying, timing = statement.saying, statement.timing
        return (
            self._by_start.setdefault((saying, _start(timing)), {}),
            self._by_end.setdefault((saying, _end(timing)), {}),
        )

    def _touch(self, statement: Belief) -> None:
        self._maybe_holding.setdefault(statement.saying, {})[statement] = None
        self._on_touch(statement)


def _start(timing: Timing) -> Hashable:
    return timing.start and (timing.start.first, timing.start.last, timing.ending == "on")


def _end(timing: Timing) -> Hashable:
    return timing.ending, timing.end and (timing.end.first, timing.end.last)
