"""The shortlist: the few names, among very many, that are worth comparing with one."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property

import numpy as np

from hitherto.extractors.names.alignment import initials
from hitherto.extractors.names.parsing import Name, parsed
from hitherto.fair_share import give_way
from hitherto.graph.search.indexes import IndexKind, SearchIndex, extended, with_rows
from hitherto.graph.search.segment import Array, Numbers, Segment, SegmentBuilder
from hitherto.nlp.spelling import full_forms
from hitherto.ontology.fold.rows import Naming
from hitherto.ontology.time.instants import FOREVER
from hitherto.store.hashing import hashed
from hitherto.store.lookups import ALL, NAMINGS
from hitherto.store.port import Head, Reader, RowsByKey

_SHORTLIST = 12
_WHOLE = 4.0  # an acronym, or an initial with a surname, counts for this many trigrams


class NameIndex:
    """The names that entities have now, filed under their trigrams and their words."""

    def __init__(self, index: SearchIndex) -> None:
        self._index = index
        self._names = index.table("names")

    def including(self, namings: Collection[Naming]) -> NameIndex:
        """An index in memory, as this one must be, that has some more namings."""
        if not namings:
            return self
        rows: RowsByKey = dict(enumerate(namings, self._names.size + 1))
        new = with_rows(_segment_of(rows), rows)
        return NameIndex(SearchIndex(extended(self._index.segments, new, NAMES)))

    @cached_property
    def size(self) -> int:
        """How many names it has."""
        return self._names.size if self._is_current is None else int(self._is_current.sum())

    def frequencies(self, words: Collection[str]) -> list[int]:
        """How many names have each of some distinct words."""
        _, places = self._filed("words", words)
        return list(np.bincount(places, minlength=len(words)).tolist())

    def near(
        self, name: Name, fits: Callable[[str | None], bool], person: bool
    ) -> list[tuple[str, Naming]]:
        """The names, of fitting types, that share most of this one's rarer trigrams.

        If it may be a `person`, names with its surname and first initial are sought too.
        """
        names, keys = self._names, _keys(name, sought=True, person=person)
        numbers, places = self._filed("keys", keys)
        if not len(numbers):
            return []
        weights = np.log1p(self.size / np.maximum(np.bincount(places, minlength=len(keys)), 1))
        weights *= [_WHOLE if key[0] == "#" else 1 for key in keys]
        scores = np.bincount(numbers, weights[places], names.size) * self._norms()
        if not all(fitting := [fits(type or None) for type in names.labels("type")]):
            scores *= np.array(fitting)[names.type]
        best = np.flatnonzero(scores > scores.max() / 4)
        return self._entries(best[np.argsort(-scores[best], kind="stable")[:_SHORTLIST]])

    @cached_property
    def _is_current(self) -> Array | None:
        """A mask of the names that have not been replaced; None if none has."""

        def current() -> Array | None:
            mask: Array = self._names.replaced_at == FOREVER
            return None if mask.all() else mask

        return self._index.derived("is current", current)

    def _norms(self) -> Array:
        """For each name, the factor that keeps a long one from winning by its many trigrams."""
        return self._index.derived(
            "norms", lambda: ((4.0 + self._names.letters) ** -0.5).astype(np.float32)
        )

    def _filed(self, postings: str, keys: Collection[str]) -> tuple[Numbers, Numbers]:
        """The current names that are filed under some keys, and the place of the key of each."""
        numbers, places = self._names.filed(postings, np.fromiter(map(hashed, keys), np.int64))
        if self._is_current is None:
            return numbers, places
        kept = self._is_current[numbers]
        return numbers[kept], places[kept]

    def _entries(self, numbers: Numbers) -> list[tuple[str, Naming]]:
        """The text and the naming of some names, in order."""
        keys, positions = (
            self._names.cells(name, numbers).tolist() for name in ("key", "position")
        )
        namings: dict[int, Naming] = {}
        for segment, places, _ in self._names.by_segment(numbers):
            namings |= self._index.rows(segment, Naming, [keys[place] for place in places])
        return [(namings[k].names[at], namings[k]) for k, at in zip(keys, positions, strict=True)]


def _parts(reader: Reader, space: str, since: Head) -> Iterator[tuple[Segment, RowsByKey]]:
    for page in reader.pages(NAMINGS, space, ALL, since):
        if current := {key: row for key, row in page.items() if row.replaced_at == FOREVER}:
            yield _segment_of(current), dict(current)


def _segment_of(namings: Mapping[int, object]) -> Segment:
    """A segment with a row for each name of some current namings, of one space."""
    cells, keys, words, space = [], [], [], ""
    for key, naming in namings.items():
        assert isinstance(naming, Naming)
        give_way()
        space = naming.space
        for position, name in enumerate(map(parsed, naming.names)):
            cells.append((key, position, FOREVER, naming.type or "", sum(map(len, name.words))))
            keys.append(_keys(name))
            words.append(list(name.vocabulary))
    builder = SegmentBuilder(space, {"names": len(cells)})
    builder.columns("names", ("key", "position", "replaced_at", "type", "letters"), cells)
    builder.words("names.keys", keys)
    builder.words("names.words", words)
    return builder.built()


NAMES = IndexKind("names 1", _parts)


def _keys(name: Name, sought: bool = False, person: bool = True) -> list[str]:
    """Returns the keys that a name is filed under, or `sought` by.

    Initials find an acronym and an acronym finds initials, but initials do not find each other.
    """
    padded = (f" {word} " for word in (*name.words, *name.qualifiers))
    keys = [word[i : i + 3] for word in padded for i in range(len(word) - 2)]
    acronym, spelt_out = ("#<", "#>") if sought else ("#>", "#<")
    keys += [acronym + word for word in sorted(name.capitals)]
    keys += [f"#{word}" for word in sorted(name.capitals)]
    if len(name.words) > 1:
        keys.append(spelt_out + initials(name.words))
    if person and len(name.personal) > 1:
        given, *_, surname = name.personal
        keys += [f"#{form[0]} {surname}" for form in sorted({given, *full_forms(given)})]
    return list(dict.fromkeys(keys))
