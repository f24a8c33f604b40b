"""Reads: from the syntax tree, checked against the ontology, to the query tree."""

from __future__ import annotations

from typing import cast

from msgspec.structs import replace

from hitherto.dsl.shapes import ShapeBuilder, Variables
from hitherto.dsl.syntax import Command, Node
from hitherto.dsl.terms import Terms
from hitherto.errors import LimitError
from hitherto.graph import query_tree
from hitherto.graph.hidden_fields import hidden_by_columns, mistaken_for_roles
from hitherto.graph.query_tree import Find, LinkPattern, Pattern, Question, Shape, StatementId, Var
from hitherto.ontology.claims.bodies import LinkKind
from hitherto.ontology.claims.content import Status, checked_status
from hitherto.ontology.schema.declarations import Ontology, is_entity
from hitherto.ontology.time.clauses import TIME_CLAUSES, When
from hitherto.ontology.time.instants import DAY
from hitherto.ontology.time.period import FIXED_UNITS

MAX_PATTERNS = 50
_LONGEST = FIXED_UNITS | {"month": 31 * DAY, "year": 366 * DAY}


def when_of(command: Command, terms: Terms) -> When:
    """The time clauses of a read, and whether it says `certainly`."""
    periods = {
        name: terms.clause(name, clause.children[0])
        for name, clause in command.clauses.items()
        if name in TIME_CLAUSES
    }
    return When(**periods, certainly="certainly" in command.clauses)


def question_of(command: Command, terms: Terms, ontology: Ontology) -> tuple[Question, Shape]:
    """A read as a query tree: what it asks of the graph, and the shape of its result."""
    operands = command.operands
    question: Question
    match command.verb:
        case "find":
            return _find(command, terms, ontology)
        case "about" | "timeline":
            pattern = Pattern(None, tuple((None, terms.mention(node)) for node in operands))
            shape = ShapeBuilder(terms, Variables({}, query_tree.STATEMENT_FIELDS)).shape(command)
            return Find((pattern,), _status(command, terms, None)), shape
        case "history" if _is_entity(operands[0], terms):
            question = query_tree.Names(terms.mention(operands[0]))
        case "history":
            question = query_tree.History(terms.target(operands[0], ontology))
        case "why":
            question = query_tree.Why(terms.target(operands[0], ontology))
        case "changes":
            pattern = terms.pattern(operands[0], ontology) if operands else Pattern(None)
            question = query_tree.ChangesOf(pattern)
        case "path":
            question = query_tree.Path(terms.mention(operands[0]), terms.mention(operands[1]))
        case "conflicts":
            question = query_tree.Conflicts()
        case "matches":
            question = query_tree.Matches()
        case _:
            question = query_tree.Schema()
    return question, ShapeBuilder(terms, None).shape(command)


def _is_entity(node: Node, terms: Terms) -> bool:
    return node.kind == "entity_id" or (node.kind == "parameter" and is_entity(terms.value(node)))


def _find(command: Command, terms: Terms, ontology: Ontology) -> tuple[Find, Shape]:
    """Build a `find`. Some pattern must not be negated, and each variable must have one type."""
    if len(command.operands) > MAX_PATTERNS:
        raise LimitError(f"a query may have {MAX_PATTERNS} patterns, not {len(command.operands):,}")
    patterns = [_pattern(node, terms, ontology) for node in command.operands]
    positive = [pattern for pattern in patterns if not pattern.negated]
    if not positive:
        hint = "`not` can only drop what another finds"
        raise terms.error(command, "every pattern is negated", hint)
    types: dict[str, str] = {}
    bound: dict[str, str] = {}
    for node, pattern in zip(command.operands, patterns, strict=True):
        for name, type in _variable_types(pattern, ontology):
            if types.setdefault(name, type) != type:
                one, other = _with_article(types[name]), _with_article(type)
                message = f"?{name} stands for {one} in one place and {other} in another"
                raise terms.error(node, message, "give one of them another name")
            if not pattern.negated:
                bound[name] = type
    lone = positive[0] if len(positive) == 1 and isinstance(positive[0], Pattern) else None
    bare: tuple[str, ...] = query_tree.STATEMENT_FIELDS if lone else ("certain",)
    gap = None
    if clause := command.clauses.get("continuous"):
        if not lone or len(patterns) > 1 or "statement" in types.values():
            raise terms.error(clause, "`continuous` takes one pattern, with no `as`")
        count, unit = clause.children or (None, None)
        gap = terms.count(count) * _LONGEST[unit.text.removesuffix("s")] if count and unit else 0
        bare = query_tree.TENURE_FIELDS
    status = _status(command, terms, "actual")
    shape = ShapeBuilder(terms, Variables(bound, bare)).shape(command)
    notices = hidden_by_columns(shape, bound, bare)
    notices += mistaken_for_roles(ontology, lone, shape) if lone else []
    return Find(tuple(patterns), status, "together" in command.clauses, gap, tuple(notices)), shape


def _pattern(node: Node, terms: Terms, ontology: Ontology) -> Pattern | LinkPattern:
    match node.kind:
        case "not_pattern":
            return replace(_pattern(node.children[0], terms, ontology), negated=True)
        case "named":
            call, variable = node.children
            return replace(terms.pattern(call, ontology), alias=terms.variable(variable))
        case "linked":
            tail, kind, *plus, head = node.children
            ends = _link_end(tail, terms), _link_end(head, terms)
            return LinkPattern(ends[0], cast(LinkKind, kind.text), ends[1], bool(plus))
    return terms.pattern(node, ontology)


def _link_end(node: Node, terms: Terms) -> Var | StatementId | None:
    if node.kind == "anything":
        return None
    return Var(terms.variable(node)) if node.kind == "variable" else StatementId(terms.id(node))


def _variable_types(pattern: Pattern | LinkPattern, ontology: Ontology) -> list[tuple[str, str]]:
    """Each variable of a pattern, with "entity", "statement" or the type of its value."""
    if isinstance(pattern, LinkPattern):
        return [(name, "statement") for name in pattern.variables]
    types = [(pattern.alias, "statement")] if pattern.alias else []
    for name, term in pattern.arguments:
        if isinstance(term, Var):
            role = ontology.predicates[pattern.predicate or ""].roles[name or ""]
            types.append((term.name, str(role.type) if role.takes_value else "entity"))
    return types


def _status(command: Command, terms: Terms, default: Status | None) -> Status | None:
    """The status that a read asks for, or else the default. None stands for any status."""
    if (clause := command.clauses.get("status")) is None:
        return default
    with terms.at(clause):
        given = terms.value(clause.children[0])
        return None if str(given).lower() == "any" else checked_status(given)


def _with_article(type: str) -> str:
    return {"entity": "an entity", "text": "text"}.get(type, f"a {type}")
