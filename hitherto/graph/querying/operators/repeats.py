"""Marking the rows that only say again what another has, so that an aggregate counts it once."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence

from hitherto.graph.query_tree import Cells
from hitherto.graph.querying.expressions.compiler import Getter
from hitherto.graph.querying.operators.base import Batch, Execution, Operator, in_pieces
from hitherto.ontology.fold.rows import Version


class Repeats(Operator):
    """Gives each row one more cell, which says whether it repeats an earlier row of its group.

    Two rows do if they differ only in facts that have the same content.
    """

    name = "repeats"

    def __init__(
        self,
        execution: Execution,
        child: Operator,
        twins: Mapping[Version, Hashable],
        statements: Sequence[int],
        keys: Sequence[Getter],
        by_certainty: bool,
    ) -> None:
        """`twins` is filled by the scans. `statements` are slots, and `keys` give a row's group.

        With `by_certainty`, certain rows and uncertain ones are in different groups too.
        """
        self._by_certainty = by_certainty
        self.children = [child]
        self._execution = execution
        self._twins = twins
        self._statements = statements
        self._keys = keys
        self._seen: dict[Hashable, int] = {}

    def batches(self) -> Iterator[Batch]:
        """The marked rows. In a series, one that repeats in only some periods is split in two."""
        view = self._execution.view
        for batch in self.children[0].batches():
            if self._twins:
                yield [
                    one for rows in in_pieces(view, batch) for r in rows for one in self._marked(r)
                ]
                view.check_size(len(self._seen))
            else:
                yield [(*row, False) for row in batch]

    def describe(self) -> str:
        """What it is for."""
        return "have the aggregates count facts with the same content once"

    def _marked(self, row: Cells) -> Batch:
        cells, has_twin = list(row[1:]), False
        for slot in self._statements:
            if (content := self._twins.get(row[slot])) is not None:
                cells[slot - 1], has_twin = content, True
        if not has_twin:
            return [(*row, False)]
        truths, key = self._execution.truths, (*cells, *[get(row) for get in self._keys])
        certain = truths.only_certain(row[0]) if self._by_certainty else 0
        marked = []
        for is_certain, truth in ((True, certain), (False, row[0] ^ certain)):
            if truth:
                seen = self._seen.get(own := (is_certain, key), 0)
                self._seen[own] = seen | truths.wherever(truth)
                marked += [(truth & ~seen, *row[1:], False), (truth & seen, *row[1:], True)]
        return [one for one in marked if one[0]]
