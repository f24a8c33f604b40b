"""Snapshots: a file that lists everything that holds on a date also says what no longer does."""

from __future__ import annotations

from hitherto.errors import FileError
from hitherto.graph.transaction import Stamp
from hitherto.graph.writer import Writer
from hitherto.ontology.claims import Claim, End, Origin, Snapshot, fold_order, stem
from hitherto.ontology.rows import Version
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
    before = len(_open_facts(writer, predicate, stamp.learned - 1))
    ended = 0
    for instant, snapshot in {claim.learned_at: claim for claim in taken}.items():
        if instant < stamp.learned:
            continue
        lacking = _lacking(writer, predicate, instant, taken)
        if instant == stamp.learned:
            ended = len(lacking)
            if 2 * ended > before and not force:
                message = (
                    f"this snapshot would end {ended:,} of the {before:,} open `{predicate}` facts"
                )
                raise FileError(message, "if the file really is complete, give `--force`")
        origin = Origin(snapshot.origin.source, because="the snapshot does not list it")
        for id in lacking:
            writer.append(End(id), Stamp(instant, origin))
    return ended


def _open_facts(writer: Writer, predicate: str, known: int) -> list[Version]:
    where = Filter(learned_by=known, replaced_after=known, predicate=predicate)
    versions = writer.tx.settled().rows(VERSIONS, writer.space, [ALL], where)
    return [version for version in versions if not version.validity.ended]


def _lacking(writer: Writer, predicate: str, instant: int, taken: list[Claim]) -> list[str]:
    ids = {version.id for version in _open_facts(writer, predicate, instant)}
    listings = {(claim.learned_at, claim.origin.source) for claim in taken}
    supports = writer.tx.settled().rows(
        SUPPORTS_BY_STEM, writer.space, set(map(stem, ids)), Filter(learned_by=instant)
    )
    listed = [s for s in supports if s.unit and (s.learned_at, s.source) in listings]
    earlier = {support.statement for support in listed if support.learned_at < instant}
    present = {support.statement for support in listed if support.learned_at == instant}
    return sorted((ids & earlier) - present)
