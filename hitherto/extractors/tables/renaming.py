"""The names of keyed entities: each row gives the name that its entity had at the row's date."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection
from itertools import groupby

from hitherto.extractors.tables.keys import RowName, is_key
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import Add, Rename
from hitherto.ontology.claims.claim import Origin
from hitherto.ontology.fold.rows import Naming
from hitherto.ontology.names import name_key
from hitherto.ontology.time.instants import BEGINNING, LATEST
from hitherto.ontology.time.period import Period, instant_period, parse_bound
from hitherto.store.lookups import NAMINGS, VERSIONS_BY_ENTITY
from hitherto.store.port import known_at

NextEdition = Callable[[str], tuple[Period, Stamp] | None]
"""Gives the date and the stamp of the next edition that names an entity."""


def histories(writer: Writer, ids: Collection[str]) -> dict[str, list[Naming]]:
    """By id, the namings of the entities that exist, oldest first."""
    found: dict[str, list[Naming]] = defaultdict(list)
    namings = writer.tx.fold_entities(writer.space).rows(NAMINGS, writer.space, ids)
    for naming in sorted(namings, key=lambda naming: naming.learned_at):
        found[naming.id].append(naming)
    return dict(found)


def has_one_name(row_names: list[RowName], history: list[Naming]) -> bool:
    """Whether the rows and the store have never called an entity anything else."""
    name = row_names[0].name
    return all(r.name == name for r in row_names) and all(
        n.name == name and not n.former for n in history
    )


class Renamer:
    """Brings one entity's names into line with the rows that name it."""

    def __init__(self, writer: Writer, id: str, history: list[Naming]) -> None:
        self._writer = writer
        self._id = id
        self._history = history

    def follow_edition(
        self, row_names: list[RowName], date: Period, next_edition: NextEdition
    ) -> None:
        """Give the entity an edition's name for it on that date. Later dates keep their names."""
        stamp, before = row_names[0].stamp, self._history
        then = _naming_at(before, stamp.learned)
        row_name = _chosen(row_names, then, date)
        if then and then.name_at(date.last) == row_name.name:
            return
        # An entity that has only gone by a key such as "C1042" takes this name for all time. A key
        # with no digit, such as "IBM", may have been its real name, so that is renamed on the date.
        if any(map(str.isdigit, self._id)) and self._takes_first_name(row_name):
            return
        if then is None:
            self._bind(row_name)
        else:
            self._rename(row_name.name, date, stamp, by_edition=True)
        later = next_edition(self._id) if before else None
        if then is None and before and (not later or before[0].learned_at < later[0].first):
            later = instant_period(before[0].learned_at), Stamp(before[0].learned_at)
        if later and (old := _naming_at(before, later[0].first)):
            self._keep(old.name_at(later[0].last), *later)

    def follow_rows(self, row_names: list[RowName]) -> None:
        """Give the entity each row's name, from the row's start or else from when it is learned."""
        before = self._history
        ordered = sorted(row_names, key=_order)
        if self._takes_first_name(ordered[0]):
            before = self._history
        for _, group in groupby(ordered, key=_order):
            same_time = list(group)
            date, stamp = _date(same_time[0]), same_time[0].stamp
            then = _naming_at(self._history, stamp.learned)
            row_name = _chosen(same_time, then, date)
            if then is None:
                self._bind(row_name)
                if before and row_name is ordered[0]:
                    born = before[0].learned_at
                    self._keep(before[0].name, instant_period(born), Stamp(born))
            elif _is_dated(row_name) and not _goes_by(then, row_name.name, date, before):
                self._rename(row_name.name, None if row_name.corrects else date, stamp)
        if before and ordered[-1].timing.ending and self._history is not before:
            self._keep_later_name(before[-1], ordered[-1])

    def _takes_first_name(self, row_name: RowName) -> bool:
        """Give a name, for all time, to an entity that has only gone by its key.

        Returns whether it did.
        """
        history = self._history
        if not history or history[-1].former or not is_key(history[-1].name, self._id):
            return False
        if row_name.name == history[-1].name:
            return False
        self._bind(row_name)
        self._rename(row_name.name, None, row_name.stamp)
        return True

    def _keep_later_name(self, old: Naming, last: RowName) -> None:
        """Restore the old name from the start of the first stored statement after the last row.

        Rows that have all ended say nothing of what the entity was called later.
        """
        writer, after = self._writer, _date(last).last
        versions = writer.tx.fold_pending().rows(
            VERSIONS_BY_ENTITY, writer.space, [self._id], known_at(LATEST)
        )
        starts = [
            parse_bound(v.valid_from, writer.tx.zone)
            if v.valid_from
            else instant_period(v.start_max)
            for v in (version.validity for version in versions)
        ]
        if start := min((start for start in starts if start.first > after), default=None):
            self._keep(old.name_at(start.last), start, last.stamp)

    def _keep(self, name: str, date: Period, stamp: Stamp) -> None:
        """Rename the entity on a later date, unless it would have this name then anyway."""
        then = _naming_at(self._history, stamp.learned)
        if then and then.name_at(date.last) != name:
            self._rename(name, date, stamp)

    def _bind(self, row_name: RowName) -> None:
        """See that the entity is known when a row is learned.

        If it was not, it begins under the row's name.
        """
        stamp = row_name.stamp
        if self._history and stamp.learned < self._history[0].learned_at:
            added = Add(self._id, row_name.name, self._history[0].type, implied=True)
            self._writer.append(added, Stamp(stamp.learned, Origin(stamp.origin.source)))
        self._writer.binder.bind([row_name.mention], stamp)
        self._history = histories(self._writer, [self._id])[self._id]

    def _rename(self, name: str, on: Period | None, stamp: Stamp, by_edition: bool = False) -> None:
        origin = Origin(stamp.origin.source, stamp.origin.row)
        self._writer.append(Rename(self._id, name, on, by_edition), Stamp(stamp.learned, origin))
        self._history = histories(self._writer, [self._id])[self._id]


def _naming_at(history: list[Naming], instant: int) -> Naming | None:
    """The naming that was believed at an instant, if the entity was known by then."""
    return next((n for n in history if n.learned_at <= instant < n.replaced_at), None)


def _chosen(row_names: list[RowName], naming: Naming | None, date: Period) -> RowName:
    """Of several rows at one time, one with the entity's name at that date, or else the first."""
    current = naming.name_at(date.last) if naming else None
    return next((r for r in row_names if r.name == current), row_names[0])


def _goes_by(naming: Naming, name: str, date: Period, before: list[Naming]) -> bool:
    """Whether a row's name needs no renaming: it is the entity's name on that date, but for case.

    Nor does one that was an alias `before` this load, unless it is also a former or the latest
    name, which the entity may be taking again.
    """
    key = name_key(name)
    if key == name_key(naming.name_at(date.last)):
        return True
    dated = {name_key(old) for old, _ in naming.former} | {name_key(naming.name)}
    return bool(before) and key in map(name_key, before[-1].aliases) and key not in dated


def _date(row_name: RowName) -> Period:
    """The date on which a row's name holds: the row's start, or else when it is learned."""
    return row_name.timing.start or instant_period(row_name.stamp.learned)


def _order(row_name: RowName) -> tuple[int, bool, int]:
    """The key that sorts rows by when they are learned, then corrections last, then by date."""
    since = _date(row_name).first if _is_dated(row_name) else BEGINNING
    return row_name.stamp.learned, row_name.corrects, since


def _is_dated(row_name: RowName) -> bool:
    """Whether it is known when a row's name held.

    A row with an end and no start gives a name of some unknown time in the past.
    """
    return row_name.timing.start is not None or not row_name.timing.ending
