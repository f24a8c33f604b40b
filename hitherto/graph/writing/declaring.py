"""Declaring types and predicates in a store that may hold statements."""

from __future__ import annotations

from functools import reduce

from hitherto.errors import InvalidError, counted, quoted
from hitherto.graph.transactions.transaction import Stamp, Transaction
from hitherto.graph.writing.refolding import Refolding
from hitherto.graph.writing.stored_fit import StoredStatements
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.claims.claim import NO_SPACE
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.schema.predicate import Predicate

_THIS = "this declaration"


def declare(tx: Transaction, home: str, declared: Declare, stamp: Stamp) -> list[str]:
    """Write a declaration, in ids, for one space or for `NO_SPACE`, and return any notices.

    The types that it first names are declared too. It is refused if a stored statement would not
    fit it. Declaring what is already declared does nothing. Only a change to a shared declaration
    waits for the writers of every space.
    """
    tx.lock(home)
    if not tx.ontology(home).additions(declared):
        return []
    spaces = [home]
    if home == NO_SPACE and tx.ontology(home).has(declared):
        tx.lock_all()
        spaces += tx.overlay.spaces()
    old = tx.ontology(home)
    additions = old.additions(declared)
    changed = reduce(Ontology.with_change, additions, old)
    for space in dict.fromkeys(spaces) if old.has(declared) else ():
        own = changed if space == home else changed.with_own(tx.declared_in(space))
        if declared.kind == "entity":
            _check_type(tx, space, own, declared.name)
        else:
            _check_predicate(tx, space, own, declared.name)
    is_refolded = old.is_refolded_by(declared)
    refolding = Refolding(tx, set(spaces) - {NO_SPACE} if is_refolded else (), declared.name)
    for declaration in additions:
        tx.append(home, declaration, stamp)
    notices = _moved_roles(old, changed, declared)
    if not is_refolded:
        return notices
    was, now = old.predicates[declared.name], changed.predicates[declared.name]
    refolding.compare(makes_repeats=now.pair not in (None, was.pair))
    return [*notices, *_lost_rules(was, now, refolding.reopened), *refolding.notices()]


def _lost_rules(was: Predicate, now: Predicate, reopened: int) -> list[str]:
    """The notice that a predicate has lost its exclusive rule or its symmetry, if it has."""
    lost = ["symmetric"] if was.pair and was.pair != now.pair else []
    lost += [was.exclusive_rule] if was.one and (was.one, was.per) != (now.one, now.per) else []
    if not lost:
        return []
    facts = f"{counted(reopened, 'fact')} {'reopens' if reopened == 1 else 'reopen'}"
    return [f"`{now.name}` has lost the rule `{' '.join(lost)}`, and {facts}"]


def _moved_roles(old: Ontology, new: Ontology, declared: Declare) -> list[str]:
    """The notice that a predicate's roles are in another order, if they are."""
    was, now = old.named(declared.name), new.named(declared.name)
    if declared.kind == "entity" or not (was and now):
        return []
    if [id for id in was.roles if id in now.roles] == [id for id in now.roles if id in was.roles]:
        return []
    return [f"roles that are given by position now go as in {now.signature}, not {was.signature}"]


def _check_type(tx: Transaction, space: str, new: Ontology, id: str) -> None:
    """Refuse to give a type a parent that makes a cycle, or that a statement would not fit."""
    if new.has_cycle():
        raise InvalidError(f"this would make a cycle of types in the space {quoted(space)}")
    old = tx.ontology(space)
    was, now = old.types[id].parent, new.types[id].parent
    if was != now and (was or any(one.declared.tests for one in new.predicates.values())):
        stored = StoredStatements(tx, space)
        stored.refuse(stored.misfits(new, stored.believed(None)), _THIS)


def _check_predicate(tx: Transaction, space: str, new: Ontology, id: str) -> None:
    """Refuse to declare a predicate anew in a way that its statements or rules would not fit."""
    old = tx.ontology(space)
    was, now = old.readable(id), new.readable(id)
    if (id in old.rules) != (id in new.rules):
        kind = "a rule" if id in old.rules else "a predicate whose statements are stored"
        raise InvalidError(f"`{was.name}` is already {kind}", "give this another name")
    users = [rule for rule in new.rules.values() if rule.id != id and id in rule.declared.uses]
    if users and _places(now)[: len(was.roles)] != _places(was):
        message = f"the rule `{users[0].name}` uses {was.signature}, whose roles this would change"
        raise InvalidError(message, "keep their names, order and types, and put a new one last")
    is_reshaped = (was.kind, was.roles) != (now.kind, now.roles)
    if id in old.rules or not (is_reshaped or now.declared.where not in (None, was.declared.where)):
        return
    stored = StoredStatements(tx, space)
    if _shape(was) != _shape(now):
        stored.refuse(stored.misshapen(new, id), _THIS)
    stored.refuse(stored.misfits(new, stored.believed(id)), _THIS)


def _shape(predicate: Predicate) -> object:
    """What every claim must fit: all of its kind and its roles but the types of their entities."""
    roles = predicate.roles.values()
    return predicate.kind, {(r.id, r.many, r.optional, r.takes_value and r.type) for r in roles}


def _places(predicate: Predicate) -> list[tuple[str, str | None]]:
    """What a pattern relies on: each role's id, with the type of value that it takes, if any."""
    return [(r.id, r.type if r.takes_value else None) for r in predicate.roles.values()]
