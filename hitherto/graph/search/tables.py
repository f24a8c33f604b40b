"""Reading some segments, of one space or of several, as whole tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, cast

import numpy as np

from hitherto.graph.search.segment import (
    REVISIONS,
    Array,
    Loader,
    Numbers,
    Segment,
    joined,
    labels_of,
    piece,
    postings_of,
)
from hitherto.store.hashing import hashed

_LARGEST_KEPT = 2**24  # bytes of a joined column
_QUICKLY_JOINED = 2**21  # rows
_FEW_TERMS = 32
NO_NUMBERS: Numbers = np.zeros(0, np.intp)


def distinct(values: Array) -> Array:
    """Some integers in order, each once. NumPy's `unique` takes many times as long."""
    ordered = np.sort(values)
    return ordered[np.concatenate([[True], ordered[1:] != ordered[:-1]])] if len(values) else values


def among(values: Array, wanted: Array) -> Array:
    """A mask of the hashes that are among some others. NumPy's `isin` would sort them all."""
    values, wanted = np.asarray(values, np.int64), np.asarray(wanted, np.int64)
    if not (len(values) and len(wanted)):
        return np.zeros(len(values), bool)
    low_bits = (8 << len(wanted).bit_length()) - 1
    table = np.full(low_bits + 1, wanted[0])
    table[slots := wanted & low_bits] = wanted
    found: Array = table.take(own := values & low_bits) == values
    if len(crowded := np.flatnonzero(table.take(slots) != wanted)):  # another has their slot
        is_shared = np.zeros(low_bits + 1, bool)
        is_shared[slots[crowded]] = True
        places = np.flatnonzero(is_shared.take(own))
        found[places] |= np.isin(values[places], wanted[crowded])
    return found


def looked_up(keys: Array, values: Array, wanted: Array, default: Array | int = 0) -> Array:
    """For each wanted key, its value, or else the default. The keys are in order, and distinct."""
    if not len(keys):
        return np.zeros(len(wanted), values.dtype) + default
    at = keys.searchsorted(wanted)
    return np.where(keys.take(at, mode="clip") == wanted, values.take(at, mode="clip"), default)


class SearchTable:
    """One table of some segments. Each column is an attribute, which is joined when first used.

    A table with `learned_at` and `replaced_at` has each row believed from the one until the other.
    """

    def __init__(
        self, name: str, segments: Sequence[Segment], load: Loader, kept: dict[str, Any]
    ) -> None:
        """`kept` has what is worked out from these segments, for the next reader of them."""
        self._name, self._all, self._load, self._kept = name, segments, load, kept
        self.segments = [segment for segment in segments if segment.size(name)]
        self.offsets = np.array([0, *accumulate(segment.size(name) for segment in self.segments)])
        """Where each segment's rows start, and then where the last one's end."""
        self.size = int(self.offsets[-1])

    def __getattr__(self, column: str) -> Array:
        name = f"{self._name}.{column}"
        if (found := self._kept.get(name)) is None:
            found = joined(self.segments, name, self._load)
            found = self._revised(found) if column == "replaced_at" else found
            if found.nbytes <= _LARGEST_KEPT or found.strides == (0,):
                self._kept[name] = found
        return cast(Array, found)

    def labels(self, column: str) -> list[str]:
        """The texts that the numbers of a column stand for. The first is empty."""
        name = f"{self._name}.{column}"
        if (key := f"{name}.labels") not in self._kept:
            self._kept[key] = labels_of(self.segments, name)
        return list(self._kept[key])

    def known(self, instant: int) -> Array:
        """A mask of the rows that were believed at an instant."""
        return (self.learned_at <= instant) & (instant < self.replaced_at)

    def cells(self, column: str, numbers: Numbers) -> Array:
        """A few cells of a column of integers, which need not be joined for that."""
        if (name := f"{self._name}.{column}") in self._kept or self.size <= _QUICKLY_JOINED:
            return np.asarray(getattr(self, column)[numbers], np.int64)
        found = np.zeros(len(numbers), np.int64)
        for segment, places, own in self.by_segment(numbers):
            found[places] = piece(segment, name, self._load)[own]
        return found

    def by_segment(self, numbers: Numbers) -> Iterator[tuple[Segment, Numbers, Numbers]]:
        """Each segment with some of these rows: their places here, and their numbers in it."""
        homes = np.searchsorted(self.offsets, numbers, side="right") - 1
        order = np.argsort(homes, kind="stable")
        bounds = pairwise(accumulate(np.bincount(homes).tolist(), initial=0))
        for home, (start, stop) in enumerate(bounds):
            if len(places := order[start:stop]):
                yield self.segments[home], places, numbers[places] - self.offsets[home]

    def having(self, word: str, postings: str = "words") -> Numbers:
        """The rows that are filed under a word, as often as they are, in order."""
        return self.numbers_under(postings, np.array([hashed(word)]))

    def numbers_under(self, postings: str, terms: Array) -> Numbers:
        """The rows that are filed under some distinct terms."""
        return np.concatenate([NO_NUMBERS, *(found for found, _, _ in self._runs(postings, terms))])

    def filed(self, postings: str, terms: Array) -> tuple[Numbers, Numbers]:
        """The rows that are filed under some distinct terms, and the place of the term of each."""
        runs = [
            (found, np.repeat(hits, counts)) for found, hits, counts in self._runs(postings, terms)
        ]
        numbers, places = zip((NO_NUMBERS, NO_NUMBERS), *runs, strict=True)
        return np.concatenate(numbers), np.concatenate(places)

    def terms_of(self, postings: str, wanted: Array) -> Array:
        """The distinct terms that the rows in a mask are filed under."""
        terms = [np.zeros(0, np.int64)]
        for offset, (own, starts, filed) in self._postings(postings, wanted):
            places = np.flatnonzero(wanted[offset:].take(filed))
            terms.append(own[starts.searchsorted(places, side="right") - 1])
        return distinct(np.concatenate(terms))

    def _runs(self, postings: str, terms: Array) -> Iterator[tuple[Numbers, Numbers, Array]]:
        """For each segment: its rows under some terms, the terms' places, and their counts."""
        are_in_order = len(terms) > _FEW_TERMS and bool((terms[1:] > terms[:-1]).all())
        for offset, (own, starts, filed) in self._postings(postings) if len(terms) else ():
            if are_in_order and len(terms) > len(own):  # the shorter is sought in the longer
                at = np.flatnonzero(terms.take(hits := terms.searchsorted(own), mode="clip") == own)
                hits = hits[at]
            else:
                hits = np.flatnonzero(own.take(at := own.searchsorted(terms), mode="clip") == terms)
                at = at[hits]
            if not len(hits):
                continue
            firsts, stops = starts[at], starts[at + 1]
            counts = stops - firsts
            if len(hits) <= _FEW_TERMS:
                runs = zip(firsts.tolist(), stops.tolist(), strict=True)
                found = np.concatenate([filed[first:stop] for first, stop in runs], dtype=np.intp)
            else:
                shifts = np.repeat(stops - np.cumsum(counts), counts)
                found = filed[np.arange(len(shifts)) + shifts].astype(np.intp)
            yield found + offset, hits, counts

    def _postings(
        self, postings: str, wanted: Array | None = None
    ) -> Iterator[tuple[int, list[Array]]]:
        """The offset and postings of each segment that has them, and has any `wanted` row."""
        name, offsets = f"{self._name}.{postings}", self.offsets.tolist()
        for segment, first, stop in zip(self.segments, offsets, offsets[1:], strict=False):
            if name in segment.header.postings and (wanted is None or wanted[first:stop].any()):
                yield first, postings_of(segment, name, self._load)

    def _revised(self, replaced_at: Array) -> Array:
        """The column `replaced_at`, with the revisions that later segments have made to it."""
        keys, instants = self._revisions
        if not (len(keys) and self.size):
            return replaced_at
        revised = replaced_at.astype(np.int64)
        for segment, offset in zip(self.segments, self.offsets.tolist(), strict=False):
            own = piece(segment, f"{self._name}.key", self._load)
            if keys.searchsorted(own.min()) < keys.searchsorted(own.max(), side="right"):
                at = keys.searchsorted(own)
                hits = np.flatnonzero(keys.take(at, mode="clip") == own)
                revised[offset + hits] = instants[at[hits]]
        return revised

    @cached_property
    def _revisions(self) -> tuple[Array, Array]:
        """The keys that have been revised, in order, and the last `replaced_at` of each."""
        if REVISIONS not in self._kept:
            keys, instants = (
                joined(self._all, f"{REVISIONS}.{name}", self._load)[::-1]
                for name in ("key", "replaced_at")
            )
            distinct, last = np.unique(keys, return_index=True)
            self._kept[REVISIONS] = distinct.astype(np.int64), instants[last]
        revisions: tuple[Array, Array] = self._kept[REVISIONS]
        return revisions
