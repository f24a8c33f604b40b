"""Bringing an index's vectors up to date. The model is called with no snapshot open."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import cast
from weakref import WeakKeyDictionary

import numpy as np

from hitherto.errors import Error
from hitherto.graph.reading.view import View
from hitherto.graph.search.indexes import SearchIndex
from hitherto.graph.search.segment import Array, Numbers, Segment, piece
from hitherto.graph.search.tables import NO_NUMBERS
from hitherto.graph.transactions.gc_tuning import Loading
from hitherto.graph.transactions.open_store import Graph
from hitherto.instruments import MODEL_CALLS, TASK, timed
from hitherto.memory.recall.index.memory_index import MemoryIndex
from hitherto.memory.recall.index.segments import NAMES_SEEN, VECTORS
from hitherto.memory.recall.index.vectors import (
    FAILED_HERE,
    KEY,
    SIGNS,
    STAMP,
    Bytes,
    Vectors,
    forget,
    matrix_of,
    rounded,
    signs_of,
)
from hitherto.memory.recall.index.wording import texts_to_embed
from hitherto.ontology.claims.bodies import stem
from hitherto.ontology.claims.records import Record
from hitherto.ontology.fold.rows import Version
from hitherto.progress import Progress
from hitherto.providers.embedders import Embedder, name_of
from hitherto.providers.local_embedder import LocalEmbedder
from hitherto.store.hashing import vector_key

Opener = Callable[[], AbstractContextManager[tuple[View, MemoryIndex]]]

MOST_UNSAVED = 20_000
"""The most items that a recall embeds in a store that is only read, and so cannot keep them."""

_BATCH = 128
_PAGE = 64 * _BATCH
_KEPT_EVERY = 1.0  # seconds, so that a slow model's work is not lost
_PROBE = "The quick brown fox works at Acme, and drinks tea in Oslo."
_names: WeakKeyDictionary[Embedder, str] = WeakKeyDictionary()


class EmbeddingError(Error):
    """The embedder failed."""


def model_of(embedder: Embedder) -> str:
    """The name that an embedder's vectors are stored under. Finding it may take one call."""
    with suppress(TypeError, KeyError):
        return _names[embedder]
    name = name_of(embedder, lambda: _embedded(embedder, [_PROBE])[0].tolist())
    with suppress(TypeError):  # not every callable can be a weak key
        _names[embedder] = name
    return name


def wait_for(embedder: Embedder) -> None:
    """Wait until the local model is fetched, however long that takes."""
    if isinstance(embedder, LocalEmbedder):
        with _failing():
            embedder.load(wait=True)


def catch_up(
    graph: Graph,
    embedder: Embedder,
    opened: Opener,
    questions_in: Callable[[View, MemoryIndex], list[str]],
    progress: Progress | None = None,
    however_many: bool = False,
) -> tuple[Bytes, int]:
    """Give a vector to each item of the index that lacks one, and embed some questions too.

    Returns the questions' vectors, and how many texts had to be embedded with them.
    """
    job = _Embedding(graph, embedder, opened, progress, however_many)
    page = None
    with ExitStack() as stack:
        with opened() as (view, index):
            questions = list(dict.fromkeys(repeated := questions_in(view, index)))
            vectors = job.vectors_of(view, index)
            lock = index.kept_for(view.spaces[0], threading.RLock)
            is_complete, size = _is_complete(vectors), vectors.size()
            if not is_complete and _count_lacking(vectors) > _PAGE:
                stack.enter_context(Loading())
            if is_first := not is_complete and lock.acquire(blocking=False):
                stack.callback(lock.release)
                page = job.next_page(view, index)
        if not (is_complete or is_first):  # another recall is at it, and may leave nothing to do
            stack.enter_context(lock)
            with opened() as (view, index):
                page = job.next_page(view, index)
        asked = job.run(page, questions)
    asked = _embedded(embedder, questions) if asked is None else asked
    _check_size(job.model, [asked.shape[1], *job.sizes, size or asked.shape[1]])
    return asked[list(map(questions.index, repeated))], job.embedded


def recover(vectors: Vectors) -> None:
    """Give the items of an index the vectors that are stored for them, with no call of a model.

    That is for those that were put in another segment since `catch_up`, by a write.
    """
    for segment in vectors.index.items.segments:
        if 0 < len(numbers := vectors.lacking(segment)) <= _PAGE:
            _Page.read(vectors, segment, numbers).apply(failed=False)


@dataclass
class _Page:
    """Some items of a segment that lack their vectors, with their texts."""

    vectors: Vectors
    segment: Segment
    numbers: Numbers
    matrix: Array | None
    stamps: Array
    keys: list[int]
    """That of an item whose row has been removed is 0."""
    texts: dict[int, str]
    found: dict[int, bytes]
    epoch: int
    ends_segment: bool

    @staticmethod
    def read(vectors: Vectors, segment: Segment, lacking: Numbers) -> _Page:
        """Read the texts of the first of some items, and the vectors that are stored for those."""
        numbers = lacking[:_PAGE]
        index, view, space = vectors.index, vectors.view, segment.space
        row_keys = piece(segment, "items.key", index.search.load)[numbers]
        rows = index.rows_by_key(segment, row_keys)
        texts = texts_to_embed(view.reader, space, view.ontologies[space], list(rows.values()))
        ids = (
            row.id if isinstance(row, Version) else cast(Record, row.body).id
            for row in rows.values()
        )
        keys = [vector_key(space, stem(id), text) for id, text in zip(ids, texts, strict=True)]
        key_of = dict(zip(rows, keys, strict=True))
        return _Page(
            *(
                vectors,
                segment,
                numbers,
                vectors.matrix(segment),
                vectors.expected(segment)[numbers],
            ),
            keys=[key_of.get(key, 0) for key in row_keys.tolist()],
            texts=dict(zip(keys, texts, strict=True)),
            found=vectors.stored(space, keys),
            epoch=view.snapshot.stored.head(space).epoch,
            ends_segment=len(lacking) <= _PAGE,
        )

    def missing(self) -> dict[str, list[int]]:
        """The texts that must be embedded, each with the keys that its vector is to have."""
        keys: dict[str, list[int]] = {}
        for key, text in self.texts.items():
            if key not in self.found:
                keys.setdefault(text, []).append(key)
        return keys

    def apply(self, failed: bool) -> None:
        """Give the segment the vectors that were found. With `failed`, the rest are not retried."""
        has_vector = np.array([key in self.found for key in self.keys])
        signs = np.zeros((0 if self.matrix is None else len(self.matrix) - SIGNS, 0), np.int64)
        if has_vector.any():
            signs = signs_of(matrix_of([self.found[key] for key in self.keys if key in self.found]))
        matrix = np.zeros((SIGNS + len(signs), self.segment.size("items")), np.int64)
        if self.matrix is not None and len(self.matrix) in (SIGNS, len(matrix)):
            matrix[: len(self.matrix)] = self.matrix
        keys = np.array(self.keys)
        unmade = (self.stamps ^ FAILED_HERE) * failed
        matrix[:, self.numbers] = 0
        matrix[KEY, self.numbers] = keys * has_vector
        matrix[STAMP, self.numbers] = np.where(has_vector | (keys == 0), self.stamps, unmade)
        matrix[SIGNS:, self.numbers[has_vector]] = signs
        self.segment.held[VECTORS], self.segment.notes[VECTORS] = matrix, None


class _Embedding:
    """One pass over the items that lack vectors. No snapshot is open while the model works."""

    def __init__(
        self,
        graph: Graph,
        embedder: Embedder,
        opened: Opener,
        progress: Progress | None,
        however_many: bool,
    ) -> None:
        self.model = model_of(embedder)
        self.embedded = 0
        self.sizes: set[int] = set()
        self._store, self._embedder, self._opened = graph.store, embedder, opened
        self._progress = progress
        self._total: int | None = None
        self._changed: SearchIndex | None = None
        self._most = MOST_UNSAVED if graph.store.read_only and not however_many else float("inf")

    def vectors_of(self, view: View, index: MemoryIndex) -> Vectors:
        return Vectors(index, view, self.model, are_stored=not self._store.read_only)

    def next_page(self, view: View, index: MemoryIndex) -> _Page | None:
        """The next items that lack vectors, if any do."""
        vectors = self.vectors_of(view, index)
        if self._total is None:
            self._changed = index.search if _forget_renamed(vectors) else None
            self._total = _count_lacking(vectors)
            self.sizes |= {vectors.size() or 0} - {0}
        for segment in index.items.segments:
            if len(numbers := vectors.lacking(segment)):
                return _Page.read(vectors, segment, numbers)
        return None

    def run(self, page: _Page | None, questions: list[str]) -> Bytes | None:
        """Make the pass, from a first page. Returns the questions' vectors, if those went along."""
        asked, done, total = None, 0, self._total or 0
        if search := self._changed:
            for segment in search.segments:
                search.store_attached(segment)
        while page:
            is_last = done + len(page.numbers) >= total
            asked = self._embed(page, questions * is_last, done, total)
            page.apply(failed=True)
            if page.ends_segment:
                page.vectors.index.search.store_attached(page.segment)
            if is_last:
                break
            done += len(page.numbers)
            with self._opened() as (view, index):
                page = self.next_page(view, index)
        return asked

    def _embed(self, page: _Page, questions: list[str], done: int, total: int) -> Bytes | None:
        """Embed and keep a page's missing texts. Returns the vectors of questions sent along."""
        missing = page.missing()
        self.sizes |= set(map(len, page.found.values()))
        if len(missing) * (total - done) / len(page.numbers) > self._most:
            cause = f"{total - done:,} items have no vector yet, and this process cannot store any"
            raise EmbeddingError(cause, "run `hitherto embed` once")
        texts, asked, kept_at = list(missing), None, time.monotonic()
        unkept: dict[int, bytes] = {}
        try:
            for start in range(0, len(texts), _BATCH):
                batch, is_last = texts[start : start + _BATCH], start + _BATCH >= len(texts)
                rows = _embedded(self._embedder, batch + questions * is_last)
                _check_size(self.model, [rows.shape[1], *self.sizes])
                self.sizes.add(rows.shape[1])
                for text, row, is_made in zip(
                    batch, rows, np.asarray(rows.any(axis=1)).tolist(), strict=False
                ):
                    unkept |= dict.fromkeys(missing[text], row.tobytes()) if is_made else {}
                self.embedded += len(batch)
                asked = rows[len(batch) :] if is_last and questions else None
                if time.monotonic() > kept_at + _KEPT_EVERY:
                    self._keep(page, unkept)
                    unkept, kept_at = {}, time.monotonic()
                if self._progress:
                    self._progress(
                        done + len(page.numbers) * (start + len(batch)) // len(texts), total
                    )
        finally:
            self._keep(page, unkept)
        return asked

    def _keep(self, page: _Page, vectors: dict[int, bytes]) -> None:
        if vectors:
            space = page.segment.space
            page.found |= vectors
            page.vectors.cache(space).add(self.model, vectors, not self._store.read_only)
            self._store.keep_vectors(self.model, space, page.epoch, vectors)


def _is_complete(vectors: Vectors) -> bool:
    """Whether every item has its vector, and no new naming may have changed any item's text."""
    index = vectors.index
    if any(len(_unseen_namings(index, segment)) for segment in index.namings.segments):
        return False
    return not _count_lacking(vectors)


def _count_lacking(vectors: Vectors) -> int:
    return sum(len(vectors.lacking(segment)) for segment in vectors.index.items.segments)


def _unseen_namings(index: MemoryIndex, segment: Segment) -> Numbers:
    """The namings of a segment that no pass has looked at yet."""
    if segment.notes.get(NAMES_SEEN):
        return NO_NUMBERS
    seen = index.search.load(segment, NAMES_SEEN)
    numbers = np.arange(segment.size("namings")) if seen is None else np.flatnonzero(seen[0] == 0)
    segment.notes[NAMES_SEEN] = not len(numbers)
    return numbers


def _forget_renamed(vectors: Vectors) -> bool:
    """Forget the vectors of the statements of each entity that was given another first name.

    Returns whether there was any new naming to look at.
    """
    index, namings = vectors.index, vectors.index.namings
    unseen = {
        segment: numbers + offset
        for segment, offset in zip(namings.segments, namings.offsets.tolist(), strict=False)
        if len(numbers := _unseen_namings(index, segment))
    }
    if not unseen:
        return False
    new = np.concatenate(list(unseen.values()))
    kin = np.flatnonzero(np.isin(namings.entity, namings.cells("entity", new)))
    if len(kin) > len(new):
        entities, names = namings.cells("entity", kin), namings.cells("name", kin)
        is_new = np.isin(kin, new)
        order = np.lexsort((-kin, namings.cells("learned_at", kin), entities))
        old = order[~is_new[order]]
        firsts, were = (_first_of_each(entities, places) for places in (order, old))
        now = firsts[np.searchsorted(entities[firsts], entities[were])]
        statements, _ = index.items.filed("entities", entities[were[names[were] != names[now]]])
        for segment, _, own in index.items.by_segment(statements):
            if (matrix := vectors.matrix(segment)) is not None:
                forget(segment, matrix, own)
    for segment in unseen:
        segment.held[NAMES_SEEN] = np.ones((1, segment.size("namings")), np.int64)
    return True


def _first_of_each(entities: Array, places: Numbers) -> Numbers:
    """Of some places, which are in order of entity, the first that has each entity."""
    return np.asarray(places[np.diff(entities[places], prepend=-1) != 0])


def _check_size(model: str, sizes: Iterable[int]) -> None:
    if len(set(sizes)) > 1:
        changed = f"the embedder {model} now gives vectors of another size"
        raise EmbeddingError(changed, "give it a new `name`")


def _embedded(embedder: Embedder, texts: list[str]) -> Bytes:
    with timed("embeddings", MODEL_CALLS, {TASK: "embed"}), _failing():
        return rounded(embedder(texts), len(texts))


@contextmanager
def _failing() -> Iterator[None]:
    """Raise any failure of the embedder as an `EmbeddingError`."""
    try:
        yield
    except Exception as error:  # a caller's function may raise anything
        cause = str(error) if isinstance(error, Error) else f"the embedder failed: {error}"
        raise EmbeddingError(cause) from error
