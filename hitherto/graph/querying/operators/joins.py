"""The join of rows with a pattern, by hashing its matches."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from hitherto.graph.query_tree import Cells
from hitherto.graph.querying.operators.base import Batch, Operator, gathered, in_pieces
from hitherto.graph.querying.operators.intervals import Intervals
from hitherto.graph.querying.operators.layout import Layout, cells_at
from hitherto.graph.querying.operators.scans import Scan
from hitherto.graph.reading.ordering import sort_rows
from hitherto.ontology.claims.content import EntityRef
from hitherto.ontology.fold.spells import coincide
from hitherto.ontology.time.comparison import compared_alike, narrower
from hitherto.ontology.time.instants import BEGINNING, FOREVER

Table = dict[Cells, Batch]
"""Rows by the cells that they are joined on."""
Settled = Callable[[Cells], bool]
"""Says that no more matches are needed for a row."""

_FEW = 32
_LARGEST_PIECE = 1024


class Join(Operator):
    """Extends each row with each match of a pattern. A row is as sure as its least sure part.

    It reads the matches of the entities in one of the rows' columns, a batch at a time. Where that
    would be more, it reads those of the pattern's own entity, or of its whole predicate.
    """

    name = "join"

    def __init__(
        self,
        child: Operator,
        scan: Scan,
        layout: Layout,
        beside: Sequence[int],
        settled: Settled | None,
    ) -> None:
        """`layout` is that of the child's rows. A match must overlap the statements `beside`."""
        self.children = [child, scan]
        self._scan = scan
        self._execution = scan.execution
        self._settled = settled
        self._beside = cells_at(beside) if beside else None
        self._types = scan.pattern.types
        self._slots = {name: layout.slots[name] for name in scan.names if name in layout.slots}
        own = {name: slot for slot, name in enumerate(scan.names, 1)}
        # Dates that are not equal may still match, so they are compared, and not hashed.
        keys = [name for name in self._slots if self._types[name] != "date"]
        self._dates = [(slot, own[name]) for name, slot in self._slots.items() if name not in keys]
        self._key = cells_at([self._slots[name] for name in keys])
        self._own_key = cells_at([own[name] for name in keys])
        self._new = cells_at([slot for name, slot in own.items() if name not in self._slots])
        self._table: Table = {}
        self._intervals: dict[Cells, Intervals[Cells]] = {}
        self._column: str | None = None
        self._cells_read: set[Any] = set()
        self._is_whole = False
        scan.joined_on = list(self._slots)

    def describe(self) -> str:
        """What it hashes, and what else it asks of a match."""
        shared = ", ".join(f"?{name}" for name in self._slots)
        overlap = "; each match must overlap the statements before it" if self._beside else ""
        return (f"on {shared}" if shared else "every row with every match") + overlap

    def batches(self) -> Iterator[Batch]:
        """The joined rows, in the order of the child's, and then of the matches."""
        for batch in self.children[0].batches():
            self._read_for(batch)
            pieces = self._joined(batch, self._table)
            # What is above must see each piece at once, if it is to say that a row is settled.
            yield from pieces if self._settled else gathered(pieces, self._execution.may_stop)

    def _read_for(self, rows: Batch) -> None:
        """Have the table hold the matches of some rows."""
        if self._is_whole:
            return
        if len(self._cells_read) > self._execution.view.limits.rows:
            self._table, self._intervals, self._cells_read = {}, {}, set()
        if self._column is None:
            self._column = self._cheapest_column(rows)
        if self._column is None:
            self._is_whole = True
            self._file(self._table, self._scan.whole())
        elif unread := self._unread(rows, self._column):
            self._file(self._table, self._scan.of(self._column, unread))

    def _unread(self, rows: Batch, name: str) -> dict[Any, None]:
        """The distinct cells of a column that it has not been given before."""
        slot, read = self._slots[name], self._cells_read
        unread = {
            cell: None for row in rows if (cell := row[slot]) is not None and cell not in read
        }
        read.update(unread)
        return unread

    def _cheapest_column(self, rows: Batch) -> str | None:
        if self._scan.pattern.alias in self._slots:
            return self._scan.pattern.alias
        columns: dict[str, list[EntityRef]] = {
            name: list({row[slot]: None for row in rows if row[slot] is not None})
            for name, slot in self._slots.items()
            if self._types[name] == "entity"
        }
        if empty := [name for name, entities in columns.items() if not entities]:
            return empty[0]
        return self._scan.cheapest(columns)

    def _file(self, table: Table, batches: Iterable[Batch]) -> None:
        """Put matches in a table, in order. One with a null where it is joined matches nothing."""
        new: Table = {}
        for batch in batches:
            for key, match in zip(map(self._own_key, batch), batch, strict=True):
                if (same := new.get(key)) is not None:
                    same.append(match)
                elif None not in key:
                    new[key] = [match]
        view = self._execution.view
        for same in new.values():
            if len(same) > 1:
                sort_rows(view, same)
        table.update(new)

    def _joined(self, batch: Batch, table: Table) -> Iterator[Batch]:
        """Each row with its matches in a table, in small batches."""
        extend = self._extend_by_dates if self._dates else self._extend
        for rows in in_pieces(self._execution.view, batch):
            joined: Batch = []
            for row, matches in zip(rows, map(table.get, map(self._key, rows)), strict=True):
                if not matches:
                    continue
                if len(matches) <= _FEW:
                    extend(joined, row, matches)
                    continue
                for piece in self._pieces(row, matches):
                    extend(joined, row, piece)
                    if joined:
                        yield joined
                        joined = []
            if joined:
                yield joined

    def _pieces(self, row: Cells, matches: Batch) -> Iterator[Batch]:
        """Those of many matches that are near a row in time, until the row is settled."""
        near, size = self._near(row, matches), 4
        while not (self._settled and self._settled(row)) and (piece := list(islice(near, size))):
            self._execution.view.check_time()
            yield piece
            size = min(_LARGEST_PIECE, 4 * size)

    def _near(self, row: Cells, matches: Batch) -> Iterator[Cells]:
        """The matches that may share a row's first date, or else overlap its statements."""
        if self._dates:
            slot, own = self._dates[0]
            start, end = _span(row[slot])
            spans = (_span(match[own]) for match in matches)
        elif self._beside:
            others = [one.validity for one in self._beside(row) if one is not None]
            start = max((other.start_min for other in others), default=BEGINNING)
            end = min((other.end_max for other in others), default=FOREVER)
            spans = ((m[-1].validity.start_min, m[-1].validity.end_max) for m in matches)
        else:
            return iter(matches)
        key = self._key(row)
        if key not in self._intervals or not self._intervals[key].is_of(matches):
            self._intervals[key] = Intervals(matches, spans)
        return self._intervals[key].near(start, end)

    def _extend(self, joined: Batch, row: Cells, matches: Iterable[Cells]) -> None:
        """Add a row to a batch once for each of some matches that may hold with it."""
        own, new, of = row[0], self._new, self._execution.truths.of
        others = self._beside(row) if self._beside else None
        for match in matches:
            truth = own & match[0]
            if others:
                truth &= of[coincide(match[-1], others)]
            if truth == own:
                joined.append(row + new(match))
            elif truth:
                joined.append((truth, *row[1:], *new(match)))

    def _extend_by_dates(self, joined: Batch, row: Cells, matches: Iterable[Cells]) -> None:
        """As `_extend`, where they share dates. Each such variable takes the narrower date."""
        for match in matches:
            cells = list(row)
            for slot, own in self._dates:
                if row[slot] is None or match[own] is None:
                    cells[0] = 0
                else:
                    cells[0] &= self._execution.truths.of[
                        compared_alike(row[slot], "=", match[own])
                    ]
                    cells[slot] = narrower(row[slot], match[own])
            if cells[0]:
                self._extend(joined, tuple(cells), [match])


def _span(date: Any) -> tuple[int, int]:
    """A date's first instant and the one after its last. Null has no instant."""
    return (date.first, date.last + 1) if date else (FOREVER, FOREVER)
