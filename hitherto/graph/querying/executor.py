"""Running a question: every query comes here as a tree and a shape, and leaves as rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from operator import itemgetter

from hitherto.errors import InvalidError, listed, suggestion
from hitherto.graph import query_tree
from hitherto.graph.query_tree import Aggregate, Field, Question, Shape
from hitherto.graph.querying import conflicts, history, merge_suggestions, paths
from hitherto.graph.querying.expressions import Cells, Conditions, Getter
from hitherto.graph.querying.planner import Plan, kept
from hitherto.graph.querying.shaping import shaped
from hitherto.graph.reading.view import View
from hitherto.ontology.schema.declarations import declaration_text
from hitherto.ontology.time.validity import Truth
from hitherto.results.rows import Rows


def execute(view: View, question: Question, shape: Shape) -> Rows:
    """Run a question under a view, and give the rows their shape."""
    columns: Sequence[str]
    match question:
        case query_tree.Find():
            plan = Plan(view, question, shape.where)
            for notice in question.notices:
                view.notice(notice)
            rows = plan.rows(may_stop=shape.limit is not None)
            return shaped(view, rows, plan.scope, plan.columns, shape)
        case query_tree.History():
            columns, cells = history.HISTORY_COLUMNS, history.history(view, question.target)
        case query_tree.Names():
            columns, cells = history.NAME_COLUMNS, history.names(view, question.entity)
        case query_tree.Why():
            columns, cells = history.WHY_COLUMNS, history.why(view, question.target)
        case query_tree.ChangesOf():
            columns, cells = history.CHANGE_COLUMNS, history.changes(view, question.pattern)
        case query_tree.Conflicts():
            columns, cells = conflicts.COLUMNS, conflicts.conflicts(view)
        case query_tree.Matches():
            columns, cells = merge_suggestions.COLUMNS, merge_suggestions.matches(view)
        case query_tree.Path():
            columns, cells = paths.COLUMNS, paths.chains(view, question, shape.offset, shape.limit)
            shape = Shape(shape.where, shape.columns, shape.distinct, shape.having, shape.order)
        case query_tree.Schema():
            lines = [(declaration_text(declared),) for declared in view.ontology.declarations()]
            return fixed_column_rows(view, ("declaration",), lines, shape)
    return fixed_column_rows(view, columns, cells, shape)


def explain(view: View, question: Question, shape: Shape, text: str) -> Rows:
    """The rows of `explain`: a query's text, its plan, and what each time clause keeps."""
    steps = list(view.when.explained())
    if isinstance(question, query_tree.Find):
        steps = [*Plan(view, question, shape.where).explained(), *steps]
    return Rows(("step", "detail"), [("query", text), *steps], view.notices)


def fixed_column_rows(
    view: View,
    columns: Sequence[str],
    cells: Iterable[Cells],
    shape: Shape,
    shown: int | None = None,
) -> Rows:
    """The result of a verb whose columns are fixed. They can be named bare, as in `find`.

    Those after the first `shown` appear only where `return` names them.
    """

    def scope(field: Field | Aggregate) -> Getter:
        if (name := str(field)) not in columns:
            hint = suggestion(name, columns, f"the columns are {listed(columns)}")
            raise InvalidError(f"there is no column `{name}`", hint)
        return itemgetter(columns.index(name) + 1)

    def truth(row: Cells) -> Truth:
        return Truth.of(True, "certain" not in columns or row[columns.index("certain")])

    rows: Iterable[Cells] = ((truth(row), *row) for row in cells)
    if shape.where:
        rows = kept(view, rows, Conditions(view, scope).compile(shape.where))
    return shaped(
        view, rows, scope, lambda: [(name, Field(None, name)) for name in columns[:shown]], shape
    )
