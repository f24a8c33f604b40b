"""Changing the ontology of a store that may hold statements."""

from __future__ import annotations

from collections.abc import Iterator

from hitherto.errors import InvalidError, quoted
from hitherto.graph.reading.entities import Entities
from hitherto.graph.transactions.transaction import Stamp, Transaction
from hitherto.ontology.claims.bodies import Declare, StatementBody
from hitherto.ontology.claims.claim import NO_SPACE
from hitherto.ontology.claims.content import Content
from hitherto.ontology.names import written_id
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.time.instants import LATEST


def declare(tx: Transaction, declared: Declare, stamp: Stamp) -> None:
    """Write a declaration, with any types that it is the first to name.

    It is refused if a stored statement would not fit it. Declaring what is already declared does
    nothing.
    """
    additions = tx.ontology.additions(declared)
    changed = tx.ontology
    for declaration in additions:
        changed = changed.with_declared(declaration)
    if additions and _may_misfit(tx.ontology, changed, declared):
        _check_stored(tx, changed, declared)
    for declaration in additions:
        tx.append(NO_SPACE, declaration, stamp)


def _may_misfit(old: Ontology, new: Ontology, declared: Declare) -> bool:
    """Whether a declaration changes enough that stored statements must be checked against it."""
    if declared.kind == "entity":
        return old.parents.get(declared.name) is not None
    was, now = old.predicates.get(declared.name), new.predicates[declared.name]
    return was is not None and (was.kind, was.roles) != (now.kind, now.roles)


def _check_stored(tx: Transaction, changed: Ontology, declared: Declare) -> None:
    """Refuse a change of ontology that a stored statement would not fit.

    Every statement ever made must fit: the latest ontology applies under every `known-at`.
    """
    reader = tx.fold_pending()
    spaces: dict[str, Entities] = {}
    for claim in reader.ledger():
        body = claim.body
        if not isinstance(body, StatementBody) or not body.content or not body.content.predicate:
            continue
        if declared.kind == "entity" or body.content.predicate == declared.name:
            if claim.space not in spaces:
                spaces[claim.space] = Entities(reader, claim.space, LATEST)
            entities = spaces[claim.space]
            for problem in _misfits(body.content, changed, entities):
                text = quoted(tx.ontology.render(body.content, entities.name), 120)
                statement = f"the stored statement {written_id('#', body.id)}, {text},"
                raise InvalidError(f"{statement} would not fit this declaration: {problem}")


def _misfits(content: Content, ontology: Ontology, entities: Entities) -> Iterator[str]:
    predicate = ontology.predicates[content.predicate]
    yield from predicate.misfits(content)
    for name, id in content.entities:
        role, entity = predicate.roles[name], entities.ref(id)
        if not ontology.fits(entity.type, role.type):
            yield f"its `{name}`, {quoted(entity.name)}, is not of the type {role.type}"
