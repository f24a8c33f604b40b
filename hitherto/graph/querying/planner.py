"""Planning a `find`: the most selective pattern first, and each condition as early as it can go."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from operator import itemgetter

from hitherto.graph.query_tree import (
    STATEMENT_COLUMNS,
    Aggregate,
    Constant,
    Expression,
    Field,
    Find,
    Operation,
    Pattern,
    StatementId,
    walk,
)
from hitherto.graph.querying.expressions import Cells, Condition, Conditions, Getter
from hitherto.graph.querying.joins import JoinStep, LinkStep, PatternStep
from hitherto.graph.querying.shaping import OutputColumns
from hitherto.graph.reading.fields import statement_field
from hitherto.graph.reading.view import View
from hitherto.ontology.time.validity import Truth

_CERTAIN = Field(None, "certain")


class Plan:
    """The order in which a `find` joins its patterns and tests its conditions.

    Negated patterns come after all the others.
    """

    def __init__(self, view: View, query: Find, where: Expression | None) -> None:
        self._view = view
        self._query = query
        self._slots: dict[str, int] = {}
        self._statements: list[str] = []
        self._stages: list[JoinStep | Expression] = []
        conditions = _conjuncts(where)
        self._steps: list[JoinStep] = [
            PatternStep(view, pattern, query, f"#{position}")
            if isinstance(pattern, Pattern)
            else LinkStep(view, pattern, query, _pinned(conditions))
            for position, pattern in enumerate(query.patterns)
        ]
        waiting = [step for step in self._steps if not step.negated]
        self._subject = waiting[0].statements[0] if len(waiting) == 1 and waiting[0].names else None
        while waiting:
            step = min(waiting, key=self._rank) if len(waiting) > 1 else waiting[0]
            waiting.remove(step)
            self._add(step)
            ready = [condition for condition in conditions if self._can_test(condition)]
            self._stages += ready
            conditions = [condition for condition in conditions if condition not in ready]
        for step in self._steps:
            if step.negated:
                self._add(step)
        self._stages += conditions

    def rows(self, may_stop: bool = False) -> Iterable[Cells]:
        """Run the plan lazily. Each row is its truth, and then a cell for each bound name.

        `may_stop` says that only the first few rows may be wanted.
        """
        rows: Iterable[Cells] = [(Truth.CERTAINLY,)]
        conditions = Conditions(self._view, self.scope)
        for stage in self._stages:
            if isinstance(stage, JoinStep):
                rows = stage.run(rows, may_stop)
            else:
                rows = kept(self._view, rows, conditions.compile(stage))
        return rows

    def scope(self, field: Field | Aggregate) -> Getter:
        """The function that reads a field from one of the plan's rows."""
        assert isinstance(field, Field), "aggregates are computed by the shaping"
        if field == _CERTAIN:
            return lambda row: row[0] is Truth.CERTAINLY
        variable = field.variable or self._subject or ""
        slot, name = self._slots[variable], field.name
        if name is None:
            return itemgetter(slot)
        if variable in self._statements:
            read = statement_field(self._view, name)
            return lambda row: read(row[slot])
        return lambda row: getattr(row[slot], name, None)

    def columns(self) -> OutputColumns:
        """The columns of a result with no `return`."""
        names = [name for step in self._steps if not step.negated for name in step.names]
        columns = {name: Field(name) for name in names if not name.startswith("#")}
        lone = len(self._steps) == 1 and isinstance(self._steps[0], PatternStep)
        own = STATEMENT_COLUMNS[0 if self._query.continuous is None else 2 :] if lone else ()
        for name in (*own, "certain"):
            columns.setdefault(name, Field(None, name))
        return list(columns.items())

    def explained(self) -> Iterator[tuple[str, str]]:
        """Each stage and what it does, in words, for `explain`."""
        for stage in self._stages:
            if isinstance(stage, JoinStep):
                yield "exclude" if stage.negated else "match", stage.describe()
            else:
                fields = dict.fromkeys(str(f) for f in walk(stage) if isinstance(f, Field))
                yield "where", f"test the condition on {', '.join(fields) or 'constants'}"
        if self._query.together:
            yield "together", "each statement must overlap those matched before it"
        if self._query.continuous is not None:
            yield "continuous", "join the statements into tenures before the validity clauses apply"

    def _rank(self, step: JoinStep) -> tuple[bool, float]:
        """The sort key for choosing the next step: the cheapest that joins on to the rows so far.

        Any step that would multiply the rows comes after those.
        """
        return not self._slots.keys() & step.names, step.cost(self._slots)

    def _add(self, step: JoinStep) -> None:
        """Make a step the next stage, and give each name that it binds a place in the row."""
        step.place(self._slots, self._statements if self._query.together else None)
        self._stages.append(step)
        if not step.negated:
            self._slots |= {name: slot for slot, name in enumerate(step.new, len(self._slots) + 1)}
            self._statements += [name for name in step.statements if name in step.new]

    def _can_test(self, condition: Expression) -> bool:
        """Whether a condition's variables are all bound. One on `certain` waits until the end."""
        fields = [field for field in walk(condition) if isinstance(field, Field)]
        bound = all((field.variable or self._subject) in self._slots for field in fields)
        return bound and _CERTAIN not in fields


def kept(view: View, rows: Iterable[Cells], condition: Condition) -> Iterator[Cells]:
    """The rows that meet a condition, each made only as sure as the condition is."""
    least = view.when.least
    for row in rows:
        if (truth := condition(row)) >= least:
            yield row if truth >= row[0] else (truth, *row[1:])


def _conjuncts(where: Expression | None) -> list[Expression]:
    if isinstance(where, Operation) and where.operator == "and":
        return [part for operand in where.operands for part in _conjuncts(operand)]
    return [where] if where else []


def _pinned(conditions: list[Expression]) -> dict[str, str]:
    """By variable, the id of the statement that a condition sets it equal to."""
    pinned = {}
    for condition in conditions:
        match condition:
            case Operation("=", (Field(str(variable), None), Constant(StatementId(id)))):
                pinned[variable] = id
    return pinned
