"""Bringing an index's vectors up to date. The model is called with no lock on the graph held."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from hashlib import blake2b
from weakref import WeakKeyDictionary

import numpy as np

from hitherto.errors import Error, StoreError
from hitherto.graph.graph import Graph
from hitherto.graph.scene import Scene
from hitherto.memory.embedders import Embedder, name_of
from hitherto.memory.recall.index import MemoryIndex
from hitherto.memory.recall.vectors import Bytes, Vectors, rounded
from hitherto.progress import Progress

Opener = Callable[[], AbstractContextManager[tuple[Scene, MemoryIndex]]]

_BATCH = 128
_KEY = 8  # bytes of a text's digest
_PROBE = "The quick brown fox works at Acme, and drinks tea in Oslo."
_names: WeakKeyDictionary[Embedder, str] = WeakKeyDictionary()


class EmbeddingError(Error):
    """The embedder failed."""


def embedded(embedder: Embedder, texts: Sequence[str]) -> Bytes:
    try:
        return rounded(embedder(list(texts)), len(texts))
    except Exception as error:  # a caller's function may raise anything
        raise EmbeddingError(f"the embedder failed: {error}") from error


def model_of(embedder: Embedder) -> str:
    with suppress(TypeError, KeyError):
        return _names[embedder]
    name = name_of(embedder, lambda: embedded(embedder, [_PROBE])[0].tolist())
    with suppress(TypeError):  # not every callable can be a weak key
        _names[embedder] = name
    return name


def catch_up(
    graph: Graph,
    embedder: Embedder,
    opened: Opener,
    questions: list[str],
    progress: Progress | None = None,
) -> tuple[Bytes, int]:
    """Embed the questions, and each item that has no vector yet. Returns how many those were."""
    model = model_of(embedder)
    with opened() as (_, index):
        pass
    with index.embedding:
        with opened() as (scene, index):
            old = index.vectors if index.vectors and index.vectors.model == model else None
            numbers = range(len(old or ()), len(index.rows))
            texts = [(index.rows[n].space, index.text(n, scene.ontology)) for n in numbers]
            blocks = (
                []
                if old
                else [b for space in scene.spaces for b in graph.store.vectors(model, space)]
            )
            rewrites = graph.rewrites
        vectors = {
            keys[i * _KEY : (i + 1) * _KEY]: row
            for keys, body in blocks
            for i, row in enumerate(np.frombuffer(body, np.int8).reshape(len(keys) // _KEY, -1))
        }
        keys = [blake2b(text.encode(), digest_size=_KEY).digest() for _, text in texts]
        missing = list(
            {key: text for key, text in zip(keys, texts, strict=True) if key not in vectors}.items()
        )
        asked = None
        for start in range(0, max(1, len(missing)), _BATCH):
            batch = missing[start : start + _BATCH]
            rows = embedded(
                embedder, [text for _, (_, text) in batch] + questions * (asked is None)
            )
            asked = rows[len(batch) :] if asked is None else asked
            vectors.update(zip((key for key, _ in batch), rows, strict=False))
            _keep(graph, model, rewrites, [(space, key, vectors[key]) for key, (space, _) in batch])
            if progress and missing:
                progress(start + len(batch), len(missing))
        assert asked is not None
        sizes = {len(row) for row in vectors.values()} | {
            asked.shape[1],
            old.dimensions if old else asked.shape[1],
        }
        if len(sizes) > 1:
            raise EmbeddingError(
                f"the embedder {model} now gives vectors of another size", "give it a new `name`"
            )
        with opened() as (_, current):
            if current is index and (old is None or index.vectors is old):
                index.vectors = old or Vectors(model, asked.shape[1])
                if keys:
                    index.vectors.extend(np.stack([vectors[key] for key in keys]))
    return asked, len(missing)


def _keep(graph: Graph, model: str, rewrites: int, rows: list[tuple[str, bytes, Bytes]]) -> None:
    """They are only a cache. After an erasure meanwhile, they may be of erased text."""
    with suppress(StoreError), graph.reading():
        for space in {space for space, _, _ in rows} if graph.rewrites == rewrites else ():
            own = [(key, row.tobytes()) for row_space, key, row in rows if row_space == space]
            graph.store.keep_vectors(model, space, *map(b"".join, zip(*own, strict=True)))
