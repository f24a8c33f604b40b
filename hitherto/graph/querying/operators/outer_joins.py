"""`not` and `optional`: the rows for which a subtree finds nothing, without or with the others."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from hitherto.graph.query_tree import Cells
from hitherto.graph.querying.operators.base import (
    Batch,
    Execution,
    Operator,
    Subtree,
    gathered,
    in_pieces,
    narrowed,
)
from hitherto.graph.querying.operators.layout import cells_at
from hitherto.ontology.fold.spells import Stretch, absences, coincide, shared
from hitherto.ontology.time.validity import Truth


class Unmatched:
    """Keeps count of what a subtree finds for a batch of rows, and gives the rows that lack it.

    The subtree is given each row as certain, and with its position in the batch as one more cell.
    """

    def __init__(self, execution: Execution, position: int) -> None:
        self.position = position
        """The slot of that cell."""
        self._execution = execution
        self._found: list[int] = []

    def start(self, rows: Batch) -> Batch:
        """Begin a batch, and return its rows as the subtree takes them."""
        self._found, always = [0] * len(rows), self._execution.truths.always
        return [(always, *row[1:], position) for position, row in enumerate(rows)]

    def note(self, matches: Batch) -> None:
        """Take note of some of the subtree's rows."""
        found, position = self._found, self.position
        for match in matches:
            found[match[position]] |= match[0]

    def is_settled(self, row: Cells) -> bool:
        """Whether one of the subtree's rows is for a row that certainly has a match already."""
        return bool(self._found[row[self.position]] == self._execution.truths.always)

    def rows(self, rows: Batch) -> Batch:
        """The rows that may have no match, each only as sure as that is."""
        return narrowed(rows, map(self._execution.truths.negated, self._found))


class UnmatchedInTime(Unmatched):
    """In a rule, gives a row for each time at which nothing is found, with that as a statement."""

    def __init__(self, execution: Execution, position: int, beside: Sequence[int]) -> None:
        """`beside` are the slots of the statements that bound a row's own time."""
        super().__init__(execution, position)
        self.bounding: Sequence[int] = ()
        """The slots of those that bound the time of one of the subtree's rows."""
        self._beside = cells_at(beside)
        self._cuts: dict[int, dict[Stretch, None]] = {}

    def start(self, rows: Batch) -> Batch:
        """Begin a batch, and return its rows as the subtree takes them."""
        self._cuts = {}
        return super().start(rows)

    def note(self, matches: Batch) -> None:
        """Take note of when some of the subtree's rows hold."""
        for rows in in_pieces(self._execution.view, matches):
            for row in rows:
                cuts = self._cuts.setdefault(row[self.position], {})
                for validity, truth in shared(
                    [row[n] for n in self.bounding if row[n] is not None]
                ):
                    cuts[validity, Truth(truth & row[0])] = None
        self._execution.view.check_size(sum(map(len, self._cuts.values())))

    def rows(self, rows: Batch) -> Batch:
        """Each row, with each time at which it may hold and have no match; or null, if any."""
        view = self._execution.view
        kept: Batch = []
        for position, row in enumerate(rows):
            if position not in self._cuts:
                kept.append((*row, None))
                continue
            view.check_time()
            times = absences(list(self._cuts[position]), view.zone)
            kept += [(*row, absence) for absence in times if coincide(absence, self._beside(row))]
        return kept


class AntiJoin(Operator):
    """Drops the rows that a subtree certainly matches, and makes uncertain those that it may."""

    name = "anti-join"

    def __init__(self, child: Operator, subtree: Subtree, unmatched: Unmatched) -> None:
        self.children = [child, subtree.root]
        self._subtree = subtree
        self._unmatched = unmatched

    def batches(self) -> Iterator[Batch]:
        """The rows that are kept, a batch for each of the child's."""
        for batch in self.children[0].batches():
            for matches in self._subtree.run(self._unmatched.start(batch)):
                self._unmatched.note(matches)
            if kept := self._unmatched.rows(batch):
                yield kept

    def describe(self) -> str:
        """What a match does to a row."""
        if isinstance(self._unmatched, UnmatchedInTime):
            return "cut out the time for which the second input has a match"
        return "drop the rows for which the second input has a match"


class LeftJoin(Operator):
    """Extends each row as a subtree does; and with nulls, as far as it may have no match."""

    name = "left join"

    def __init__(
        self,
        execution: Execution,
        child: Operator,
        subtree: Subtree,
        unmatched: Unmatched,
        new: Sequence[int],
    ) -> None:
        """`new` are the slots of the subtree's rows whose cells a row gains."""
        self.children = [child, subtree.root]
        self._execution = execution
        self._subtree = subtree
        self._unmatched = unmatched
        self._new = cells_at(new)
        self._nulls = (None,) * len(new)

    def batches(self) -> Iterator[Batch]:
        """For each of the child's batches, its rows with their matches, and then those without."""
        for batch in self.children[0].batches():
            yield from gathered(self._joined(batch), self._execution.may_stop)

    def describe(self) -> str:
        """What a row with no match gets."""
        return "add what the second input matches, or else nulls"

    def _joined(self, batch: Batch) -> Iterator[Batch]:
        unmatched, new = self._unmatched, self._new
        no_absence = (None,) if isinstance(unmatched, UnmatchedInTime) else ()
        for matches in self._subtree.run(unmatched.start(batch)):
            unmatched.note(matches)
            rows = (batch[m[unmatched.position]] + no_absence + new(m) for m in matches)
            yield narrowed(rows, [match[0] for match in matches])
        yield [row + self._nulls for row in unmatched.rows(batch)]
