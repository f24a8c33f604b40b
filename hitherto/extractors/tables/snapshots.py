"""Snapshots: a file that lists everything that holds on a date also says what no longer does."""

from __future__ import annotations

from hitherto.errors import FileError
from hitherto.graph.transaction import Stamp
from hitherto.graph.writer import Writer
from hitherto.ontology.claims import Claim, End, Origin, Snapshot, fold_order, stem
from hitherto.store.lookups import ALL, CLAIMS, SUPPORTS_BY_STEM, VERSIONS, about
from hitherto.store.port import Filter


def reconcile(writer: Writer, predicate: str, stamp: Stamp, force: bool) -> int:
    """End the facts that earlier snapshots listed and this one lacks. Returns how many.

    Its rows have been asserted. If it arrives after later snapshots, they are applied again,
    since they may lack what it has just brought in.
    """
    writer.append(Snapshot(predicate), stamp)
    taken = writer.tx.settled().rows(CLAIMS, writer.space, [about("snapshot", predicate)])
    taken.sort(key=fold_order)
    ended = 0
    for instant, snapshot in {claim.learned_at: claim for claim in taken}.items():
        if instant < stamp.learned:
            continue
        listed_earlier, listed_now = _listed(writer, predicate, instant, taken)
        lacking = sorted(listed_earlier - listed_now)
        if instant == stamp.learned:
            ended, before = len(lacking), len(listed_earlier)
            if 2 * ended > before and not force:
                message = (
                    f"this snapshot would end {ended:,} of the {before:,} open `{predicate}` facts"
                )
                raise FileError(message, "if the file really is complete, give `--force`")
        origin = Origin(snapshot.origin.source, because="the snapshot does not list it")
        for id in lacking:
            writer.append(End(id), Stamp(instant, origin))
    return ended


def _listed(
    writer: Writer, predicate: str, instant: int, taken: list[Claim]
) -> tuple[set[str], set[str]]:
    """The facts open at an instant that earlier snapshots listed, and that its own lists."""
    view = writer.tx.settled()
    where = Filter(learned_by=instant, replaced_after=instant, predicate=predicate)
    ids = {v.id for v in view.rows(VERSIONS, writer.space, [ALL], where) if not v.validity.ended}
    listings = {(claim.learned_at, claim.origin.source) for claim in taken}
    earlier: set[str] = set()
    present: set[str] = set()
    stems = set(map(stem, ids))
    for s in view.rows(SUPPORTS_BY_STEM, writer.space, stems, Filter(learned_by=instant)):
        if s.statement in ids and s.unit and (s.learned_at, s.source) in listings:
            (earlier if s.learned_at < instant else present).add(s.statement)
    return earlier, present
