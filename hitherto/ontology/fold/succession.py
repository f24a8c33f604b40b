"""The exclusive rule: which fact closes which, among those with the same `per` fillers."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Callable, Iterator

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
        rank = self._ranks[fact] = (first, last, fact.first_learned, fact.id, fact)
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

    def _link(self, fact: Belief, successor: Belief | None) -> None:
        """Set a fact's successor, and update the `handover` of the old one and the new."""
        if (old := fact.successor) is successor:
            return
        fact.successor = successor
        self._touch(fact)
        if old and old.predecessors:
            del old.predecessors[fact]
            if old.handover == self._released(fact):
                self._hand_over(old, max(map(self._released, old.predecessors), default=BEGINNING))
        if successor:
            if successor.predecessors is None:
                successor.predecessors = {}
            successor.predecessors[fact] = None
            self._hand_over(successor, max(successor.handover, self._released(fact)))

    def _released(self, fact: Belief) -> int:
        """The first instant after a fact's anchor and its last confirmation."""
        return max(self._ranks[fact][1], fact.confirmed) + 1

    def _hand_over(self, successor: Belief, earliest: int) -> None:
        """Set the earliest start of an undated successor, which its predecessors end at too."""
        if successor.timing.start is None and successor.handover != earliest:
            successor.handover = earliest
            for affected in (successor, *(successor.predecessors or ())):
                self._touch(affected)


def _anchored_in(facts: list[_Open], start: int, stop: int) -> list[Belief]:
    """The facts whose anchors end from `start` up to, but not including, `stop`."""
    found = facts[bisect_left(facts, (start,)) : bisect_left(facts, (stop,))]
    return [fact for _, _, fact in found]
