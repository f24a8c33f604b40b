"""A segment of a search index: some rows as columns of numbers, with their postings.

A segment never changes. Its columns are named `table.column`, and one that it lacks is all zeros.
Ids and terms are hashes, so a segment stands alone, and segments are joined end to end.
"""

from __future__ import annotations

import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from hitherto.store.hashing import hashed
from hitherto.store.port import RowsByKey, SearchIndexId

Array = NDArray[Any]
Numbers = NDArray[np.intp]
"""Some rows of a table, by their places in it."""

REVISIONS = "revisions"
"""The table that gives, by `key`, the new `replaced_at` of rows in earlier segments."""


class SegmentHeader(Struct):
    """What is known of a segment without reading its arrays."""

    id: str
    sizes: dict[str, int]
    """The rows of each table."""
    arrays: list[str]
    constants: dict[str, int]
    """The columns in which every row has one value, other than 0."""
    labels: dict[str, list[str]]
    """For each column of texts, the texts that its numbers stand for. The first is empty."""
    postings: list[str]
    """Each is named as a column is, and has the arrays `NAME.terms`, `.starts` and `.numbers`."""


class Segment:
    """A header, and the arrays that are held in memory. The store has the others."""

    def __init__(self, space: str, header: SegmentHeader, held: dict[str, Array]) -> None:
        self.space, self.header, self.held = space, header, held
        self.stored_in: SearchIndexId | None = None
        self.rows: RowsByKey = {}
        """The rows themselves, if the store cannot give them by their keys."""
        self.notes: dict[object, Any] = {}
        """What its users have worked out about it."""

    def size(self, table: str) -> int:
        """How many rows a table has."""
        return self.header.sizes.get(table, 0)

    @property
    def weight(self) -> int:
        """How many rows all its tables have."""
        return sum(self.header.sizes.values())


Loader = Callable[[Segment, str], Array | None]
"""Gives a segment's array, or None if it has none of that name."""


class SegmentBuilder:
    """Makes a segment, a column at a time."""

    def __init__(self, space: str, sizes: Mapping[str, int]) -> None:
        self._space = space
        self._header = SegmentHeader(secrets.token_hex(8), dict(sizes), [], {}, {}, [])
        self._arrays: dict[str, Array] = {}

    def columns(self, table: str, names: Iterable[str], rows: Sequence[Sequence[Any]]) -> None:
        """Add columns, from the cells of each row. They hold integers, or else texts."""
        for name, cells in zip(names, zip(*rows, strict=True), strict=bool(rows)):
            self.column(f"{table}.{name}", cells)

    def column(self, name: str, cells: Sequence[Any] | Array, labels: Sequence[str] = ()) -> None:
        """Add a column: of integers, of texts, or of the numbers of some `labels`."""
        if not len(cells):
            return
        if isinstance(cells[0], str):
            codes = {text: code for code, text in enumerate(dict.fromkeys(chain([""], cells)))}
            cells, labels = list(map(codes.__getitem__, cells)), list(codes)
        if labels:
            self._header.labels[name] = list(labels)
        values = np.asarray(cells, np.int64)
        least, most = int(values.min()), int(values.max())
        if least != most:
            self._arrays[name] = values.astype(_type_for(least, most), copy=False)
        elif least:
            self._header.constants[name] = least

    def words(self, name: str, lists: Sequence[Sequence[str]]) -> None:
        """Add postings, which file each row of a table under its words, as often as it has them."""
        words = list(chain.from_iterable(lists))
        hashes = {word: hashed(word) for word in dict.fromkeys(words)}
        self.postings(name, list(map(hashes.__getitem__, words)), list(map(len, lists)))

    def postings(self, name: str, terms: Sequence[int], counts: Sequence[int]) -> None:
        """Add postings, from the terms of all the rows in turn, and how many each row has."""
        self.filed(name, np.asarray(terms, np.int64), np.repeat(np.arange(len(counts)), counts))

    def filed(self, name: str, terms: Array, numbers: Array) -> None:
        """Add postings, from each term and the row that has it."""
        if not len(terms):
            return
        order = np.argsort(terms, kind="stable")
        terms = terms[order]
        starts = np.flatnonzero(np.concatenate([[True], terms[1:] != terms[:-1], [True]]))
        self._header.postings.append(name)
        self._arrays[f"{name}.terms"] = terms[starts[:-1]]
        self._arrays[f"{name}.starts"] = starts.astype(np.int32)
        self._arrays[f"{name}.numbers"] = numbers[order].astype(np.min_scalar_type(numbers.max()))

    def built(self) -> Segment:
        """The segment."""
        self._header.arrays = list(self._arrays)
        return Segment(self._space, self._header, self._arrays)


def _table_of(name: str) -> str:
    """The table that a column, or postings, belongs to."""
    return name.partition(".")[0]


def piece(segment: Segment, name: str, load: Loader) -> Array:
    """A column of one segment. It must not be written to."""
    if name in segment.header.arrays:
        found = load(segment, name)
        assert found is not None
        return found
    return _constant(segment.header.constants.get(name, 0), segment.size(_table_of(name)))


def labels_of(segments: Iterable[Segment], name: str) -> list[str]:
    """The texts that a column's numbers stand for, once some segments are joined."""
    return list(dict.fromkeys(chain([""], *(s.header.labels.get(name, ()) for s in segments))))


def joined(segments: Sequence[Segment], name: str, load: Loader) -> Array:
    """A column of some segments, end to end. It must not be written to."""
    table = _table_of(name)
    segments = [segment for segment in segments if segment.size(table)]
    codes = {text: code for code, text in enumerate(labels_of(segments, name))}
    recodings = [[codes[text] for text in s.header.labels.get(name, [""])] for s in segments]
    if not any(name in segment.header.arrays for segment in segments):
        values = [segment.header.constants.get(name, 0) for segment in segments]
        if len(codes) > 1:
            values = [own[value] for own, value in zip(recodings, values, strict=True)]
        if len(set(values)) < 2:
            return _constant(next(iter(values), 0), sum(s.size(table) for s in segments))
    pieces = [piece(segment, name, load) for segment in segments]
    if len(codes) > 1:
        own_type = _type_for(0, len(codes))
        pieces = [np.array(own, own_type)[one] for own, one in zip(recodings, pieces, strict=True)]
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def merged(segments: Sequence[Segment], load: Loader, attached: Iterable[str] = ()) -> Segment:
    """One segment with the rows of several, in their order.

    `attached` names the matrices, with a column for each row of a table, that some may have been
    given since they were made. Where one has none, or one of another height, it gets zeros.
    """
    if len(segments) == 1:
        return segments[0]
    headers = [segment.header for segment in segments]
    tables = {table for header in headers for table in header.sizes}
    builder = SegmentBuilder(
        segments[0].space, {t: sum(s.size(t) for s in segments) for t in tables}
    )
    names = {name for h in headers for name in (*h.arrays, *h.constants) if name.count(".") == 1}
    for name in sorted(names):
        labels = labels_of(segments, name)
        builder.column(name, joined(segments, name, load), labels if len(labels) > 1 else ())
    for name in sorted({name for header in headers for name in header.postings}):
        terms, numbers, offset = [], [], 0
        for segment in segments:
            if name in segment.header.postings:
                own, starts, filed = postings_of(segment, name, load)
                terms.append(np.repeat(own, np.diff(starts)))
                numbers.append(filed.astype(np.intp) + offset)
            offset += segment.size(_table_of(name))
        builder.filed(name, np.concatenate(terms), np.concatenate(numbers))
    whole = builder.built()
    whole.rows = {key: row for segment in segments for key, row in segment.rows.items()}
    for name in attached:
        matrices = [load(segment, name) for segment in segments]
        if heights := [len(matrix) for matrix in matrices if matrix is not None]:
            whole.held[name] = np.hstack(
                [
                    np.zeros((heights[-1], segment.size(_table_of(name))), np.int64)
                    if matrix is None or len(matrix) != heights[-1]
                    else matrix
                    for segment, matrix in zip(segments, matrices, strict=True)
                ]
            )
    return whole


def postings_of(segment: Segment, name: str, load: Loader) -> list[Array]:
    """Postings as three arrays: the terms in order, where each one's rows start, and the rows."""
    return [piece(segment, f"{name}.{part}", load) for part in ("terms", "starts", "numbers")]


def _constant(value: int, size: int) -> Array:
    """A column with one value, which takes no memory."""
    return np.broadcast_to(np.array(value, _type_for(value, value)), size)


def _type_for(least: int, most: int) -> type:
    """A type for integers in a range, which leaves room for a little arithmetic on them."""
    reach = max(-least, most)
    return np.int8 if reach < 2**5 else np.int32 if reach < 2**29 else np.int64
