"""Where each cell of a query's result leads: to an entity, a statement or a derived fact."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from hitherto.explorer.cards import marking_names, without_marks
from hitherto.explorer.context import Json
from hitherto.explorer.derived import pattern_of
from hitherto.graph.expression_tree import Field, Shape
from hitherto.graph.query_tree import Find, Question
from hitherto.graph.reading.fields import ITSELF, Itself
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.content import EntityRef, Mention
from hitherto.results.rows import Row, Rows, StatementRef, plain
from hitherto.store.lookups import NAMINGS, VERSIONS

_EXACT_IN_A_BROWSER = 2**53
_OWNER = "#owner of "
_NAMING_FIELDS = (None, "id", "name", "text")
_FINDING = ("find", "about", "timeline")
_ENTITY_VERBS = ("entities", "matches")
_STATEMENT_VERBS = ("history", "why", "changes", "conflicts", "path", "recall", "notes")
_BY_ID = {"id": "id", "text": "id", "name": "id"}
_BY_ID |= {f"other_{column}": "other_id" for column in _BY_ID}
"""The columns of those verbs that lead somewhere, each with the column that has the id."""


def with_owners(question: Question, shape: Shape) -> Shape:
    """A `find` that also returns what each name, text or id is of, in columns that are not shown.

    Grouped rows are left as they are, since another column would part them.
    """
    if not isinstance(question, Find) or shape.aggregates or shape.distinct:
        return shape
    owners = [
        (f"{_OWNER}{name}", Field(column.variable, ITSELF))
        for name, column in shape.columns
        if isinstance(column, Field) and column.name in _NAMING_FIELDS
    ]
    return replace(shape, columns=(*shape.columns, *owners))


def without_owners(rows: Rows) -> Rows:
    """A result as it would be without `with_owners`."""
    columns = [name for name in rows.columns if not name.startswith(_OWNER)]
    return Rows(columns, ([*row][: len(columns)] for row in rows), rows.notices)


class CellLinker:
    """Gives a result's cells as JSON. One that leads somewhere is an object with `links`."""

    def __init__(self, view: View, verb: str, rows: Rows) -> None:
        self._view, self._verb, self._rows = marking_names(view), verb, rows
        self._columns = [name for name in rows.columns if not name.startswith(_OWNER)]
        self._statement_spaces: dict[str, set[str]] = defaultdict(set)
        self._entity_spaces: dict[str, set[str]] = defaultdict(set)
        ids = {id for row in rows for name in self._columns for id in self._ids(row, name)}
        for space in view.spaces if ids else ():
            for version in view.reader.rows(VERSIONS, space, ids):
                self._statement_spaces[version.id].add(space)
            for naming in view.reader.rows(NAMINGS, space, ids):
                self._entity_spaces[naming.id].add(space)
        owners = (cell for row in rows for cell in row if isinstance(cell, Itself))
        self._view.prefetch([owner.version for owner in owners])

    def cells(self) -> list[list[Any]]:
        """The cells of every row."""
        return [[self._cell(row, name) for name in self._columns] for row in self._rows]

    def _cell(self, row: Row, name: str) -> Any:
        cell = row[name]
        if isinstance(cell, list | tuple):
            return [_linked(item, self._own_links(item)) for item in cell]
        owner = row[_OWNER + name] if _OWNER + name in self._rows.columns else None
        if isinstance(owner, Itself):
            return self._of_statement(cell, owner)
        links = self._own_links(owner or cell) or self._links_by_id(row, name)
        return _linked(cell, links or self._links_by_name(cell, name))

    def _of_statement(self, cell: Any, owner: Itself) -> Any:
        """A statement, its text or its id."""
        version, text = owner.version, plain(cell)
        if version.id:
            link = {"statement": version.id, "space": version.space}
        elif version.content.predicate in self._view.ontologies[version.space].rules:
            pattern = pattern_of(self._view, version)
            link = {"pattern": pattern, "validity": str(version.validity), "space": version.space}
        else:
            return _linked(cell, [])
        sentence = self._view.text(version)
        return _linked(sentence if without_marks(sentence) == text else text or "why", [link])

    def _own_links(self, cell: Any) -> list[Json]:
        if isinstance(cell, EntityRef):
            return [{"entity": cell.id, "space": cell.space}]
        spaces = self._statement_spaces[cell.id] if isinstance(cell, StatementRef) else ()
        return [{"statement": cell.id, "space": space} for space in sorted(spaces)]

    def _links_by_id(self, row: Row, name: str) -> list[Json]:
        """All that the id beside a cell may mean. It is seldom more than one thing."""
        links: list[Json] = []
        for id in self._ids(row, name):
            if self._verb not in _STATEMENT_VERBS:
                links += [{"entity": id, "space": s} for s in sorted(self._entity_spaces[id])]
            if self._verb not in _ENTITY_VERBS:
                links += [{"statement": id, "space": s} for s in sorted(self._statement_spaces[id])]
        is_passage = "kind" in self._columns and row["kind"] in ("message", "chunk")
        spaces = [row["space"]] if "space" in self._columns else self._view.spaces
        return [link for link in links if link["space"] in spaces and not is_passage]

    def _links_by_name(self, cell: Any, name: str) -> list[Json]:
        """The entity that a grouped row names, unless it has namesakes."""
        if not (name.endswith(".name") and isinstance(cell, str)):
            return []
        found = [e for own in self._view.entities.values() for e in own.find(Mention(cell))]
        return self._own_links(found[0]) if len(found) == 1 else []

    def _ids(self, row: Row, name: str) -> Iterator[str]:
        """The ids that must be looked up to tell where a cell leads."""
        if _OWNER + name in self._rows.columns:
            return
        cell = row[name]
        for item in cell if isinstance(cell, list | tuple) else [cell]:
            if isinstance(item, StatementRef) and item.id:
                yield item.id
        if self._verb in (*_ENTITY_VERBS, *_STATEMENT_VERBS):
            column = _BY_ID.get(name, "")
        else:
            column = name if self._verb in _FINDING and name.split(".")[-1] == "id" else ""
        if column in self._columns and isinstance(id := row[column], str) and id:
            yield id


def _linked(cell: Any, links: list[Json]) -> Any:
    if isinstance(cell, dict) or (isinstance(cell, int) and abs(cell) > _EXACT_IN_A_BROWSER):
        return str(cell)
    return {"text": plain(cell), "links": links} if links and cell is not None else plain(cell)
