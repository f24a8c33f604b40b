"""Forgetting and restoring, and which statements follow their messages out of recall and back."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from hitherto.errors import InvalidError, NotFoundError, quoted
from hitherto.graph.reading.records import (
    entries_under,
    forgotten_ids,
    has_claims,
    latest,
    passages,
)
from hitherto.graph.reading.view import View
from hitherto.graph.writing.writer import Writer
from hitherto.memory.context import MemoryContext
from hitherto.memory.lifecycle import WeighedItem, all_items, run_tidying
from hitherto.ontology.claims.bodies import StatementBody
from hitherto.ontology.claims.claim import Claim, space_in_words
from hitherto.ontology.claims.content import DEFAULT_IMPORTANCE, checked_number
from hitherto.ontology.claims.records import Chunk, RecallWeight
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import checked_name
from hitherto.results.rows import Rows
from hitherto.store.lookups import SUPPORTS_BY_SOURCE, about, record_term
from hitherto.store.port import known_at

_PASSAGES = ("message", "chunk")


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
            found += (item for item in all_items(view) if item.id in weak)
        for item in {item.id: item for item in found}.values():
            old = current.get(item.id, RecallWeight(item.id))
            linked = with_statements or (old.linked and item.kind in _PASSAGES)
            if (new := replace(old, forgotten=True, linked=linked)) != old:
                writer.append(new, writer.tx.stamp())
            if not old.forgotten:
                yield item[:3]
        if with_statements:
            yield from _follow(writer, found, bring_back=False)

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
        yield from _follow(writer, found, bring_back=True)

    return run_tidying(memory, dry_run, ("id", "kind", "text"), work)


def follow_passage(writer: Writer, passage: Claim, statements: Collection[str]) -> list[str]:
    """Have the statements that were just drawn from a passage follow their sources.

    One that was forgotten `with_statements` before the passage was stored comes back. Returns a
    notice for each that is forgotten.
    """
    if not has_claims(writer.tx.overlay, writer.space, record_term(RecallWeight)):
        return []
    view, notices = writer.view(), []
    for version in (version for id in statements for version in view.statements(id)):
        last = latest(view.reader, view.spaces, RecallWeight, [version.id]).get(version.id)
        is_said_again = bool(last and last.claim.seq < passage.seq)
        if _follow_sources(writer, view, version, bring_back=is_said_again)[1]:
            notices.append(_still_forgotten(view.text(version)))
    return notices


def noted_again(writer: Writer, id: str, text: str) -> list[str]:
    """Bring back a note that was forgotten `with_statements`. If it stays so, returns a notice."""
    weight = _weights(writer.view(), [id]).get(id, RecallWeight(id))
    if weight.linked:
        writer.append(RecallWeight(id), writer.tx.stamp())
    return [_still_forgotten(text)] if weight.forgotten and not weight.linked else []


def _still_forgotten(text: str) -> str:
    return f"{quoted(text, 120)} is forgotten, and is not recalled until it is restored"


def _follow_sources(
    writer: Writer, view: View, version: Version, bring_back: bool
) -> tuple[bool, bool]:
    """Forget a statement if all the sources that give it in full were forgotten `with_statements`.

    If they were not, and it was, it may be brought back. Returns whether it was forgotten, and is.
    """
    claims = view.reader.claims(version.space, [s.seq for s in view.supports(version)])
    sources = {c.origin.source or "" for c in claims if not _says_less(c, version)}
    weights = _weights(view, {version.id, *sources})
    new = old = weights.get(version.id, RecallWeight(version.id))
    if sources and all(source in weights and weights[source].linked for source in sources):
        new = old if old.forgotten else replace(old, forgotten=True, linked=True)
    elif bring_back and old.linked:
        new = replace(old, forgotten=False, linked=False)
    if new != old:
        writer.append(new, writer.tx.stamp())
    return old.forgotten, new.forgotten


def _says_less(claim: Claim, version: Version) -> bool:
    """Whether a claim lacks a detail that its statement has, such as a job's title."""
    said = claim.body.content if isinstance(claim.body, StatementBody) else None
    whole = version.content
    return bool(said and len(said.entities + said.values) < len(whole.entities + whole.values))


def follow_forgotten(writer: Writer, statements: Collection[str] | None = None) -> None:
    """Forget the statements that have lost every source but forgotten ones: of these, or of all."""
    if not has_claims(writer.tx.overlay, writer.space, record_term(RecallWeight)):
        return
    view = writer.view()
    if statements is None:
        found = drawn_from(view, [id for id, own in _weights(view, None).items() if own.linked])
    else:
        found = [version for id in statements for version in view.statements(id)]
    weights = latest(view.reader, view.spaces, RecallWeight, [version.id for version in found])
    for version in found:
        was_restored = version.id in weights and weights[version.id].claim.origin.because
        if not was_restored:
            _follow_sources(writer, view, version, bring_back=False)


def drawn_from(view: View, sources: Collection[str]) -> list[Version]:
    """The statements of a view's first space that any of some sources stands behind."""
    where = known_at(view.when.known)
    supports = view.reader.rows(SUPPORTS_BY_SOURCE, view.spaces[0], sources, where)
    ids = dict.fromkeys(s.statement for s in sorted(supports, key=lambda s: s.seq) if s.statement)
    return [version for id in ids for version in view.statements(id)]


def _follow(
    writer: Writer, items: Iterable[WeighedItem], bring_back: bool
) -> Iterator[Sequence[Any]]:
    """Have the statements of the passages among some items follow them. Gives a row for each."""
    view = writer.view()
    drawn = drawn_from(view, [item.id for item in items if item.kind in _PASSAGES])
    for version in drawn:
        was_forgotten, is_forgotten = _follow_sources(writer, view, version, bring_back)
        if was_forgotten != is_forgotten:
            yield version.id, version.content.kind, view.text(version)


def _weights(view: View, ids: Collection[str] | None) -> dict[str, RecallWeight]:
    """By id, the latest weight in recall of these items, or of all that have one."""
    found = latest(view.reader, view.spaces, RecallWeight, ids)
    return {id: entry.record for id, entry in found.items()}


def forgotten(view: View) -> set[str]:
    """The ids of the items that are hidden from recall."""
    return forgotten_ids(view.reader, view.spaces, known=view.when.known)


def _named(view: View, ids: Sequence[str], strictly: bool = True) -> list[WeighedItem]:
    """The items with these ids, where a document stands for its chunks.

    If `strictly`, an id that names nothing is an error.
    """
    items = []
    for id in (checked_name(id, "an id") for id in ids):
        found = [
            WeighedItem(v.id, v.content.kind, view.text(v), v.importance, v.learned_at)
            for v in view.statements(id)
        ]
        for passage, claim in passages(view.reader, view.spaces, [id]):
            found.append(
                WeighedItem(id, claim.op, passage.text, DEFAULT_IMPORTANCE, claim.learned_at)
            )
        if not found:
            chunks = entries_under(view.reader, view.spaces, [about("document", id)], Chunk)
            found = _named(view, [chunk.id for chunk, _ in chunks])
        if strictly and not found:
            nothing = f"no statement, note, message or chunk has the id {quoted(id)}"
            raise NotFoundError(f"{nothing} in {space_in_words(view.spaces[0])}")
        items += found
    return items
