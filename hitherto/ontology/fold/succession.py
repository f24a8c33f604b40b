"""The exclusive rule: which fact closes which, among those with the same `per` fillers."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import partial

from msgspec.structs import replace

from hitherto.ontology.fold.belief import Belief
from hitherto.ontology.time.instants import BEGINNING

# The anchor's first and last instant, when the fact was first learned, its id, and the fact.
_Rank = tuple[int, int, int, str, Belief]
# The anchor's last instant, the id, and the fact.
_Open = tuple[int, str, Belief]


class Succession:
    """Keeps each open fact's `successor` right as facts come and go.

    The lists are sorted, so a change costs what it affects, not the length of the history.
    A fact must be removed before it is changed, and added again after.
    """

    def __init__(self, touch: Callable[[Belief], None]) -> None:
        self._touch = touch
        self._link = partial(_link, touch)
        self._ranks: dict[Belief, _Rank] = {}
        self._anchored: list[_Rank] = []
        self._open: list[_Open] = []
        self._open_undated: list[_Open] = []
        self._widest = 0
        self._newest = BEGINNING

    def add(self, fact: Belief) -> None:
        """Add a fact, let it close earlier ones, and find the one that closes it.

        A fact with no anchor takes no part.
        """
        if (anchor := fact.anchor) is None:
            return
        first, last = anchor
        rank = self._ranks[fact] = _rank(fact)
        self._widest = max(self._widest, last - first)
        self._newest = max(self._newest, fact.first_learned)
        for earlier in self._within_reach(rank):
            beaten = earlier.successor is None or rank < self._ranks[earlier.successor]
            if beaten and self._closes(fact, earlier):
                self._link(earlier, fact)
        insort(self._anchored, rank)
        for facts in self._open_lists(fact):
            insort(facts, (last, fact.id, fact))
        if fact.timing.ending is None:
            self._link(fact, self._successor(fact))

    def remove(self, fact: Belief) -> None:
        """Remove a fact, and find another successor for each fact that it closed."""
        if (rank := self._ranks.get(fact)) is None:
            return
        del self._anchored[bisect_left(self._anchored, rank[:4])]
        for facts in self._open_lists(fact):
            del facts[bisect_left(facts, (rank[1], fact.id))]
        self._link(fact, None)
        orphans, fact.predecessors, fact.handover = fact.predecessors or {}, None, BEGINNING
        for orphan in orphans:
            orphan.successor = None
            self._touch(orphan)
            self._link(orphan, self._successor(orphan))
        del self._ranks[fact]

    def _open_lists(self, fact: Belief) -> list[list[_Open]]:
        """The lists of open facts that a fact belongs in: none, if it has a stated end."""
        if fact.timing.ending:
            return []
        return [self._open] if fact.timing.start else [self._open, self._open_undated]

    def _closes(self, fact: Belief, earlier: Belief) -> bool:
        """Whether the exclusive rule lets `fact` close `earlier`."""
        if fact.one == earlier.one or (fact.editions and earlier.editions):
            return False  # what editions list ends when they stop listing it
        first, last, learned, _, _ = self._ranks[fact]
        anchor = self._ranks[earlier][1]
        if anchor < first:
            return True
        contains = fact.timing.start is not None and anchor <= last
        return contains and earlier.timing.start is None and learned > earlier.first_learned

    def _within_reach(self, rank: _Rank) -> Iterator[Belief]:
        """The open facts that a new one could be the first to close."""
        first, last, _, _, fact = rank
        # Whatever lies wholly before a like fact, or before two unlike ones, is closed by them.
        barrier, seen = BEGINNING, {fact.one}
        for position in reversed(range(bisect_left(self._anchored, rank))):
            barrier, _, _, _, other = self._anchored[position]
            if other.editions and not fact.editions:
                continue  # it has left other listed facts open
            seen.add(other.one)
            if other.one == fact.one or len(seen) > 2:
                break
        else:
            barrier = BEGINNING
        yield from _anchored_in(self._open, barrier, first)
        if fact.timing.start:
            yield from _anchored_in(self._open_undated, first, last + 1)

    def _successor(self, fact: Belief) -> Belief | None:
        """The earliest fact that closes this one, if any does."""
        anchor = self._ranks[fact][1]
        may_be_contained = fact.timing.start is None and fact.first_learned < self._newest
        earliest = anchor - self._widest if may_be_contained else anchor + 1
        for position in range(bisect_left(self._anchored, (earliest,)), len(self._anchored)):
            if self._closes(other := self._anchored[position][4], fact):
                return other
        return None


class MutualSuccession:
    """The same for a rule that applies to each of a symmetric pair, as in a marriage.

    A fact has a stand-in in the `Succession` of each of the two, and the earlier of their
    successors closes it.
    """

    def __init__(self, touch: Callable[[Belief], None]) -> None:
        self._touch = touch
        self._successions: dict[Hashable, Succession] = {}
        self._stand_ins: dict[Belief, list[Belief]] = {}
        self._facts: dict[Belief, Belief] = {}
        """By stand-in."""
        self._moved: list[Belief] = []
        """The stand-ins whose successors may have changed."""

    def add(self, fact: Belief, sides: Mapping[Hashable, Hashable]) -> None:
        """Add a fact, with its fillers under `one` by those under `per`, for each way round."""
        self._stand_ins[fact] = [replace(fact, per=per, one=one) for per, one in sides.items()]
        for stand_in in self._stand_ins[fact]:
            self._facts[stand_in] = fact
            if stand_in.per not in self._successions:
                self._successions[stand_in.per] = Succession(self._moved.append)
            self._successions[stand_in.per].add(stand_in)
        self._follow()

    def remove(self, fact: Belief) -> None:
        """Remove a fact, if it has been added, and find other successors in its place."""
        if (stand_ins := self._stand_ins.pop(fact, None)) is None:
            return
        for stand_in in stand_ins:
            self._successions[stand_in.per].remove(stand_in)
            del self._facts[stand_in]
        _link(self._touch, fact, None)
        self._follow()
        fact.predecessors, fact.handover = None, BEGINNING

    def _follow(self) -> None:
        """Give each fact whose stand-ins have moved the earlier of their successors."""
        for fact in dict.fromkeys(filter(None, map(self._facts.get, self._moved))):
            closers = (self._facts[one.successor] for one in self._stand_ins[fact] if one.successor)
            _link(self._touch, fact, min(closers, key=_rank, default=None))
        self._moved.clear()


def _rank(fact: Belief) -> _Rank:
    anchor = fact.anchor
    assert anchor is not None
    return *anchor, fact.first_learned, fact.id, fact


def _link(touch: Callable[[Belief], None], fact: Belief, successor: Belief | None) -> None:
    """Set a fact's successor, and update the `handover` of the old one and the new."""
    if (old := fact.successor) is successor:
        return
    fact.successor = successor
    touch(fact)
    if old and old.predecessors:
        del old.predecessors[fact]
        if old.handover == _released(fact):
            _hand_over(touch, old, max(map(_released, old.predecessors), default=BEGINNING))
    if successor:
        if successor.predecessors is None:
            successor.predecessors = {}
        successor.predecessors[fact] = None
        _hand_over(touch, successor, max(successor.handover, _released(fact)))


def _released(fact: Belief) -> int:
    """The first instant after a fact's anchor and its last confirmation."""
    return max(_rank(fact)[1], fact.confirmed) + 1


def _hand_over(touch: Callable[[Belief], None], successor: Belief, earliest: int) -> None:
    """Set the earliest start of an undated successor, which its predecessors end at too."""
    if successor.timing.start is None and successor.handover != earliest:
        successor.handover = earliest
        for affected in (successor, *(successor.predecessors or ())):
            touch(affected)


def _anchored_in(facts: list[_Open], start: int, stop: int) -> list[Belief]:
    """The facts whose anchors end from `start` up to, but not including, `stop`."""
    found = facts[bisect_left(facts, (start,)) : bisect_left(facts, (stop,))]
    return [fact for _, _, fact in found]
