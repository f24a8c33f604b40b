"""The template that an import's flags describe, where it has no script."""

from __future__ import annotations

from hitherto.errors import InvalidError, listed, quoted
from hitherto.extractors.tables.formats.table import Table
from hitherto.extractors.tables.options import COLUMNS, TableOptions
from hitherto.graph.writing.templates import AssertTemplate, Column, Keyed, Slot
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.schema.predicate import Predicate


def template_of(writer: Writer, options: TableOptions, notices: list[str]) -> AssertTemplate:
    """The template of the statement that the flags make of each row.

    It declares the predicate from `label`, if the predicate is new.
    """
    predicate = _predicate(writer, options, notices)
    columns = predicate.by_role_id(options.get("column") or {})
    keys = predicate.by_role_id(options.get("key") or {})
    prefixes = {
        predicate.role_id(name): f"{prefix.rstrip(':')}:"
        for name, prefix in (options.get("prefix") or {}).items()
    }
    for role in map(predicate.role, keys):
        if role.takes_value:
            raise InvalidError(f"`{role.name}` takes a {role.type} value, so it has no key")
    for name in prefixes.keys() - {*keys, *(["id"] if options.get("id") else [])}:
        hint = "a prefix is for a role that has a `key`, or for `id`"
        raise InvalidError(f"`{name}` has no ids to put a prefix before", hint)
    slots: dict[str, tuple[Slot, ...]] = {}
    for id, role in predicate.roles.items():
        column = Column(columns.get(id, role.name))
        key = Column(keys[id], prefixes.get(id, "")) if id in keys else None
        slots[id] = (Keyed(key, column) if key else column,)
    clauses = {
        name.removeprefix("valid_"): Column(given, prefixes.get(name, "") * (name == "id"))
        for name in COLUMNS
        if isinstance(given := options.get(name), str) and given
    }
    if options.get("snapshot"):
        clauses.pop("source", None)
    return AssertTemplate(predicate, slots, clauses)


def fitted(
    template: AssertTemplate, table: Table, options: TableOptions, notices: list[str]
) -> AssertTemplate:
    """The template for the columns that a table has, which may go by a role's former name.

    An optional role with no column is left out. One whose column is named by a flag stays, so that
    the missing column is an error.
    """
    predicate, slots = template.predicate, dict(template.slots)
    for id in _unnamed(predicate, options):
        found = {table.position(name): name for name in predicate.role_names(id)}
        names = [name for position, name in found.items() if position is not None]
        [slot], role = slots[id], predicate.roles[id]
        if len(names) > 1:
            message = f"the columns {listed(map(quoted, names))} are names of one role"
            raise InvalidError(
                message, f"say which to read, as in `--column {role.name}={names[1]}`"
            )
        if name := next(iter(names), None):
            slots[id] = (
                slot._replace(name=Column(name)) if isinstance(slot, Keyed) else Column(name),
            )
        elif role.optional:
            notices.append(f"there is no column `{role.name}`, so that role is left empty")
            del slots[id]
    return template._replace(slots=slots)


def former_columns(template: AssertTemplate, options: TableOptions) -> list[str]:
    """The other names that the columns of a template's roles may have."""
    predicate = template.predicate
    return [name for id in _unnamed(predicate, options) for name in predicate.role_names(id)[1:]]


def _unnamed(predicate: Predicate, options: TableOptions) -> list[str]:
    """The ids of the roles whose columns no flag names."""
    named = predicate.by_role_id(options.get("column") or {})
    return [id for id in predicate.roles if id not in named]


def _predicate(writer: Writer, options: TableOptions, notices: list[str]) -> Predicate:
    """The predicate that the options name, declared if it is new, and checked against them."""
    name, label = options["predicate"], options.get("label")
    ontology = writer.ontology
    old = ontology.predicate(name) if ontology.named(name) else None
    if label is not None:
        declared = ontology.in_ids(
            Declare(name, "event" if options.get("on") else "fact", label=label)
        )
        if old is None:
            writer.declare(declared, writer.tx.stamp())
            writer.notice_hidden_fields(name)
        elif Predicate(declared, ontology.renames).roles != old.roles:
            shown = ontology.in_names(old.declared).label
            message = f"`{name}` is already declared with other roles: {shown}"
            raise InvalidError(message, "leave the label out, or declare the predicate anew")
        elif declared.label != old.declared.label:
            notices.append(f"`{name}` is already declared, and keeps its wording")
    elif old is None and not writer.ontology.predicates:
        raise InvalidError(f"there is no predicate `{name}`", "give a `label` to declare it")
    predicate = writer.ontology.predicate(name)
    if predicate.kind == "fact" and options.get("on"):
        raise InvalidError(f"`{name}` is a fact, and only an event happens `on` a date")
    if predicate.kind == "event" and options.get("snapshot"):
        raise InvalidError(f"`{name}` is an event, and a snapshot lists facts")
    return predicate
