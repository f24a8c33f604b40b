"""Where vectors come from: a local model, an endpoint, or a caller's function."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any

from hitherto.errors import InvalidError
from hitherto.ontology.names import digest
from hitherto.providers.local_embedder import NEEDS, LocalEmbedder
from hitherto.providers.remote_embedder import Embeddings

Embedder = Callable[[list[str]], Any]
"""From texts to a matrix with a row for each. A row of zeros means that its text has no vector."""

_LOCAL = LocalEmbedder()


def chosen_embedder(embedder: object) -> Embedder | None:
    """The embedder that `open`'s argument names, or None for no embedder.

    An argument of None means `HITHERTO_EMBEDDER`, or else the local model if it is installed.
    """
    if embedder is None:
        embedder = os.environ.get("HITHERTO_EMBEDDER") or all(map(find_spec, NEEDS))
    if embedder is False or embedder == "none":
        return None
    if embedder is True or embedder == "local":
        return _LOCAL
    if isinstance(embedder, str):
        return Embeddings(embedder)
    if not callable(embedder):
        raise InvalidError("`embedder` must be a function from texts to vectors, a name, or False")
    return embedder


def name_of(embedder: Embedder, probe: Callable[[], Sequence[int]]) -> str:
    """The name that an embedder's vectors are stored under.

    One with no `name` gets one from its code and from the vector that `probe` returns.
    """
    if isinstance(name := getattr(embedder, "name", None), str):
        return name
    code = getattr(embedder, "__code__", None)
    owner = getattr(embedder, "__qualname__", type(embedder).__qualname__)
    return f"{owner}-{digest(code and code.co_code, list(probe()))}"
