"""Each verb that reads the graph, from its command to its question."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from hitherto.dsl.reads.expressions import Variables
from hitherto.dsl.reads.group_clauses import Inherited, status_of
from hitherto.dsl.reads.groups import Built, GroupBuilder, Use
from hitherto.dsl.reads.rules import Rules
from hitherto.dsl.reads.shapes import is_fixed, shape_of
from hitherto.dsl.spelling import in_current_names
from hitherto.dsl.syntax import Command, Node
from hitherto.dsl.terms import Terms
from hitherto.graph import query_tree
from hitherto.graph.expression_tree import (
    PERIOD,
    STATEMENT_COLUMNS,
    STATEMENT_FIELDS,
    Constant,
    Field,
    Operation,
    Shape,
    conjuncts,
)
from hitherto.graph.hidden_fields import hidden_by_columns, mistaken_for_roles
from hitherto.graph.query_tree import Context, Find, Group, Pattern, Question, Series
from hitherto.ontology.claims.content import STATUSES
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.schema.fillers import is_entity
from hitherto.ontology.time.clauses import When

_OF_ITS_PATTERNS = ("status", "source", "together", "continuous")
_SHOWN = (*STATEMENT_COLUMNS, "certain")


class _LookUp(NamedTuple):
    """What stays the same of a `find` with one plain pattern, whatever its parameters."""

    ontology: Ontology
    find: Find
    context: Context
    shape: Shape


def question_of(
    command: Command, terms: Terms, ontology: Ontology, when: When, series: Series | None
) -> tuple[Question, Shape]:
    """A read as a query tree: what it asks of the graph, and the shape of its result."""
    operands = command.operands
    question: Question
    match command.verb:
        case "find":
            return _find(command, terms, ontology, when, series)
        case "about" | "timeline":
            return _about(command, terms, ontology, when, series)
        case "history" if _is_entity(operands[0], terms):
            question = query_tree.Names(terms.mention(operands[0]))
        case "history":
            question = query_tree.History(terms.target(operands[0], ontology))
        case "why" if _is_of_a_rule(operands[0], ontology):
            pattern = terms.pattern(operands[0], ontology, derived=True)
            rules = Rules(terms, ontology).compiled([pattern.predicate])
            question = query_tree.WhyDerived(pattern, rules)
        case "why":
            question = query_tree.Why(terms.target(operands[0], ontology))
        case "changes":
            pattern = terms.pattern(operands[0], ontology) if operands else Pattern(None)
            question = query_tree.ChangesOf(pattern)
        case "path":
            question = _path(command, terms, ontology)
        case "entities":
            with terms.at(operands[0] if operands else command):
                type = ontology.type(terms.name(operands[0], "a type")) if operands else None
            question = query_tree.EntitiesOf(type)
        case "conflicts":
            question = query_tree.Conflicts()
        case "matches":
            question = query_tree.Matches()
        case "labels":
            question = query_tree.Labels()
        case _:
            question = query_tree.Schema(in_current_names)
    return question, shape_of(command, terms, ontology)


def _is_of_a_rule(node: Node, ontology: Ontology) -> bool:
    predicate = ontology.named(node.children[0].text) if node.kind == "call" else None
    return predicate is not None and predicate.id in ontology.rules


def _is_entity(node: Node, terms: Terms) -> bool:
    return node.kind == "entity_id" or (node.kind == "parameter" and is_entity(terms.value(node)))


def _path(command: Command, terms: Terms, ontology: Ontology) -> query_tree.Path:
    through: dict[str, None] = {}
    for node in command.clauses["through"].children if "through" in command.clauses else ():
        with terms.at(node):
            through[ontology.readable(node.text).id] = None
    start, goal = map(terms.mention, command.operands)
    return query_tree.Path(start, goal, tuple(through), Rules(terms, ontology).compiled(through))


def _about(
    command: Command, terms: Terms, ontology: Ontology, when: When, series: Series | None
) -> tuple[Find, Shape]:
    """`about` and `timeline`, as a `find` of any statement with some entities, of any status."""
    status, source = command.clauses.get("status"), command.clauses.get("source")
    context = Context(
        status_of(status, terms) if status else None,
        terms.name(source.children[0], "a source") if source else None,
        is_as_of=when.as_of is not None,
    )
    mentions = tuple((None, terms.mention(node)) for node in command.operands)
    pattern = Pattern(None, mentions, context=context)
    window = _window(when, series)
    shared = (Field(pattern.alias), *([window] if window else []))
    bare = (*STATEMENT_FIELDS, "period") if series else STATEMENT_FIELDS
    shape = shape_of(command, terms, ontology, Variables({}, bare, shared, shown=_SHOWN))
    return Find(Group((pattern,)), (pattern.alias,)), shape


def _find(
    command: Command, terms: Terms, ontology: Ontology, when: When, series: Series | None
) -> tuple[Find, Shape]:
    """A `find`. A look-up that is run again builds only its pattern anew."""
    is_as_of, window = when.as_of is not None, _window(when, series)
    key, [first, *others] = (Find, is_as_of), command.operands
    if isinstance(last := command.memo.get(key), _LookUp) and last.ontology is ontology:
        pattern = terms.pattern(first, ontology)
        pattern = Pattern(
            pattern.predicate, pattern.arguments, last.find.subject[0], "", last.context
        )
        return replace(last.find, group=Group((pattern,))), last.shape
    builder = GroupBuilder(terms, ontology, has_period=series is not None)
    clauses = {name: command.clauses[name] for name in _OF_ITS_PATTERNS if name in command.clauses}
    built = builder.build(command.operands, clauses, Inherited(Context(is_as_of=is_as_of), window))
    types, bare = built.variables.types, built.variables.columns
    is_lone = not others and len(builder.uses) == len(built.subject)
    shown = tuple(name for name in _SHOWN if name == "certain" or (is_lone and name in bare))
    shape = shape_of(command, terms, ontology, built.variables._replace(shown=shown))
    written = shape if "return" in command.clauses else replace(shape, columns=())
    notices = [*builder.notices, *hidden_by_columns(written, types, bare)]
    for use in builder.uses:
        if built.subject == (use.pattern.alias,):
            notices += mistaken_for_roles(ontology, use.pattern, written)
        notices += _other_statuses(use, built, shape)
    rules = {}
    if ontology.rules or builder.chains:
        names = (use.pattern.predicate for use in builder.uses)
        rules = Rules(terms, ontology).compiled(names, builder.chains.values())
    find = Find(built.group, built.subject, rules, tuple(notices))
    if first.kind == "call" and not (others or clauses or rules) and is_fixed(command):
        command.memo[key] = _LookUp(ontology, find, builder.uses[0].pattern.context, shape)
    return find, shape


def _window(when: When, series: Series | None) -> Constant | Field | None:
    """The window of a query's `valid-during`, as an expression."""
    if series and series.clause == "valid_during":
        return PERIOD
    return Constant(when.valid_during) if when.valid_during else None


def _other_statuses(use: Use, built: Built, shape: Shape) -> Iterator[str]:
    """The notices for conditions that ask for another status than the pattern matches."""
    pattern, matched = use.pattern, use.pattern.context.status
    owners = [pattern.alias, *([None] if built.subject == (pattern.alias,) else [])]
    for condition in conjuncts(shape.where):
        match condition:
            case Operation("=", (Field(owner, "status"), Constant(str(wanted)))) if owner in owners:
                if wanted in STATUSES and matched not in (None, wanted):
                    yield (
                        f"`{condition}` is never true, since the pattern matches only what is "
                        f"{matched}; write `status {wanted}` as a clause"
                    )
