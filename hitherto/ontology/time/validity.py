"""When a statement holds: its timing as written, and the ranges that follow from it.

A statement holds at `t` when `start <= t < end`. Each bound is only known to lie in a range,
so a condition on it holds certainly, possibly or not at all.
"""

from __future__ import annotations

from enum import IntEnum
from typing import Literal

from msgspec import Struct

from hitherto.ontology.time.instants import BEGINNING, FOREVER
from hitherto.ontology.time.period import Period

Ending = Literal["until", "through", "unknown", "on"]
Ended = Literal["until", "through", "unknown", "superseded"]
Range = tuple[int, int]


class Truth(IntEnum):
    """Whether a condition holds: one bit for "possibly", and one for "certainly".

    So `and` is `min`, or `&`; and `or` is `max`, or `|`.
    """

    NO = 0
    POSSIBLY = 1
    CERTAINLY = 3

    @staticmethod
    def of(possibly: bool, certainly: bool) -> Truth:
        """The truth for two tests. `certainly` counts only where `possibly` is true."""
        return Truth.NO if not possibly else Truth.CERTAINLY if certainly else Truth.POSSIBLY

    def negated(self) -> Truth:
        """The truth of the opposite condition. What possibly holds also possibly does not."""
        return Truth.of(self is not Truth.CERTAINLY, self is Truth.NO)


class Timing(Struct, frozen=True, omit_defaults=True, gc=False):
    """The time clauses of an assertion. `on P` is a start with the ending `on`."""

    start: Period | None = None
    end: Period | None = None
    ending: Ending | None = None

    def __str__(self) -> str:
        if self.ending == "on":
            return f"on {self.start}"
        end = f"{self.ending} {self.end}" if self.end else self.ending and "until unknown"
        return " ".join(filter(None, [f"from {self.start}" if self.start else None, end]))

    def start_range(self, first_learned: int) -> Range:
        """The earliest and the latest instant at which it may have started.

        With no start, or one whose period it was learned in, it had started by `first_learned`.
        That does not narrow `on`.
        """
        if self.start is None:
            return BEGINNING, first_learned
        first, last = self.start.first, self.start.last
        had_started = first <= first_learned <= last and self.ending != "on"
        return first, first_learned if had_started else last

    def end_range(self, confirmed: int, ended_by: int) -> Range:
        """The earliest and the latest instant at which it may have ended.

        `until unknown` lies after `confirmed`, and no later than `ended_by`.
        """
        if self.end is None:
            unknown = self.ending == "unknown"
            return (min(confirmed + 1, ended_by), ended_by) if unknown else (FOREVER, FOREVER)
        if self.ending == "through":
            return self.end.last + 1, self.end.last + 1
        return self.end.first, self.end.last

    def can_hold(self, ended_by: int) -> bool:
        """Whether some choice of instants starts before it ends."""
        return self.start is None or self.start.first < self.end_range(BEGINNING, ended_by)[1]


UNDATED = Timing()


class Validity(Struct, frozen=True, array_like=True, gc=False):
    """When a statement holds: its bounds as they are shown, and the range that each lies in."""

    valid_from: str | None
    valid_to: str | None
    ended: Ended | None
    start_min: int
    start_max: int
    end_min: int
    end_max: int
    momentary: bool = False
    """It lasts one instant: the end is tied to the start."""

    @staticmethod
    def between(
        start: Range, end: Range, valid_from: str | None, valid_to: str | None, ended: Ended | None
    ) -> Validity:
        """The validity with bounds in these ranges, narrowed by `start < end`."""
        start_max, end_min = min(start[1], end[1] - 1), max(end[0], start[0] + 1)
        return Validity(valid_from, valid_to, ended, start[0], start_max, end_min, end[1])

    @staticmethod
    def moment(within: Range, text: str | None) -> Validity:
        """The validity of what lasts one instant, somewhere within a range."""
        first, last = within
        return Validity(text, text, None, first, last, first + 1, last + 1, momentary=True)

    def __str__(self) -> str:
        if self.momentary:
            return f"on {self.valid_from}" if self.valid_from else ""
        word = "through" if self.ended == "through" else "until"
        end = self.ended and f"{word} {self.valid_to or 'unknown'}"
        return " ".join(filter(None, [self.valid_from and f"from {self.valid_from}", end]))

    def before(self, other: Validity) -> Truth:
        """Whether this has ended by the time that the other starts, as it has at a handover."""
        if self.hands_over_to(other) and not other.hands_over_to(self):
            return Truth.CERTAINLY
        return Truth.of(self.end_min <= other.start_max, self.end_max <= other.start_min)

    def after(self, other: Validity) -> Truth:
        """Whether the other has ended by the time that this starts."""
        return other.before(self)

    def during(self, other: Validity) -> Truth:
        """Whether the other holds at every instant at which this does."""
        possibly = other.start_min <= self.start_max and self.end_min <= other.end_max
        if other.momentary:
            earliest = max(self.start_min, other.start_min, self.end_min - 1)
            possibly = earliest <= min(self.start_max, other.start_max)
        certainly = other.start_max <= self.start_min and self.end_max <= other.end_min
        return Truth.of(possibly, certainly)

    def overlaps(self, other: Validity) -> Truth:
        """Whether both hold at some instant. One that hands over to the other never does."""
        if self.hands_over_to(other) or other.hands_over_to(self):
            return Truth.NO
        return Truth.of(
            self.start_min < other.end_max and other.start_min < self.end_max,
            self.start_max < other.end_min and other.start_max < self.end_min,
        )

    def hands_over_to(self, other: Validity) -> bool:
        """Whether this one's end and the other's start were given as the same period."""
        if self.ended not in ("until", "superseded") or other.momentary:
            return False
        if self.valid_to is None:  # closed by an undated successor, whose start it shares
            return (self.end_min, self.end_max) == (other.start_min, other.start_max)
        # A spell is shown with its first date, though an undated part of it may be earlier.
        is_earlier = other.start_min < self.end_min and (
            other.start_min == BEGINNING or self.end_min > self.start_min + 1
        )
        return (
            self.valid_to == other.valid_from and self.end_min <= other.start_max and not is_earlier
        )
