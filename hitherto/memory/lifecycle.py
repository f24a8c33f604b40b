"""Decay, and how any tidying runs. It changes what recall gives, and nothing that `find` does."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from hitherto.errors import InvalidError
from hitherto.graph.reading.records import entries, latest
from hitherto.graph.reading.view import View
from hitherto.graph.writing.writer import Writer
from hitherto.memory.context import MemoryContext
from hitherto.memory.traces import uses
from hitherto.ontology.claims.content import DEFAULT_IMPORTANCE, checked_number
from hitherto.ontology.claims.records import Message, RecallWeight
from hitherto.ontology.time.instants import DAY
from hitherto.results.rows import Rows
from hitherto.store.lookups import ALL, VERSIONS

_LASTING = 8  # what is this important never decays
_LEAST_CHANGE = 0.05


class WeighedItem(NamedTuple):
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
        for item in list(all_items(view)):
            old = current.get(item.id, RecallWeight(item.id))
            said = item.learned_at
            idle = view.now - max(said, last_shown.get(item.id, said), restored.get(item.id, said))
            life = half_life * DAY * item.importance / DEFAULT_IMPORTANCE * (1 + counts[item.id])
            strength = 1.0 if item.importance >= _LASTING else round(0.5 ** (idle / life), 3)
            if abs(strength - old.strength) >= _LEAST_CHANGE:
                writer.append(replace(old, strength=strength), writer.tx.stamp())
                yield item.id, item.kind, item.text, strength, old.strength

    return run_tidying(memory, dry_run, ("id", "kind", "text", "strength", "was"), work)


def all_items(view: View) -> Iterator[WeighedItem]:
    """Every statement and message of the space. Chunks are left out, and so never decay."""
    versions = view.reader.rows(VERSIONS, view.spaces[0], [ALL], view.filter())
    view.prefetch(versions)
    for v in sorted(versions, key=lambda version: (version.learned_at, version.id)):
        said = max([v.learned_at, *(support.learned_at for support in view.supports(v))])
        yield WeighedItem(v.id, v.content.kind, view.text(v), v.importance, said)
    for message, claim in latest(view.reader, view.spaces, Message).values():
        yield WeighedItem(message.id, "message", message.text, DEFAULT_IMPORTANCE, claim.learned_at)
