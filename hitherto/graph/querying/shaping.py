"""From the rows that a question finds to its result: columns, groups, order and limit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from hitherto.errors import InvalidError
from hitherto.graph.expression_tree import CERTAIN, Expression, Field, Shape, fields_in
from hitherto.graph.query_tree import Cells
from hitherto.graph.querying.aggregates import Groups, distinct
from hitherto.graph.querying.expressions.comparing import sort_key
from hitherto.graph.querying.expressions.compiler import Compiler, Condition, Getter, Scope
from hitherto.graph.querying.operators.base import Batch, in_pieces
from hitherto.graph.querying.operators.layout import StatementGetter
from hitherto.graph.reading.view import View
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.period import Period
from hitherto.ontology.time.validity import Truth
from hitherto.results.rows import Rows, StatementRef

_SORT_BATCH = 50_000
_FEW, _PIECE = 8, 1024
_NOT_PUBLIC = Version, tuple


def shaped(
    view: View, batches: Iterable[Batch], scope: Scope, shape: Shape, periods: Sequence[Period] = ()
) -> Rows:
    """Make a result of rows: group them, apply `having`, sort, cut and pick the columns.

    Each row starts with its truth, and `where` has been applied. The shape has its columns.
    `periods` are those of a series.
    """
    if aggregates := shape.aggregates:
        groups = Groups(view, scope, shape.keys, aggregates)
        groups.expect(periods, shape.where)
        for batch in batches:
            groups.add(batch)
        batches, scope = [groups.results()], _among([*shape.keys, *aggregates])
    elif shape.distinct:
        keys = list(map(Compiler(view, scope).value, shape.keys))
        batches, scope = distinct(view, batches, keys), _among(shape.keys)
    compiler = Compiler(view, scope)
    getters = [compiler.value(expression) for _, expression in shape.columns]
    rows: Iterable[Cells] = chain.from_iterable(batches)
    if shape.having:
        rows = _having(view, rows, compiler.condition(shape.having))
    start, stop = shape.offset, None if shape.limit is None else shape.offset + shape.limit
    if shape.order:
        order = [(compiler.value(key), descending) for key, descending in shape.order]
        rows = _sorted(view, rows, order, None if shape.per else stop)
    if shape.per:
        rows = _first_of_each(view, rows, list(map(compiler.value, shape.per)), start, stop)
        start, stop = 0, None
    # Rows are counted before their cells are made, so that a runaway join is refused quickly.
    kept = list(islice(islice(rows, start, stop), view.limits.rows + 1))
    view.check_size(len(kept))
    if not (aggregates or shape.distinct) and Truth.POSSIBLY in map(itemgetter(0), kept):
        _notice_doubts(view, kept, shape)
    return Rows([name for name, _ in shape.columns], _cells(view, kept, getters), view.notices)


def _notice_doubts(view: View, rows: Batch, shape: Shape) -> None:
    """Give a notice of the rows that are uncertain, unless a column says which they are."""
    doubts = [row[0] for row in rows].count(Truth.POSSIBLY)
    if not any(CERTAIN in fields_in(column) for _, column in shape.columns):
        are = "is" if doubts == 1 else "are"
        view.notice(f"{doubts:,} of these rows {are} uncertain, which `certainly` leaves out")


def _among(items: list[Expression]) -> Scope:
    """The scope of grouped rows, which have only these expressions, in this order."""

    def scope(item: Expression) -> Getter | None:
        if item in items:
            return itemgetter(items.index(item))
        if isinstance(item, Field):
            message = f"`{item}` is not returned, so grouped or distinct rows do not have it"
            raise InvalidError(message, "add it to `return`")
        return None

    return scope


def _having(view: View, rows: Iterable[Cells], condition: Condition) -> Iterator[Cells]:
    """The rows that may meet a condition. They have no truth of their own to show a doubt in."""
    least = view.when.least
    for row in rows:
        if (truth := condition(row)) >= least:
            if truth is Truth.POSSIBLY:
                view.notice("some rows only may meet `having`; `certainly` leaves them out")
            yield row


def _first_of_each(
    view: View, rows: Iterable[Cells], keys: list[Getter], start: int, stop: int | None
) -> Iterator[Cells]:
    """The rows whose position among those with the same keys is from `start` until `stop`."""
    seen: Counter[Cells] = Counter()
    for row in rows:
        position = seen[key := tuple([get(row) for get in keys])]
        seen[key] += 1
        view.check_size(len(seen))
        if start <= position and (stop is None or position < stop):
            yield row


def _sorted(
    view: View, rows: Iterable[Cells], order: list[tuple[Getter, bool]], keep: int | None
) -> list[Cells]:
    """The rows in order, with nulls last either way. With `keep`, only so many are held on to."""
    rows = iter(rows)
    held: list[Cells] = []
    size = view.limits.rows + 1 if keep is None else max(keep, _SORT_BATCH)
    while batch := list(islice(rows, min(size, view.limits.rows + 1))):
        held += batch
        view.check_size(len(held) if keep is None else min(keep, len(held)))
        for get, descending in reversed(order):
            held.sort(key=_key(get, descending), reverse=descending)
            view.check_time()
        held = held[:keep]
    return held


def _key(get: Getter, descending: bool) -> Callable[[Cells], tuple[Any, ...]]:
    last = (-1,) if descending else sort_key(None)
    return lambda row: last if (value := get(row)) is None else sort_key(value)


def _cells(view: View, rows: Batch, getters: list[Getter]) -> Batch:
    """The cells of a result's rows. Those of many are worked out a column at a time."""
    if len(rows) <= _FEW:
        return [tuple([_public(view, get(row)) for get in getters]) for row in rows]
    cells: Batch = []
    for piece in in_pieces(view, rows, _PIECE):
        columns = [
            get.column(piece) if isinstance(get, StatementGetter) else list(map(get, piece))
            for get in getters
        ]
        for column in columns:
            if any(issubclass(kind, _NOT_PUBLIC) for kind in set(map(type, column))):
                column[:] = [_public(view, cell) for cell in column]
        cells += zip(*columns, strict=True)
    return cells


def _public(view: View, cell: Any) -> Any:
    """A cell as a caller sees it: a version becomes a `StatementRef`, in a list too."""
    if not isinstance(cell, _NOT_PUBLIC):
        return cell
    if isinstance(cell, Version):
        return StatementRef(cell.id, view.text(cell))
    return tuple([_public(view, item) for item in cell])
