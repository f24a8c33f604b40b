"""The query tree: what the language and the typed calls both compile to."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from hitherto.ontology.claims.bodies import LinkKind
from hitherto.ontology.claims.content import Mention, Status, Value


class QueryNode(Struct, frozen=True):
    """The base class of the nodes of a query tree."""


class Var(QueryNode, frozen=True):
    """A variable in a pattern, written `?name`."""

    name: str


class StatementId(QueryNode, frozen=True):
    """A statement that is named by its id, written `#id`."""

    id: str


Term = Var | Mention | Value | None
"""None asks that the role be empty."""


class Pattern(QueryNode, frozen=True):
    """Matches statements by their predicate and fillers. `alias` binds the statement itself."""

    predicate: str | None
    """None matches any statement, and "" those with the `label`."""
    arguments: tuple[tuple[str | None, Term], ...] = ()
    """A role may come more than once, for several of its fillers. None is any role."""
    alias: str | None = None
    negated: bool = False
    label: str = ""

    @property
    def variables(self) -> list[str]:
        """The names of the variables in its roles, each once, in order."""
        return list({term.name: None for _, term in self.arguments if isinstance(term, Var)})


class LinkPattern(QueryNode, frozen=True):
    """Matches two statements that a link joins; if `transitive`, a chain of such links."""

    tail: Var | StatementId | None
    kind: LinkKind
    head: Var | StatementId | None
    transitive: bool = False
    negated: bool = False

    @property
    def variables(self) -> list[str]:
        """The names of the variables at its ends, each once."""
        return list(dict.fromkeys(t.name for t in (self.tail, self.head) if isinstance(t, Var)))


class Constant(QueryNode, frozen=True):
    """A value, an entity, a statement or null, as written in a condition."""

    value: Value | Mention | StatementId | None


class Field(QueryNode, frozen=True):
    """A reference to part of a row: `?variable`, `?variable.name`, or a bare `name`."""

    variable: str | None
    name: str | None = None

    def __str__(self) -> str:
        return ".".join(filter(None, (self.variable, self.name)))


class Aggregate(QueryNode, frozen=True):
    """A function of all the rows of a group. With no argument, it is `count(*)`."""

    function: Literal["count", "min", "max", "sum", "avg"]
    argument: Field | None
    distinct: bool = False

    def __str__(self) -> str:
        return f"{self.function}({'distinct ' * self.distinct}{self.argument or '*'})"


class Operation(QueryNode, frozen=True):
    """A comparison, a relation in time, `in`, `and`, `or` or `not`."""

    operator: str
    operands: tuple[Expression, ...]


Expression = Constant | Field | Aggregate | Operation
RELATIONS = ("before", "after", "during", "overlaps")


class Shape(QueryNode, frozen=True):
    """What is done to the rows that a question finds."""

    where: Expression | None = None
    columns: tuple[tuple[str, Field | Aggregate], ...] = ()
    distinct: bool = False
    having: Expression | None = None
    order: tuple[tuple[Field | Aggregate, bool], ...] = ()
    """Each key, and whether it descends."""
    limit: int | None = None
    offset: int = 0


class Find(QueryNode, frozen=True):
    """`find`: the rows that match all of the patterns. A `status` of None matches any status.

    With `together`, a row's statements must overlap in time.
    """

    patterns: tuple[Pattern | LinkPattern, ...]
    status: Status | None = "actual"
    together: bool = False
    continuous: int | None = None
    """The longest gap to bridge, in microseconds."""
    notices: tuple[str, ...] = ()
    """What the reader of its rows should know of how it was written."""


class History(QueryNode, frozen=True):
    """`history`: every version of the statements that an id or a pattern names."""

    target: StatementId | Pattern


class Names(QueryNode, frozen=True):
    """`history` of an entity: the names that it has had, with their dates."""

    entity: Mention


class Why(QueryNode, frozen=True):
    """`why`: the claims behind the statements that an id or a pattern names."""

    target: StatementId | Pattern


class ChangesOf(QueryNode, frozen=True):
    """`changes`: each assertion, correction, end and retraction of what a pattern matches."""

    pattern: Pattern


class Path(QueryNode, frozen=True):
    """`path`: the shortest chains of statements between two entities."""

    start: Mention
    goal: Mention


class Conflicts(QueryNode, frozen=True):
    """`conflicts`: the pairs of facts that certainly break an exclusive rule."""


class Matches(QueryNode, frozen=True):
    """`matches`: the merges that fuzzy resolution has made, and those that it suggests."""


class Schema(QueryNode, frozen=True):
    """`schema`: the declarations of the ontology."""


Question = Find | History | Names | Why | ChangesOf | Path | Conflicts | Matches | Schema

STATEMENT_COLUMNS = ("id", "text", "valid_from", "valid_to", "ended", "learned_at")
STATEMENT_FIELDS = (
    *STATEMENT_COLUMNS,
    *("certain", "kind", "predicate", "status", "confidence", "importance"),
    *("sources", "recorded_at", "days", "story", "space"),
)
TENURE_FIELDS = ("valid_from", "valid_to", "ended", "learned_at", "certain", "days")
"""The fields of a row of `continuous`, which may join several statements."""
ENTITY_FIELDS = ("id", "name", "type", "space")


def walk(expression: Expression | None) -> Iterator[Expression]:
    """The expression and all that is inside it, but not the arguments of aggregates."""
    if expression is not None:
        yield expression
        for operand in expression.operands if isinstance(expression, Operation) else ():
            yield from walk(operand)
