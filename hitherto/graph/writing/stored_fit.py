"""Checking that a space's stored statements would still fit after a change."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from hitherto.errors import InvalidError, listed, quoted
from hitherto.graph.reading.entities import Entities
from hitherto.graph.transactions.transaction import Transaction
from hitherto.ontology.claims.bodies import StatementBody
from hitherto.ontology.claims.content import Content, EntityRef
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import written_id
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.time.instants import LATEST
from hitherto.spool import in_parts
from hitherto.store.lookups import ALL, VERSIONS, VERSIONS_BY_ENTITY
from hitherto.store.port import known_at

_NAMED = 4


class Misfit(NamedTuple):
    """A stored statement that would not fit, and why."""

    id: str
    content: Content
    problem: str


class StoredStatements:
    """One space's statements, as a transaction has them. It must not outlive a write."""

    def __init__(self, tx: Transaction, space: str) -> None:
        self._tx, self._space = tx, space
        self._reader, self._ontology = tx.fold_pending(), tx.ontology(space)
        self.entities = Entities(self._reader, space, self._ontology)

    def believed(self, predicate: str | None) -> list[Version]:
        """Those that are believed now, of a predicate. "" gives own labels, and None all."""
        where = replace(known_at(LATEST), predicate=predicate)
        return self._reader.rows(VERSIONS, self._space, [ALL], where)

    def about(self, roots: list[str], since: int) -> list[Version]:
        """Those that have any of some entities, and are believed at an instant or after it."""
        where = replace(known_at(LATEST), replaced_after=since)
        ids = self.entities.members(roots)
        return self._reader.rows(VERSIONS_BY_ENTITY, self._space, ids, where)

    def ever_said(self, predicate: str) -> Iterator[tuple[str, Content]]:
        """The id and the content in each claim of a predicate, whatever has become of it."""
        for claim in self._reader.ledger(self._space):
            if isinstance(body := claim.body, StatementBody) and body.content:
                content = self._ontology.adopted(body.content)
                if content.predicate == predicate:
                    yield body.id, content

    def misshapen(self, changed: Ontology, predicate: str) -> Iterator[Misfit]:
        """The claims whose roles and values would not fit a predicate.

        Even one that was retracted must, since the latest ontology applies at every `known-at`.
        """
        for id, content in self.ever_said(predicate):
            for problem in islice(changed.predicates[predicate].misfits(content), 1):
                yield Misfit(id, content, problem)

    def misfits(
        self,
        changed: Ontology,
        versions: list[Version],
        becomes: Callable[[EntityRef], EntityRef] = lambda entity: entity,
    ) -> Iterator[Misfit]:
        """The versions with an entity of the wrong type, or that break a condition.

        `becomes` gives what the change would make of an entity.
        """
        for some in in_parts(versions):
            self.entities.load(id for version in some for _, id in version.content.entities)
            for version in some:
                content = changed.adopted(version.content)
                entities = [(role, becomes(self.entities.ref(id))) for role, id in content.entities]
                if problem := self._problem(changed, content, entities):
                    yield Misfit(version.id, version.content, problem)

    def described(self, id: str, content: Content) -> str:
        """A statement in a message, with its id."""
        text = self._ontology.render(content, self.entities.name)
        return f"{written_id('#', id)} {quoted(text, 120)}"

    def refuse(self, misfits: Iterable[Misfit], change: str, hint: str | None = None) -> None:
        """Raise if there are any misfits, naming the first few. `change` is what they fail."""
        if not (found := list({misfit.id: misfit for misfit in misfits}.values())):
            return
        first, *others = (self.described(id, content) for id, content, _ in found[:_NAMED])
        others += [f"{len(found) - _NAMED:,} more"] if len(found) > _NAMED else []
        where = f" in the space {quoted(self._space)}" * (len(self._reader.spaces()) > 2)
        message = f"the stored statement {first}{where} would not fit {change}: {found[0].problem}"
        raise InvalidError(f"{message}; nor would {listed(others)}" if others else message, hint)

    def _problem(
        self, changed: Ontology, content: Content, entities: list[tuple[str, EntityRef]]
    ) -> str | None:
        if (predicate := changed.predicates.get(content.predicate)) is None:
            return None
        for id, entity in entities:
            if not changed.fits(entity.type, (role := predicate.roles[id]).type):
                return (
                    f"its `{role.name}`, {quoted(entity.name)}, is not of the type {role.type_name}"
                )
        condition = self._tx.condition(predicate, self._space, changed)
        return condition and condition.breach([*entities, *content.values])
