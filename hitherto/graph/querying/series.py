"""`each`: answering a `find` for every period of a series, in as few passes as can be.

One pass answers a run of periods, since each row has a truth for each. It reads names as they were
in the last of them. So where a name or a merge that it has read differs before some period, the
earlier periods get another pass.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import repeat
from operator import add, itemgetter
from typing import Any

from msgspec.structs import replace

from hitherto.graph.expression_tree import (
    CERTAIN,
    PERIOD,
    REPEAT,
    Aggregate,
    Expression,
    Field,
    Shape,
    fields_in,
    walk,
)
from hitherto.graph.query_tree import Cells, Find, Pattern, Series
from hitherto.graph.querying.aggregates import columns_of, period_keys
from hitherto.graph.querying.expressions.compiler import Getter
from hitherto.graph.querying.finding import Plan
from hitherto.graph.querying.operators.base import Batch, in_pieces
from hitherto.graph.querying.operators.truths import SeriesTruths, Truths
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.content import EntityRef
from hitherto.ontology.time.period import Period
from hitherto.ontology.time.validity import Truth

_AT_ONCE = 4096  # periods, whose truths take a kilobyte for each row
_ADVICE = "use a longer unit or a shorter window, or name an entity"
_Run = tuple[int, int, Cells]
"""The position of a row's first period, that of the one after its last, and the row."""


def views_of(view: View, series: Series) -> Iterator[tuple[Period, View]]:
    """Each period of a series, with the view that answers for it.

    Their notices become the given view's. Of those that names give, only the last period's do.
    """
    view.advice = _ADVICE
    for period in series.periods:
        view.check_time()
        yield period, (own := _view_at(view, series, period))
        _pass_on(own, view, is_last=period is series.periods[-1])


class SeriesPlan:
    """A `find` for each period of a series. A row is its truth, some fields, and its period."""

    def __init__(self, view: View, find: Find, shape: Shape, series: Series) -> None:
        view.advice = _ADVICE
        self._view = view
        self._find = find
        self._shape = replace(shape, limit=None)
        self._series = series
        used = {field: None for one in shape.after_where() for field in fields_in(one)}
        self._fields = [field for field in used if field not in (PERIOD, CERTAIN)]
        self._conditions = [one for group in find.group.subgroups() for one in group.conditions]
        self._conditions += [shape.where] if shape.where else []
        is_grouped = bool(shape.aggregates) or shape.distinct
        self._spans_periods = is_grouped and not _tells_apart(view, shape.keys, series.periods)
        if self._spans_periods and shape.aggregates:
            view.notice("a row here adds up several periods; return `period` for a row for each")

    @property
    def is_one_pass(self) -> bool:
        """Whether periods are answered together. They are not if more than truths differ."""
        tested = [field for condition in self._conditions for field in fields_in(condition)]
        names = {field.name for field in (*tested, *self._fields)}
        if PERIOD in tested or "certain" in names:
            return False
        patterns = list(self._find.group.patterns())
        rules = [
            (p, self._find.rules.get(p.predicate or "")) for p in patterns if isinstance(p, Pattern)
        ]
        if self._series.clause != "known_at":
            return not any(r and r.is_chain and p.context.together is not None for p, r in rules)
        is_plain = all(not (r or p.context.source) and p.context.gap is None for p, r in rules)
        return is_plain and len(rules) == len(patterns) and names.isdisjoint(("sources", "story"))

    def last_plan(self) -> Plan:
        """The plan of the pass that answers the last period, for `explain`."""
        if self.is_one_pass:
            return self._plan_together(self._series.periods[-_AT_ONCE:])[0]
        view = _view_at(self._view, self._series, last := self._series.periods[-1])
        return Plan(view, self._find, self._shape, Truths(period=last))

    def scope(self, expression: Expression) -> Getter | None:
        """The function that reads a field from one of its rows."""
        if expression == CERTAIN:
            return lambda row: row[0] == Truth.CERTAINLY
        if expression == PERIOD:
            return itemgetter(-1)
        fields: list[Expression] = [*self._fields, REPEAT]
        return itemgetter(fields.index(expression) + 1) if expression in fields else None

    def batches(self) -> Iterator[Batch]:
        """Its rows, in order of period."""
        return self._swept(self._runs()) if self.is_one_pass else self._period_by_period()

    def _period_by_period(self) -> Iterator[Batch]:
        for period, view in views_of(self._view, self._series):
            for batch in self._projected(
                Plan(view, self._find, self._shape, Truths(period=period))
            ):
                yield [(*row, period) for row in batch]

    def _runs(self) -> list[_Run]:
        """Each row that holds for a run of periods, from passes that start with the last period."""
        periods, runs = self._series.periods, list[_Run]()
        stop = len(periods)
        while stop:
            start = max(0, stop - _AT_ONCE)
            plan, view, truths = self._plan_together(periods[start:stop])
            found: list[_Run] = []
            for batch in self._projected(plan):
                for truth, *cells in batch:
                    found += [
                        (start + a, start + b, (own, *cells)) for a, b, own in truths.runs(truth)
                    ]
                self._view.check_size(len(runs) + len(found))
            changed = bisect_left(periods, self._last_change(view), key=lambda period: period.last)
            _pass_on(view, self._view, is_last=stop == len(periods))
            stop = max(start, changed)
            runs += [(max(first, stop), after, row) for first, after, row in found if after > stop]
        return runs

    def _plan_together(self, periods: tuple[Period, ...]) -> tuple[Plan, View, SeriesTruths]:
        view = _view_at(self._view, self._series, periods[-1])
        truths = SeriesTruths(Series(self._series.clause, periods))
        if truths.follows_validity:
            view = view.narrowed(replace(view.when, **{self._series.clause: None}))
        return Plan(view, self._find, self._shape, truths), view, truths

    def _last_change(self, view: View) -> int:
        """The instant since which the entities that a pass has read were as it read them."""
        spaces = view.entities.values()
        if self._series.clause == "known_at":
            return max(entities.last_revised() for entities in spaces)
        if self._series.clause == "as_of" and self._reads_names():
            return max(entities.last_renamed() for entities in spaces)
        return self._series.periods[0].first

    def _reads_names(self) -> bool:
        """Whether an entity's name may show in the answer, or decide it. A count's cannot."""
        types = {n: t for p in self._find.group.patterns() for n, t in p.types.items()}
        counts = {Aggregate("count", Field(n), one) for n in types for one in (False, True)}
        parts = (p for one in (*self._shape.after_where(), *self._conditions) for p in walk(one))
        read = (p for p in parts if isinstance(p, Aggregate | Field) and p not in counts)
        return any(
            field.name in ("name", "text", "story")
            or (field.name is None and types.get(field.variable or "") == "entity")
            for part in read
            for field in fields_in(part)
        )

    def _projected(self, plan: Plan) -> Iterator[Batch]:
        """A plan's rows, cut down to their truths and the fields that the shape reads."""
        getters: list[Getter] = [itemgetter(0), *filter(None, map(plan.scope, self._fields))]
        getters.append(plan.scope(REPEAT) or (lambda _: False))
        for batch in plan.batches():
            for piece in in_pieces(self._view, batch):
                rows = columns_of(piece, getters)
                yield self._with_last_names(rows) if self._spans_periods else rows

    def _with_last_names(self, rows: Batch) -> Batch:
        """Rows whose entities are as at the end of the series, so that each is in one group."""
        entities = self._view.entities

        def last(cell: Any) -> Any:
            return entities[cell.space].ref(cell.id) if isinstance(cell, EntityRef) else cell

        return [tuple(map(last, row)) for row in rows]

    def _swept(self, runs: list[_Run]) -> Iterator[Batch]:
        """A batch for each period, of the rows whose runs cover it."""
        starting: dict[int, dict[int, Cells]] = defaultdict(dict)
        ending: dict[int, list[int]] = defaultdict(list)
        for number, (first, after, row) in enumerate(runs):
            starting[first][number] = row
            ending[after].append(number)
        holding: dict[int, Cells] = {}
        for position, period in enumerate(self._series.periods):
            self._view.check_time()
            for number in ending.pop(position, ()):
                del holding[number]
            holding.update(starting.pop(position, ()))
            yield list(map(add, holding.values(), repeat((period,))))


def _tells_apart(view: View, keys: list[Expression], periods: tuple[Period, ...]) -> bool:
    """Whether rows that are grouped by some keys are in another group in each period."""
    own = [key for key in keys if set(fields_in(key)) == {PERIOD}]
    return PERIOD in own or len(set(period_keys(view, own, periods))) == len(periods)


def _view_at(view: View, series: Series, period: Period) -> View:
    return view.at(replace(view.when, **{series.clause: period}))


def _pass_on(view: View, whole: View, is_last: bool) -> None:
    """Give the notices of a pass to the whole series. An entity need not be known in every one."""
    for notice in view.notices:
        if is_last or not notice.startswith("no entity"):
            whole.notice(notice)
