"""`path`: the shortest chains of statements between two entities."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from hitherto.graph.query_tree import STATEMENT_COLUMNS, Path, Pattern
from hitherto.graph.querying.expressions import Cells
from hitherto.graph.reading.fields import statement_cells
from hitherto.graph.reading.patterns import Matcher
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.content import EntityRef
from hitherto.ontology.fold.rows import Version

COLUMNS = ("chain", "step", "from", "to", *STATEMENT_COLUMNS, "certain")
DEFAULT_CHAINS = 100

_Hop = tuple[EntityRef, Version, EntityRef]


class _Search:
    """A breadth-first search from one end of a path, which remembers every shortest way back."""

    def __init__(self, matcher: Matcher, origins: list[EntityRef]) -> None:
        self._matcher = matcher
        self.frontier = origins
        self.reached: dict[EntityRef, list[Version]] = {origin: [] for origin in origins}
        self._entered: dict[Version, list[EntityRef]] = {}

    def cost(self) -> int:
        """Roughly how many statements the next step would read."""
        return sum(self._matcher.count((entity,)) for entity in self.frontier[:100])

    def advance(self) -> None:
        """Move the frontier one statement further out."""
        view, frontier = self._matcher.view, set(self.frontier)
        fresh: dict[EntityRef, list[Version]] = {}
        for _, version, truth in self._matcher.matches(tuple(self.frontier)):
            if truth >= view.when.least and version not in self._entered:
                entities = list(dict.fromkeys(entity for _, entity in view.participants(version)))
                self._entered[version] = [entity for entity in entities if entity in frontier]
                for entity in entities:
                    if entity not in self.reached:
                        fresh.setdefault(entity, []).append(version)
        self.reached |= fresh
        self.frontier = list(fresh)

    def ways_back(self, entity: EntityRef) -> Iterator[list[_Hop]]:
        """Each chain of hops from the entity to an origin."""
        stack: list[tuple[EntityRef, list[_Hop]]] = [(entity, [])]
        while stack:
            here, hops = stack.pop()
            if not self.reached[here]:
                yield hops
            for version in reversed(self.reached[here]):
                stack += [(e, [*hops, (here, version, e)]) for e in self._entered[version]]


def chains(view: View, path: Path, offset: int, limit: int | None) -> Iterator[Cells]:
    """A row for each step of each shortest chain. `offset` and `limit` count whole chains."""
    cells = statement_cells(view)
    stop = offset + (DEFAULT_CHAINS if limit is None else limit)
    for number, chain in enumerate(islice(_shortest(view, path), offset, stop + 1), offset + 1):
        if number <= stop:
            for step, (start, version, end) in enumerate(chain, 1):
                yield number, step, start, end, *cells(version)
        elif limit is None:
            view.notice(f"only the first {DEFAULT_CHAINS} chains are given; `limit` asks for more")


def _shortest(view: View, path: Path) -> Iterator[list[_Hop]]:
    """Every shortest chain, found by searching from both ends until the two searches meet."""
    matcher = Matcher(view, Pattern(None), status=None)
    near, far = (_Search(matcher, view.resolve(end)) for end in (path.start, path.goal))
    while not (meeting := [entity for entity in near.frontier if entity in far.reached]):
        if not near.frontier or not far.frontier:
            return
        min(near, far, key=_Search.cost).advance()
    for entity in meeting:
        for back in near.ways_back(entity):
            opening = [(end, version, start) for start, version, end in reversed(back)]
            for onward in far.ways_back(entity):
                view.check_time()
                yield opening + onward
