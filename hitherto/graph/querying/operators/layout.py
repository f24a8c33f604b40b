"""Where in a row each name is, and reading a row's fields by that."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from hitherto.graph.expression_tree import CERTAIN, PERIOD, Expression, Field
from hitherto.graph.query_tree import Cells
from hitherto.graph.querying.expressions.compiler import Getter, Scope
from hitherto.graph.querying.operators.truths import Truths
from hitherto.graph.reading.fields import ITSELF, statement_field
from hitherto.graph.reading.view import View


class Layout:
    """The names that the rows at one point of a tree have. It grows as the tree is planned."""

    def __init__(self) -> None:
        self.slots: dict[str, int] = {}
        self.statements: dict[str, tuple[View, int | None]] = {}
        """The names of statements, each with the view that it is read in, and its `together`."""

    def copy(self) -> Layout:
        """A layout that can grow apart from this one."""
        other = Layout()
        other.slots, other.statements = dict(self.slots), dict(self.statements)
        return other

    @property
    def width(self) -> int:
        """How many cells a row has, with its truth."""
        return len(self.slots) + 1

    def add(self, name: str) -> None:
        """Give a name the next slot, unless it has one."""
        self.slots.setdefault(name, self.width)

    def add_statement(self, name: str, view: View, together: int | None) -> None:
        """Give a statement the next slot, unless it has one."""
        self.add(name)
        if name not in self.statements or self.statements[name][1] is None:
            self.statements[name] = view, together

    def extend(self, other: Layout) -> None:
        """Add the names of another layout, but not the slots that it keeps for its own use."""
        for name in other.slots:
            if name in other.statements:
                self.add_statement(name, *other.statements[name])
            elif not name.startswith("#"):
                self.add(name)

    def holding_together(self, together: int | None) -> list[int]:
        """The slots of the statements that must hold at one instant under this number."""
        if together is None:
            return []
        return [self.slots[name] for name, (_, own) in self.statements.items() if own == together]

    def scope(self, truths: Truths, subject: Sequence[str] = ()) -> Scope:
        """The scope of rows as they are now. `subject` is what a bare field is of."""

        def scope(field: Expression) -> Getter | None:
            if not isinstance(field, Field):
                return None
            if field.variable:
                return self._getter(field.variable, field.name)
            if field.name == CERTAIN.name:
                return lambda row: row[0] == truths.always
            if field.name == PERIOD.name:
                return lambda _: truths.period
            if len(subject) == 1:
                return self._getter(subject[0], field.name)
            getters = [self._getter(owner, field.name) for owner in subject]
            return lambda row: next((v for get in getters if (v := get(row)) is not None), None)

        return scope

    def _getter(self, variable: str, name: str | None) -> Getter:
        if (slot := self.slots.get(variable)) is None:  # it is on another side of an `or`
            return lambda _: None
        if name is None or (name == ITSELF and variable not in self.statements):
            return itemgetter(slot)
        if variable in self.statements:
            return StatementGetter(self.statements[variable][0], slot, name)
        return lambda row: getattr(row[slot], name, None)


class StatementGetter:
    """Reads a field of the statement in one slot: from a row, or more quickly from many."""

    __slots__ = ("_name", "_read", "_slot", "_view")

    def __init__(self, view: View, slot: int, name: str) -> None:
        self._view, self._slot, self._name = view, slot, name
        self._read = statement_field(view, name)

    def __call__(self, row: Cells) -> Any:
        """The field of a row's statement; null if the row has none."""
        return None if (statement := row[self._slot]) is None else self._read(statement)

    def column(self, rows: Sequence[Cells]) -> list[Any]:
        """The field of each row's statement."""
        statements = list(map(itemgetter(self._slot), rows))
        if not all(statements):
            return list(map(self, rows))
        return (
            self._view.texts(statements)
            if self._name == "text"
            else list(map(self._read, statements))
        )


def cells_at(slots: Sequence[int]) -> Callable[[Cells], Cells]:
    """The function that gives some of a row's cells, as a tuple."""
    if len(slots) > 1:
        return itemgetter(*slots)
    return itemgetter(slice(slots[0], slots[0] + 1) if slots else slice(0, 0))
