"""The values that a script's terms stand for, given its parameters and the time."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import tzinfo
from types import TracebackType

from msgspec.structs import replace

from hitherto.dsl.syntax import Command, Node, place
from hitherto.errors import Error, InvalidError, suggestion
from hitherto.graph.expression_tree import StatementId
from hitherto.graph.query_tree import Pattern, Term, Var
from hitherto.nlp.dates.time_clauses import ClauseReader
from hitherto.ontology.claims.content import Draft, Kind, Mention, Value, checked_number
from hitherto.ontology.names import checked_name, checked_text
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.schema.fillers import fill, to_mention
from hitherto.ontology.schema.label import Role, own_draft
from hitherto.ontology.schema.predicate import Predicate
from hitherto.ontology.time.period import Period, to_period, window
from hitherto.results.rows import StatementRef

_ARITHMETIC = re.compile(r"-?\d+/\d+|-?(\d{1,3}|\d{5,})-\d+")


class ErrorLocator:
    """Gives an error raised inside it a place, unless something further in already has."""

    __slots__ = ("_node", "_script")

    def __init__(self, script: str, node: Node | Command) -> None:
        self._script = script
        self._node = node

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if isinstance(error, Error) and error.place is None:
            error.place = place(self._script, self._node.span)


class Terms:
    """Evaluates the nodes of one script. Each error that it raises has its node's place."""

    def __init__(
        self, script: str, parameters: Mapping[str, object], zone: tzinfo, now: int
    ) -> None:
        self.zone = zone
        self.now = now
        self._clauses = ClauseReader(zone, now)
        self._script = script
        self._parameters = parameters

    def given(self, parameters: Mapping[str, object]) -> Terms:
        """The same script's terms, with other parameters."""
        return Terms(self._script, parameters, self.zone, self.now)

    def at(self, node: Node | Command) -> ErrorLocator:
        """A context that gives the errors raised inside it this node's place in the script."""
        return ErrorLocator(self._script, node)

    def error(self, node: Node | Command, message: str, hint: str | None = None) -> InvalidError:
        """An error with this node's place in the script, for the caller to raise."""
        error = InvalidError(message, hint)
        error.place = place(self._script, node.span)
        return error

    def value(self, node: Node) -> object:
        """A constant, or a list of them, as the Python value that a parameter could also give."""
        match node.kind:
            case "text" | "name":
                return node.text
            case "parameter":
                if node.text not in self._parameters:
                    hint = suggestion(node.text, self._parameters, f"pass it as {node.text}=…")
                    raise self.error(node, f"the parameter ${node.text} has no value", hint)
                return self._parameters[node.text]
            case "number":
                whole = len(node.text) < 100 and node.text.lstrip("-").isdigit()
                return int(node.text) if whole else float(node.text)
            case "date" if _ARITHMETIC.fullmatch(node.text):
                hint = "for arithmetic, put spaces round `-` and `/`; write a date as 2019-03-05"
                raise self.error(node, f"{node.text} is neither a date nor a number", hint)
            case "date" | "ago":
                return self.period(node)
            case "boolean":
                return node.text == "true"
            case "null":
                return None
            case "entity_id":
                return Mention(id=self.id(node))
            case "many":
                return list(map(self.value, node.children))
        raise self.error(node, "only a question can leave something open", "give a name or a value")

    def period(self, node: Node) -> Period:
        """The period that a date, a text, a parameter or `N units ago` stands for."""
        with self.at(node):
            if node.kind == "ago":
                count, unit = node.children
                return to_period(f"{self.count(count)} {unit.text} ago", self.zone, self.now)
            given = self.value(node) if node.kind == "parameter" else node.text
            return to_period(given, self.zone, self.now)

    def clause(self, name: str, node: Node) -> Period:
        """The period of a time clause, which may be a range, or text in words."""
        with self.at(node):
            if node.kind == "variable":
                hint = f"put it in a group, as in `(works_at(?p, ?c) as-of ?{node.text})`"
                raise InvalidError("only a group's time clause can take a row's own date", hint)
            if node.kind == "each":
                hint = "a series goes with the query's own `as-of`, `valid-during` or `known-at`"
                raise InvalidError("`each` cannot stand here", hint)
            if node.kind in ("text", "parameter"):
                return self._clauses.period(name, self.value(node))
            if node.kind not in ("range", "since", "up_to"):
                return self.period(node)
            sides = [self.clause(name, side) for side in node.children]
            return window(
                None if node.kind == "up_to" else sides[0],
                None if node.kind == "since" else sides[-1],
            )

    def count(self, node: Node) -> int:
        """A whole number, 0 or more. One that is larger than 2**60 is cut down to that."""
        with self.at(node):
            number = checked_number(self.value(node), "this")
            if not isinstance(number, int) or number < 0:
                raise InvalidError(f"this must be a whole number, 0 or more, not {number}")
            return min(number, 2**60)

    def name(self, node: Node, what: str = "a name") -> str:
        """A term's value, checked as a name. `what` is what an error calls it."""
        with self.at(node):
            return checked_name(self.value(node), what)

    def text(self, node: Node, what: str) -> str:
        """A term's value, checked as text. `what` is what an error calls it."""
        with self.at(node):
            return checked_text(self.value(node), what)

    def id(self, node: Node) -> str:
        """The id that follows `@` or `#`, or that a parameter gives, with any prefix."""
        given = node.children[0] if node.children else node
        with self.at(node):
            value = self.value(given) if given.kind == "parameter" else given.text
            if node.children and node.text:
                key = str(value) if type(value) is int else checked_name(value, "an id")
                value = node.text + key
            return checked_name(value.id if isinstance(value, StatementRef) else value, "an id")

    def mention(self, node: Node) -> Mention:
        """The entity that a term mentions, by name or by id. It is not looked up."""
        with self.at(node):
            return to_mention(self.value(node))

    def draft(self, node: Node, ontology: Ontology) -> Draft:
        """The content that a call or a label of its own gives."""
        if node.kind == "label":
            first = node.children[0]
            kind: Kind = "event" if first.kind == "kind" and first.text == "event" else "fact"
            with self.at(node):
                return ontology.adopted_draft(own_draft(node.children[-1].text, kind))
        predicate, arguments = self.arguments(node, ontology)
        fillers = {role.id: self.fillers(role, term) for role, term in arguments}
        with self.at(node):
            return predicate.draft(fillers, self.zone, self.now)

    def pattern(self, node: Node, ontology: Ontology, derived: bool = False) -> Pattern:
        """The pattern that `*`, a label or a call gives. Only if `derived` may it be of a rule.

        A role that is left out matches anything.
        """
        if node.kind == "star":
            return Pattern(None)
        if node.kind == "label":
            draft = self.draft(node, ontology)
            if not draft.predicate:  # a pattern of an own label matches events too
                with self.at(node):
                    draft = ontology.adopted_draft(replace(draft, kind="event"))
            return Pattern(draft.predicate, (*draft.mentions, *draft.values), label=draft.label)
        with self.at(name := node.children[0]):
            predicate = (ontology.readable if derived else ontology.predicate)(name.text)
        return self.pattern_of(predicate, node)

    def pattern_of(self, predicate: Predicate, call: Node) -> Pattern:
        """The pattern that a call's arguments give to a predicate."""
        given = self._by_role(predicate, call)
        arguments: list[tuple[str | None, Term]] = []
        for role, term in given:
            items = term.children if term.kind == "many" else [term]
            found = [each for item in items for each in self._pattern_terms(role, item)]
            if len(found) > 1 and not role.many:
                hint = "to match any of them, use a variable and `where ?x in [...]`"
                message = f"`{role.name}` has one filler, so it cannot have all of these"
                raise self.error(term, message, hint)
            arguments += [(role.id, item) for item in found]
        return Pattern(predicate.id, tuple(arguments))

    def target(self, node: Node, ontology: Ontology) -> StatementId | Pattern:
        """What names a statement: its id, or a call or a label as a pattern."""
        if node.kind in ("call", "label"):
            return self.pattern(node, ontology)
        return StatementId(self.id(node))

    def variable(self, node: Node) -> str:
        """The name of a variable in a pattern, where one with a field is refused."""
        if "." in node.text:
            raise self.error(node, "a field cannot stand in a pattern", "test it with `where`")
        return node.text

    def _pattern_terms(self, role: Role, node: Node) -> list[Term]:
        """What one argument asks of a role: nothing for `_`, and `[None]` for an empty role."""
        if node.kind == "variable":
            return [Var(self.variable(node), str(role.type) if role.takes_value else "entity")]
        if node.kind == "anything":
            return []
        fillers: list[Term] = [*self.fillers(role, node)]
        if not fillers and not role.optional:
            raise self.error(node, f"`{role.name}` is never empty", "`_` matches anything")
        return fillers or [None]

    def fillers(self, role: Role, node: Node) -> list[Mention | Value]:
        """What a constant, or a list of them, fills a role with."""
        with self.at(node):
            if node.kind == "many":
                return [filler for item in node.children for filler in self.fillers(role, item)]
            is_year = role.type == "date" and node.kind == "number"
            given = self.period(node) if is_year else self.value(node)
            return fill(role, given, self.zone, self.now)

    def arguments(
        self, call: Node, ontology: Ontology
    ) -> tuple[Predicate, list[tuple[Role, Node]]]:
        """A call's predicate, and each of its terms with the role that it is for."""
        with self.at(name := call.children[0]):
            predicate = ontology.predicate(name.text)
        return predicate, self._by_role(predicate, call)

    def _by_role(self, predicate: Predicate, call: Node) -> list[tuple[Role, Node]]:
        in_order = iter(predicate.roles.values())
        terms: dict[Role, Node] = {}
        for argument in call.children[1:]:
            if argument.kind == "role":
                with self.at(argument.children[0]):
                    role = predicate.role(argument.children[0].text)
            elif (next_role := next(in_order, None)) is None:
                message = f"`{predicate.name}` has no role left for this"
                raise self.error(argument, message, f"it is {predicate.signature}")
            else:
                role = next_role
            if role in terms:
                message = f"`{role.name}` is given twice"
                raise self.error(argument, message, f"it is {predicate.signature}")
            terms[role] = argument.children[1] if argument.kind == "role" else argument
        return list(terms.items())
