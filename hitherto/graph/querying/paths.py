"""`path`: the shortest chains of statements between two entities."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from hitherto.graph.expression_tree import STATEMENT_COLUMNS
from hitherto.graph.query_tree import Cells, Path, Pattern, Var
from hitherto.graph.querying.operators.base import Execution
from hitherto.graph.querying.operators.planner import Derivations, Planner
from hitherto.graph.querying.operators.truths import ONE_QUESTION
from hitherto.graph.reading.fields import statement_cells
from hitherto.graph.reading.ordering import sorted_in_time
from hitherto.graph.reading.patterns import Matcher
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.content import EntityRef
from hitherto.ontology.fold.rows import Version

COLUMNS = ("chain", "step", "from", "to", *STATEMENT_COLUMNS, "certain")
_DEFAULT_CHAINS = 100

_Hop = tuple[EntityRef, Version, EntityRef]


class _Steps:
    """Finds the statements by which a path may go on: any that is stored, or those it names."""

    def __init__(self, view: View, path: Path) -> None:
        self.view = view
        stored = [name for name in path.through if name not in path.rules]
        patterns = list(map(Pattern, stored)) if path.through else [Pattern(None)]
        self._matchers = [Matcher(view, pattern, status=None) for pattern in patterns]
        self._planner = Planner(Execution(view, ONE_QUESTION), Derivations(view, path.rules))
        self._derived = [
            Pattern(name, ((role.id, Var("end")),))
            for name in path.through
            if name in path.rules
            for role in path.rules[name].predicate.roles.values()
            if not role.takes_value
        ]

    def count(self, entity: EntityRef) -> int:
        """Roughly how many an entity has."""
        return sum(matcher.count((entity,)) for matcher in self._matchers) + len(self._derived)

    def of(self, entities: list[EntityRef]) -> list[Version]:
        """Those of some entities that meet the time clauses, in order."""
        found = [one for matcher in self._matchers for one in matcher.read(tuple(entities))]
        for pattern in self._derived:
            batches = self._planner.scan(pattern).of("end", dict.fromkeys(entities))
            found += [row[-1] for batch in batches for row in batch]
        least = self.view.when.least
        return sorted_in_time(self.view, [one for one in found if self.view.judge(one) >= least])


class _Search:
    """A breadth-first search from one end of a path, which remembers every shortest way back."""

    def __init__(self, steps: _Steps, origins: list[EntityRef]) -> None:
        self._steps = steps
        self.frontier = origins
        self.reached: dict[EntityRef, list[Version]] = {origin: [] for origin in origins}
        self._entered: dict[Version, list[EntityRef]] = {}

    def cost(self) -> int:
        """Roughly how many statements the next step would read."""
        return sum(map(self._steps.count, self.frontier[:100]))

    def advance(self) -> None:
        """Move the frontier one statement further out."""
        view, frontier = self._steps.view, set(self.frontier)
        fresh: dict[EntityRef, list[Version]] = {}
        for version in self._steps.of(self.frontier):
            if version not in self._entered:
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
    stop = offset + (_DEFAULT_CHAINS if limit is None else limit)
    for number, chain in enumerate(islice(_shortest(view, path), offset, stop + 1), offset + 1):
        if number <= stop:
            for step, (start, version, end) in enumerate(chain, 1):
                yield number, step, start, end, *cells(version)
        elif limit is None:
            view.notice(f"only the first {_DEFAULT_CHAINS} chains are given; `limit` asks for more")


def _shortest(view: View, path: Path) -> Iterator[list[_Hop]]:
    """Every shortest chain, found by searching from both ends until the two searches meet."""
    steps = _Steps(view, path)
    near, far = (_Search(steps, view.resolve(end)) for end in (path.start, path.goal))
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
