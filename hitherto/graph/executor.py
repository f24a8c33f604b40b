"""The one way out: a question and its shape in, rows out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from operator import itemgetter

from hitherto.errors import InvalidError, listed, suggestion
from hitherto.graph import audit, conflicts, matches, paths, query
from hitherto.graph.expressions import Cells, Conditions, Getter
from hitherto.graph.planner import Plan, kept
from hitherto.graph.query import Aggregate, Field, Question, Shape
from hitherto.graph.result import Rows
from hitherto.graph.scene import Scene
from hitherto.graph.shaping import shaped
from hitherto.ontology.schema import declaration_text
from hitherto.ontology.validity import Truth


def execute(scene: Scene, question: Question, shape: Shape) -> Rows:
    match question:
        case query.Find():
            plan = Plan(scene, question, shape.where)
            return shaped(scene, plan.rows(), plan.scope, plan.columns, shape)
        case query.History():
            return tabled(
                scene, audit.HISTORY_COLUMNS, audit.history(scene, question.target), shape
            )
        case query.Names():
            return tabled(scene, audit.NAME_COLUMNS, audit.names(scene, question.entity), shape)
        case query.Why():
            return tabled(scene, audit.WHY_COLUMNS, audit.why(scene, question.target), shape)
        case query.ChangesOf():
            return tabled(
                scene, audit.CHANGE_COLUMNS, audit.changes(scene, question.pattern), shape
            )
        case query.Conflicts():
            return tabled(scene, conflicts.COLUMNS, conflicts.conflicts(scene), shape)
        case query.Matches():
            return tabled(scene, matches.COLUMNS, matches.matches(scene), shape)
        case query.Path():
            found = paths.chains(scene, question, shape.offset, shape.limit)
            whole = Shape(shape.where, shape.columns, shape.distinct, shape.having, shape.order)
            return tabled(scene, paths.COLUMNS, found, whole)
        case query.Schema():
            lines = [(declaration_text(declared),) for declared in scene.ontology.declarations()]
            return tabled(scene, ("declaration",), lines, shape)


def explain(scene: Scene, question: Question, shape: Shape, text: str) -> Rows:
    steps = list(scene.when.explained())
    if isinstance(question, query.Find):
        steps = [*Plan(scene, question, shape.where).explained(), *steps]
    return Rows(("step", "detail"), [("query", text), *steps], scene.notices)


def tabled(
    scene: Scene,
    columns: Sequence[str],
    cells: Iterable[Cells],
    shape: Shape,
    shown: int | None = None,
) -> Rows:
    """The answer of a verb whose columns are fixed. They can be named bare, as in `find`.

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
        rows = kept(scene, rows, Conditions(scene, scope).compile(shape.where))
    return shaped(
        scene, rows, scope, lambda: [(name, Field(None, name)) for name in columns[:shown]], shape
    )
