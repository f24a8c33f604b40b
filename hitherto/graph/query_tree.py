"""The query tree: what the language and the typed calls both compile to."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from hitherto.graph.expression_tree import Expression, QueryNode, StatementId, fields_in
from hitherto.ontology.claims.bodies import Declare, LinkKind
from hitherto.ontology.claims.content import Mention, Status, Value
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.schema.predicate import Predicate
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.period import Period

Cells = tuple[Any, ...]
"""One row of a query, while it runs."""

Respell = Callable[[Ontology, Declare], Declare]
"""Gives a declaration with the current names in it, which takes the language's parser."""


class Var(QueryNode, frozen=True):
    """A variable in a pattern, written `?name`."""

    name: str
    type: str = "entity"
    """What it stands for: "entity", "statement" or a type of value."""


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
    """`schema`: the declarations of the ontology, and how much each is used."""

    spell: Respell


class Labels(QueryNode, frozen=True):
    """`labels`: the wordings of the statements that have no predicate."""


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
    | Labels
)
