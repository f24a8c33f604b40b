"""Decay, forgetting and restoring. They change what recall gives, and nothing that `find` does."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from hitherto.errors import InvalidError, NotFoundError, quoted
from hitherto.graph.reading.records import entries, latest, passages
from hitherto.graph.reading.view import View
from hitherto.graph.writing.writer import Writer
from hitherto.memory.context import MemoryContext
from hitherto.memory.traces import uses
from hitherto.ontology.claims.content import DEFAULT_IMPORTANCE, checked_number
from hitherto.ontology.claims.records import Message, RecallWeight
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import checked_name
from hitherto.ontology.time.instants import DAY
from hitherto.results.rows import Rows
from hitherto.store.lookups import ALL, CLAIMS, SUPPORTS_BY_SOURCE, VERSIONS, record_term
from hitherto.store.port import known_at

_LASTING = 8  # what is this important never decays
_LEAST_CHANGE = 0.05
_PASSAGES = ("message", "chunk")


class _Weighed(NamedTuple):
    """A statement, note, message or chunk, as decay and forgetting see it."""

    id: str
    kind: str
    text: str
    importance: int
    learned_at: int
    """When it was last said."""


def run_tidying(
    memory: MemoryContext,
    dry_run: bool,
    columns: Sequence[str],
    work: Callable[[Writer], Iterable[Sequence[Any]]],
) -> Rows:
    """Run `work` over a space in one transaction, and return a row for each thing that it does.

    A dry run gives the same rows, and is rolled back.
    """
    with memory.access.dry_running(dry_run) as writer:
        cells = list(work(writer))
    return Rows(columns, cells, ["a dry run: nothing was changed"] if dry_run else [])


def decay(memory: MemoryContext, half_life: float, dry_run: bool) -> Rows:
    """Set each item's strength in recall by how long it has gone unused.

    Strength halves every `half_life` days, and more slowly for what is important or often shown.
    Being said again, shown in a trace or restored counts as a use. What has an importance of 8 or
    more never decays, and chunks are skipped.
    """
    if checked_number(half_life, "the half-life") <= 0:
        raise InvalidError("the half-life must be more than 0 days")

    def work(writer: Writer) -> Iterator[Sequence[Any]]:
        view = writer.view()
        counts, last_shown = uses(view)
        weights = entries(view.reader, view.spaces, RecallWeight)
        restored = {
            weight.id: claim.learned_at
            for weight, claim in weights
            if weight == RecallWeight(weight.id) and claim.origin.because
        }
        current = {weight.id: weight for weight, _ in weights}
        for item in list(_all_items(view)):
            old = current.get(item.id, RecallWeight(item.id))
            said = item.learned_at
            idle = view.now - max(said, last_shown.get(item.id, said), restored.get(item.id, said))
            life = half_life * DAY * item.importance / DEFAULT_IMPORTANCE * (1 + counts[item.id])
            strength = 1.0 if item.importance >= _LASTING else round(0.5 ** (idle / life), 3)
            if abs(strength - old.strength) >= _LEAST_CHANGE:
                writer.append(replace(old, strength=strength), writer.tx.stamp())
                yield item.id, item.kind, item.text, strength, old.strength

    return run_tidying(memory, dry_run, ("id", "kind", "text", "strength", "was"), work)


def forget(
    memory: MemoryContext,
    ids: Sequence[str],
    below: float | None,
    with_statements: bool,
    dry_run: bool,
) -> Rows:
    """Hide from recall the items with these ids, and those whose strength is below `below`.

    `with_statements`, so is each statement that has no source but passages that were hidden so.
    """
    if not ids and below is None:
        raise InvalidError("say what to forget: ids, or a strength that it must be `below`")
    least = 0 if below is None else checked_number(below, "`below`")

    def work(writer: Writer) -> Iterator[Sequence[Any]]:
        view = writer.view()
        found = _named(view, ids)
        current = _weights(view, None if least else [item.id for item in found])
        weak = {id for id, weight in current.items() if weight.strength < least}
        if weak:
            found += (item for item in _all_items(view) if item.id in weak)
        for item in {item.id: item for item in found}.values():
            old = current.get(item.id, RecallWeight(item.id))
            linked = item.kind in _PASSAGES and (with_statements or old.linked)
            if (new := replace(old, forgotten=True, linked=linked)) != old:
                writer.append(new, writer.tx.stamp())
            if not old.forgotten:
                yield item[:3]
        if with_statements:
            yield from _follow(writer, found)

    return run_tidying(memory, dry_run, ("id", "kind", "text"), work)


def restore(memory: MemoryContext, ids: Sequence[str], dry_run: bool) -> Rows:
    """Bring items back into recall at full strength. With no ids, all that are forgotten."""

    def work(writer: Writer) -> Iterator[Sequence[Any]]:
        view = writer.view()
        stamp = writer.tx.stamp()
        stamp = stamp._replace(origin=replace(stamp.origin, because="restored"))
        for item in (found := _named(view, ids or sorted(forgotten(view)), strictly=bool(ids))):
            writer.append(RecallWeight(item.id), stamp)
            yield item[:3]
        yield from _follow(writer, found)

    return run_tidying(memory, dry_run, ("id", "kind", "text"), work)


def follow_sources(writer: Writer, statements: Collection[str]) -> list[Version]:
    """Forget those of some statements whose sources were all forgotten with their statements.

    One that was forgotten so, and now has another source, is brought back. Returns what changed.
    """
    if not writer.tx.overlay.count(CLAIMS, writer.space, record_term(RecallWeight), None, 1):
        return []
    view, changed = writer.view(), []
    for version in (version for id in statements for version in view.statements(id)):
        sources = {support.source or "" for support in view.supports(version)}
        weights = _weights(view, {version.id, *sources})
        old = weights.get(version.id, RecallWeight(version.id))
        hidden = all(source in weights and weights[source].linked for source in sources)
        if hidden != old.forgotten and (hidden or old.linked):
            writer.append(replace(old, forgotten=hidden, linked=hidden), writer.tx.stamp())
            changed.append(version)
    return changed


def drawn_from(view: View, sources: Collection[str]) -> list[Version]:
    """The statements of a view's first space that any of some sources stands behind."""
    where = known_at(view.when.known)
    supports = view.reader.rows(SUPPORTS_BY_SOURCE, view.spaces[0], sources, where)
    ids = dict.fromkeys(s.statement for s in sorted(supports, key=lambda s: s.seq) if s.statement)
    return [version for id in ids for version in view.statements(id)]


def _follow(writer: Writer, items: Iterable[_Weighed]) -> Iterator[Sequence[Any]]:
    """Have the statements of the passages among some items follow them. Gives a row for each."""
    view = writer.view()
    drawn = drawn_from(view, [item.id for item in items if item.kind in _PASSAGES])
    for version in follow_sources(writer, [version.id for version in drawn]):
        yield version.id, version.content.kind, view.text(version)


def _weights(view: View, ids: Collection[str] | None) -> dict[str, RecallWeight]:
    """By id, the latest weight in recall of these items, or of all that have one."""
    found = latest(view.reader, view.spaces, RecallWeight, ids)
    return {id: entry.record for id, entry in found.items()}


def forgotten(view: View) -> set[str]:
    """The ids of the items that are hidden from recall."""
    weights = latest(view.reader, view.spaces, RecallWeight, known=view.when.known)
    return {id for id, entry in weights.items() if entry.record.forgotten}


def _all_items(view: View) -> Iterator[_Weighed]:
    """Every statement and message of the space. Chunks are left out, and so never decay."""
    versions = view.reader.rows(VERSIONS, view.spaces[0], [ALL], view.filter())
    view.prefetch(versions)
    for v in sorted(versions, key=lambda version: (version.learned_at, version.id)):
        said = max([v.learned_at, *(support.learned_at for support in view.supports(v))])
        yield _Weighed(v.id, v.content.kind, view.text(v), v.importance, said)
    for message, claim in latest(view.reader, view.spaces, Message).values():
        yield _Weighed(message.id, "message", message.text, DEFAULT_IMPORTANCE, claim.learned_at)


def _named(view: View, ids: Sequence[str], strictly: bool = True) -> list[_Weighed]:
    """The items with these ids. If `strictly`, an id that names nothing is an error."""
    items = []
    for id in (checked_name(id, "an id") for id in ids):
        found = [
            _Weighed(v.id, v.content.kind, view.text(v), v.importance, v.learned_at)
            for v in view.statements(id)
        ]
        for passage, claim in passages(view.reader, view.spaces, [id]):
            found.append(_Weighed(id, claim.op, passage.text, DEFAULT_IMPORTANCE, claim.learned_at))
        if strictly and not found:
            raise NotFoundError(f"no statement, note, message or chunk has the id {quoted(id)}")
        items += found
    return items
