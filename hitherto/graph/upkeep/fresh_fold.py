"""Folding a space's whole ledger afresh, in bounded memory and with no use of its derived rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice
from operator import attrgetter, itemgetter

from hitherto import spool
from hitherto.graph.reading.ledger import all_rows
from hitherto.graph.transactions.units import JoinedUnits
from hitherto.graph.transactions.workspace import Declared, Workspace, replayed
from hitherto.ontology.claims import bodies
from hitherto.ontology.claims.bodies import stem
from hitherto.ontology.claims.claim import NO_SPACE, Claim
from hitherto.ontology.fold.rows import Changes, StoredRow
from hitherto.ontology.schema.declarations import Ontology
from hitherto.progress import Stage
from hitherto.spool import Spool, in_parts
from hitherto.store.port import Reader

Rewrite = Callable[[Claim], Claim]

_BUCKETS = 2**16
_CONTEXT = bodies.OntologyBody | bodies.Merge | bodies.Unmerge | bodies.RetractSource
_FIRST, _SEQ = itemgetter(0), attrgetter("seq")


def refolded(
    reader: Reader, space: str, shared: Ontology, rewrite: Rewrite = lambda claim: claim
) -> Changes:
    """The changes that leave a space with its claims, as rewritten, and the rows that they fold to.

    The two sets of rows are compared by sums of their hashes, and only those in a bucket whose sums
    differ are held in memory.
    """

    def stored() -> Iterator[StoredRow]:
        return all_rows(reader, space)

    def fresh() -> Iterator[StoredRow]:
        return _fresh_rows(reader, space, shared, rewrite)

    sums: dict[int, int] = {}
    for sign, rows in ((1, fresh()), (-1, stored())):
        for number in map(hash, rows):
            sums[number % _BUCKETS] = sums.get(number % _BUCKETS, 0) + sign * number
    changes = Changes()
    if unlike := {bucket for bucket, total in sums.items() if total}:
        changes.added = {row: None for row in fresh() if hash(row) % _BUCKETS in unlike}
        changes.remove_all(row for row in stored() if hash(row) % _BUCKETS in unlike)
    return changes


def _fresh_rows(
    reader: Reader, space: str, shared: Ontology, rewrite: Rewrite
) -> Iterator[StoredRow]:
    """A space's claims and their rows. A long ledger is folded in independent parts."""
    declared: Declared = lambda name: shared if name == NO_SPACE != space else Ontology()  # noqa: E731
    if len(few := list(islice(reader.ledger(space), spool.PART + 1))) <= spool.PART:
        yield from replayed(map(rewrite, few), declared).overlay.changes.added
        return
    context = [rewrite(claim) for claim in reader.ledger(space) if isinstance(claim.body, _CONTEXT)]
    alone = replayed(context, declared)
    yield from (common := alone.overlay.changes.added)
    groups = _grouped(reader, space, alone)
    with Stage("folding the ledger", len(groups)) as stage:
        for part in groups.groups(_FIRST):
            claims = map(rewrite, reader.claims(space, [seq for _, seq in part]))
            rows = replayed(sorted([*context, *claims], key=_SEQ), declared).overlay.changes.added
            yield from (row for row in rows if row not in common)
            stage.advance(len(part))


def _grouped(reader: Reader, space: str, context: Workspace) -> Spool[tuple[str, int]]:
    """The `seq` of each claim that is not context, in order of the group that it is folded with."""
    ontology, refolder = context.ontology(space), context.refolders.get(space)
    families = refolder.merges.families if refolder else {}

    def subjects(stage: Stage) -> Iterator[tuple[str, str, int]]:
        for claim in reader.ledger(space):
            stage.advance(1)
            if isinstance(body := claim.body, bodies.StatementBody):
                unit = (
                    ontology.unit(ontology.adopted(body.content), families) if body.content else ""
                )
                yield f"#{stem(body.id)}", unit, claim.seq
            elif isinstance(body, bodies.NamingBody):
                yield f"@{body.entity}", "", claim.seq
            elif isinstance(body, bodies.Link | bodies.Unlink):
                yield f"&{body.tail}", "", claim.seq
            elif not isinstance(body, _CONTEXT):
                yield f"={claim.seq:020}", "", claim.seq

    def groups() -> Iterator[tuple[str, int]]:
        for subject, group in groupby(by_subject, _FIRST):
            own = list(group)
            unit = next(iter(_units(own)), "")
            yield from ((joined.top(unit) if unit else subject, seq) for _, _, seq in own)

    with Stage("reading the ledger", 0) as stage:
        by_subject = Spool(in_parts(subjects(stage)), key=_FIRST)
    joined = JoinedUnits()
    for _, group in groupby(by_subject, _FIRST):
        joined.join_all(_units(group))
    return Spool(in_parts(groups()), key=_FIRST)


def _units(group: Iterable[tuple[str, str, int]]) -> list[str]:
    return [unit for _, units, _ in group for unit in units.split()]
