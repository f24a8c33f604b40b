"""Templates: writes with a table's columns in place of values, to be made for each row.

The language compiles a row script to these, and the flags of an import describe one.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.content import Mention, Value
from hitherto.ontology.schema.label import Role
from hitherto.ontology.schema.predicate import Predicate


class Column(NamedTuple):
    """A column of the table, which stands for its cell in each row."""

    name: str
    prefix: str = ""
    """Put before each cell, where the cells are ids."""


class Keyed(NamedTuple):
    """An entity with an id, and perhaps with a name. A column gives at least one of them."""

    key: Column | str
    name: Column | str | None = None


Slot = Column | Keyed | Mention | Value
"""What fills a role: a cell, or a constant."""

Clauses = Mapping[str, object]
"""By the name of a clause of `assert`, a `Column` or a constant. `id` stands for `as`, and the
flags also have `op`."""

DATE_CLAUSES = ("from", "until", "through", "on", "learned")


class AssertTemplate(NamedTuple):
    """An assertion to make for each row."""

    predicate: Predicate
    slots: Mapping[str, tuple[Slot, ...]]
    """By role."""
    clauses: Clauses


class AddTemplate(NamedTuple):
    """An entity to add for each row."""

    type: str | None
    entity: Slot
    clauses: Clauses


class WriteTemplate(NamedTuple):
    """Any other write, which the language runs for each row; with no columns, only once."""

    verb: str
    columns: tuple[tuple[Column, Role], ...]
    """Each is read as the filler of such a role would be."""
    run: Callable[[Writer, list[object], Stamp], None]
    """Takes a value for each column, and the stamp for what the write leaves unsaid."""
    ends: frozenset[int] = frozenset()
    """The positions of the columns that give an end, which may be "unknown" or "null"."""
    needed: frozenset[int] = frozenset()
    """The positions of the columns of clauses, of which a row must fill at least one."""


Template = AssertTemplate | AddTemplate | WriteTemplate
ScriptCompiler = Callable[[str, Writer], list[Template]]
