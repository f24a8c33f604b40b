"""Entities and statements as the page shows them, and pages of either."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from hitherto.explorer.context import Json
from hitherto.explorer.standing import STANDINGS, VersionColumns
from hitherto.graph.reading.entities import Entities
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.content import EntityRef
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.instants import BEGINNING, FOREVER

T = TypeVar("T")

PAGE = 20
_MARK = "\0"


class _MarkedEntities(Entities):
    """Gives each name between two NULs, which no name has."""

    def name(self, id: str) -> str:
        return marked(super().name(id))

    def names(self, ids: Sequence[str]) -> list[str]:
        return list(map(marked, super().names(ids)))


def marked(name: str) -> str:
    """A name as it stands in a sentence from `marking_names`."""
    return f"{_MARK}{name}{_MARK}"


def marking_names(view: View) -> View:
    """The same view, in whose sentences each name stands between NULs.

    The page isolates the names, so that one in Hebrew cannot reorder a sentence in English.
    """
    return view.with_entities(_MarkedEntities)


def without_marks(sentence: str) -> str:
    """A sentence from `marking_names`, as it would be without."""
    return sentence.replace(_MARK, "")


def entity_card(entity: EntityRef) -> Json:
    """What the page needs to name an entity, and to open it."""
    return {"id": entity.id, "name": entity.name, "type": entity.type, "space": entity.space}


def statement_cards(view: View, versions: Sequence[Version]) -> list[Json]:
    """Some statements, each with its participants, and its standing at the view's `as-of`."""
    view = marking_names(view)
    view.prefetch(versions)
    standings = VersionColumns(versions).standings(view.when)
    return [
        {**_statement_card(view, version), "standing": STANDINGS[code]}
        for version, code in zip(versions, standings, strict=True)
    ]


def paged(items: Sequence[T], page: int, size: int = PAGE) -> tuple[Sequence[T], Json]:
    """The items of a page, counted from 1, and where it is. One past the end gives the last."""
    page = max(1, min(page, -(-len(items) // size)))
    return items[(page - 1) * size : page * size], {"page": page, "size": size, "total": len(items)}


def _statement_card(view: View, version: Version) -> Json:
    validity, content, sentence = version.validity, version.content, view.text(version)
    ranges = validity.start_min, validity.start_max, validity.end_min, validity.end_max
    role_name = view.ontologies[version.space].role_name
    return {
        "id": version.id,
        "space": version.space,
        "text": without_marks(sentence),
        "sentence": sentence,
        "kind": content.kind,
        "status": content.status,
        "validity": str(validity),
        "superseded": validity.ended == "superseded",
        "ranges": [None if t in (BEGINNING, FOREVER) else t // 1000 for t in ranges],
        "momentary": validity.momentary,
        "holds": view.judge(version).name.lower(),
        "participants": [
            {"role": role_name(content.predicate, role), **entity_card(entity)}
            for role, entity in view.participants(version)
        ],
    }
