"""The steps of a join. Each extends a row with the matches of one pattern.

A row is a tuple: its truth, and then a cell for each variable and statement bound so far.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from hitherto.graph.query_tree import Find, LinkPattern, Pattern, StatementId, Var
from hitherto.graph.querying.continuity import tenures
from hitherto.graph.querying.expressions import Cells, related
from hitherto.graph.querying.intervals import Intervals
from hitherto.graph.reading.links import LinkReader
from hitherto.graph.reading.patterns import COUNT_CAP, Matcher, PatternMatch, batch_sizes
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.content import EntityRef
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.validity import Truth
from hitherto.store.lookups import ALL, LINKAGES, NAMINGS, SUPPORTS_BY_STEM, VERSIONS

Extension = tuple[Cells, Truth]
_MatchTable = dict[Cells, Intervals[Extension]]
"""Matches' new cells, keyed by the cells that they share with the rows so far."""
_CHECK_EVERY = 64


class JoinStep(ABC):
    """One pattern's part in a join. If negated, it keeps the rows for which it finds no match."""

    def __init__(self, view: View, names: list[str], statements: list[str], negated: bool) -> None:
        self.view = view
        self.names = names
        self.statements = statements
        """The names that it binds, and those of them that are statements."""
        self.negated = negated
        self.shared: list[str] = []
        self.new = names
        self._slots: dict[str, int] = {}
        self._beside: list[int] | None = None
        self._may_stop = False
        self._work = 0

    @abstractmethod
    def cost(self, bound: Iterable[str]) -> float:
        """Roughly how many rows it gives for each row, once these names are bound."""

    @abstractmethod
    def describe(self) -> str:
        """How it finds its matches, in words, for `explain`."""

    @abstractmethod
    def _extensions(self, row: Cells) -> Iterable[Extension]:
        """The cells for `new`, of each match that agrees with the row."""

    @abstractmethod
    def _read_for(self, rows: list[Cells]) -> None:
        """Read at once what `_extensions` will need for some rows."""

    def place(self, slots: dict[str, int], beside: Sequence[str] | None) -> None:
        """Fix its place in the plan. `beside` names the statements that it must overlap."""
        self._slots = dict(slots)
        self.shared = [name for name in self.names if name in slots]
        self.new = [name for name in self.names if name not in slots]
        self._beside = None if beside is None else [slots[name] for name in beside]

    def run(self, rows: Iterable[Cells], may_stop: bool) -> Iterator[Cells]:
        """Extend each row with each of its matches. A row is as sure as its least sure part.

        `may_stop` says that only the first few rows may be wanted.
        """
        least, self._may_stop = self.view.when.least, may_stop
        for row in self._read_ahead(iter(rows)) if self.shared else rows:
            found = self._extensions(row)
            if self._beside is not None:
                found = self._together(row, found, self._beside)
            if self.negated:
                found = [((), _strongest(found).negated())]
            self._worked()
            for cells, truth in found:
                self._worked()
                if truth >= least:
                    yield row + cells if truth >= row[0] else (truth, *row[1:], *cells)

    def _read_ahead(self, rows: Iterator[Cells]) -> Iterator[Cells]:
        """The rows, each once the store has been read for its whole batch."""
        for size in batch_sizes(self._may_stop):
            if not (batch := list(islice(rows, size))):
                return
            self._read_for(batch)
            yield from batch

    def _together(
        self, row: Cells, found: Iterable[Extension], beside: list[int]
    ) -> Iterator[Extension]:
        """The matches, each made only as sure as its overlap with the statements beside it.

        Intervals that overlap in pairs have an instant in common, so pairs are enough.
        """
        own = [self.new.index(name) for name in self.statements if name in self.new]
        for cells, truth in found:
            self._worked()
            others = [row[slot] for slot in beside]
            for position in own:
                overlaps = [related(cells[position], "overlaps", other) for other in others]
                truth = min([truth, *overlaps])
                others.append(cells[position])
            yield cells, truth

    def _worked(self) -> None:
        """Count one piece of work, and check the time limit every so often."""
        self._work += 1
        if not self._work % _CHECK_EVERY:
            self.view.check_time()


def _strongest(found: Iterable[Extension]) -> Truth:
    best = Truth.NO
    for _, truth in found:
        if (best := max(best, truth)) is Truth.CERTAINLY:
            break
    return best


class PatternStep(JoinStep):
    """Joins a pattern of statements, by hashing its matches.

    It reads those of the entities in one of the rows' columns, a batch at a time. Where that would
    be more, it reads those of the pattern's own entity, or of its whole predicate.
    """

    def __init__(self, view: View, pattern: Pattern, query: Find, name: str) -> None:
        self.statement = pattern.alias or name
        names = [*pattern.variables, self.statement]
        super().__init__(view, names, [self.statement], pattern.negated)
        self._gap = query.continuous
        self._matcher = Matcher(view, pattern, query.status, timely=self._gap is None)
        self._column: int | None = None
        """The position in `shared` of the entities whose statements are read."""
        self._entities_read: set[EntityRef] | None = None
        self._by_entity: _MatchTable = {}
        self._all: _MatchTable | None = None

    def cost(self, bound: Iterable[str]) -> float:
        """How many statements it would read, scaled far down if it joins on a bound name."""
        shared = set(bound).intersection(self.names)
        if self.statement in shared:
            return 0
        size = self._matcher.count(self._matcher.best())
        return size / COUNT_CAP if shared else size

    def describe(self) -> str:
        """Its predicate, and either what it is joined on or where it starts to read."""
        matcher, probe = self._matcher, self._matcher.best()
        what = f"`{matcher.pattern.predicate}`" if matcher.pattern.predicate else "any statement"
        if self.shared:
            return f"{what}, joined on {', '.join(f'?{name}' for name in self.shared)}"
        size = matcher.count(probe)
        about = f"{COUNT_CAP:,} or more" if size >= COUNT_CAP else f"at most {size:,}"
        if probe is None:
            return f"{what}, from a scan ({about})"
        names = " or ".join(map(str, probe)) or "nobody"
        return f"{what}, from the statements of {names} ({about})"

    def _extensions(self, row: Cells) -> Iterable[Extension]:
        matcher = self._matcher
        if len(row) == 1:  # the first step runs once, so it streams
            matches: Iterable[PatternMatch] = matcher.matches(matcher.best(), self._may_stop)
            if self._gap is not None:
                matches = tenures(self.view, matches, self._gap)
            return (((*values, version), truth) for values, version, truth in matches)
        if None in (key := self._key(row)):
            return ()
        if self.statement in self.shared:
            table = self._hashed(matcher.match(key[-1]))
        elif self._column is not None and isinstance(key[self._column], EntityRef):
            table = self._by_entity
        else:
            if self._all is None:
                self._all = self._hashed(matcher.matches(matcher.best()))
            table = self._all
        if key not in table:
            return ()
        return table[key].near([row[slot].validity for slot in self._beside or ()])

    def _key(self, row: Cells) -> Cells:
        return tuple([row[self._slots[name]] for name in self.shared])

    def _read_for(self, rows: list[Cells]) -> None:
        if self.statement in self.shared:
            return
        if self._entities_read is None:
            self._column, self._entities_read = self._cheapest_column(rows), set()
        if self._column is None:
            return
        if unread := self._entities_in(rows, self._column).keys() - self._entities_read:
            self._entities_read |= unread
            self._by_entity |= self._hashed(self._matcher.matches(tuple(unread)), unread)

    def _entities_in(self, rows: list[Cells], column: int) -> dict[EntityRef, None]:
        """The distinct entities that some rows have in one of the shared columns."""
        slot = self._slots[self.shared[column]]
        return {row[slot]: None for row in rows if isinstance(row[slot], EntityRef)}

    def _cheapest_column(self, rows: list[Cells]) -> int | None:
        """The shared column whose entities seem to have the fewest statements, from a few of each.

        It is None if none has entities, or if the pattern's own entity has fewer.
        """
        matcher = self._matcher
        columns = {n: list(self._entities_in(rows, n)) for n in range(len(self.shared))}
        columns = {column: entities for column, entities in columns.items() if entities}
        if len(columns) + len(matcher.probes) <= 1:
            return next(iter(columns), None)
        costs: dict[int | None, float] = {}
        if matcher.probes and (own := matcher.count(matcher.best())) < COUNT_CAP:
            costs[None] = own
        for column, entities in columns.items():
            few = {entities[0], entities[len(entities) // 2], entities[-1]}
            costs[column] = matcher.count(tuple(few)) / len(few) * len(entities)
        return min(costs, key=costs.__getitem__, default=None)

    def _hashed(
        self, matches: Iterable[PatternMatch], only: set[EntityRef] | None = None
    ) -> _MatchTable:
        """A table of some matches; or `only` of those with these entities in the chosen column."""
        shared = [self.names.index(name) for name in self.shared]
        new = [self.names.index(name) for name in self.new]
        table: _MatchTable = {}
        sizes: Counter[object] = Counter()
        for values, version, truth in matches:
            self._worked()
            cells = (*values, version)
            key = tuple([cells[position] for position in shared])
            entity = key[self._column or 0] if only else None
            if only and entity not in only:
                continue
            self.view.check_size(sizes[entity])
            sizes[entity] += 1
            if key not in table:
                table[key] = Intervals()
            table[key].add(version.validity, (tuple([cells[position] for position in new]), truth))
        return table


class LinkStep(JoinStep):
    """Joins a pattern of links, by walking them from whichever end is known."""

    def __init__(
        self, view: View, pattern: LinkPattern, query: Find, pinned: dict[str, str]
    ) -> None:
        """`pinned` has the variables that `where` sets equal to an id."""
        super().__init__(view, pattern.variables, pattern.variables, pattern.negated)
        self._pattern = pattern
        self._status = query.status
        self._pinned = pinned
        self._links = LinkReader(view)

    def cost(self, bound: Iterable[str]) -> float:
        """1 if either end is known, or else roughly the number of links."""
        ends = self._pattern.tail, self._pattern.head
        known = {*bound, *self._pinned}
        if known.intersection(self.names) or any(isinstance(end, StatementId) for end in ends):
            return 1
        reader, spaces = self.view.reader, self.view.spaces
        return sum(reader.count(LINKAGES, space, ALL, None, COUNT_CAP) for space in spaces)

    def describe(self) -> str:
        """Its kind of link, and what it is joined on."""
        kind = self._pattern.kind + ("+" if self._pattern.transitive else "")
        start = f"joined on ?{', ?'.join(self.shared)}" if self.shared else "from the links"
        return f"`{kind}` links, {start}"

    def _read_for(self, rows: list[Cells]) -> None:
        ends = [row[self._slots[name]] for row in rows for name in self.shared]
        self.view.expect_supports(ends, then=(LINKAGES, VERSIONS, SUPPORTS_BY_STEM, NAMINGS))

    def _extensions(self, row: Cells) -> Iterator[Extension]:
        pattern, links = self._pattern, self._links
        tails, heads = self._known(pattern.tail, row), self._known(pattern.head, row)
        forwards = tails is not None or heads is None
        walk = links.reachable if pattern.transitive else links.neighbours
        starts = (tails if forwards else heads) or ()
        for start in links.tails(pattern.kind) if tails is None and heads is None else starts:
            for other in walk(start, pattern.kind, forwards):
                tail, head = (start, other) if forwards else (other, start)
                cells: dict[str, Version] = {}
                for end, version in ((pattern.tail, tail), (pattern.head, head)):
                    if isinstance(end, Var) and cells.setdefault(end.name, version) != version:
                        break
                else:
                    if heads is None or head in heads:
                        truth = min(map(self._judge, (tail, head)))
                        yield tuple([cells[name] for name in self.new]), truth

    def _known(self, end: Var | StatementId | None, row: Cells) -> list[Version] | None:
        """The statements that one end of the link is fixed to, or None if that end is free."""
        if isinstance(end, Var) and end.name in self.shared:
            return [row[self._slots[end.name]]]
        id = self._pinned.get(end.name) if isinstance(end, Var) else end.id if end else None
        return None if id is None else self.view.statements(id)

    def _judge(self, version: Version) -> Truth:
        believed = self.view.when.believed(version.learned_at, version.replaced_at)
        wanted = believed and self._status in (None, version.content.status)
        return self.view.judge(version) if wanted else Truth.NO
