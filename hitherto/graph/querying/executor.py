"""Running a question: every query comes here as a tree and a shape, and leaves as rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from msgspec.structs import replace

from hitherto.errors import InvalidError, counted, listed, suggestion
from hitherto.graph import query_tree
from hitherto.graph.expression_tree import (
    CERTAIN,
    REPEAT,
    Constant,
    Expression,
    Field,
    Operation,
    Shape,
    conjuncts,
    fields_in,
)
from hitherto.graph.query_tree import Cells, Find, Question, Series
from hitherto.graph.querying import (
    conflicts,
    entity_lists,
    history,
    merge_suggestions,
    paths,
    usage,
    why_derived,
)
from hitherto.graph.querying.expressions.compiler import Compiler, Getter
from hitherto.graph.querying.finding import Plan
from hitherto.graph.querying.operators.base import CHECK_EVERY, Batch, narrowed
from hitherto.graph.querying.series import SeriesPlan, views_of
from hitherto.graph.querying.shaping import shaped
from hitherto.graph.reading.view import View
from hitherto.graph.transactions.gc_tuning import Loading
from hitherto.ontology.time.period import Period
from hitherto.ontology.time.validity import Truth
from hitherto.results.rows import Rows


class _Tabulated(NamedTuple):
    """What a verb with fixed columns finds. `shown` is as `fixed_column_rows` takes it."""

    columns: Sequence[str]
    cells: Iterable[Cells]
    shown: int | None = None


def execute(view: View, question: Question, shape: Shape, series: Series | None = None) -> Rows:
    """Run a question under a view, or for each period of a series, and shape its rows."""
    periods = series.periods if series else ()
    if isinstance(question, Find):
        for notice in question.notices:
            view.notice(notice)
        plan = SeriesPlan(view, question, shape, series) if series else Plan(view, question, shape)
        with Loading():
            return shaped(view, plan.batches(), plan.scope, shape, periods)
    columns, cells, shown = _tabulated(view, question, shape)
    if series:
        asked = shape
        each = ((p, _tabulated(own, question, asked).cells) for p, own in views_of(view, series))
        cells = ((period, *row) for period, rows in each for row in rows)
        columns, shown = ("period", *columns), shown and shown + 1
    if isinstance(question, query_tree.Path) and not shape.per:  # its limit counts whole chains
        shape = replace(shape, limit=None, offset=0)
    return fixed_column_rows(view, columns, cells, shape, shown, periods)


def explain(view: View, question: Question, shape: Shape, series: Series | None, text: str) -> Rows:
    """The rows of `explain`: a query's text, its operator tree, and what each time clause keeps."""
    steps: list[tuple[str, str]] = []
    is_one_pass, when = False, view.when
    if isinstance(question, Find):
        if series:
            series_plan = SeriesPlan(view, question, shape, series)
            plan, is_one_pass = series_plan.last_plan(), series_plan.is_one_pass
        else:
            plan = Plan(view, question, shape)
        steps += plan.tree.explained(set())
    if series:
        first, *_, last = series.periods[0], *series.periods
        how = "in one pass for as long as names stay the same" if is_one_pass else "a pass for each"
        detail = f"{counted(len(series.periods), 'period')}, from {first} to {last}, {how}"
        steps.append((f"{series.clause.replace('_', '-')} each", detail))
        when = replace(when, **{series.clause: None})
    return Rows(("step", "detail"), [("query", text), *steps, *when.explained()], view.notices)


def fixed_column_rows(
    view: View,
    columns: Sequence[str],
    cells: Iterable[Cells],
    shape: Shape,
    shown: int | None = None,
    periods: Sequence[Period] = (),
) -> Rows:
    """The result of a verb whose columns are fixed. They can be named bare, as in `find`.

    Those after the first `shown` appear only where `return` names them.
    """

    def scope(field: Expression) -> Getter | None:
        if not isinstance(field, Field) or field == REPEAT:
            return None
        if (name := str(field)) not in columns:
            hint = suggestion(name, columns, f"the columns are {listed(columns)}")
            raise InvalidError(f"there is no column `{name}`", hint)
        if field == CERTAIN:  # a cell that is null, as for a message, stays so
            return lambda row: row[0] == Truth.CERTAINLY and row[columns.index(name) + 1]
        return itemgetter(columns.index(name) + 1)

    def truth(row: Cells) -> Truth:
        return Truth.of(
            True, "certain" not in columns or row[columns.index("certain")] is not False
        )

    condition = Compiler(view, scope).condition(shape.where) if shape.where else None

    def batches() -> Iterator[Batch]:
        rows = ((truth(row), *row) for row in cells)
        while batch := list(islice(rows, CHECK_EVERY)):
            if condition:
                truths = (t if t >= view.when.least else 0 for t in map(condition, batch))
                batch = narrowed(batch, truths)
            yield batch

    if not shape.columns:
        shape = replace(shape, columns=tuple((n, Field(None, n)) for n in columns[:shown]))
    return shaped(view, batches(), scope, shape, periods)


def _tabulated(view: View, question: Question, shape: Shape) -> _Tabulated:
    """The columns of a verb other than `find`, and its rows, which are read only when wanted."""
    match question:
        case query_tree.History():
            return _Tabulated(history.HISTORY_COLUMNS, history.history(view, question.target))
        case query_tree.Names():
            return _Tabulated(history.NAME_COLUMNS, history.names(view, question.entity))
        case query_tree.Why():
            return _Tabulated(history.WHY_COLUMNS, history.why(view, question.target))
        case query_tree.WhyDerived():
            return _Tabulated(why_derived.COLUMNS, why_derived.why_derived(view, question))
        case query_tree.ChangesOf():
            return _Tabulated(history.CHANGE_COLUMNS, history.changes(view, question.pattern))
        case query_tree.EntitiesOf():
            cells = entity_lists.entities(view, question.type)
            return _Tabulated(entity_lists.COLUMNS, cells, entity_lists.SHOWN)
        case query_tree.Conflicts():
            return _Tabulated(
                conflicts.COLUMNS, conflicts.conflicts(view, _kinds(view, shape.where))
            )
        case query_tree.Matches():
            return _Tabulated(merge_suggestions.COLUMNS, merge_suggestions.matches(view))
        case query_tree.Path():
            offset, limit = (0, None) if shape.per else (shape.offset, shape.limit)
            return _Tabulated(paths.COLUMNS, paths.chains(view, question, offset, limit))
        case query_tree.Schema():
            used = (
                field for one in (shape.where, *shape.after_where()) for field in fields_in(one)
            )
            is_counted = any(str(field) in usage.COUNTS for field in used)
            cells = usage.schema(view, question, is_counted)
            return _Tabulated(usage.SCHEMA_COLUMNS, cells, shown=1)
    return _Tabulated(usage.LABEL_COLUMNS, usage.labels(view), shown=2)


def _kinds(view: View, where: Expression | None) -> Sequence[str]:
    """The kinds of conflict that a condition leaves, so that the others need not be looked for."""
    for condition in conjuncts(where):
        match condition:
            case Operation("=", (Field(None, "kind"), Constant(str(kind)))):
                if kind not in conflicts.KINDS:
                    view.notice(f"the kinds of conflict are {listed(conflicts.KINDS)}")
                return [kind]
    return conflicts.KINDS
