"""The graph as one view shows it: what every format but the claims file is made from."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from hitherto.graph.query_tree import STATEMENT_COLUMNS, Pattern
from hitherto.graph.reading.fields import statement_field
from hitherto.graph.reading.links import LinkReader
from hitherto.graph.reading.patterns import Matcher
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.bodies import LinkKind
from hitherto.ontology.claims.content import EntityRef
from hitherto.ontology.fold.rows import Version

FIELDS = (
    *STATEMENT_COLUMNS,
    *("certain", "kind", "predicate", "status", "confidence", "importance", "sources", "space"),
)


class ExportedGraph:
    """The statements that a view shows, of every status, with its entities and their links."""

    def __init__(self, view: View) -> None:
        self.view = view
        found = Matcher(view, Pattern(None), status=None).statements()
        self.statements = [v for v in found if view.judge(v) >= view.when.least]
        self._fields = {name: statement_field(view, name) for name in FIELDS}

    def fields(self, version: Version) -> dict[str, Any]:
        """A statement's value for each of `FIELDS`."""
        return {name: read(version) for name, read in self._fields.items()}

    @cached_property
    def entities(self) -> dict[EntityRef, list[str]]:
        """Every entity known, whether or not a statement shown names it, with its other names."""
        found: dict[EntityRef, list[str]] = {}
        for entities in self.view.entities.values():
            namings = sorted(entities.all(), key=lambda naming: naming.id)
            entities.load(naming.id for naming in namings)
            for naming in namings:
                entity = entities.ref(naming.id)
                names = found.setdefault(entity, [])
                names += [name for name in naming.names if name not in (entity.name, *names)]
        return found

    def links(self) -> Iterator[tuple[Version, LinkKind, Version]]:
        """The tail, the kind and the head of each link between two of the statements shown."""
        shown = set(self.statements)
        for link, tail, head in LinkReader(self.view).all():
            if tail in shown and head in shown:
                yield tail, link.kind, head
