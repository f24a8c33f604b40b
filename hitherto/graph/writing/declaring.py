"""Changing the ontology of a store that may hold statements."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce

from hitherto.errors import InvalidError, quoted
from hitherto.graph.reading.entities import Entities
from hitherto.graph.transactions.transaction import Stamp, Transaction
from hitherto.ontology.claims.bodies import Declare, StatementBody
from hitherto.ontology.claims.claim import NO_SPACE
from hitherto.ontology.claims.content import Content
from hitherto.ontology.names import written_id
from hitherto.ontology.schema.declarations import Ontology, Predicate
from hitherto.ontology.time.instants import LATEST


def declare(tx: Transaction, home: str, declared: Declare, stamp: Stamp) -> None:
    """Write a declaration for one space, or for `NO_SPACE`, with the types that it first names.

    It is refused if a stored statement would not fit it. Declaring what is already declared does
    nothing. Only a change to a shared declaration waits for the writers of every space.
    """
    tx.lock(home)
    if not tx.ontology(home).additions(declared):
        return
    spaces = [home]
    if home == NO_SPACE and tx.ontology(home).has(declared):
        tx.lock_all()
        spaces += tx.overlay.spaces()
    additions = tx.ontology(home).additions(declared)
    changed = reduce(Ontology.with_declared, additions, tx.ontology(home))
    for space in dict.fromkeys(spaces):
        own = changed if space == home else changed.with_own(tx.declared_in(space))
        if own is not changed and own.has_cycle():
            raise InvalidError(f"this would make a cycle of types in the space {quoted(space)}")
        if declared.kind != "entity":
            _check_rules(tx.ontology(space), own, declared.name)
        if _may_misfit(tx.ontology(space), own, declared):
            _check_stored(tx, space, own, declared)
    for declaration in additions:
        tx.append(home, declaration, stamp)


def _check_rules(old: Ontology, new: Ontology, name: str) -> None:
    """Refuse to make a stored predicate a rule, or the reverse; or to move roles that rules use."""
    was, now = old.named(name), new.readable(name)
    if was is None:
        return
    if (name in old.rules) != (name in new.rules):
        kind = "a rule" if name in old.rules else "a predicate whose statements are stored"
        raise InvalidError(f"`{name}` is already {kind}", "give this another name")
    users = [rule for rule, its in new.rules.items() if rule != name and name in its.declared.uses]
    if users and _places(now)[: len(was.roles)] != _places(was):
        message = f"the rule `{users[0]}` uses {was.signature}, whose roles this would change"
        raise InvalidError(message, "keep their names, order and types, and put a new one last")


def _places(predicate: Predicate) -> list[tuple[str, str | None]]:
    """What a pattern relies on: each role's name, with the type of value that it takes, if any."""
    return [(r.name, r.type if r.takes_value else None) for r in predicate.roles.values()]


def _may_misfit(old: Ontology, new: Ontology, declared: Declare) -> bool:
    """Whether a declaration changes enough that stored statements must be checked against it."""
    if declared.kind == "entity":
        return old.parents.get(declared.name) is not None
    was, now = old.predicates.get(declared.name), new.readable(declared.name)
    return was is not None and (was.kind, was.roles) != (now.kind, now.roles)


def _check_stored(tx: Transaction, space: str, changed: Ontology, declared: Declare) -> None:
    """Refuse a change of ontology that a space's stored statement would not fit.

    Every statement ever made must fit: the latest ontology applies under every `known-at`.
    """
    reader = tx.fold_pending()
    entities = Entities(reader, space, LATEST)
    for claim in reader.ledger(space):
        body = claim.body
        if not isinstance(body, StatementBody) or not body.content or not body.content.predicate:
            continue
        if declared.kind == "entity" or body.content.predicate == declared.name:
            for problem in _misfits(body.content, changed, entities):
                text = quoted(tx.ontology(space).render(body.content, entities.name), 120)
                statement = f"the stored statement {written_id('#', body.id)}, {text},"
                raise InvalidError(f"{statement} would not fit this declaration: {problem}")


def _misfits(content: Content, ontology: Ontology, entities: Entities) -> Iterator[str]:
    predicate = ontology.predicates[content.predicate]
    yield from predicate.misfits(content)
    for name, id in content.entities:
        role, entity = predicate.roles[name], entities.ref(id)
        if not ontology.fits(entity.type, role.type):
            yield f"its `{name}`, {quoted(entity.name)}, is not of the type {role.type}"
