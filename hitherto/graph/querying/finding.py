"""The plan of a `find`: its operator tree, and how the cells of its rows are read."""

from __future__ import annotations

from collections.abc import Iterator
from operator import itemgetter

from msgspec.structs import replace

from hitherto.graph.expression_tree import (
    CERTAIN,
    PERIOD,
    REPEAT,
    Expression,
    Shape,
    conjuncts,
    fields_in,
)
from hitherto.graph.query_tree import Find
from hitherto.graph.querying.expressions.compiler import Getter
from hitherto.graph.querying.operators.base import Batch, Certainly, Execution
from hitherto.graph.querying.operators.layout import Layout
from hitherto.graph.querying.operators.planner import Derivations, Planner
from hitherto.graph.querying.operators.repeats import Repeats
from hitherto.graph.querying.operators.truths import ONE_QUESTION, Truths
from hitherto.graph.reading.view import View


class Plan:
    """A `find` with its `where`, ready to run."""

    def __init__(self, view: View, find: Find, shape: Shape, truths: Truths = ONE_QUESTION) -> None:
        group, is_aggregated = find.group, bool(shape.aggregates)
        if shape.where:
            group = replace(group, conditions=(*group.conditions, *conjuncts(shape.where)))
        may_stop = shape.limit is not None and not (shape.order or shape.per or is_aggregated)
        execution, layout = Execution(view, truths, may_stop, not _only_counts(shape)), Layout()
        planner = Planner(execution, Derivations(view, find.rules), find.subject)
        if is_aggregated and any(pattern.context.is_as_of for pattern in group.patterns()):
            planner.twins = {}
        self.tree = planner.plan(group, None, layout)
        self._scope = layout.scope(truths, find.subject)
        self._repeat: Getter | None = None
        if view.when.certainly:
            self.tree = Certainly(self.tree, truths)
        if planner.twins is not None:
            fields = {field for key in shape.keys for field in fields_in(key)}
            keys = list(filter(None, map(self._scope, fields - {PERIOD, CERTAIN})))
            statements = [layout.slots[name] for name in layout.statements]
            self.tree = Repeats(
                execution, self.tree, planner.twins, statements, keys, CERTAIN in fields
            )
            self._repeat = itemgetter(-1)

    def batches(self) -> Iterator[Batch]:
        """Run the tree lazily."""
        return self.tree.batches()

    def scope(self, expression: Expression) -> Getter | None:
        """The function that reads a field from one of its rows; None if they do not have it."""
        return self._repeat if expression == REPEAT else self._scope(expression)


def _only_counts(shape: Shape) -> bool:
    """Whether a shape gives nothing but counts, of all the rows or for each period."""
    return (
        bool(shape.aggregates)
        and all(aggregate.function == "count" for aggregate in shape.aggregates)
        and all(key == PERIOD for key in shape.keys)
    )
