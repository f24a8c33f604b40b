"""Matching one pattern against the statements of a view."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from hitherto.graph.query_tree import Pattern, Var
from hitherto.graph.reading.entities import naming_terms
from hitherto.graph.reading.view import View, chronological
from hitherto.ontology.claims.content import EntityRef, Mention, Status
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.period import Period
from hitherto.ontology.time.validity import Truth
from hitherto.store.lookups import ALL, NAMINGS, VERSIONS, VERSIONS_BY_ENTITY
from hitherto.store.port import Filter, Prefetch

Probe = tuple[EntityRef, ...] | None
"""The entities whose statements are read to find matches; None reads the whole predicate."""

PatternMatch = tuple[tuple[Any, ...], Version, Truth]
"""The values of the pattern's variables, the statement, and how surely it is timely."""

COUNT_CAP = 5000
LARGEST_BATCH = 50_000
"""The most rows for which a query reads the store at once."""
_FIRST_BATCH = 500


class Matcher:
    """Finds the statements that match one pattern, and the values that they give its variables."""

    def __init__(
        self, view: View, pattern: Pattern, status: Status | None, timely: bool = True
    ) -> None:
        """Resolve the pattern's names. Unless `timely`, the caller applies the validity clauses."""
        self.view = view
        self.pattern = pattern
        self.variables = pattern.variables
        self._status = status
        self._timely = timely
        self._counts: dict[Probe, int] = {}
        self.probes: list[Probe] = []
        self._where = view.filter(pattern.predicate, timely)
        if named := [term for _, term in pattern.arguments if isinstance(term, Mention)]:
            wanted = Prefetch(naming_terms(named), (VERSIONS_BY_ENTITY, NAMINGS), self._where)
            for space in view.spaces:
                view.reader.prefetch(space, wanted)
        apart = view.with_other_roles(pattern.predicate)
        self._left_out = apart if pattern.arguments else ()
        # Each role with its constants, as the sets of fillers that satisfy them, and variables.
        self._roles: dict[str | None, tuple[list[set[Any]], list[str]]] = {}
        for role, term in pattern.arguments:
            constants, variables = self._roles.setdefault(role, ([], []))
            if isinstance(term, Var):
                variables.append(term.name)
            elif isinstance(term, Mention):
                self.probes.append(tuple(found := view.resolve(term)))
                constants.append(set(found))
            else:
                constants.append({_comparable(term)})

    def count(self, probe: Probe) -> int:
        """Roughly how many statements the probe reads, up to `COUNT_CAP` an entity."""
        if probe not in self._counts:
            lookup = VERSIONS if probe is None else VERSIONS_BY_ENTITY
            self._counts[probe] = sum(
                self.view.reader.count(lookup, space, term, self.pattern.predicate, COUNT_CAP)
                for space, terms in self._terms(probe)
                for term in terms
            )
        return self._counts[probe]

    def best(self) -> Probe:
        """The cheapest probe of the pattern's own entities."""
        probes = self.probes
        return min(probes, key=self.count) if len(probes) > 1 else next(iter(probes), None)

    def read(self, probe: Probe, where: Filter | None = None) -> list[Version]:
        """The versions that a probe finds, in no order, before the pattern is tested on them."""
        view, where = self.view, where or self._where
        lookup = VERSIONS if probe is None else VERSIONS_BY_ENTITY
        versions = []
        for space, terms in self._terms(probe):
            versions += view.reader.rows(lookup, space, terms, where)
        view.check_time()
        return versions

    def matches(self, probe: Probe, may_stop: bool = False) -> Iterator[PatternMatch]:
        """The matches among what a probe finds, in order of validity and then of text."""
        for version in in_order(self.view, self.read(probe), may_stop):
            yield from self.match(version)

    def statements(self) -> list[Version]:
        """The distinct statements that match, in order, found by the cheapest probe."""
        return list(dict.fromkeys(version for _, version, _ in self.matches(self.best())))

    def match(self, version: Version) -> Iterator[PatternMatch]:
        """Each way in which one statement matches. A role with several fillers may give several."""
        content, pattern = version.content, self.pattern
        if self._status not in (None, content.status) or version.space in self._left_out:
            return
        if pattern.predicate is not None and (
            pattern.predicate != content.predicate or pattern.label != content.label
        ):
            return
        truth = self.view.judge(version) if self._timely else Truth.CERTAINLY
        if truth:
            for assignment in self._assignments(version):
                yield tuple([assignment[name] for name in self.variables]), version, truth

    def _assignments(self, version: Version) -> Iterable[dict[str, Any]]:
        """Each way to give the variables fillers, if the statement has the pattern's constants."""
        assignments: Iterable[dict[str, Any]] = [{}]
        if not self._roles:
            return assignments
        fillers = (*self.view.participants(version), *version.content.values)
        for role, (constants, variables) in self._roles.items():
            free: list[Any] = [f for r, f in fillers if role is None or r == role] or [None]
            taken = set()
            for constant in constants:
                for filler in free:
                    if _comparable(filler) in constant:
                        taken.add(filler)
                        break
                else:
                    return ()
            if variables:
                free = list({filler: None for filler in free if filler not in taken})
                assignments = _extended(assignments, variables, free)
        return assignments

    def _terms(self, probe: Probe) -> Iterator[tuple[str, list[str]]]:
        """Each space that a probe reaches, with the terms to look up in it."""
        for space, entities in self.view.entities.items():
            if probe is None:
                yield space, [ALL]
            elif roots := [entity.id for entity in probe if entity.space == space]:
                yield space, entities.members(roots)


def batch_sizes(may_stop: bool) -> Iterator[int]:
    """The sizes of a query's batches. If it `may_stop` early, for a `limit`, they start small."""
    size = _FIRST_BATCH if may_stop else LARGEST_BATCH
    while True:
        yield size
        size = min(LARGEST_BATCH, 10 * size)


def in_order(view: View, versions: list[Version], may_stop: bool = False) -> Iterator[Version]:
    """The versions in order of start, and then of text. The list is sorted in place.

    Names are read a batch at a time.
    """
    sizes = batch_sizes(may_stop)
    versions.sort(key=lambda version: chronological(version.validity))
    position = fetched = 0
    for _, group in groupby(versions, lambda version: chronological(version.validity)):
        tied = list(group)
        position += len(tied)
        if position > fetched:
            view.check_time()
            start, fetched = fetched, position + next(sizes)
            view.prefetch(versions[start:fetched], keep=True)
        if len(tied) > 1:
            tied.sort(key=lambda version: (view.text(version), version.id, version.space))
        yield from tied


def _comparable(filler: object) -> object:
    """A filler in a form for comparing, in which two spellings of one date are equal."""
    return (filler.first, filler.last) if isinstance(filler, Period) else filler


def _extended(
    assignments: Iterable[dict[str, Any]], variables: list[str], fillers: list[Any]
) -> Iterator[dict[str, Any]]:
    """Give each of a role's variables a different filler. An empty role equals nothing."""
    name, *rest = variables
    for assignment in assignments:
        for position, filler in enumerate(fillers):
            if name not in assignment or (filler is not None and assignment[name] == filler):
                extended = assignment | {name: filler}
                if rest:
                    others = fillers[:position] + fillers[position + 1 :]
                    yield from _extended([extended], rest, others)
                else:
                    yield extended
