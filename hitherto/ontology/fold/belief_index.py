"""The beliefs that are not retracted, indexed to find repeats and to apply exclusive rules."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from hitherto.ontology.claims.bodies import Assert
from hitherto.ontology.claims.content import Content
from hitherto.ontology.fold.belief import Belief
from hitherto.ontology.fold.succession import MutualSuccession, Succession
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.time.validity import UNDATED, Timing

_Group = dict[Belief, None]


class BeliefIndex:
    """Finds the belief that an assertion repeats, and lets exclusive facts close one another.

    A belief must be removed before it is changed, and added again after.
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
        self._mutual = MutualSuccession(self._touch)

    def content_key(self, content: Content) -> Hashable:
        """A key that is equal for contents that say the same, once merges are applied."""
        fillers = self._ontology.unordered(
            content.predicate, (*self._merged(content), *content.values)
        )
        return content.predicate, content.label, content.kind, content.status, fillers

    def add(self, belief: Belief) -> None:
        """Index a belief. Under an exclusive rule, it may close other facts or be closed."""
        content = belief.content
        belief.content_key = self.content_key(content)
        for group in self._groups(belief):
            group[belief] = None
        self._touch(belief)
        predicate = self._ontology.predicates.get(content.predicate)
        if predicate and predicate.one and content.status == "actual":
            sides = predicate.sides((*self._merged(content), *content.values))
            if predicate.is_two_sided:
                self._mutual.add(belief, {(predicate.id, per): one for per, one in sides.items()})
                return
            [(per, belief.one)] = sides.items()
            belief.per = predicate.id, per
            if belief.per not in self._successions:
                self._successions[belief.per] = Succession(self._touch)
            self._successions[belief.per].add(belief)

    def remove(self, belief: Belief) -> None:
        """Take a belief out of the index. The facts that it closed look for another successor."""
        if belief.per is not None:
            self._successions[belief.per].remove(belief)
            belief.per = belief.one = None
        else:
            self._mutual.remove(belief)
        for group in self._groups(belief):
            del group[belief]
        self._maybe_holding[belief.content_key].pop(belief, None)
        self._on_touch(belief)

    def repeated(self, body: Assert, now: int) -> Belief | None:
        """The belief that an assertion with no id of its own is about, if there is one."""
        content_key, timing = self.content_key(body.content), body.timing
        if timing.start or body.content.kind != "fact":
            found = list(self._by_start.get((content_key, _start(timing)), ()))
        elif timing.ending is None:
            found = self.holding(content_key, now)
        else:
            found = self._ending(content_key, timing, now)
        if len(found) < 2:
            return found[0] if found else None

        def fit(belief: Belief) -> tuple[bool, bool, int, int, str]:
            same = set(belief.content.entities) == set(body.content.entities)
            first, last = belief.start_range()
            return same, first <= now, last, belief.first_learned, belief.id

        return max(found, key=fit)

    def open_twin(self, belief: Belief) -> Belief | None:
        """Another belief that says the same as this one, if neither has ended."""
        endless = self._by_end.get((belief.content_key, _end(UNDATED)), {})
        if belief not in endless or belief.successor:
            return None
        return next((b for b in endless if b is not belief and not b.successor), None)

    def holding(self, content_key: Hashable, now: int) -> list[Belief]:
        """The beliefs with this key that have not ended by now, or were confirmed just now."""
        group = self._maybe_holding.get(content_key, {})
        for belief in list(group):
            if belief.validity().end_max <= now and (
                belief.confirmed < now or belief.timing.ending
            ):
                del group[belief]  # time only runs forward; a change to it puts it back
        return list(group)

    def _ending(self, content_key: Hashable, timing: Timing, now: int) -> list[Belief]:
        """The beliefs that an assertion with an end and no start may be about.

        Those that have that end come first, and then the open ones that it could end.
        """
        alike = list(self._by_end.get((content_key, _end(timing)), ()))
        # Two unknown ends are only sure to be the same end when they were learned together.
        same = [b for b in alike if timing.end or b.ended_by == now]
        if same:
            return same
        latest = timing.end_range(now, now)[1]
        endless = self._by_end.get((content_key, _end(UNDATED)), ())
        can_end = [belief for belief in endless if belief.start_range()[0] < latest]
        return [belief for belief in can_end if not belief.successor] or alike or can_end

    def _groups(self, belief: Belief) -> tuple[_Group, _Group]:
        content_key, timing = belief.content_key, belief.timing
        return (
            self._by_start.setdefault((content_key, _start(timing)), {}),
            self._by_end.setdefault((content_key, _end(timing)), {}),
        )

    def _touch(self, belief: Belief) -> None:
        self._maybe_holding.setdefault(belief.content_key, {})[belief] = None
        self._on_touch(belief)


def _start(timing: Timing) -> Hashable:
    return timing.start and (timing.start.first, timing.start.last, timing.ending == "on")


def _end(timing: Timing) -> Hashable:
    return timing.ending, timing.end and (timing.end.first, timing.end.last)
