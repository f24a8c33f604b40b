"""The query tree: what the language and the typed calls both compile to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from msgspec import Struct

from hitherto.ontology.claims.bodies import LinkKind
from hitherto.ontology.claims.content import Mention, Status, Value, value_text
from hitherto.ontology.names import written, written_id
from hitherto.ontology.schema.declarations import Predicate
from hitherto.ontology.time.clauses import VALIDITY_CLAUSES, When
from hitherto.ontology.time.period import Period

Cells = tuple[Any, ...]
"""One row of a query, while it runs."""


class QueryNode(Struct, frozen=True):
    """The base class of the nodes of a query tree."""


class Var(QueryNode, frozen=True):
    """A variable in a pattern, written `?name`."""

    name: str
    type: str = "entity"
    """What it stands for: "entity", "statement" or a type of value."""


class StatementId(QueryNode, frozen=True):
    """A statement that is named by its id, written `#id`."""

    id: str


Term = Var | Mention | Value | None
"""None asks that the role be empty."""


RULE_TIME = 0
"""The `together` of those patterns of a rule that bound the time for which its fact holds."""


class Context(QueryNode, frozen=True):
    """What the clauses of a query, and of the groups round a pattern, ask of its statements."""

    status: Status | None = "actual"
    """None matches any status."""
    source: str | None = None
    validity: When | None = None
    """Validity clauses that it has in place of the query's."""
    together: int | None = None
    """The statements of the patterns that have the same number must hold at one instant."""
    gap: int | None = None
    """For `continuous`, the longest gap to bridge, in microseconds."""
    is_as_of: bool = False
    """An `as-of` applies to it, be that the query's, a group's, or one of a row's own dates."""


class Pattern(QueryNode, frozen=True):
    """Matches statements by their predicate and fillers."""

    predicate: str | None
    """None matches any statement, and "" those with the `label`."""
    arguments: tuple[tuple[str | None, Term], ...] = ()
    """A role may come more than once, for several of its fillers. None is any role."""
    alias: str = "#"
    """The name of the statement itself. One that the query does not give starts with `#`."""
    label: str = ""
    context: Context = Context()

    @property
    def variables(self) -> list[str]:
        """The names of the variables in its roles, each once, in order."""
        return list({term.name: None for _, term in self.arguments if isinstance(term, Var)})

    @property
    def types(self) -> dict[str, str]:
        """Each name that it binds, with what that stands for."""
        types = {term.name: term.type for _, term in self.arguments if isinstance(term, Var)}
        return types | {self.alias: "statement"}


class LinkPattern(QueryNode, frozen=True):
    """Matches two statements that a link joins; if `transitive`, a chain of such links."""

    tail: Var | StatementId | None
    kind: LinkKind
    head: Var | StatementId | None
    transitive: bool = False
    context: Context = Context()

    @property
    def types(self) -> dict[str, str]:
        """Each name that it binds, with what that stands for."""
        return {end.name: end.type for end in (self.tail, self.head) if isinstance(end, Var)}


class Either(QueryNode, frozen=True):
    """`or`: the rows of each of some groups."""

    branches: tuple[Group, ...]

    @property
    def types(self) -> dict[str, str]:
        """Each name that any branch binds, with what that stands for."""
        return {name: type for branch in self.branches for name, type in branch.types.items()}


class Group(QueryNode, frozen=True):
    """Patterns that are joined on their variables, with what must be so of each row."""

    required: tuple[Pattern | LinkPattern | Either, ...]
    optional: tuple[Group, ...] = ()
    excluded: tuple[Group, ...] = ()
    conditions: tuple[Expression, ...] = ()

    @property
    def types(self) -> dict[str, str]:
        """Each name that its rows have, with what that stands for."""
        parts: list[Pattern | LinkPattern | Either | Group] = [*self.required, *self.optional]
        return {name: type for part in parts for name, type in part.types.items()}

    def subgroups(self) -> Iterator[Group]:
        """Itself, and every group inside it."""
        yield self
        branches = [b for part in self.required if isinstance(part, Either) for b in part.branches]
        for group in (*branches, *self.optional, *self.excluded):
            yield from group.subgroups()

    def names(self) -> set[str]:
        """Every name that is used in it, at any depth."""
        groups = list(self.subgroups())
        fields = (field for group in groups for one in group.conditions for field in fields_in(one))
        return {
            *(name for one in groups for name in one.types),
            *(f.variable or "" for f in fields),
        }

    def patterns(self) -> Iterator[Pattern | LinkPattern]:
        """Every pattern in it, at any depth."""
        for group in self.subgroups():
            yield from (part for part in group.required if not isinstance(part, Either))


def always_bound(part: Pattern | LinkPattern | Either | Group) -> set[str]:
    """The names that every row of a part has from a pattern, and not from `optional` or `or`."""
    if isinstance(part, Group):
        return {name for own in part.required for name in always_bound(own)}
    if isinstance(part, Either):
        return set.intersection(*map(always_bound, part.branches))
    return set(part.types)


class Rule(QueryNode, frozen=True):
    """How the facts of a derived predicate, or the pairs of a chain, are worked out."""

    name: str
    predicate: Predicate
    """It gives the roles and the wording."""
    derivations: tuple[Group, ...]
    """Each binds the variables that are named after the predicate's roles."""
    backwards: tuple[Group, ...] = ()
    """The same, in the form to use when the last role is known, if another is better then."""
    recursion: frozenset[str] = frozenset()
    """The rules that it uses and that use it, at any remove; itself too, if it is recursive."""
    is_chain: bool = False


class Constant(QueryNode, frozen=True):
    """A value, an entity, a statement or null, as written in an expression."""

    value: Value | Mention | StatementId | None

    def __str__(self) -> str:
        match self.value:
            case None:
                return "null"
            case str(text) | Mention(name=str(text)):
                return written(text)
            case Mention(id=id) | StatementId(id=id):
                return written_id("@" if isinstance(self.value, Mention) else "#", id or "")
        return value_text(self.value)


class Field(QueryNode, frozen=True):
    """A reference to part of a row: `?variable`, `?variable.name`, or a bare `name`."""

    variable: str | None
    name: str | None = None

    def __str__(self) -> str:
        is_hidden = self.name and self.variable and self.variable[0] == "#"
        return ".".join(filter(None, (None if is_hidden else self.variable, self.name)))


CERTAIN, PERIOD = Field(None, "certain"), Field(None, "period")
REPEAT = Field(None, "#repeat")
"""Whether a row only says again, under `as-of`, what an earlier one has said."""


class Aggregate(QueryNode, frozen=True):
    """A function of all the rows of a group. With no argument, it is `count(*)`."""

    function: str
    argument: Expression | None
    distinct: bool = False

    def __str__(self) -> str:
        return f"{self.function}({'distinct ' * self.distinct}{self.argument or '*'})"


class Operation(QueryNode, frozen=True):
    """An operator or a function, with its operands.

    A validity clause, such as `as_of`, tests a statement against one of the row's dates, or a
    `window` of two, in which a statement stands for its start or its end.
    One of `SHARED_FIELDS` takes statements, and the windows that cut them.
    """

    operator: str
    operands: tuple[Expression, ...]

    def __str__(self) -> str:
        name, parts = self.operator, [_operand_text(self, one) for one in self.operands]
        if name in SHARED_FIELDS:
            return name
        if name in VALIDITY_CLAUSES:
            return f"{name.replace('_', '-')} {parts[1]}"
        if name == "window":
            return "..".join(parts)
        if name == "in":
            return f"{parts[0]} in [{', '.join(parts[1:])}]"
        if name not in _OPERATORS:
            return f"{name}({', '.join(parts)})"
        return f" {name} ".join(parts) if parts[1:] else f"{name}{' ' * name.isalpha()}{parts[0]}"


Expression = Constant | Field | Aggregate | Operation
RELATIONS = ("before", "after", "during", "overlaps")
COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")
ARITHMETIC = ("+", "-", "*", "/")
AGGREGATES = ("count", "min", "max", "sum", "avg", "median", "collect")
_OPERATORS = (*RELATIONS, *COMPARISONS, *ARITHMETIC, "~", "like", "is", "in", "and", "or", "not")


def _operand_text(operation: Operation, operand: Expression) -> str:
    is_nested = isinstance(operand, Operation) and operand.operator in _OPERATORS
    return f"({operand})" if is_nested and operation.operator in _OPERATORS else str(operand)


class Shape(QueryNode, frozen=True, dict=True):
    """What is done to the rows that a question finds."""

    where: Expression | None = None
    columns: tuple[tuple[str, Expression], ...] = ()
    distinct: bool = False
    having: Expression | None = None
    order: tuple[tuple[Expression, bool], ...] = ()
    """Each key, and whether it descends."""
    limit: int | None = None
    offset: int = 0
    per: tuple[Expression, ...] = ()
    """If there are any, `limit` and `offset` apply to each group of rows that agree on these."""

    def after_where(self) -> list[Expression]:
        """The expressions that are worked out for the rows that `where` keeps."""
        returned = [expression for _, expression in self.columns]
        having = [self.having] if self.having else []
        return [*returned, *having, *(key for key, _ in self.order), *self.per]

    @cached_property
    def aggregates(self) -> list[Aggregate]:
        """The distinct aggregates that it uses."""
        parts = (part for expression in self.after_where() for part in walk(expression))
        return list({part: None for part in parts if isinstance(part, Aggregate)})

    @property
    def keys(self) -> list[Expression]:
        """What its rows are grouped by: the columns that depend on a row, and on no aggregate."""
        found: dict[Expression, None] = {}
        for _, column in self.columns:
            kinds = set(map(type, walk(column)))
            if Field in kinds and Aggregate not in kinds:
                found[column] = None
        return list(found)


class Series(QueryNode, frozen=True):
    """`each`: the periods for which a question is answered, as one of its time clauses."""

    clause: str
    periods: tuple[Period, ...]


class Find(QueryNode, frozen=True):
    """`find`: the rows of a group."""

    group: Group
    subject: tuple[str, ...] = ()
    """The statement whose fields may be named bare, or one for each side of an `or`."""
    rules: Mapping[str, Rule] = {}
    """By name, the rules and chains that its patterns use, at any remove."""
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


class WhyDerived(QueryNode, frozen=True):
    """`why` of a rule: the stored statements behind each derived fact that a pattern matches."""

    pattern: Pattern
    rules: Mapping[str, Rule]


class ChangesOf(QueryNode, frozen=True):
    """`changes`: each assertion, correction, end and retraction of what a pattern matches."""

    pattern: Pattern


class Path(QueryNode, frozen=True):
    """`path`: the shortest chains of statements between two entities."""

    start: Mention
    goal: Mention
    through: tuple[str, ...] = ()
    """The predicates that it is limited to, if any."""
    rules: Mapping[str, Rule] = {}


class EntitiesOf(QueryNode, frozen=True):
    """`entities`: every entity, or those that fit a type."""

    type: str | None


class Conflicts(QueryNode, frozen=True):
    """`conflicts`: facts that break a rule, that sources disagree on, or that are said twice."""


class Matches(QueryNode, frozen=True):
    """`matches`: the merges that fuzzy resolution has made, and those that it suggests."""


class Schema(QueryNode, frozen=True):
    """`schema`: the declarations of the ontology."""


Question = (
    Find
    | History
    | Names
    | Why
    | WhyDerived
    | ChangesOf
    | Path
    | EntitiesOf
    | Conflicts
    | Matches
    | Schema
)

STATEMENT_COLUMNS = ("id", "text", "valid_from", "valid_to", "ended", "learned_at")
STATEMENT_FIELDS = (
    *STATEMENT_COLUMNS,
    *("certain", "kind", "predicate", "status", "confidence", "importance"),
    *("sources", "recorded_at", "days", "story", "space"),
)
TENURE_FIELDS = ("valid_from", "valid_to", "ended", "learned_at", "certain", "days")
"""The fields of a row of `continuous`, which may join several statements."""
SHARED_FIELDS = ("shared_from", "shared_to", "shared_days")
ENTITY_FIELDS = ("id", "name", "type", "space")


def walk(expression: Expression | None) -> Iterator[Expression]:
    """The expression and all that is inside it, but not the arguments of aggregates."""
    if expression is not None:
        yield expression
        for operand in expression.operands if isinstance(expression, Operation) else ():
            yield from walk(operand)


def fields_in(expression: Expression | None) -> Iterator[Field]:
    """The fields that an expression reads, in the arguments of aggregates too."""
    for part in walk(expression):
        if isinstance(part, Aggregate):
            yield from fields_in(part.argument)
        elif isinstance(part, Field):
            yield part


def conjuncts(condition: Expression | None) -> list[Expression]:
    """The conditions that `and` joins into this one."""
    if isinstance(condition, Operation) and condition.operator == "and":
        return [part for operand in condition.operands for part in conjuncts(operand)]
    return [condition] if condition else []
