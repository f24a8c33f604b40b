"""The graph as one view shows it: what every format but the claims file is made from."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any, TypeVar

from hitherto.graph.expression_tree import STATEMENT_COLUMNS
from hitherto.graph.query_tree import Respell
from hitherto.graph.reading.fields import statement_field
from hitherto.graph.reading.links import LinkReader
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.bodies import LinkKind
from hitherto.ontology.claims.content import EntityRef, Mention, Value
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.spans import chronological
from hitherto.progress import Stage
from hitherto.spool import Spool, in_parts
from hitherto.store.lookups import VERSIONS

T = TypeVar("T")

FIELDS = (
    *STATEMENT_COLUMNS,
    *("certain", "kind", "predicate", "status", "confidence", "importance", "sources", "space"),
)

_AT_ONCE = 5000  # statements


class ExportedGraph:
    """The statements that a view shows, of every status, with its entities and their links.

    They are sorted on disk, so that few are in memory at a time.
    """

    def __init__(self, view: View, spell: Respell) -> None:
        self.view, self.spell = view, spell
        self.value_roles: set[str] = set()
        """The roles that a value fills in any of the statements."""
        self._is_shown = view.time_test()
        self._fields = {name: statement_field(view, name) for name in FIELDS}
        self._statements = Spool(in_parts(self._with_sort_keys()), key=itemgetter(0))

    def __len__(self) -> int:
        return len(self._statements)

    def statements(self) -> Iterator[list[Version]]:
        """The statements in order of start, and then of text, some thousands at a time."""
        with Stage("writing the statements", len(self)) as stage:
            for part in self._statements.parts():
                for start in range(0, len(part), _AT_ONCE):
                    versions = [version for _, version in part[start : start + _AT_ONCE]]
                    self.view.prefetch(versions)
                    self.view.prefetch_supports(versions)
                    yield versions
                    stage.advance(len(versions))

    def fields(self, version: Version) -> dict[str, Any]:
        """A statement's value for each of `FIELDS`."""
        return {name: read(version) for name, read in self._fields.items()}

    def participants(self, version: Version) -> list[tuple[str, EntityRef]]:
        """A statement's entities, each with the current name of its role."""
        return self._named(version, self.view.participants(version))

    def values(self, version: Version) -> list[tuple[str, Value]]:
        """A statement's values, each with the current name of its role."""
        return self._named(version, version.content.values)

    def entities(self) -> Iterator[tuple[EntityRef, list[str]]]:
        """Every entity known, whether or not a statement shown names it, with its other names."""
        for space in self.view.spaces:
            yield from Spool(in_parts(self._entities_in(space)), key=lambda pair: pair[0].id)

    def links(self) -> Iterator[tuple[Version, LinkKind, Version]]:
        """The tail, the kind and the head of each link between two of the statements shown."""
        for link, tail, head in LinkReader(self.view).all():
            if self._is_shown(tail) and self._is_shown(head):
                yield tail, link.kind, head

    def _named(self, version: Version, fillers: Iterable[tuple[str, T]]) -> list[tuple[str, T]]:
        name, predicate = self.view.ontologies[version.space].role_name, version.content.predicate
        return [(name(predicate, role), filler) for role, filler in fillers]

    def _with_sort_keys(self) -> Iterator[tuple[tuple[int, str, str, str], Version]]:
        view = self.view
        with Stage("reading the statements", 0) as stage:
            for space in view.spaces:
                for page in view.pages(VERSIONS, space):
                    view.prefetch(shown := list(filter(self._is_shown, page)))
                    for one in shown:
                        self.value_roles.update(role for role, _ in self.values(one))
                        yield (chronological(one.validity), view.text(one), one.id, space), one
                    stage.advance(len(page))

    def _entities_in(self, space: str) -> Iterator[tuple[EntityRef, list[str]]]:
        entities = self.view.entities[space]
        for namings in entities.pages():
            entities.load(naming.id for naming in namings)
            for naming in namings:
                if (entity := entities.ref(naming.id)).id == naming.id:
                    ids = sorted({*entities.members([naming.id])})
                    kin = [
                        n
                        for id in ids
                        for n in ([naming] if id == naming.id else entities.owners(Mention(id=id)))
                    ]
                    names = dict.fromkeys(name for one in kin for name in one.names)
                    yield entity, [name for name in names if name != entity.name]
