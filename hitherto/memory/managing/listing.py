"""Listing messages, a page at a time, and the spaces that a handle may reach."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec.structs import replace

from hitherto.graph.expression_tree import Shape
from hitherto.graph.querying.executor import fixed_column_rows
from hitherto.graph.reading.view import View
from hitherto.graph.search.segment import Numbers
from hitherto.memory.context import MemoryContext
from hitherto.memory.managing.getting import items_of
from hitherto.memory.recall.filters import ItemFilter
from hitherto.memory.recall.index.features import ItemKind
from hitherto.memory.recall.index.memory_index import MemoryIndex
from hitherto.memory.recall.index.opening import opened_index
from hitherto.ontology.claims.claim import NO_SPACE
from hitherto.ontology.claims.content import checked_count
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.period import instant_period
from hitherto.results.memory import Item
from hitherto.results.rows import JsonObject, Rows

_SHOWN = ("id", "at", "speaker", "text", "conversation", "metadata", "forgotten")
_HIDDEN = ("role", "space", "learned_at")
_AT_ONCE = 1000


def messages(
    memory: MemoryContext,
    when: When,
    within: ItemFilter,
    limit: int | None,
    offset: int,
    newest_first: bool,
) -> list[Item]:
    """A page of the messages that a filter keeps, in the order said. Only that page is read."""
    start = checked_count(offset, "`offset`")
    stop = None if limit is None else start + checked_count(limit, "`limit`")
    with opened_index(memory.access, when) as (view, index):
        page = _in_order(view, index, within)[:: -1 if newest_first else 1][start:stop]
        view.check_size(len(page))
        return items_of(view, index.rows(page.tolist()))


def message_rows(memory: MemoryContext, when: When, within: ItemFilter, shape: Shape) -> Rows:
    """Run the verb `messages`. A plain `limit` and `offset` read only their page."""
    with opened_index(memory.access, when) as (view, index):
        numbers = _in_order(view, index, within)
        if not len(numbers):
            view.notices |= dict.fromkeys(within.notices(index, view))
        reshapes = shape.where or shape.having or shape.order or shape.per
        if not (reshapes or shape.aggregates or shape.distinct):
            numbers, shape = numbers[shape.offset :][: shape.limit], replace(shape, offset=0)
        cells = _cells(view, index, numbers)
        return fixed_column_rows(view, (*_SHOWN, *_HIDDEN), cells, shape, len(_SHOWN))


def spaces(memory: MemoryContext) -> list[str]:
    """The spaces that hold anything, of those that a handle may reach, in order."""
    rights = memory.access.rights
    with memory.view() as view:
        if rights.confined is None:
            return [space for space in view.reader.spaces() if space != NO_SPACE]
        reached = sorted({*rights.confined, *rights.shared})
        return [space for space in reached if any(view.reader.ledger(space, newest_first=True))]


def _in_order(view: View, index: MemoryIndex, within: ItemFilter) -> Numbers:
    """The messages that fit a view's clauses and a filter, forgotten or not, in the order said."""
    items, when = index.items, view.when
    kept = index.of_kinds((ItemKind.MESSAGE,)) & when.believed(items.learned_at, items.replaced_at)
    kept &= when.holds(items, True, certainly=False)
    return index.in_order_said(np.flatnonzero(kept & within.mask(index, view) if within else kept))


def _cells(view: View, index: MemoryIndex, numbers: Numbers) -> Iterator[tuple[Any, ...]]:
    for start in range(0, len(numbers), _AT_ONCE):
        rows = index.rows(numbers[start : start + _AT_ONCE].tolist())
        for row, item in zip(rows, items_of(view, rows), strict=True):
            yield (
                *(item.id, item.at, item.speaker, item.text, item.conversation),
                *(JsonObject(item.metadata), item.forgotten),
                *(item.role, row.space, instant_period(row.learned_at)),
            )
