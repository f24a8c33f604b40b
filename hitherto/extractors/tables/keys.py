"""Checking the keys of a table's entities, so that two things never share one by accident."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from hitherto.errors import FileError, counted, listed, quoted
from hitherto.extractors.tables.table_writes import Addition, Assertion, TableWrite
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing.templates import Column, Keyed
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.content import Mention
from hitherto.ontology.fold.rows import Naming
from hitherto.ontology.names import name_key, written_id
from hitherto.ontology.time.validity import UNDATED, Timing
from hitherto.results.tables import places
from hitherto.store.lookups import NAMINGS_BY_NAME, VERSIONS_BY_ENTITY
from hitherto.store.port import Filter

_MANY = 3
_PREFIX_HINT = (
    "give each kind of thing a prefix for its keys, as `--prefix ROLE=PREFIX` or `@prefix:$column` "
    "does; or if they really are the same, give `--force`"
)


class RowName(NamedTuple):
    """The name that one row gives to the entity with a key, and the time that the row is about."""

    id: str
    name: str
    mention: Mention
    slot: Keyed
    line: int
    stamp: Stamp
    timing: Timing
    corrects: bool
    is_loosely_dated: bool | None
    """For an `add`, whether its timing counts only if the file adds the key under several names."""

    @property
    def nameless(self) -> bool:
        """Whether the name only repeats the key: it is from the same column, or the same digits."""
        key, name = self.slot
        same_column = isinstance(key, Column) and isinstance(name, Column) and key.name == name.name
        return same_column or (is_key(self.name, self.id) and self.name.isdigit())


RowNames = Mapping[str, list[RowName]]
"""By id, in the order of the rows."""


def is_key(name: str, id: str) -> bool:
    """Whether a name is just an entity's id, with or without its prefix."""
    return name in (id, id.partition(":")[2])


def row_names_in(writes: Sequence[TableWrite]) -> list[RowName]:
    """Every name that the writes of some whole rows give to an entity with a key."""
    found = []
    spans = _spans(writes)
    for write in writes:
        if isinstance(write, Addition):
            entity, slot = write.entity, write.template.entity
            if entity.id and entity.name and isinstance(slot, Keyed):
                timing, is_loose = spans.get((write.line, entity.id), (UNDATED, False))
                said = write.line, write.stamp, timing, False, is_loose
                found.append(RowName(entity.id, entity.name, entity, slot, *said))
        elif isinstance(write, Assertion):
            for role, entity in write.draft.mentions:
                if entity.id and entity.name:
                    slot = write.template.slots[role][0]
                    assert isinstance(slot, Keyed)
                    row = write.line, write.stamp, write.timing, write.op == "correct"
                    found.append(RowName(entity.id, entity.name, entity, slot, *row, None))
    return found


def by_id(row_names: Iterable[RowName]) -> RowNames:
    """Some names by their ids. All the names of each of those ids must be among them."""
    found: dict[str, list[RowName]] = defaultdict(list)
    for row_name in row_names:
        found[row_name.id].append(row_name)
    for own in found.values():
        if len({r.name for r in own if r.is_loosely_dated is not None}) == 1:
            own[:] = [r._replace(timing=UNDATED) if r.is_loosely_dated else r for r in own]
    return found


def _spans(writes: Sequence[TableWrite]) -> dict[tuple[int, str | None], tuple[Timing, bool]]:
    """By line and id, the time that a row of a history table is about, and whether it is loose.

    It is that of the row's statement with a column for the end; or else, loosely, of the one with
    the latest start.
    """
    adds = any(isinstance(write, Addition) for write in writes)
    dated = [r for r in writes if isinstance(r, Assertion) and r.timing.start] if adds else []
    return {
        (write.line, entity.id): (write.timing, not _can_end(write))
        for write in sorted(dated, key=lambda r: (_can_end(r), r.timing.start))
        for _, entity in write.draft.mentions
    }


def _can_end(write: Assertion) -> bool:
    """Whether a write's template has a clause for the end, even if this row leaves it empty."""
    return not write.template.clauses.keys().isdisjoint(("until", "through"))


def check_file(row_names: RowNames, title: str, unit: str) -> None:
    """Refuse a file whose keys seem to stand for two things each.

    That is so if at least half of the keys that two columns share have names with no word in
    common, or if most keys have two such names at one time.
    """
    shared, clashes = 0, []
    for own in row_names.values():
        if len(own) > 1:
            firsts = {r.slot.key: r for r in reversed(own) if not r.nameless}
            if len(firsts) > 1:
                shared += 1
                clashes += [p for p in combinations(firsts.values(), 2) if _unlike(*p)][:1]
    if clashes and 2 * len(clashes) >= shared:
        a, b = sorted(clashes[0], key=lambda r: (r.line, str(r.slot.key)))
        both = (f"{quoted(r.name)} in {_column(r)} ({unit} {r.line})" for r in (a, b))
        message = f"in {title}, the key {quoted(a.id)} stands for {listed(both)}"
        raise FileError(message, _PREFIX_HINT)
    doubled = [group for group in _at_one_time(row_names) if _unlike(group[0], group[1])]
    if 2 * len(doubled) > len(row_names):
        hint = "take the keys from a column that tells them apart, or give `--force`"
        raise FileError(f"in {title}, {_two_names(doubled[0], unit)}", hint)


def check_store(
    writer: Writer,
    row_names: RowNames,
    stored: Mapping[str, Naming],
    predicates: Collection[str],
    title: str,
    snapshot: bool,
) -> None:
    """Refuse keys that mostly belong, in the store, to things with quite other names."""
    for key, own in _by_column(row_names, stored).items():
        if 2 * sum(r.name != stored[r.id].name for r in own) <= len(own):
            continue
        counts = Counter(word for r in own for word in _words(r.name))
        common = {word for word, n in counts.items() if n >= _MANY and 2 * n > len(own)}  # "Ltd"
        others = [r for r in own if _is_other_entity(r, row_names[r.id], stored[r.id], common)]
        if 2 * len(others) <= len(own):
            continue
        unmet = not (isinstance(key, Column) and key.prefix) and any(
            _only_in_others(writer, r.id, predicates) for r in others[:_MANY]
        )
        if unmet or (len(others) >= _MANY and not snapshot):
            first = others[0]
            raise FileError(
                f"{len(others):,} of the keys in {_column(first)} of {title} belong to "
                f"something else: {written_id('@', first.id)} is {quoted(stored[first.id].name)} "
                f"in the store, and {quoted(first.name)} here",
                _PREFIX_HINT,
            )


class KeyNotices:
    """The notices of keys with two names at one time, and of a new key that is an entity's name."""

    def __init__(self, unit: str) -> None:
        self._unit = unit
        self._doubled = 0
        self._first_doubled = self._named = ""

    def __iter__(self) -> Iterator[str]:
        if self._doubled:
            yield (
                f"{counted(self._doubled, 'key')} had two names at one time, of which one became "
                f"an alias: {self._first_doubled}"
            )
        yield from filter(None, [self._named])

    def look_at(self, writer: Writer, row_names: RowNames, stored: Collection[str]) -> None:
        """Take in the names of some more keys. `stored` has those that the store has."""
        for group in _at_one_time(row_names):
            self._doubled += 1
            self._first_doubled = self._first_doubled or _two_names(group, self._unit)
        new = {
            id.partition(":")[2] or id: own[0] for id, own in row_names.items() if id not in stored
        }
        reader = writer.tx.fold_entities(writer.space)
        for naming in reader.rows(NAMINGS_BY_NAME, writer.space, set(map(name_key, new))):
            found = new.get(naming.name)
            if found and not is_key(naming.name, naming.id) and naming.type == found.mention.type:
                self._named = self._named or (
                    f"{quoted(naming.name)} is a key here, and the name of another entity, which "
                    f"was loaded with no key; if they are one, merge {written_id('@', naming.id)} "
                    f"into {written_id('@', found.id)}, and the like"
                )


def _at_one_time(row_names: RowNames) -> Iterator[list[RowName]]:
    """For each key that has several names at one time, a row for each of those."""
    for own in row_names.values():
        if len(own) > 1 and any(r.name != own[0].name for r in own):
            groups: dict[object, dict[str, RowName]] = defaultdict(dict)
            for r in own:
                if not r.nameless and not r.corrects:
                    groups[r.stamp.learned, r.timing.start].setdefault(name_key(r.name), r)
            yield from [list(group.values()) for group in groups.values() if len(group) > 1][:1]


def _two_names(group: list[RowName], unit: str) -> str:
    names = listed((quoted(r.name) for r in group), limit=3)
    return f"the key {quoted(group[0].id)} is {names} ({places(unit, (r.line for r in group))})"


def _by_column(row_names: RowNames, stored: Collection[str]) -> dict[object, list[RowName]]:
    """By column of keys, the first name that the file gives to each key that the store has."""
    found: dict[object, list[RowName]] = defaultdict(list)
    for id, own in row_names.items():
        if id in stored and not own[0].nameless:
            found[own[0].slot.key].append(own[0])
    return found


def _is_other_entity(first: RowName, own: list[RowName], naming: Naming, common: set[str]) -> bool:
    """Whether the rows' names for a key seem to mean something else than the stored entity.

    They do if they share only `common` words with its names, and neither has all the other's words.
    """
    if first.name == naming.name or is_key(naming.name, naming.id):
        return False
    theirs, ours = _words(*naming.names), _words(*(r.name for r in own))
    return theirs & ours <= common and not (ours <= theirs or theirs <= ours)


def _only_in_others(writer: Writer, id: str, predicates: Collection[str]) -> bool:
    """Whether an entity is in some statement, and in none of these predicates."""
    reader, space = writer.tx.fold_pending(), writer.space
    ours = (reader.rows(VERSIONS_BY_ENTITY, space, [id], Filter(predicate=p)) for p in predicates)
    return bool(reader.count(VERSIONS_BY_ENTITY, space, id, None, 1)) and not any(ours)


def _unlike(a: RowName, b: RowName) -> bool:
    """Whether two names differ, and have no word in common."""
    return a.name != b.name and _words(a.name).isdisjoint(_words(b.name))


def _words(*names: str) -> set[str]:
    return {word for name in names for word in re.findall(r"\w+", name_key(name))}


def _column(row_name: RowName) -> str:
    key = row_name.slot.key
    return f"the column {quoted(key.name)}" if isinstance(key, Column) else "the script"
