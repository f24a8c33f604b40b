"""The time clauses of a question, as integer comparisons.

The comparisons use `&` and `|`, so they judge one row or whole numpy columns alike.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from hitherto.ontology.time.instants import BEGINNING, LATEST, instant_text
from hitherto.ontology.time.period import Period
from hitherto.ontology.time.validity import Truth, Validity

WINDOW_CLAUSES = ("valid_during", "valid_throughout")
VALIDITY_CLAUSES = ("as_of", *WINDOW_CLAUSES)
TIME_CLAUSES = (*VALIDITY_CLAUSES, "known_at", "learned_after", "learned_before", "recorded_at")


class When(Struct, frozen=True, dict=True):
    """The time clauses of a question.

    `docs/reference/valid-time.md` and `known-time.md` say what each one means.
    With `certainly`, rows that only possibly hold are left out.
    """

    as_of: Period | None = None
    valid_during: Period | None = None
    valid_throughout: Period | None = None
    known_at: Period | None = None
    learned_after: Period | None = None
    learned_before: Period | None = None
    recorded_at: Period | None = None
    certainly: bool = False

    def __str__(self) -> str:
        return " ".join(clause for clause, _ in self.explained())

    def within(self, outer: When) -> When:
        """These clauses, overridden by every clause that the outer one gives."""
        periods = {name: p for name in TIME_CLAUSES if (p := getattr(outer, name))}
        return replace(self, **periods, certainly=self.certainly or outer.certainly)

    def under(self, pinned: When) -> When:
        """These clauses, with the pinned `as-of` and `known-at` for a clock that has none."""
        if pinned.as_of is None and pinned.known_at is None:
            return self
        as_of = self.as_of if self.spans else pinned.as_of
        return replace(self, as_of=as_of, known_at=self.known_at or pinned.known_at)

    def with_validity(self, other: When) -> When:
        """These clauses, with the validity clauses of another in place of their own."""
        return replace(self, **{name: getattr(other, name) for name in VALIDITY_CLAUSES})

    @property
    def known(self) -> int:
        """The instant whose knowledge answers the question."""
        return self.known_at.last if self.known_at else LATEST

    @property
    def learned_range(self) -> tuple[int, int]:
        """The first and last instant at which a row may have been learned."""
        first = self.learned_after.last + 1 if self.learned_after else BEGINNING
        last = self.learned_before.first - 1 if self.learned_before else LATEST
        return first, min(last, self.known)

    @cached_property
    def spans(self) -> list[tuple[int, int, bool]]:
        """Each validity clause as `start <= a` and `b < end`, and whether events skip `b`."""
        spans = []
        if period := self.as_of:
            spans.append((period.last, period.last, True))
        if period := self.valid_during:
            spans.append((period.last, period.first, False))
        if period := self.valid_throughout:
            spans.append((period.first, period.last, False))
        return spans

    @property
    def least(self) -> Truth:
        """The weakest truth that a row of the result may have."""
        return Truth.CERTAINLY if self.certainly else Truth.POSSIBLY

    def believed(self, learned_at: Any, replaced_at: Any) -> Any:
        """Whether a row was believed at `known`, and was learned within `learned_range`."""
        first, last = self.learned_range
        return (first <= learned_at) & (learned_at <= last) & (self.known < replaced_at)

    def holds(self, validity: Any, event: Any, certainly: bool) -> Any:
        """Whether the validity clauses possibly hold; with `certainly`, whether they surely do."""
        holds = True
        for start_by, end_after, spares_events in self.spans:
            holds &= (validity.start_max if certainly else validity.start_min) <= start_by
            lasts = end_after < (validity.end_min if certainly else validity.end_max)
            holds &= (event | lasts) if spares_events else lasts
            if start_by < end_after and not certainly:
                holds &= validity.momentary == 0
        return holds

    def judge(self, validity: Validity, event: bool) -> Truth:
        """How surely one statement meets the validity clauses."""
        if self.holds(validity, event, certainly=True):
            return Truth.CERTAINLY
        return Truth.POSSIBLY if self.holds(validity, event, certainly=False) else Truth.NO

    def explained(self) -> Iterator[tuple[str, str]]:
        """Each clause as written, and what it keeps, with its exact instants."""
        meanings = {
            "as_of": "facts that hold, and events that had begun, at {last}",
            "valid_during": "what holds at some instant from {first} to {last}",
            "valid_throughout": "what holds at every instant from {first} to {last}",
            "known_at": "only claims learned by {last}",
            "learned_after": "versions learned after {last}",
            "learned_before": "versions learned before {first}",
            "recorded_at": "only claims recorded by {last}",
        }
        for name, meaning in meanings.items():
            if period := getattr(self, name):
                first = "the beginning" if period.first == BEGINNING else instant_text(period.first)
                last = "forever" if period.last == LATEST else instant_text(period.last)
                yield f"{name.replace('_', '-')} {period}", meaning.format(first=first, last=last)
        if self.certainly:
            yield "certainly", "only rows that hold for every choice of imprecise bounds"
