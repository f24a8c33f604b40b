"""The truth that each row carries: whether it holds, for every period that is asked about.

For one question it is a `Truth`. For a series it has such a pair of bits for each period, so that
one pass answers them all. Either way, `&` is "and" and `|` is "or".
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hitherto.graph.query_tree import Context, Series
from hitherto.graph.reading.view import View
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.fold.spells import Spell, stretches
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.period import Period
from hitherto.ontology.time.validity import Truth, Validity
from hitherto.store.port import Filter


class Truths:
    """Works out and combines the truths of the rows of one question."""

    def __init__(
        self, count: int = 1, period: Period | None = None, near: int | None = None
    ) -> None:
        """The first `count` bits say where a row possibly holds, and the next where certainly.

        With `near`, only the statements that may hold at that instant are read.
        """
        self._near = near
        self._count = count
        self._possibly = (1 << count) - 1
        self.always = self._possibly << count | self._possibly
        self.of = (0, self._possibly, 0, self.always)
        """By `Truth`, the truth of what is so in every period."""
        self.period = period
        """The period of a series that is being answered by itself."""

    def negated(self, truth: int) -> int:
        """The truth of the opposite. What possibly holds also possibly does not."""
        return self.always ^ ((truth & self._possibly) << self._count | truth >> self._count)

    def only_certain(self, truth: int) -> int:
        """A truth without the periods in which it is only possible."""
        return truth & (truth >> self._count | ~self._possibly)

    def wherever(self, truth: int) -> int:
        """The truth that is certain in each period in which another is at least possible."""
        return truth | (truth & self._possibly) << self._count

    def filter(self, context: Context, where: Filter) -> Filter:
        """A filter for the versions that may hold, given the view's own."""
        return (
            where
            if self._near is None
            else replace(where, start_by=self._near, reach_after=self._near)
        )

    def judge(self, view: View, context: Context, versions: Sequence[Version]) -> list[int]:
        """How surely each of some statements meets the time clauses."""
        if not view.when.spans and Spell not in map(type, versions):
            return [self.always] * len(versions)
        return [self.of[truth] for truth in map(view.judge, versions)]


class SeriesTruths(Truths):
    """The truths of rows for several periods of a series at once.

    The view has no clause for the series, except that it has the last period's `known-at`.
    """

    def __init__(self, series: Series) -> None:
        super().__init__(len(series.periods))
        self.follows_validity = series.clause != "known_at"
        self._spares_events = series.clause == "as_of"
        self._lasts = [period.last for period in series.periods]
        self._reaches = self._lasts
        if series.clause == "valid_during":
            self._reaches = [period.first for period in series.periods]

    def filter(self, context: Context, where: Filter) -> Filter:
        """A filter for the versions that may hold in any of the periods."""
        if not self.follows_validity:
            return replace(where, replaced_after=self._lasts[0])
        if context.validity is not None or context.gap is not None:
            return where
        start_by = min(where.start_by, self._lasts[-1])
        return replace(
            where, start_by=start_by, reach_after=max(where.reach_after, self._reaches[0])
        )

    def judge(self, view: View, context: Context, versions: Sequence[Version]) -> list[int]:
        """How surely each of some statements meets the time clauses, in each period."""
        if self.follows_validity and context.validity is None:
            return [self._holding(view.when, version) for version in versions]
        truths = super().judge(view, context, versions)
        if self.follows_validity:
            return truths
        believed = (self._between(v.learned_at, v.replaced_at, self._lasts) for v in versions)
        return [t & (own << self._count | own) for t, own in zip(truths, believed, strict=True)]

    def runs(self, truth: int) -> Iterator[tuple[int, int, Truth]]:
        """Each run of periods with one truth: its first position, the next one, and that truth."""
        certainly = truth >> self._count
        for bits, own in (
            (certainly, Truth.CERTAINLY),
            (truth & self._possibly ^ certainly, Truth.POSSIBLY),
        ):
            while bits:
                lowest = bits & -bits
                carried = bits + lowest
                yield lowest.bit_length() - 1, (carried & -carried).bit_length() - 1, own
                bits &= carried

    def _holding(self, when: When, version: Version) -> int:
        is_event, truth = version.content.kind == "event", 0
        for validity, own in stretches(version):
            if when.spans:
                own = min(own, when.judge(validity, is_event))
            truth |= self.of[own] & self._periods_of(validity, is_event)
        return truth

    def _periods_of(self, validity: Validity, is_event: bool) -> int:
        """What `When.judge` gives for each period, found by bisection."""
        reaches = None if is_event and self._spares_events else self._reaches
        certainly = self._between(validity.start_max, validity.end_min, reaches)
        return certainly << self._count | self._between(
            validity.start_min, validity.end_max, reaches
        )

    def _between(self, start: int, end: int, reaches: list[int] | None) -> int:
        """A bit for each period that closes at `start` or later, and reaches back before `end`."""
        first = bisect_left(self._lasts, start)
        after = self._count if reaches is None else bisect_left(reaches, end)
        return (1 << after) - (1 << first) if first < after else 0


ONE_QUESTION = Truths()
