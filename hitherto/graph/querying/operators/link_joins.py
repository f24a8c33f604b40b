"""The join of rows with a pattern of links, by walking them from whichever end is known."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from hitherto.graph.expression_tree import StatementId
from hitherto.graph.query_tree import Cells, LinkPattern, Var
from hitherto.graph.querying.operators.base import CHECK_EVERY, Batch, Execution, Operator, gathered
from hitherto.graph.querying.operators.layout import Layout
from hitherto.graph.reading.links import LinkReader
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.fold.spells import coincide
from hitherto.store.lookups import LINKAGES, NAMINGS, SUPPORTS_BY_STEM, VERSIONS


class LinkJoin(Operator):
    """Extends each row with the statements at the ends of each link that agrees with it."""

    name = "join"

    def __init__(
        self,
        execution: Execution,
        child: Operator,
        pattern: LinkPattern,
        layout: Layout,
        beside: Sequence[int],
        pinned: Mapping[str, str],
    ) -> None:
        """`pinned` has the variables that a condition sets equal to an id."""
        self.children = [child]
        self._execution = execution
        self._pattern = pattern
        self._slots = {name: layout.slots[name] for name in pattern.types if name in layout.slots}
        self._new = [name for name in pattern.types if name not in layout.slots]
        self._beside = beside
        self._pinned = pinned
        self._links = LinkReader(execution.view)

    def describe(self) -> str:
        """Its kind of link, and what it is joined on."""
        kind = self._pattern.kind + ("+" if self._pattern.transitive else "")
        start = f"joined on ?{', ?'.join(self._slots)}" if self._slots else "from the links"
        return f"`{kind}` links, {start}"

    def batches(self) -> Iterator[Batch]:
        """The joined rows, in the order of the child's."""
        for batch in self.children[0].batches():
            yield from gathered(self._joined(batch), self._execution.may_stop)

    def _joined(self, batch: Batch) -> Iterator[Batch]:
        view = self._execution.view
        if ends := [row[slot] for row in batch for slot in self._slots.values() if row[slot]]:
            view.expect_supports(ends, then=(LINKAGES, VERSIONS, SUPPORTS_BY_STEM, NAMINGS))
        rows = (joined for row in batch for joined in self._extended(row))
        while piece := list(islice(rows, CHECK_EVERY)):
            yield piece

    def _extended(self, row: Cells) -> Iterator[Cells]:
        pattern, links = self._pattern, self._links
        tails, heads = self._known(pattern.tail, row), self._known(pattern.head, row)
        forwards = tails is not None or heads is None
        walk = links.reachable if pattern.transitive else links.neighbours
        starts = (tails if forwards else heads) or ()
        for start in links.tails(pattern.kind) if tails is None and heads is None else starts:
            self._execution.view.check_time()
            for other in walk(start, pattern.kind, forwards):
                tail, head = (start, other) if forwards else (other, start)
                cells: dict[str, Version] = {}
                for end, version in ((pattern.tail, tail), (pattern.head, head)):
                    if isinstance(end, Var) and cells.setdefault(end.name, version) != version:
                        break
                else:
                    new = [cells[name] for name in self._new]
                    is_wanted = heads is None or head in heads
                    if is_wanted and (truth := self._truth(row, [tail, head], new)):
                        yield truth, *row[1:], *new

    def _known(self, end: Var | StatementId | None, row: Cells) -> list[Version] | None:
        """The statements that one end of the link is fixed to, or None if that end is free."""
        if isinstance(end, Var) and end.name in self._slots:
            return list(filter(None, [row[self._slots[end.name]]]))
        id = self._pinned.get(end.name) if isinstance(end, Var) else end.id if end else None
        return None if id is None else self._execution.view.statements(id)

    def _truth(self, row: Cells, ends: list[Version], new: list[Version]) -> int:
        """How surely a row holds with a link's two statements, some of which are new to it."""
        (view, truths, *_), context = self._execution, self._pattern.context
        for end in ends:
            is_believed = view.when.believed(end.learned_at, end.replaced_at)
            if not is_believed or context.status not in (None, end.content.status):
                return 0
        tail, head = truths.judge(view, context, ends)
        truth: int = row[0] & tail & head
        others = [row[slot] for slot in self._beside]
        for version in new if context.together is not None else ():
            truth &= truths.of[coincide(version, others)]
            others.append(version)
        return truth
