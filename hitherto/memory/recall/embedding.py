"""Bringing an index's vectors up to date. The model is called with no lock on the graph held."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from hashlib import blake2b
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from hitherto.errors import Error, StoreError
from hitherto.graph.reading.view import View
from hitherto.graph.transactions.open_store import Graph
from hitherto.memory.recall.index import MemoryIndex
from hitherto.memory.recall.vectors import Bytes, Vectors, rounded
from hitherto.progress import Progress
from hitherto.providers.embedders import Embedder, name_of
from hitherto.providers.local_embedder import LocalEmbedder

Opener = Callable[[], AbstractContextManager[tuple[View, MemoryIndex]]]

_BATCH = 128
_KEY = 8  # bytes of a text's digest
_PROBE = "The quick brown fox works at Acme, and drinks tea in Oslo."
_names: WeakKeyDictionary[Embedder, str] = WeakKeyDictionary()


class EmbeddingError(Error):
    """The embedder failed."""


class _TextToEmbed(NamedTuple):
    key: bytes
    space: str
    text: str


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
    questions: list[str],
    progress: Progress | None = None,
) -> tuple[Bytes, int]:
    """Give a vector to each item of the index that lacks one, and embed the questions too.

    Returns the questions' vectors, and how many texts had to be embedded with them.
    """
    model = model_of(embedder)
    with opened() as (_, index):
        lock = index.embedding
    with lock:
        with opened() as (view, index):
            old = index.vectors if index.vectors and index.vectors.model == model else None
            texts = [_text(view, index, n) for n in range(len(old or ()), len(index.rows))]
            cache = _Cache(graph, model, () if old else view.spaces)
        missing = list({one.key: one for one in texts if one.key not in cache}.values())
        asked = _fill(cache, embedder, missing, questions, progress)
        size = asked.shape[1]
        if any(len(row) != size for row in cache.values()) or (old and old.dimensions != size):
            changed = f"the embedder {model} now gives vectors of another size"
            raise EmbeddingError(changed, "give it a new `name`")
        with opened() as (_, current):
            if current is index and (old is None or index.vectors is old):
                index.vectors = old or Vectors(model, size)
                if texts:
                    index.vectors.extend(np.stack([cache[one.key] for one in texts]))
    return asked, len(missing)


class _Cache(dict[bytes, Bytes]):
    """Vectors by the keys of their texts. The store keeps them, a batch to a block."""

    def __init__(self, graph: Graph, model: str, spaces: Iterable[str]) -> None:
        self._graph, self._model, self._rewrites = graph, model, graph.rewrites
        for space in spaces:
            for keys, body in graph.store.vectors(model, space):
                rows = np.frombuffer(body, np.int8).reshape(len(keys) // _KEY, -1)
                self.update((keys[n * _KEY : (n + 1) * _KEY], row) for n, row in enumerate(rows))

    def keep(self, texts: Sequence[_TextToEmbed], rows: Bytes) -> None:
        """Add vectors, and save them in the store if it can take them and nothing was erased."""
        self.update(zip((one.key for one in texts), rows, strict=True))
        with suppress(StoreError), self._graph.reading():
            if self._graph.rewrites != self._rewrites:
                return  # they may be of text that has just been erased
            embedded = [one for one in texts if self[one.key].any()]  # the rest are tried again
            for space in {one.space for one in embedded}:
                keys = [one.key for one in embedded if one.space == space]
                body = b"".join(self[key].tobytes() for key in keys)
                self._graph.store.keep_vectors(self._model, space, b"".join(keys), body)


def _text(view: View, index: MemoryIndex, number: int) -> _TextToEmbed:
    text = index.text(number, view.ontology)
    key = blake2b(text.encode(), digest_size=_KEY).digest()
    return _TextToEmbed(key, index.rows[number].space, text)


def _fill(
    cache: _Cache,
    embedder: Embedder,
    missing: list[_TextToEmbed],
    questions: list[str],
    progress: Progress | None,
) -> Bytes:
    """Embed the missing texts into the cache, and return the questions' vectors.

    The questions go with the last batch, so a recall after a write makes only one call.
    """
    for start in range(0, len(missing) or 1, _BATCH):
        batch = missing[start : start + _BATCH]
        last = start + _BATCH >= len(missing)
        rows = _embedded(embedder, [one.text for one in batch] + (questions if last else []))
        cache.keep(batch, rows[: len(batch)])
        if progress and missing:
            progress(start + len(batch), len(missing))
    return rows[len(batch) :]


def _embedded(embedder: Embedder, texts: list[str]) -> Bytes:
    with _failing():
        return rounded(embedder(texts), len(texts))


@contextmanager
def _failing() -> Iterator[None]:
    """Raise any failure of the embedder as an `EmbeddingError`."""
    try:
        yield
    except Exception as error:  # a caller's function may raise anything
        cause = str(error) if isinstance(error, Error) else f"the embedder failed: {error}"
        raise EmbeddingError(cause) from error
