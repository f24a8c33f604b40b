"""The scan of a pattern: its matches among stored statements, with how surely each is timely."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from operator import itemgetter
from typing import Any

from hitherto.graph.query_tree import Cells, Pattern
from hitherto.graph.querying.operators.base import Batch, Execution, Operator, gathered
from hitherto.graph.reading.ordering import in_order, sorted_in_time
from hitherto.graph.reading.patterns import COUNT_CAP, Matcher
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.content import EntityRef
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.fold.spells import merged, spells
from hitherto.ontology.time.spans import chronological
from hitherto.ontology.time.validity import Truth

_STATEMENT = itemgetter(-1)
"""Gives the statement of a scan's row, which comes after its variables."""

_MANY_ENTITIES = 2000
_SCANNED_PER_LOOK_UP = 4  # a predicate is read whole unless it has more statements for each entity


class Scan(Operator):
    """Gives the matches of a pattern: all of them, or for a join, those of some of its cells."""

    name = "scan"

    def __init__(self, execution: Execution, pattern: Pattern) -> None:
        """The execution's view has the clauses and the source of the pattern's own context."""
        self.execution = execution
        self.pattern = pattern
        self.names = [*pattern.variables, pattern.alias]
        self.joined_on: list[str] = []
        self.twins: dict[Version, Hashable] | None = None
        """If it is given a dict, it gains each fact that says the same as another, with what."""
        view, context = execution.view, pattern.context
        where = view.filter(pattern.predicate, timely=context.gap is None)
        where = execution.truths.filter(context, where)
        self._matcher = Matcher(view, pattern, context.status, where)

    def size(self) -> float:
        """Roughly how many statements it reads by itself, up to `COUNT_CAP`."""
        return self._matcher.count(self._matcher.best())

    def batches(self) -> Iterator[Batch]:
        """All of its matches, in order of validity and then of text."""
        return self._matches(self._read(), self.execution.is_ordered)

    def whole(self) -> Iterator[Batch]:
        """All of its matches, in no order, for a join that will hold them."""
        return self._held(self._read())

    def of(self, name: str, cells: Collection[Any]) -> Iterator[Batch]:
        """The matches in which a name stands for any of some entities, or of some statements."""
        is_statement = name == self.pattern.alias
        versions = list(cells) if is_statement else self._read_for(name, tuple(cells))
        slot = self.names.index(name) + 1
        for batch in self._held(versions):
            yield [row for row in batch if row[slot] in cells]

    def cheapest(self, columns: Mapping[str, list[EntityRef]]) -> str | None:
        """The name whose entities seem to have the fewest statements, from a few of each.

        It is None if it is cheaper to read all of its matches.
        """
        matcher = self._matcher
        fewest = min(map(len, columns.values()), default=0)
        if fewest > _MANY_ENTITIES:
            most = _SCANNED_PER_LOOK_UP * fewest
            if matcher.count(matcher.best(), most) < most:
                return None
        if len(columns) + len(matcher.probes) <= 1:
            return next(iter(columns), None)
        costs: dict[str | None, float] = {}
        if matcher.probes and (own := self.size()) < COUNT_CAP:
            costs[None] = own
        for name, entities in columns.items():
            few = {entities[0], entities[len(entities) // 2], entities[-1]}
            costs[name] = matcher.count(tuple(few)) / len(few) * len(entities)
        return min(costs, key=costs.__getitem__, default=None)

    def describe(self) -> str:
        """Its predicate, what it is joined on or where it starts to read, and its own clauses."""
        context, predicate = self.pattern.context, self.pattern.predicate
        name = self.execution.view.ontology.predicate_name(predicate or "")
        words = [f"`{name}`" if name else "any statement"]
        if self.joined_on:
            words.append(f"joined on {', '.join(f'?{name}' for name in self.joined_on)}")
        else:
            words.append(self._start())
        if context.gap is not None:
            words.append("joined into tenures before the validity clauses apply")
        if context.validity is not None:
            words.append(str(context.validity) or "not under the query's validity clauses")
        if context.source is not None:
            words.append(f"as the source {context.source} alone has it")
        return ", ".join(words)

    def _start(self) -> str:
        probe, size = self._matcher.best(), self.size()
        about = f"{COUNT_CAP:,} or more" if size >= COUNT_CAP else f"at most {size:,}"
        if probe is None:
            return f"all of them ({about})"
        return f"from the statements of {' or '.join(map(str, probe)) or 'nobody'} ({about})"

    def _read(self) -> list[Version]:
        """The versions among which all of its matches are."""
        return self._matcher.read(self._matcher.best())

    def _read_for(self, name: str, entities: tuple[EntityRef, ...]) -> list[Version]:
        """The versions among which are the matches that give a variable any of some entities."""
        return self._matcher.read(entities)

    def _held(self, versions: list[Version]) -> Iterator[Batch]:
        """The matches among some versions. Roles with several fillers may give only so many."""
        extra = -len(versions)
        for batch in self._matches(versions, is_ordered=False):
            self.execution.view.check_size(extra := extra + len(batch))
            yield batch

    def _matches(self, versions: list[Version], is_ordered: bool) -> Iterator[Batch]:
        may_stop = is_ordered and self.execution.may_stop
        view, context = self.execution.view, self.pattern.context
        versions = self._matcher.fitting(versions)
        if self.twins is not None and context.is_as_of:
            self.twins |= _twins(view, versions)
        pieces: Iterable[Batch]
        if context.gap is not None:
            pieces = [
                _tenures(view, self._matcher.matches(sorted_in_time(view, versions)), context.gap)
            ]
        elif is_ordered:
            batches = in_order(view, versions, may_stop)
            pieces = (rows for batch in batches for rows in self._matcher.matches(batch))
        else:
            view.prefetch(versions, keep=True)
            pieces = self._matcher.matches(versions)
        return gathered(map(self._timely, pieces), may_stop)

    def _timely(self, matches: Batch) -> Batch:
        """The matches that may meet the time clauses, with the truths of the question's rows."""
        view, truths = self.execution.view, self.execution.truths
        judged = truths.judge(view, self.pattern.context, list(map(_STATEMENT, matches)))
        return [
            row if both == row[0] else (both, *row[1:])
            for row, truth in zip(matches, judged, strict=True)
            if (both := truths.of[row[0]] & truth)
        ]


def _twins(view: View, versions: list[Version]) -> dict[Version, Hashable]:
    """The facts among some statements that say the same as another, each with what it says."""
    view.prefetch(versions, keep=True)
    same: dict[Hashable, list[Version]] = {}
    for version in versions:
        if version.content.kind == "fact":
            same.setdefault(view.content_key(version), []).append(version)
    return {one: key for key, facts in same.items() if len(facts) > 1 for one in facts}


def _tenures(view: View, batches: Iterable[Batch], gap: int) -> Batch:
    """For `continuous`, a row for each unbroken run of the matches that give the same variables."""
    groups: dict[Cells, list[Version]] = {}
    for batch in batches:
        for truth, *values, version in batch:
            if truth != Truth.CERTAINLY:
                version = merged([version], [(version.validity, Truth.POSSIBLY)])
            groups.setdefault((version.space, *values), []).append(version)
        view.check_size(len(groups))
    rows: Batch = []
    for (_, *values), versions in groups.items():
        view.check_time()
        rows += [(Truth.CERTAINLY, *values, tenure) for tenure in spells(versions, gap)]
    return sorted(rows, key=lambda row: chronological(row[-1].validity))
