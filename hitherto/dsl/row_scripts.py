"""Row scripts: writes whose parameters are a table's columns, compiled to templates."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from hitherto.dsl.parser import parse
from hitherto.dsl.syntax import (
    DECLARATIONS,
    ONTOLOGY_CHANGES,
    ORIGIN,
    Command,
    Node,
    keyword_text,
    parameters_in,
)
from hitherto.dsl.terms import Terms
from hitherto.dsl.writes import Write, bound, check_timing, id_clause
from hitherto.errors import InvalidError
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing.templates import (
    DATE_CLAUSES,
    AddTemplate,
    AssertTemplate,
    Clauses,
    Column,
    Keyed,
    Slot,
    Template,
    WriteTemplate,
)
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.content import QUALITIES, Mention
from hitherto.ontology.schema.label import Role

_NOT_FOR_ROWS = ("erase", "retract_source", "compact", "use", *ONTOLOGY_CHANGES)
_NO_DATES = ("unknown", "null")
_CLAUSE_TYPES = dict.fromkeys(DATE_CLAUSES, "date")
_CLAUSE_TYPES |= dict.fromkeys(("confidence", "importance"), "number")


def compile_script(script: str, writer: Writer) -> list[Template]:
    """Run the script's declarations, and give a template for each of its other statements."""
    terms = Terms(script, {}, writer.tx.zone, writer.tx.now)
    templates: list[Template] = []
    for command in parse(script):
        with terms.at(command):
            if not command.writes or command.verb.startswith(_NOT_FOR_ROWS):
                raise InvalidError(
                    f"a row script cannot `{keyword_text(command.verb)}`", "use `run`"
                )
            if command.verb in DECLARATIONS:
                if parameters_in(command.clauses.values()):
                    raise InvalidError("a declaration is made once, so it cannot take a column")
                Write(command, terms, writer, script=parse(script)).run()
            else:
                templates.append(_template(command, terms, writer))
    if all(isinstance(t, WriteTemplate) and not t.columns for t in templates):
        hint = "name a column as a parameter, as in: assert works_at($person, $employer)"
        raise InvalidError("the script writes nothing from the table's rows", hint)
    return templates


def _template(command: Command, terms: Terms, writer: Writer) -> Template:
    """The template for one write.

    An `add`, or an `assert` of a predicate, that reads a column is filled in by the importer. Any
    other write is run by the language.
    """
    if parameters_in((*command.operands, *command.clauses.values())):
        if command.verb == "add":
            return _addition(command, terms, writer)
        if command.verb == "assert" and command.operands[0].kind == "call":
            return _assertion(command, terms, writer)
    return _RowWrite(command, terms, writer).template()


def _addition(command: Command, terms: Terms, writer: Writer) -> AddTemplate:
    """The template for an `add` that reads a column. Its type is declared now."""
    first, last = command.operands[0], command.operands[-1]
    type = first.text if first.kind == "name" else None
    writer.declare_type(type, writer.tx.stamp())
    type = writer.ontology.type_id(type)
    name = Column(last.text) if last.kind == "parameter" else terms.name(last)
    given = id_clause(command, terms, "entity_id")
    key = _id(given, terms) if given else None
    entity: Slot
    if isinstance(name, str) and not isinstance(key, Column):
        entity = Mention(name, key, type)
    else:
        entity = Keyed(key, name) if key else name
    return AddTemplate(type, entity, _clauses(command, terms))


def _assertion(command: Command, terms: Terms, writer: Writer) -> AssertTemplate:
    """The template for an `assert` that reads a column, checked against its predicate."""
    [call] = command.operands
    predicate, arguments = terms.arguments(call, writer.ontology)
    slots = {role.id: tuple(_slots(role, term, terms)) for role, term in arguments}
    with terms.at(call):
        for role in predicate.roles.values():
            predicate.check_count(role, len(slots.get(role.id, ())))
    check_timing(command, terms)
    if "on" in command.clauses and predicate.kind == "fact":
        message = "only an event happens `on` a date"
        raise terms.error(command.clauses["on"], message, "a fact holds `from` one")
    given = id_clause(command, terms, "statement_id")
    clauses = {**_clauses(command, terms), **({"id": _id(given, terms)} if given else {})}
    return AssertTemplate(predicate, slots, clauses)


def _slots(role: Role, node: Node, terms: Terms) -> list[Slot]:
    if node.kind == "many":
        return [slot for item in node.children for slot in _slots(role, item, terms)]
    if node.kind == "parameter":
        return [Column(node.text)]
    if node.kind == "entity_id" and node.children:
        if role.takes_value:
            raise terms.error(node, f"`{role.name}` takes a {role.type} value, not an entity")
        return [Keyed(_id(node, terms))]
    return [*terms.fillers(role, node)]


def _id(node: Node, terms: Terms) -> Column | str:
    """The column, with any prefix, that gives an id; or the id itself, if it is a constant."""
    if node.kind == "parameter":
        return Column(node.text)
    return Column(node.children[0].text, node.text) if node.children else terms.id(node)


def _clauses(command: Command, terms: Terms) -> Clauses:
    """By name, each clause but `as`, as a column or as its checked constant."""
    found: dict[str, object] = {}
    for name, clause in command.clauses.items():
        node = clause.children[0]
        with terms.at(node):
            if name == "as":
                continue
            if node.kind == "parameter":
                found[name] = Column(node.text)
            elif name in DATE_CLAUSES:
                found[name] = "unknown" if node.kind == "unknown" else bound(node, terms)
            elif name in QUALITIES:
                found[name] = QUALITIES[name](terms.value(node))
            else:
                found[name] = terms.name(node) if name == "source" else terms.text(node, "a reason")
    return found


class _RowWrite:
    """A write that the language runs for each row.

    Its parameters are numbered, because one column may be read as a date in one place and as a name
    in another.
    """

    def __init__(self, command: Command, terms: Terms, writer: Writer) -> None:
        self._terms = terms
        self._ontology = writer.ontology
        self._columns: list[tuple[Column, Role]] = []
        operands = tuple(self._numbered(node, Role("", "text")) for node in command.operands)
        clauses = {}
        for name, node in command.clauses.items():
            role = Role("", _CLAUSE_TYPES.get(name, "text"), optional=name != "to")
            clauses[name] = self._numbered(node, role)
        self._command = replace(command, operands=operands, clauses=clauses)

    def template(self) -> WriteTemplate:
        """The template that runs this write.

        A row is skipped if it leaves an `end` or a `rename` with no date, or a `correct` with
        nothing to correct, where only columns could give those.
        """
        verb, clauses = self._command.verb, self._command.clauses
        ends = self._positions(("on",) if verb == "end" else ("until", "through"))
        said = [name for name in clauses if name not in ORIGIN]
        needed = self._positions(said) if verb in ("end", "rename", "correct") else frozenset()
        if len(needed) < len(said):
            needed = frozenset()
        return WriteTemplate(verb, tuple(self._columns), self._run, ends, needed)

    def _positions(self, names: Iterable[str]) -> frozenset[int]:
        """The positions of the columns that are the whole of any of these clauses."""
        clauses = self._command.clauses
        nodes = (clauses[name].children[0] for name in names if name in clauses)
        return frozenset(int(node.text) for node in nodes if node.kind == "parameter")

    def _numbered(self, node: Node, role: Role) -> Node:
        """The node with its parameters numbered.

        Each is noted as a column, to be read for a role.
        """
        if node.kind == "parameter":
            self._columns.append((Column(node.text), role))
            return replace(node, text=str(len(self._columns) - 1))
        if node.kind == "call":
            _, arguments = self._terms.arguments(node, self._ontology)
            named = (
                Node("role", "", (Node("name", own.id), self._numbered(term, _as_read(own))))
                for own, term in arguments
            )
            return replace(node, children=(node.children[0], *named))
        if node.kind in ("entity_id", "statement_id"):
            role = Role("", "text")
        return replace(node, children=tuple(self._numbered(n, role) for n in node.children))

    def _run(self, writer: Writer, values: list[object], stamp: Stamp) -> None:
        """Run the write with one row's values.

        A clause whose cell is empty is left out, and an alias that the entity has already is not
        claimed again.
        """
        terms = self._terms.given({str(number): value for number, value in enumerate(values)})
        clauses = {
            name: clause
            for name, clause in self._command.clauses.items()
            if clause.children[0].kind != "parameter" or terms.value(clause.children[0]) is not None
        }
        for name, clause in clauses.items():
            node = clause.children[0]
            if name in DATE_CLAUSES and node.kind == "parameter" and terms.value(node) in _NO_DATES:
                keyword = replace(node, kind=str(terms.value(node)))
                clauses[name] = replace(clause, children=(keyword,))
        command = replace(self._command, clauses=clauses)
        with terms.at(command):
            if command.verb != "alias" or not _has_alias(command, terms, writer, stamp):
                Write(command, terms, writer, stamp).run()


def _as_read(role: Role) -> Role:
    """The role to read a column for. The language takes an entity's name as text."""
    return (
        role if role.takes_value else Role(role.id, "text", role.many, role.optional, role.new_name)
    )


def _has_alias(command: Command, terms: Terms, writer: Writer, stamp: Stamp) -> bool:
    """Whether an `alias` would add nothing: it has no `learned`, and the entity has that name."""
    name, entity = command.operands
    owner = writer.binder.existing(terms.mention(entity))
    holders = writer.binder.entities(stamp.learned).owners(Mention(terms.name(name)))
    return "learned" not in command.clauses and any(holder.id == owner.id for holder in holders)
