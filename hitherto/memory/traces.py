"""Keeping and pruning traces."""

from __future__ import annotations

from collections import Counter

from msgspec.structs import replace

from hitherto.errors import InvalidError, NotFoundError, quoted
from hitherto.graph.ledger import Entry, entries
from hitherto.graph.scene import Scene
from hitherto.graph.writer import Writer
from hitherto.memory.mind import Mind
from hitherto.ontology.claims import NO_SPACE, Claim, Erased
from hitherto.ontology.period import to_period
from hitherto.ontology.records import Feedback, Trace


def keep_trace(mind: Mind, trace: Trace, rewrites: int) -> None:
    """`rewrites` is the graph's count from before anything was read for it."""

    def write(writer: Writer) -> None:
        for old in entries(writer.tx.overlay, [writer.space], Trace, [trace.id]):
            if old.record.question != trace.question:
                raise InvalidError(f"another trace already has the id {quoted(trace.id)}")
            return
        kept = trace
        if mind.access.graph.rewrites != rewrites:  # what it saw may have been erased since
            kept = Trace(trace.id, "", "(not kept: something was erased meanwhile)", trace.topic)
        elif len(mind.access.spaces) > 1:
            kept = replace(trace, reads=mind.access.spaces[1:])
        writer.append(kept, writer.tx.stamp())

    mind.access.write(write)


def trace_named(scene: Scene, id: str) -> Entry[Trace]:
    for entry in entries(scene.view, scene.spaces, Trace, [id], scene.when.known):
        return entry
    raise NotFoundError(f"there is no trace {quoted(id)}", "`traces` lists them")


def uses(scene: Scene) -> tuple[Counter[str], dict[str, int]]:
    """By id: how many traces have shown it, and when one last did."""
    counts: Counter[str] = Counter()
    last: dict[str, int] = {}
    for trace, claim in entries(scene.view, scene.spaces, Trace, known=scene.when.known):
        counts.update(trace.shown)
        last.update(dict.fromkeys(trace.shown, claim.learned_at))
    return counts, last


def prune_traces(mind: Mind, before: object, dry_run: bool) -> int:
    """Remove old traces with their feedback, for good. The lessons drawn from them stay.

    One whose feedback has not been learned from is kept.
    """
    with mind.access.writing() as writer:
        writer.rights.check_erases()
        tx, space = writer.tx, [writer.space]
        limit = to_period(before, tx.zone, tx.now).first
        view = tx.settled()
        feedback = {entry.record.id: entry.record for entry in entries(view, space, Feedback)}
        old = {
            trace.id
            for trace, claim in entries(view, space, Trace)
            if claim.learned_at < limit
            and (trace.id not in feedback or feedback[trace.id].learned_from)
        }
        if old and not dry_run:
            ledger = list(view.ledger())
            kept = [c for c in ledger if c.space != writer.space or _trace_of(c) not in old]
            tx.start_over(kept)
            tx.append(NO_SPACE, Erased(claims=len(ledger) - len(kept)), tx.stamp())
    return len(old)


def _trace_of(claim: Claim) -> str | None:
    return claim.act.id if isinstance(claim.act, Trace | Feedback) else None
