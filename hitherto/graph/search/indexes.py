"""Keeping search indexes in step with their spaces.

The store has most of an index, as segments under a manifest. The commits since then are few, and
each process makes segments of those for itself. A writer stores more once they add up.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeVar, cast

import msgspec

from hitherto.errors import StoreError
from hitherto.graph.search.array_cache import ArrayCache, packed, unpacked
from hitherto.graph.search.segment import (
    REVISIONS,
    Array,
    Loader,
    Segment,
    SegmentBuilder,
    SegmentHeader,
    merged,
)
from hitherto.graph.search.tables import SearchTable
from hitherto.graph.transactions.gc_tuning import Loading
from hitherto.graph.transactions.open_store import Graph
from hitherto.graph.transactions.snapshot import Snapshot
from hitherto.ontology.fold.rows import R
from hitherto.progress import Stage
from hitherto.store.port import Head, Prefetch, Reader, RowsByKey, SearchIndexId, StoreSnapshot

T = TypeVar("T")

LARGEST_SEGMENT = 2**16  # rows
_SMALL_SEGMENT = 256
_SMALL_ARRAY = 2**14  # bytes, which are quicker to unpack at once than to read again
_MOST_UNPACKED_AHEAD = 2**14  # rows of a segment; in a larger one, few bytes may unpack to many
_MERGED_UP_TO = 4  # times the size of the one after it
_MOST_CACHED = 1_000_000  # rows, of the spaces that were last used
_LEAST_WEIGHT = 250  # what even an empty index weighs, in rows
_LEAST_KEPT = 8


class IndexKind(NamedTuple):
    """A kind of search index: how its segments are made."""

    name: str
    """Change it whenever the segments would come out differently: they are then made anew."""
    parts: Callable[[Reader, str, Head], Iterable[tuple[Segment, RowsByKey]]]
    """Gives small segments of the rows that a space has gained since a head, each with its rows."""
    attached: tuple[str, ...] = ()
    """The matrices that a segment may be given after it is made."""


class Readable(Protocol):
    """What gives snapshots of some spaces."""

    def reading(self) -> AbstractContextManager[Snapshot]:
        """A snapshot of its spaces."""


class _SegmentList(msgspec.Struct):
    head: Head
    segments: list[SegmentHeader]


@dataclass(frozen=True)
class _State:
    """One space's index as of a head: the segments of a manifest, and then those since."""

    head: Head = field(default_factory=Head)
    manifest: bytes | None = None
    stored: tuple[Segment, ...] = ()
    recent: tuple[Segment, ...] = ()


@dataclass
class _SpaceIndex:
    """What this process keeps of one space's index, for one epoch."""

    id: SearchIndexId
    lineage: object
    state: _State | None = None
    lock: threading.RLock = field(default_factory=threading.RLock)
    notes: dict[object, Any] = field(default_factory=dict)
    joined: dict[tuple[str, ...], tuple[list[Segment], dict[str, Any]]] = field(
        default_factory=dict
    )
    """By the spaces that were read with this one first, their segments and joined columns."""
    weight: int = 0


class SearchIndex:
    """An index of some spaces as one snapshot has them. It is used while that is open."""

    def __init__(
        self,
        segments: Sequence[Segment],
        kept: dict[str, Any] | None = None,
        source: tuple[SearchIndexes, StoreSnapshot] | None = None,
        notes: dict[str, dict[object, Any]] | None = None,
    ) -> None:
        """With no `source`, the segments must have their arrays and their rows in memory."""
        self.segments = segments
        self._kept = {} if kept is None else kept
        self.notes = {} if notes is None else notes
        """By space, what its users keep for as long as nothing is erased from it."""
        self._source = source

    @staticmethod
    def of_reader(kind: IndexKind, reader: Reader, spaces: Sequence[str]) -> SearchIndex:
        """An index made afresh in memory, of a transaction or of the past."""
        segments: list[Segment] = []
        for space in spaces:
            parts = (with_rows(*part) for part in kind.parts(reader, space, Head()))
            segments += _gathered(parts)
        return SearchIndex(segments)

    def table(self, name: str) -> SearchTable:
        """One of its tables."""
        return SearchTable(name, self.segments, self.load, self._kept)

    def derived(self, name: str, work_out: Callable[[], T], given: object = None) -> T:
        """What a function works out from these segments and `given`. It must not be written to.

        It is kept under a name, until the segments or `given` are others.
        """
        if (kept := self._kept.get(name)) is None or kept[0] != given:
            kept = self._kept[name] = given, work_out()
        return cast(T, kept[1])

    def load(self, segment: Segment, name: str) -> Array | None:
        """An array of one of its segments; None if it has none of that name."""
        if (found := segment.held.get(name)) is None and segment.stored_in and self._source:
            return self._source[0].load(self._source[1], segment, name)
        return found

    def store_attached(self, segment: Segment) -> None:
        """Store the matrices that a stored segment has been given, unless that means waiting."""
        if self._source and segment.stored_in and segment.held:
            self._source[0].keep_held(segment.stored_in, segment, wait=False)

    def prefetch(self, space: str, wanted: Prefetch) -> None:
        """Tell the store what is about to be read, if the rows come from there."""
        if self._source:
            self._source[1].prefetch(space, wanted)

    def rows(self, segment: Segment, kind: type[R], keys: Sequence[int]) -> dict[int, R]:
        """Those of a segment's rows of one type that have these keys, unless they were removed."""
        if self._source and keys:
            return self._source[1].by_key(kind, segment.space, keys)
        return {key: row for key in keys if isinstance(row := segment.rows.get(key), kind)}


class SearchIndexes:
    """A graph's indexes of one kind, for the spaces that were lately asked about."""

    def __init__(self, graph: Graph, kind: IndexKind) -> None:
        self._graph, self._kind = graph, kind
        self._arrays: ArrayCache = graph.caches.setdefault(ArrayCache, ArrayCache())
        self._lock = threading.Lock()
        self._entries: dict[str, _SpaceIndex] = {}
        self._weight = 0

    @staticmethod
    def of(graph: Graph, kind: IndexKind) -> SearchIndexes:
        """A graph's indexes of a kind."""
        indexes: SearchIndexes | None = graph.caches.get(kind)
        return indexes or graph.caches.setdefault(kind, SearchIndexes(graph, kind))

    @contextmanager
    def reading(self, access: Readable, spaces: Sequence[str]) -> Iterator[Snapshot]:
        """A snapshot to give to `at`. A space that has lost its index first has it stored anew."""
        with access.reading() as snapshot:
            entries = [self._entry(snapshot.stored, space) for space in spaces]
            if not (overdue := [e for e in entries if not self._is_ready(snapshot.stored, e)]):
                yield snapshot
                return
        for entry in overdue:
            with entry.lock:
                if entry.state is None:
                    self.store(entry.id.space)
        with access.reading() as snapshot:
            yield snapshot

    def at(self, stored: StoreSnapshot, spaces: Sequence[str]) -> SearchIndex:
        """The index of some spaces as of a snapshot."""
        entries = [self._entry(stored, space) for space in spaces]
        states = [self._state_at(stored, entry) for entry in entries]
        segments = [segment for state in states for segment in (*state.stored, *state.recent)]
        old, kept = entries[0].joined.get(key := tuple(spaces), ([], {}))
        if old != segments or not segments:
            kept = {}
            others = list(entries[0].joined.items())[-_LEAST_KEPT // 2 :]
            entries[0].joined = dict([*others, (key, (segments, kept))])
            self._weigh(entries[0], sum(segment.weight for segment in segments))
        return SearchIndex(segments, kept, (self, stored), {e.id.space: e.notes for e in entries})

    def store(self, space: str, most: int | None = None) -> None:
        """Store segments of what a space has gained, if it is enough and at most `most` rows."""
        store = self._graph.store
        with self._graph.committed() as stored:
            entry, head = self._entry(stored, space), stored.head(space)
            old = self._adopted(stored, entry, stored.manifest(entry.id))
            behind = head.rows - old.head.rows
            if not self._graph.is_index_due(old.head.rows, head.rows) or behind > (most or behind):
                with entry.lock:
                    entry.state = entry.state or old
                return
            segments, load = list(old.stored), SearchIndex([], source=(self, stored)).load
            for new in self._gained(stored, space, old.head):
                _append(segments, new, load, self._kind)
                if not self._keep(entry.id, segments[:-1]):
                    return
        if not self._keep(entry.id, segments):
            return
        manifest = msgspec.msgpack.encode(_SegmentList(head, [s.header for s in segments]))
        ids = {segment.header.id for segment in segments}
        if store.keep_manifest(entry.id, old.manifest, manifest, ids):
            with entry.lock:
                entry.state = _State(head, manifest, tuple(segments))
            self._arrays.drop({segment.header.id for segment in old.stored} - ids)

    def load(self, stored: StoreSnapshot, segment: Segment, name: str) -> Array | None:
        """An array of a stored segment; None if it has none of that name."""
        if (found := self._arrays.get(key := (segment.header.id, name))) is not None:
            return found
        assert segment.stored_in
        if data := stored.arrays(segment.stored_in, segment.header.id, [name]).get(name):
            self._arrays.put(key, found := unpacked(data))
        elif name in segment.header.arrays:
            with self._lock:
                self._forget(segment.space)
            raise StoreError(
                "a search index was damaged, and will be rebuilt", "make the call again"
            )
        return found

    def _is_ready(self, stored: StoreSnapshot, entry: _SpaceIndex) -> bool:
        """Take up a space's stored index. False if one is due, or is newer than the snapshot."""
        if entry.state or not self._graph.store.indexed_every or self._graph.in_transaction:
            return True
        manifest = stored.manifest(entry.id)
        with entry.lock:
            if entry.state is None:
                adopted = self._adopted(stored, entry, manifest)
                if self._graph.is_index_due(adopted.head.rows, stored.head(entry.id.space).rows):
                    return False
                entry.state = adopted
            return entry.state.manifest == manifest

    def _state_at(self, stored: StoreSnapshot, entry: _SpaceIndex) -> _State:
        """A space's index as of a snapshot: what this process has, caught up if it can be."""
        head, manifest = stored.head(entry.id.space), stored.manifest(entry.id)
        with entry.lock:
            state = latest = entry.state
            if state is None or state.manifest != manifest or state.head.version > head.version:
                state = self._adopted(stored, entry, manifest)
            if state.head != head:
                recent = list(state.recent)
                for new in self._gained(stored, entry.id.space, state.head):
                    _append(recent, new, _held, self._kind)
                state = _State(head, manifest, state.stored, tuple(recent))
            if latest is None or latest.head.version <= head.version:
                entry.state = state
        return state

    def _adopted(self, stored: StoreSnapshot, entry: _SpaceIndex, manifest: bytes | None) -> _State:
        """The state that a manifest gives; or an empty one, if any of its arrays is damaged."""
        if manifest is None:
            return _State()
        listed = msgspec.msgpack.decode(manifest, type=_SegmentList)
        known = {s.header.id: s for s in entry.state.stored} if entry.state else {}
        segments = []
        for header in listed.segments:
            if (segment := known.get(header.id)) is None:
                arrays = stored.arrays(entry.id, header.id, {*header.arrays, *self._kind.attached})
                if not arrays.keys() >= {*header.arrays}:
                    return _State(manifest=manifest)
                segment = Segment(entry.id.space, header, {})
                segment.stored_in = entry.id
                for name, data in arrays.items():
                    if len(data) <= _SMALL_ARRAY and segment.weight <= _MOST_UNPACKED_AHEAD:
                        self._arrays.put((header.id, name), unpacked(data))
            segments.append(segment)
        return _State(listed.head, manifest, tuple(segments))

    def _gained(self, stored: StoreSnapshot, space: str, since: Head) -> Iterator[Segment]:
        """Segments of all that has happened in a space since a head."""

        def parts(stage: Stage) -> Iterator[Segment]:
            if revised := stored.revisions(space, since) if since.version else {}:
                yield revisions_of(space, revised)
            for segment, rows in self._kind.parts(stored, space, since):
                yield segment
                stage.advance(len(rows))

        is_long = stored.head(space).rows - since.rows > LARGEST_SEGMENT
        label = f"indexing for {self._kind.name.split()[0]}"
        with Loading() if is_long else nullcontext(), Stage(label, 0) as stage:
            yield from _gathered(parts(stage))

    def _keep(self, id: SearchIndexId, segments: list[Segment]) -> bool:
        """Store those of some segments that are not stored, and say whether that was done."""
        return all(
            segment.stored_in or self.keep_held(id, segment, wait=True) for segment in segments
        )

    def keep_held(self, id: SearchIndexId, segment: Segment, wait: bool) -> bool:
        """Move a segment's arrays from its own memory to the store and the cache, if possible."""
        if self._graph.store.indexed_every is None:
            return False
        held = dict(segment.held)
        arrays = {name: packed(array) for name, array in held.items()} or {"": b""}
        if not self._graph.store.keep_arrays(id, segment.header.id, arrays, wait):
            return False
        for name, array in held.items():
            self._arrays.put((segment.header.id, name), array)
        segment.stored_in = id
        segment.held = {
            name: new for name, new in segment.held.items() if new is not held.get(name)
        }
        return True

    def _entry(self, stored: StoreSnapshot, space: str) -> _SpaceIndex:
        """A space's entry, at the snapshot's epoch. That of an earlier epoch is not kept."""
        id = SearchIndexId(self._kind.name, space, stored.head(space).epoch)
        lineage = self._graph.store.lineage
        with self._lock:
            if (entry := self._entries.get(space)) and entry.lineage != lineage:
                entry = None
            if entry and 0 < id.epoch < entry.id.epoch:
                return _SpaceIndex(id, lineage)
            if entry is None or entry.id != id:
                self._forget(space)
                entry = _SpaceIndex(id, lineage)
            self._entries.pop(space, None)
            self._entries[space] = entry  # last, as the most recently used
        return entry

    def _weigh(self, entry: _SpaceIndex, rows: int) -> None:
        """Note an entry's size, and drop those longest unused if there are too many."""
        with self._lock:
            if self._entries.get(entry.id.space) is entry:
                weight = max(_LEAST_WEIGHT, rows)
                self._weight, entry.weight = self._weight + weight - entry.weight, weight
            while self._weight > _MOST_CACHED and len(self._entries) > _LEAST_KEPT:
                self._forget(next(iter(self._entries)))

    def _forget(self, space: str) -> None:
        if entry := self._entries.pop(space, None):
            self._weight -= entry.weight
            if entry.state and entry.state.stored:
                self._arrays.drop({segment.header.id for segment in entry.state.stored})


def revisions_of(space: str, replaced_at: dict[int, int]) -> Segment:
    """A segment that gives the rows with some keys, in earlier segments, another `replaced_at`."""
    builder = SegmentBuilder(space, {REVISIONS: len(replaced_at)})
    builder.columns(REVISIONS, ("key", "replaced_at"), list(replaced_at.items()))
    return builder.built()


def with_rows(segment: Segment, rows: RowsByKey) -> Segment:
    """The segment, which now has its rows in memory."""
    segment.rows = rows
    return segment


def extended(segments: Sequence[Segment], new: Segment, kind: IndexKind) -> list[Segment]:
    """Some segments that are in memory, and then another."""
    _append(longer := list(segments), new, _held, kind)
    return longer


def _held(segment: Segment, name: str) -> Array | None:
    return segment.held.get(name)


def _gathered(parts: Iterable[Segment]) -> Iterator[Segment]:
    """Small segments, joined into ones that are as large as they may be."""
    run: list[Segment] = []
    for part in parts:
        if run and sum(segment.weight for segment in (*run, part)) > LARGEST_SEGMENT:
            yield merged(run, _held)
            run = []
        run += [part] if part.weight else []
    if run:
        yield merged(run, _held)


def _append(segments: list[Segment], new: Segment, load: Loader, kind: IndexKind) -> None:
    """Add a segment, merged with those before it that are not much larger, to keep them few."""
    run, weight = [new], new.weight
    while segments and (before := segments[-1].weight) + weight <= LARGEST_SEGMENT:
        if before > max(_SMALL_SEGMENT, _MERGED_UP_TO * weight):
            break
        run, weight = [segments.pop(), *run], before + weight
    segments.append(merged(run, load, kind.attached))
