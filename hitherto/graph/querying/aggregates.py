"""Grouping rows, and the aggregates of each group."""

from __future__ import annotations

import statistics
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from operator import itemgetter, not_
from typing import Any

from hitherto.errors import counted
from hitherto.graph.expression_tree import (
    PERIOD,
    REPEAT,
    Aggregate,
    Expression,
    conjuncts,
    fields_in,
)
from hitherto.graph.query_tree import Cells
from hitherto.graph.querying.expressions.comparing import Comparer, sort_key
from hitherto.graph.querying.expressions.compiler import Compiler, Getter, Scope
from hitherto.graph.querying.expressions.functions import not_a_number, tidied
from hitherto.graph.querying.operators.base import Batch, in_pieces
from hitherto.graph.reading.view import View
from hitherto.ontology.time.period import Period
from hitherto.ontology.time.validity import Truth

_TRUTH = itemgetter(0)
_PIECE = 4096


def distinct(view: View, batches: Iterable[Batch], keys: Sequence[Getter]) -> Iterator[Batch]:
    """Each distinct combination of some rows' keys, as it first comes."""
    seen: set[Cells] = set()
    for batch in batches:
        for rows in in_pieces(view, batch, _PIECE):
            new = [key for key in dict.fromkeys(columns_of(rows, keys)) if key not in seen]
            seen.update(new)
            view.check_size(len(seen))
            yield new


def columns_of(rows: Batch, getters: Sequence[Getter]) -> list[Cells]:
    """For each row, a tuple of what some getters read."""
    return list(zip(*[map(get, rows) for get in getters], strict=True)) or [()] * len(rows)


def period_keys(
    view: View,
    keys: Sequence[Expression],
    periods: Iterable[Period],
    where: Expression | None = None,
) -> list[Cells]:
    """The values of keys that rest on `period` alone, for each period that `where` allows."""
    compiler = Compiler(view, lambda one: itemgetter(0) if one == PERIOD else None)
    rows: Batch = [(period,) for period in periods]
    for condition in conjuncts(where):
        if set(fields_in(condition)) == {PERIOD}:
            rows = list(filter(compiler.condition(condition), rows))
    return columns_of(rows, list(map(compiler.value, keys)))


class Groups:
    """Rows by their keys, with the aggregates of each group so far."""

    def __init__(
        self, view: View, scope: Scope, keys: Sequence[Expression], aggregates: Sequence[Aggregate]
    ) -> None:
        compiler = Compiler(view, scope)
        self._view = view
        self._keys = keys
        self._key_getters = list(map(compiler.value, keys))
        self._aggregates = aggregates
        self._arguments = [compiler.value(a.argument) if a.argument else _TRUTH for a in aggregates]
        self._is_repeat = scope(REPEAT)
        self._groups: dict[Cells, list[_Total]] = {}
        self._rows = self._uncertain = self._repeats = self._held = 0
        if not keys:
            self._totals(())

    def expect(self, periods: Iterable[Period], where: Expression | None) -> None:
        """If rows are grouped by `period` alone, start a group for each that `where` allows."""
        if {field for key in self._keys for field in fields_in(key)} == {PERIOD}:
            for key in period_keys(self._view, self._keys, periods, where):
                self._totals(key)

    def add(self, batch: Batch) -> None:
        """Take some more rows, each of which starts with its truth."""
        for rows in in_pieces(self._view, batch, _PIECE):
            self._rows += len(rows)
            self._uncertain += list(map(_TRUTH, rows)).count(Truth.POSSIBLY)
            for key, own in self._by_key(rows).items():
                once = self._without_repeats(own)
                for total, argument in zip(self._totals(key), self._arguments, strict=True):
                    self._held += total.add(map(argument, once if total.counts_rows else own))
            self._view.check_size(max(len(self._groups), self._held))

    def results(self) -> Batch:
        """A row for each group: its keys, and then its aggregates."""
        if self._uncertain:
            self._view.notice(
                f"{self._uncertain:,} of the {self._rows:,} rows aggregated are uncertain; "
                "`certainly` leaves them out"
            )
        if self._repeats:
            self._view.notice(
                f"facts with the same content are counted once, which leaves out "
                f"{counted(self._repeats, 'row')}; `conflicts` lists those that surely overlap"
            )
        return [(*key, *[one.result() for one in own]) for key, own in self._groups.items()]

    def _totals(self, key: Cells) -> list[_Total]:
        if (totals := self._groups.get(key)) is None:
            totals = self._groups[key] = [_Total(self._view, one) for one in self._aggregates]
        return totals

    def _by_key(self, rows: Batch) -> dict[Cells, Batch]:
        columns = [list(map(get, rows)) for get in self._key_getters]
        if all(own[0] == own[-1] and own.count(own[0]) == len(own) for own in columns):
            return {tuple([own[0] for own in columns]): rows}
        groups: dict[Cells, Batch] = {}
        for key, row in zip(zip(*columns, strict=True), rows, strict=True):
            groups.setdefault(key, []).append(row)
        return groups

    def _without_repeats(self, rows: Batch) -> Batch:
        if self._is_repeat is None or not any(map(self._is_repeat, rows)):
            return rows
        once = list(compress(rows, map(not_, map(self._is_repeat, rows))))
        self._repeats += len(rows) - len(once)
        return once


class _Total:
    """One aggregate of one group, as its values come in. Nulls are left out."""

    __slots__ = ("_count", "_function", "_seen", "_value", "_view", "counts_rows")

    def __init__(self, view: View, aggregate: Aggregate) -> None:
        self._view = view
        self._function = aggregate.function
        self._seen: set[Any] | None = set() if aggregate.distinct else None
        self._count = 0
        self._value: Any = [] if self._function in ("collect", "median") else None
        self.counts_rows = not aggregate.distinct and self._function not in ("min", "max")
        """Its result would change if a row came twice."""

    def add(self, given: Iterable[Any]) -> int:
        """Take some values, and return how many of them it holds on to as a list."""
        function, values = self._function, [value for value in given if value is not None]
        if self._seen is not None:
            values = [value for value in dict.fromkeys(values) if value not in self._seen]
            self._seen.update(values)
        if not values:
            return 0
        self._count += len(values)
        if function in ("sum", "avg"):
            self._value = sum(self._numbers(values), self._value or 0)
        elif function in ("min", "max"):
            so_far = [] if self._value is None else [self._value]
            self._value = (min if function == "min" else max)(so_far + values, key=sort_key)
        elif function != "count":
            self._value += values
            return len(values)
        return 0

    def result(self) -> Any:
        """The aggregate. Of no values, `count` is 0, `collect` is empty, and the rest null."""
        match self._function:
            case "count":
                return self._count
            case "collect":
                return tuple(sorted(self._value, key=sort_key))
            case _ if not self._count:
                return None
            case "avg":
                return self._value / self._count
            case "median" if all(isinstance(value, Period) for value in self._value):
                return statistics.median_low(self._value)
            case "median":
                return tidied(statistics.median(self._numbers(self._value)))
        return self._value

    def _numbers(self, values: list[Any]) -> list[Any]:
        for value in values:
            if type(value) not in (int, float):
                raise not_a_number(self._function, value, Comparer(self._view))
        return values
