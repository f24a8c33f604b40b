"""Matching one pattern against the statements of a view."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from operator import and_, itemgetter
from typing import Any

from hitherto.errors import quoted
from hitherto.graph.query_tree import Cells, Pattern, Var
from hitherto.graph.reading.entities import naming_terms
from hitherto.graph.reading.ordering import sorted_in_time
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.content import EntityRef, Mention, Status
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.comparison import compared_alike, compared_with_period, narrower
from hitherto.ontology.time.period import Period
from hitherto.ontology.time.validity import Truth
from hitherto.store.lookups import ALL, NAMINGS, VERSIONS, VERSIONS_BY_ENTITY
from hitherto.store.port import Filter, Prefetch

Probe = tuple[EntityRef, ...] | None
"""The entities whose statements are read to find matches; None reads the whole predicate."""

COUNT_CAP = 5000
_PIECE = 1000
_CERTAINLY = int(Truth.CERTAINLY)  # the garbage collector passes over rows of plain values
_Assignment = tuple[Truth, dict[str, Any]]


class Matcher:
    """Finds the statements that match one pattern, and the values that they give its variables.

    A match is a row: its truth, a cell for each of the pattern's variables, and the statement.
    """

    def __init__(
        self,
        view: View,
        pattern: Pattern,
        status: Status | None,
        where: Filter | None = None,
        exact: bool = False,
    ) -> None:
        """Resolve the pattern's names. With `exact`, as in a write, a date matches only itself.

        `where` is what it reads, if that is not what the view's clauses keep.
        """
        self.view = view
        self.pattern = pattern
        self.variables = pattern.variables
        self.probes: dict[Probe, str | None] = {}
        """The entities that each name in the pattern may mean, with the role that it is in."""
        self._status = status
        self._exact = exact
        self._counts: dict[tuple[Probe, int], int] = {}
        self._where = where or view.filter(pattern.predicate)
        if named := [term for _, term in pattern.arguments if isinstance(term, Mention)]:
            wanted = Prefetch(naming_terms(named), (VERSIONS_BY_ENTITY, NAMINGS), self._where)
            for space in view.spaces:
                view.reader.prefetch(space, wanted)
        apart = view.with_other_roles(pattern.predicate)
        self._left_out = apart if pattern.arguments else ()
        # Each role with its constants and its variables. A name is the set of what it may mean.
        self._roles: dict[str | None, tuple[list[Any], list[str]]] = {}
        fixed = 0
        for role, term in pattern.arguments:
            constants, variables = self._roles.setdefault(role, ([], []))
            fixed += not isinstance(term, Var)
            if isinstance(term, Var):
                variables.append(term.name)
            elif isinstance(term, Mention):
                self.probes[tuple(found := view.resolve(term))] = role
                constants.append(set(found))
            else:
                constants.append(term)
        self._symmetric = {
            space: predicate
            for space, ontology in view.ontologies.items()
            if (predicate := ontology.predicates.get(pattern.predicate or ""))
            and predicate.pair
            and not self._roles.keys().isdisjoint(predicate.pair)
        }
        """By space, the predicate, if the pattern asks about either of its symmetric pair."""
        is_plain = len(self._roles) == len(pattern.arguments) == len(self.variables) + fixed
        self._is_plain = is_plain and not self._symmetric

    def count(self, probe: Probe, cap: int = COUNT_CAP) -> int:
        """Roughly how many statements the probe reads, up to `cap` an entity."""
        if (probe, cap) not in self._counts:
            lookup = VERSIONS if probe is None else VERSIONS_BY_ENTITY
            self._counts[probe, cap] = sum(
                self.view.reader.count(lookup, space, term, self.pattern.predicate, cap)
                for space, terms in self._terms(probe)
                for term in terms
            )
        return self._counts[probe, cap]

    def best(self) -> Probe:
        """The cheapest probe of the pattern's own entities."""
        probes = self.probes
        return min(probes, key=self.count) if len(probes) > 1 else next(iter(probes), None)

    def read(self, probe: Probe) -> list[Version]:
        """The versions that a probe finds, in no order, before the pattern is tested on them."""
        lookup = VERSIONS if probe is None else VERSIONS_BY_ENTITY
        versions = []
        for space, terms in self._terms(probe):
            versions += self.view.reader.rows(lookup, space, terms, self._where)
        self.view.check_time()
        return versions

    def statements(self) -> list[Version]:
        """The distinct statements that match and may meet the validity clauses, in order."""
        versions = sorted_in_time(self.view, self.fitting(self.read(self.best())))
        rows = chain.from_iterable(self.matches(versions))
        return list(filter(self.view.judge, dict.fromkeys(map(itemgetter(-1), rows))))

    def truth_of(self, version: Version) -> Truth:
        """How surely one statement matches, whatever its validity."""
        found = (truth for one in self.fitting([version]) for truth, _ in self._assignments(one))
        return max(islice(found, _PIECE), default=Truth.NO)

    def fitting(self, versions: Iterable[Version]) -> list[Version]:
        """Those of some versions that have the pattern's predicate or label, and the status."""
        predicate, label, status = self.pattern.predicate, self.pattern.label, self._status
        left_out = self._left_out
        return [
            version
            for version in versions
            if (status is None or (version.content.status == status))
            and (
                predicate is None
                or (version.content.predicate == predicate and version.content.label == label)
            )
            and not (left_out and version.space in left_out)
        ]

    def matches(self, versions: list[Version]) -> Iterator[list[Cells]]:
        """The matches among `fitting` versions that the pattern's probes allow, a few at a time.

        A statement that is symmetric, or has several fillers in a role, may match in several ways.
        """
        for start in range(0, len(versions), _PIECE):
            self.view.check_time()
            some = versions[start : start + _PIECE]
            if (rows := self._by_column(some)) is not None:
                yield rows
                continue
            each = (
                (truth, *[assignment[name] for name in self.variables], version)
                for version in some
                for truth, assignment in self._assignments(version)
            )
            while rows := list(islice(each, _PIECE)):
                self.view.check_time()
                yield rows

    def _by_column(self, versions: list[Version]) -> list[Cells] | None:
        """The matches, worked out a role at a time; or None, unless each role has one filler."""
        if not self._is_plain or (None in self._roles and len(self._roles) > 1):
            return None
        if not self._roles or None in self._roles:  # the probe has found that one entity
            return list(zip(repeat(_CERTAINLY), versions))
        space = versions[0].space
        pairs = [version.content.entities + version.content.values for version in versions]
        fillers: list[dict[Any, Any]] = list(map(dict, pairs))
        if sum(map(len, fillers)) < sum(map(len, pairs)):
            return None
        if len(self.view.spaces) > 1 and any(version.space != space for version in versions):
            return None
        truths: list[int] = [_CERTAINLY] * len(versions)
        columns = []
        for role, term in self.pattern.arguments:
            column: list[Any] = list(map(dict.get, fillers, repeat(role)))
            if isinstance(term, Mention) or (isinstance(term, Var) and term.type == "entity"):
                column = self.view.entities[space].refs(column)
            if isinstance(term, Var):
                columns.append(column)
            else:
                [constant], _ = self._roles[role]
                truths = list(map(and_, truths, self._each_fits(column, constant)))
        return list(filter(itemgetter(0), zip(truths, *columns, versions, strict=True)))

    def _assignments(self, version: Version) -> Iterable[_Assignment]:
        """Each way to give the variables fillers, if the statement has the pattern's constants."""
        fillers = (*self.view.participants(version), *version.content.values) if self._roles else ()
        if (predicate := self._symmetric.get(version.space)) is None:
            return self._assigned(fillers)
        turned = predicate.turned(fillers)
        if set(turned) == set(fillers):
            return self._assigned(fillers)
        return chain(self._assigned(fillers), self._assigned(turned))

    def _assigned(self, fillers: Sequence[tuple[str, Any]]) -> Iterable[_Assignment]:
        """The same, for a statement's fillers one way round."""
        truth, wanted = Truth.CERTAINLY, []
        for role, (constants, variables) in self._roles.items():
            free: list[Any] = [f for r, f in fillers if role is None or r == role] or [None]
            taken = set()
            for constant in constants:
                fit, filler = max(((self._fits(f, constant), f) for f in free), key=itemgetter(0))
                if not (truth := min(truth, fit)):
                    return ()
                taken.add(filler)
            if variables:
                wanted.append((variables, list({f: None for f in free if f not in taken})))
        assignments: Iterable[_Assignment] = [(truth, {})]
        for variables, free in wanted:
            assignments = _extended(assignments, variables, free)
        return assignments

    def _each_fits(self, fillers: list[Any], constant: object) -> list[int]:
        if isinstance(constant, set):
            return [_CERTAINLY if filler in constant else 0 for filler in fillers]
        truths = {filler: self._fits(filler, constant) for filler in dict.fromkeys(fillers)}
        return list(map(truths.__getitem__, fillers))

    def _fits(self, filler: object, constant: object) -> Truth:
        """How surely a filler is what the pattern asks for. One that nearly is gets a notice."""
        if isinstance(constant, set):
            return Truth.of(filler in constant, True)
        if isinstance(filler, Period) and isinstance(constant, Period):
            if self._exact:
                return Truth.of(compared_alike(filler, "=", constant) is Truth.CERTAINLY, True)
            return compared_with_period(filler, "=", constant)
        if isinstance(filler, str) and isinstance(constant, str):
            notice_case(self.view, constant, filler)
        return Truth.of(filler == constant, True)

    def _terms(self, probe: Probe) -> Iterator[tuple[str, list[str]]]:
        """Each space that a probe reaches, with the terms to look up in it."""
        for space, entities in self.view.entities.items():
            if probe is None:
                yield space, [ALL]
            elif roots := [entity.id for entity in probe if entity.space == space]:
                yield space, entities.members(roots)


def notice_case(view: View, written: str, stored: str) -> None:
    """Give a notice if a text in a query differs from a stored one in nothing but its case."""
    if written != stored and written.casefold() == stored.casefold():
        view.notice(f"{quoted(written)} does not match {quoted(stored)}: text is compared by case")


def _extended(
    assignments: Iterable[_Assignment], variables: Sequence[str], fillers: list[Any]
) -> Iterator[_Assignment]:
    """Give each of a role's variables a different filler. An empty role equals nothing."""
    name, *rest = variables
    for truth, assignment in assignments:
        for position, filler in enumerate(fillers):
            fit, value = (
                _unified(assignment[name], filler) if name in assignment else (truth, filler)
            )
            if not fit:
                continue
            extended = min(truth, fit), assignment | {name: value}
            if rest:
                others = list(chain(fillers[:position], fillers[position + 1 :]))
                yield from _extended([extended], rest, others)
            else:
                yield extended


def _unified(a: object, b: object) -> tuple[Truth, object]:
    """How surely two fillers are one, and the value that a variable for both takes."""
    if isinstance(a, Period) and isinstance(b, Period):
        return compared_alike(a, "=", b), narrower(a, b)
    return Truth.of(b is not None and a == b, True), b
