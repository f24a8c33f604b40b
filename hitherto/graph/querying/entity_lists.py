"""`entities`: every entity that is known, whether or not any statement has it."""

from __future__ import annotations

from collections.abc import Iterator

from hitherto.graph.query_tree import Cells
from hitherto.graph.reading.view import View

COLUMNS = ("id", "name", "type", "aliases", "space")
SHOWN = 3


def entities(view: View, type: str | None) -> Iterator[Cells]:
    """A row for each entity that fits a type, by name. One that is merged into another has none."""
    rows: list[Cells] = []
    for space, known in view.entities.items():
        fits = view.ontologies[space].fits
        for page in known.pages():
            view.check_time()
            believed = (one for one in page if view.when.believed(one.learned_at, one.replaced_at))
            fitting = [one for one in believed if fits(one.type, type)]
            for naming, ref in zip(fitting, known.refs_of(fitting), strict=True):
                if ref.id == naming.id:
                    aliases = tuple(name for name in naming.names if name != ref.name)
                    rows.append((ref.id, ref.name, ref.type, aliases, space))
    yield from sorted(rows, key=lambda row: (row[1], row[0]))
