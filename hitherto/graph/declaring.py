"""Changing the ontology of a store that may hold statements."""

from __future__ import annotations

from collections.abc import Iterator

from hitherto.errors import InvalidError, quoted
from hitherto.graph.entities import Entities
from hitherto.graph.transaction import Stamp, Transaction
from hitherto.ontology.claims import NO_SPACE, Declare, StatementAct
from hitherto.ontology.content import Content
from hitherto.ontology.instants import LATEST
from hitherto.ontology.names import written_id
from hitherto.ontology.schema import Ontology


def declare(tx: Transaction, declared: Declare, stamp: Stamp) -> None:
    """Declaring what is already declared does nothing."""
    news = tx.ontology.news(declared)
    changed = tx.ontology
    for declaration in news:
        changed = changed.with_declared(declaration)
    if news and _may_misfit(tx.ontology, changed, declared):
        _check_stored(tx, changed, declared)
    for declaration in news:
        tx.append(NO_SPACE, declaration, stamp)


def _may_misfit(old: Ontology, new: Ontology, declared: Declare) -> bool:
    if declared.kind == "entity":
        return old.parents.get(declared.name) is not None
    was, now = old.predicates.get(declared.name), new.predicates[declared.name]
    return was is not None and (was.kind, was.roles) != (now.kind, now.roles)


def _check_stored(tx: Transaction, changed: Ontology, declared: Declare) -> None:
    """Every statement ever made must fit: the latest ontology applies under every `known-at`."""
    view = tx.settled()
    spaces: dict[str, Entities] = {}
    for claim in view.ledger():
        act = claim.act
        if not isinstance(act, StatementAct) or not act.content or not act.content.predicate:
            continue
        if declared.kind == "entity" or act.content.predicate == declared.name:
            if claim.space not in spaces:
                spaces[claim.space] = Entities(view, claim.space, LATEST)
            entities = spaces[claim.space]
            for problem in _misfits(act.content, changed, entities):
                text = quoted(tx.ontology.render(act.content, entities.name), 120)
                statement = f"the stored statement {written_id('#', act.id)}, {text},"
                raise InvalidError(f"{statement} would not fit this declaration: {problem}")


def _misfits(content: Content, ontology: Ontology, entities: Entities) -> Iterator[str]:
    predicate = ontology.predicates[content.predicate]
    yield from predicate.misfits(content)
    for name, id in content.entities:
        role, entity = predicate.roles[name], entities.ref(id)
        if not ontology.fits(entity.type, role.type):
            yield f"its `{name}`, {quoted(entity.name)}, is not of the type {role.type}"
