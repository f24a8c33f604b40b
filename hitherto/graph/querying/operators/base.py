"""What every operator is, and the simplest ones: an input, filters and a union.

An operator gives batches of rows. A row is a tuple: its truth, and then a cell for each variable
and statement that is bound so far. Its statements carry its validity.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from hitherto.graph.expression_tree import Expression
from hitherto.graph.query_tree import Cells
from hitherto.graph.querying.expressions.compiler import Condition
from hitherto.graph.querying.operators.truths import Truths
from hitherto.graph.reading.ordering import batch_sizes
from hitherto.graph.reading.view import View

Batch = list[Cells]

CHECK_EVERY = 256
"""The rows that an operator takes between two looks at the time limit."""


class Execution(NamedTuple):
    """What the operators of one tree share."""

    view: View
    truths: Truths
    may_stop: bool = False
    """Only the first few rows may be wanted."""
    is_ordered: bool = True
    """The order of the rows may show in the result."""


class Operator(ABC):
    """A node of the tree."""

    name: str
    children: Sequence[Operator] = ()

    @abstractmethod
    def batches(self) -> Iterator[Batch]:
        """Its rows, lazily. If it has an `Input`, it may be run again with other rows there."""

    def describe(self) -> str:
        """What it does, in words, for `explain`."""
        return ""

    def explained(self, seen: set[object]) -> Iterator[tuple[str, str]]:
        """Its name and description, and then those of its children, drawn as a tree."""
        yield self.name, self.describe()
        children = self.shown_children(seen)
        for position, child in enumerate(children, 1):
            branch, trunk = ("└ ", "  ") if position == len(children) else ("├ ", "│ ")
            for line, (step, detail) in enumerate(child.explained(seen)):
                yield (trunk if line else branch) + step, detail

    def shown_children(self, seen: set[object]) -> Sequence[Operator]:
        """The children that `explain` shows. `seen` has what need not be shown again."""
        return self.children


class Input(Operator):
    """The leaf of a subtree: the rows that the operator above it has just been given."""

    name = "input"

    def __init__(self, description: str, rows: Batch | None = None) -> None:
        self.rows = rows or []
        self._description = description

    def batches(self) -> Iterator[Batch]:
        """The rows that it was last given."""
        if self.rows:
            yield self.rows

    def describe(self) -> str:
        """Where its rows come from."""
        return self._description


class Subtree(NamedTuple):
    """Operators that are run for each batch of other rows."""

    input: Input
    root: Operator

    def run(self, rows: Batch) -> Iterator[Batch]:
        """What the subtree makes of some rows."""
        self.input.rows = rows
        return self.root.batches()


class Where(Operator):
    """Keeps the rows that may meet a condition, each made only as sure as that is."""

    name = "filter"

    def __init__(
        self, execution: Execution, child: Operator, expression: Expression, condition: Condition
    ) -> None:
        self.children = [child]
        self._execution = execution
        self._expression = expression
        self._condition = condition

    def batches(self) -> Iterator[Batch]:
        """The rows that are kept, a batch for each of the child's."""
        view, truths = self._execution.view, self._execution.truths
        for batch in self.children[0].batches():
            kept: Batch = []
            for rows in in_pieces(view, batch):
                kept += narrowed(rows, [truths.of[truth] for truth in map(self._condition, rows)])
            if kept:
                yield kept

    def describe(self) -> str:
        """The condition."""
        return str(self._expression)


class Certainly(Operator):
    """Keeps rows only as far as they are certain."""

    name = "filter"

    def __init__(self, child: Operator, truths: Truths) -> None:
        self.children = [child]
        self._truths = truths

    def batches(self) -> Iterator[Batch]:
        """The rows that are kept, a batch for each of the child's."""
        for batch in self.children[0].batches():
            yield narrowed(batch, [self._truths.only_certain(row[0]) for row in batch])

    def describe(self) -> str:
        """The clause that it stands for."""
        return "certainly"


class Union(Operator):
    """Extends each row in every way that one of several subtrees does."""

    name = "union"

    def __init__(
        self, child: Operator, branches: Sequence[tuple[Subtree, Sequence[int | None]]]
    ) -> None:
        """Each branch comes with the slot that it has for each cell of the result, if any."""
        self.children = [child, *(subtree.root for subtree, _ in branches)]
        self._branches = branches

    def batches(self) -> Iterator[Batch]:
        """For each of the child's batches, the rows of one branch after another."""
        # The empty batch lets a branch in a recursion take up the facts that are new.
        for batch in chain(self.children[0].batches(), [[]]):
            for subtree, slots in self._branches:
                for rows in subtree.run(batch):
                    yield [tuple([None if n is None else row[n] for n in slots]) for row in rows]

    def describe(self) -> str:
        """How it treats what only one side binds."""
        return "the rows of each side, with null for what it does not bind"


def narrowed(rows: Iterable[Cells], truths: Iterable[int]) -> Batch:
    """Rows, each made only as sure as another truth. Those that then never hold are dropped."""
    return [
        row if both == row[0] else (both, *row[1:])
        for row, truth in zip(rows, truths, strict=True)
        if (both := row[0] & truth)
    ]


def in_pieces(view: View, rows: Batch, size: int = CHECK_EVERY) -> Iterator[Batch]:
    """A batch in pieces, with a look at the time limit before each."""
    for start in range(0, len(rows), size):
        view.check_time()
        yield rows[start : start + size]


def gathered(pieces: Iterable[Batch], may_stop: bool) -> Iterator[Batch]:
    """Small batches, put together into ones of the size for which the store is read at once."""
    sizes = batch_sizes(may_stop)
    batch: Batch = []
    size = next(sizes)
    for piece in pieces:
        batch += piece
        if len(batch) >= size:
            yield batch
            batch, size = [], next(sizes)
    if batch:
        yield batch
