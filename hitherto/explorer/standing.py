"""How statements stand at a time: true, only possible, over, still to come, or not actual."""

from __future__ import annotations

from array import array
from collections.abc import Collection, Iterable

import numpy as np
from numpy.typing import NDArray

from hitherto.ontology.claims.content import STATUSES
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.clauses import When

Mask = NDArray[np.bool_]
Codes = NDArray[np.int64]

STANDINGS = ("true", "possibly", "ended", "later", *STATUSES[1:], "note")
"""Only the first is counted as true. A standing's code is its position here."""
TRUE, POSSIBLY, _ENDED, _LATER = range(4)
_WIDTH = 10


class VersionColumns:
    """Versions as columns of numbers, so that a hub's or a store's are all judged at once."""

    def __init__(self, versions: Iterable[Version]) -> None:
        self.predicates: dict[str, int] = {}
        """The code of each predicate's id."""
        self.entities: dict[tuple[str, str], int] = {}
        """The code of each entity's space and id."""
        cells, edges = array("q"), array("q")
        for position, version in enumerate(versions):
            cells.extend(self._cells(version))
            for id in {id for _, id in version.content.entities}:
                code = self.entities.setdefault((version.space, id), len(self.entities))
                edges.extend((position, code))
        columns = np.frombuffer(cells, np.int64).reshape(-1, _WIDTH).T
        self.learned_at, self.replaced_at, self.predicate, self._fixed, *validity = columns
        self.start_min, self.start_max, self.end_min, self.end_max, self.momentary, event = validity
        self._is_event = event == 1
        self._edge_version, self._edge_entity = np.frombuffer(edges, np.int64).reshape(-1, 2).T

    def believed(self, when: When) -> Mask:
        """Which were believed at the clauses' `known-at`."""
        mask: Mask = when.believed(self.learned_at, self.replaced_at)
        return mask

    def standings(self, when: When) -> Codes:
        """The code of each one's standing at the clauses' `as-of`."""
        assert when.as_of
        tests = [
            self._fixed > 0,
            when.holds(self, self._is_event, certainly=True),
            when.holds(self, self._is_event, certainly=False),
            self.start_min > when.as_of.last,
        ]
        return np.select(tests, [self._fixed, TRUE, POSSIBLY, _LATER], _ENDED)

    def having(self, space: str, ids: Collection[str]) -> Mask:
        """Which have any of some entities."""
        codes = [self.entities.get((space, id), -1) for id in ids]
        mask = np.zeros(len(self.learned_at), bool)
        mask[self._edge_version[np.isin(self._edge_entity, codes)]] = True
        return mask

    def degrees(self, among: Mask) -> Codes:
        """By its code, how many of some versions each entity is in."""
        return np.bincount(self._edge_entity[among[self._edge_version]])

    def _cells(self, version: Version) -> tuple[int, ...]:
        content, validity = version.content, version.validity
        fixed = "note" if content.kind == "note" else content.status
        return (
            *(version.learned_at, version.replaced_at),
            self.predicates.setdefault(content.predicate, len(self.predicates)),
            0 if fixed == "actual" else STANDINGS.index(fixed),
            *(validity.start_min, validity.start_max, validity.end_min, validity.end_max),
            *(validity.momentary, content.kind == "event"),
        )


def tally(standings: Codes) -> dict[str, int]:
    """How many have each standing, for those that any has."""
    counts = np.bincount(standings).tolist()
    return {name: count for name, count in zip(STANDINGS, counts, strict=False) if count}
