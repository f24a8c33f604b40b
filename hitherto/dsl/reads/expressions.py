"""Expressions, checked against the names that they may use."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from datetime import date
from typing import NamedTuple

from hitherto.dsl.foreign import COLUMNS, FUNCTIONS
from hitherto.dsl.syntax import Node
from hitherto.dsl.terms import Terms
from hitherto.errors import LimitError, counted, listed, suggestion
from hitherto.graph.expression_tree import (
    AGGREGATES,
    ENTITY_FIELDS,
    RELATIONS,
    SHARED_FIELDS,
    STATEMENT_FIELDS,
    TENURE_FIELDS,
    Aggregate,
    Constant,
    Expression,
    Field,
    Operation,
    StatementId,
    walk,
)
from hitherto.graph.querying.expressions.functions import ARGUMENTS
from hitherto.ontology.claims.content import checked_number
from hitherto.ontology.names import checked_text
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.schema.fillers import is_entity, to_mention
from hitherto.ontology.schema.renames import PREDICATES, TYPES
from hitherto.ontology.time.period import Period, to_period
from hitherto.results.rows import StatementRef

_MAX_OPERATORS = 100
"""The most operators of arithmetic that one read, or one `where`, may have."""
_FIELDS = {"entity": ENTITY_FIELDS, "statement": STATEMENT_FIELDS, "tenure": TENURE_FIELDS}


class Variables(NamedTuple):
    """The names that an expression may use."""

    types: Mapping[str, str]
    """Each variable that a pattern binds: "entity", "statement", "tenure" or a type of value."""
    columns: tuple[str, ...]
    """What may be named bare."""
    shared: tuple[Expression, ...] | None = None
    """The statements and the windows that the `SHARED_FIELDS` are of, if a row has such."""
    subject: tuple[str, ...] = ()
    """In a group, the statements whose fields the bare names are."""
    shown: tuple[str, ...] = ()
    """The bare names that follow the variables as columns, where there is no `return`."""
    roles: Collection[str] = ()
    """The roles of the patterns, which are easily taken for columns."""


class ExpressionBuilder:
    """Builds the expressions of one read, or of one group's `where`."""

    def __init__(self, terms: Terms, variables: Variables | None, ontology: Ontology) -> None:
        """With no `variables`, the verb has fixed columns, and checks the names itself."""
        self.returned: Mapping[str, Expression] = {}
        """The columns of `return`, once their names may be used."""
        self._terms = terms
        self._variables = variables
        self._ontology = ontology
        self._operators = 0

    def condition(self, clause: Node) -> Expression:
        """The condition of a `where`, which may have no aggregate."""
        condition = self.expression(clause.children[0])
        if any(isinstance(part, Aggregate) for part in walk(condition)):
            hint = "test an aggregate with `having`"
            raise self._terms.error(clause, "`where` tests single rows", hint)
        return condition

    def expression(self, node: Node) -> Expression:
        """An expression as a query tree."""
        match node.kind:
            case "and" | "or" | "not":
                return self._operation(node.kind, *node.children)
            case "comparison":
                left, operator, right = node.children
                if operator.text in RELATIONS:
                    self._need_statements(operator, left, right)
                return self._by_any_name(self._operation(operator.text, left, right))
            case "not_in" | "not_like" | "is_not":
                kind = node.kind.removeprefix("not_").removesuffix("_not")
                return Operation(
                    "not", (self.expression(Node(kind, "", node.children, node.span)),)
                )
            case "like":
                return self._operation("like", *node.children)
            case "in":
                subject, options = node.children
                return self._by_any_name(
                    Operation("in", (self.expression(subject), *self._options(options)))
                )
            case "is":
                return self._type_test(*node.children)
            case "negative":
                return self._operation("-", *node.children)
            case "sum" | "product":
                return self._arithmetic(node)
            case "function":
                return self._function(node)
            case "column":
                return self._column(node)
            case "variable":
                return self._variable(node)
            case "statement_id":
                return Constant(StatementId(self._terms.id(node)))
        return self._constant(node, self._terms.value(node))

    def _operation(self, operator: str, *operands: Node) -> Operation:
        return Operation(operator, tuple(map(self.expression, operands)))

    def _by_any_name(self, test: Operation) -> Operation:
        """A test of `predicate` or `type` against names, made to match their other names too."""
        renames, (field, *given) = self._ontology.renames, test.operands
        if test.operator in ("=", "!=") and isinstance(field, Constant):
            field, given = given[0], [field]
        is_named = isinstance(field, Field) and field.name in ("predicate", "type")
        if not (renames and is_named and test.operator in ("=", "!=", "in")):
            return test
        scope, options = TYPES if str(field).endswith("type") else PREDICATES, list[Expression]()
        for option in given:
            if isinstance(option, Constant) and isinstance(option.value, str):
                options += map(
                    Constant, renames.all_names(scope, renames.id_of(scope, option.value))
                )
        if len(options := list(dict.fromkeys([*given, *options]))) == len(given):
            return test
        is_among = Operation("in", (field, *options))
        return Operation("not", (is_among,)) if test.operator == "!=" else is_among

    def _arithmetic(self, node: Node) -> Expression:
        """A sum or a product, whose operators apply from left to right."""
        first, *rest = node.children
        self._operators += len(rest) // 2
        if self._operators > _MAX_OPERATORS:
            with self._terms.at(node):
                raise LimitError(f"a query's arithmetic may have {_MAX_OPERATORS} operators")
        result = self.expression(first)
        for sign, operand in zip(rest[::2], rest[1::2], strict=True):
            result = Operation(sign.text, (result, self.expression(operand)))
        return result

    def _type_test(self, subject: Node, type: Node) -> Operation:
        name = self._terms.name(type, "a type")
        if name.lower() == "null" and not self._ontology.has_type(name):
            raise self._terms.error(type, "`is` tests a type", "write `= null`, or `!= null`")
        types = self._variables.types if self._variables else {}
        if subject.kind != "variable" or types.get(subject.text, "entity") != "entity":
            hint = "give it a variable that stands for one; to compare values, use `=`"
            raise self._terms.error(subject, "`is` tests the type of an entity", hint)
        with self._terms.at(type):
            return Operation("is", (self.expression(subject), Constant(self._ontology.type(name))))

    def _options(self, node: Node) -> list[Expression]:
        """The values that follow `in`: a list in brackets, or a parameter that is a list."""
        if node.kind == "options":
            return list(map(self.expression, node.children))
        given = self._terms.value(node)
        if not isinstance(given, list | tuple | set | frozenset):
            raise self._terms.error(node, f"${node.text} must be a list")
        return [self._constant(node, item) for item in given]

    def _constant(self, node: Node, given: object) -> Constant:
        with self._terms.at(node):
            if given is None or isinstance(given, bool | Period):
                return Constant(given)
            if isinstance(given, str):
                return Constant(checked_text(given, "this"))
            if isinstance(given, date):
                return Constant(to_period(given, self._terms.zone, self._terms.now))
            if isinstance(given, StatementRef):
                return Constant(StatementId(given.id))
            if is_entity(given):
                return Constant(to_mention(given))
            return Constant(checked_number(given, "this"))

    def _function(self, node: Node) -> Expression:
        name, *arguments = node.children
        function, error = name.text.lower(), self._terms.error
        if function not in (known := (*AGGREGATES, *ARGUMENTS)):
            hint = FUNCTIONS.get(function) or suggestion(
                function, known, f"there are {listed(known)}"
            )
            if self._ontology.named(name.text):
                hint = "a pattern goes before `where`, after a comma; `not` may go before it"
            raise error(name, f"there is no function `{name.text}`", hint)
        distinct = bool(arguments) and arguments[0].kind == "distinct"
        arguments = arguments[distinct:]
        fewest, most = ARGUMENTS.get(function, (1, 1))
        if not fewest <= len(arguments) <= most:
            takes = counted(most, "argument") if fewest == most else f"{fewest} to {most} arguments"
            hint = "write `count(*)` to count rows" if function == "count" else None
            raise error(node, f"`{function}` takes {takes}", hint)
        if arguments[0].kind == "star" and function != "count":
            raise error(node, f"`{function}` needs a variable or a column")
        if function in AGGREGATES:
            return Aggregate(function, self._aggregated(node, arguments[0]), distinct)
        if distinct:
            raise error(node, f"`distinct` goes with an aggregate, and `{function}` is none")
        return self._operation(function, *arguments)

    def _aggregated(self, aggregate: Node, node: Node) -> Expression | None:
        """An aggregate's argument. Of the names that `return` gives, it may use a row's."""
        if node.kind == "star":
            return None
        returned = self.returned
        self.returned = {name: one for name, one in returned.items() if not _aggregates(one)}
        try:
            argument = self.expression(node)
        finally:
            self.returned = returned
        if _aggregates(argument):
            raise self._terms.error(aggregate, "an aggregate cannot be inside another")
        return argument

    def _column(self, node: Node) -> Expression:
        """What a bare name stands for. One that nothing gives is refused."""
        name, variables = node.text, self._variables
        if name in self.returned:
            return self.returned[name]
        if variables and name in SHARED_FIELDS:
            if variables.shared is None:
                hint = "add `together`, so that they hold at one instant"
                raise self._terms.error(node, f"the patterns share no time for `{name}`", hint)
            return Operation(name, variables.shared)
        if variables and name not in variables.columns:
            raise self._terms.error(node, f"there is no column `{name}`", self._column_hint(name))
        if variables and variables.subject and name not in ("certain", "period"):
            fields = tuple(Field(statement, name) for statement in variables.subject)
            return fields[0] if len(fields) == 1 else Operation("coalesce", fields)
        return Field(None, name)

    def _variable(self, node: Node) -> Expression:
        """What a variable, or a field of one, stands for. One that nothing binds is refused."""
        variable, _, name = node.text.partition(".")
        types = self._variables.types if self._variables else {}
        if variable not in types:
            if not name and variable in self.returned:
                return self.returned[variable]
            known = [f"?{known}" for known in types if known[0] != "#"]
            otherwise = f"the patterns bind {listed(known) or 'nothing'}"
            hint = suggestion(f"?{variable}", known, otherwise)
            if self._variables and variable in self._variables.columns:
                hint = f"write `{variable}`, with no `?`"
            raise self._terms.error(node, f"nothing gives ?{variable} a value", hint)
        fields = _FIELDS.get(types[variable], ())
        if name and name not in fields:
            hint = suggestion(name, fields, f"it has {listed(fields) or 'none'}")
            if self._variables and name in self._variables.roles:
                hint = self._column_hint(name)
            raise self._terms.error(node, f"?{variable} has no field `{name}`", hint)
        return Field(variable, name or None)

    def _column_hint(self, name: str) -> str | None:
        assert self._variables
        if name in self._variables.types:
            return f"write ?{name}"
        if name in self._variables.roles:
            return f"it is a role: write `{name}: ?{name}` in the pattern, and then ?{name}"
        if name.lower() in COLUMNS:
            return COLUMNS[name.lower()]
        if name == "period":
            return "a series has it, such as `as-of each year 2000..2020`"
        if name in STATEMENT_FIELDS and "text" not in self._variables.columns:
            if "days" in self._variables.columns:
                return "a `continuous` row is several statements"
            return f"name a pattern with `as ?s`, and write ?s.{name}"
        known = [*self._variables.columns, *SHARED_FIELDS, *self.returned]
        return suggestion(name, known, f'for text, write "{name}"')

    def _need_statements(self, operator: Node, *sides: Node) -> None:
        """Refuse an operator such as `before`, unless both sides are variables for statements."""
        types = self._variables.types if self._variables else {}
        for side in sides:
            if side.kind != "variable" or types.get(side.text) not in ("statement", "tenure"):
                hint = "name each pattern with `as ?x`; to compare dates, use `<` and `>`"
                raise self._terms.error(side, f"`{operator.text}` relates two statements", hint)


def _aggregates(expression: Expression) -> bool:
    return any(isinstance(part, Aggregate) for part in walk(expression))
