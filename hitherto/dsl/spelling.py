"""The names inside rules and conditions: stored as ids, and shown as they are now."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from msgspec import structs

from hitherto.dsl.parser import parse
from hitherto.dsl.printer import printed_node
from hitherto.dsl.syntax import Command, Node, nodes_in
from hitherto.errors import InvalidError
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.schema.declarations import Ontology, declaration_text
from hitherto.ontology.schema.label import parse_label
from hitherto.ontology.schema.renames import PREDICATES, TYPES, Scope

_CLAUSES = "one", "symmetric", "where", "description", "iri"
"""Each is also the name of a field of `Declare`."""


class Speller:
    """Spells the predicates, roles, types and variables in a declaration's nodes in another way."""

    def __init__(self, ontology: Ontology, old: Declare, new: Declare, in_ids: bool) -> None:
        """`old` is the declaration as the nodes spell it, and `new` as it is to be spelt."""
        self._ontology, self._in_ids = ontology, in_ids
        self._spell: Callable[[Scope, str], str] = (
            ontology.renames.id_of if in_ids else ontology.renames.name_of
        )
        before, after = ([r.id for r in parse_label(one.label or "").roles] for one in (old, new))
        # They change places, since the new name of a role's variable may be that of another.
        self._variables: Mapping[str, str] = dict(
            zip([*after, *before], [*before, *after], strict=True)
        )

    def respelled(self, node: Node) -> Node:
        """A node with the names in it, at any depth, spelt anew."""
        if node.kind == "variable":
            name, dot, field = node.text.partition(".")
            return replace(node, text=self._variables.get(name, name) + dot + field)
        children = list(map(self.respelled, node.children))
        if node.kind in ("is", "is_not"):
            children[1] = replace(children[1], text=self._spell(TYPES, children[1].text))
        elif node.kind in ("call", "chain"):
            called, *arguments = children
            children = [replace(called, text=self._spell(PREDICATES, called.text))]
            children += (self._argument(called.text, argument) for argument in arguments)
        return replace(node, children=tuple(children))

    def _argument(self, predicate: str, node: Node) -> Node:
        declared = self._ontology.named(predicate)
        if node.kind != "role" or declared is None:
            return node
        name, term = node.children
        if (role := declared.role_named(name.text)) is None:
            return node
        return replace(
            node, children=(replace(name, text=role.id if self._in_ids else role.name), term)
        )


def command_of(declared: Declare) -> Command:
    """A declaration as a command. Its rules and condition must be that, and nothing more."""
    command, *others = parse(declaration_text(declared))
    clauses = {name for name in _CLAUSES if getattr(declared, name)}
    if others or not command.clauses.keys() <= clauses:
        raise InvalidError(f"the declaration of `{declared.name}` is not one statement")
    return command


def in_current_names(ontology: Ontology, declared: Declare) -> Declare:
    """One of an ontology's declarations, with every name in it as it is now."""
    shown = ontology.in_names(declared)
    if not (ontology.renames and (declared.where or declared.derivations)):
        return shown
    command, speller = command_of(declared), Speller(ontology, declared, shown, in_ids=False)
    where = command.clauses.get("where")
    return structs.replace(
        shown,
        where=where and printed_node(speller.respelled(where.children[0])),
        derivations=tuple(printed_node(speller.respelled(node)) for node in command.operands[2:]),
        uses=tuple(map(ontology.predicate_name, declared.uses)),
        tests=tuple(filter(None, map(ontology.type_name, declared.tests))),
    )


def types_tested(nodes: Iterable[Node]) -> tuple[str, ...]:
    """The types that follow `is` anywhere in some nodes."""
    tests = (node for node in nodes_in(nodes) if node.kind in ("is", "is_not"))
    return tuple(dict.fromkeys(node.children[1].text for node in tests))
