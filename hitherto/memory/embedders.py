"""Where vectors come from: a local model, an endpoint, or a caller's function."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hitherto.errors import Error, InvalidError
from hitherto.extractors.endpoint import Endpoint
from hitherto.extras import require
from hitherto.ontology.names import digest

Embedder = Callable[[list[str]], Any]
"""From texts to a matrix with a row for each."""

_LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"
_LOCAL_NEEDS = ("onnxruntime", "tokenizers", "huggingface_hub")
_RETRY_SECONDS = 300
_TOKENS = 256


@dataclass(eq=False)
class Embeddings:
    """An embedding model at an OpenAI-compatible endpoint, as `LLM` is a chat model."""

    model: str
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)

    @property
    def name(self) -> str:
        return self.model

    def __call__(self, texts: list[str]) -> list[list[float]]:
        with self._endpoint.calling(Error) as client:
            reply = client.embeddings.create(
                model=self.model, input=[text or " " for text in texts]
            )
        return [item.embedding for item in sorted(reply.data, key=lambda item: item.index)]

    @cached_property
    def _endpoint(self) -> Endpoint:
        return Endpoint(self.base_url, self.api_key, 60, 2)


class _Local:
    """MiniLM on ONNX. It is fetched on first use, and then read from Hugging Face's cache."""

    name = _LOCAL_MODEL

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None
        self._failure: tuple[float, Error] | None = None

    def __call__(self, texts: list[str]) -> list[Any]:
        """One at a time: in a batch, the model's rounding would depend on the other texts."""
        self._load()
        if len(texts) < 8:
            return list(map(self._embed, texts))
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            return list(threads.map(self._embed, texts))

    def _embed(self, text: str) -> Any:
        import numpy as np

        assert self._loaded
        tokenizer, session = self._loaded
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        return session.run(None, inputs)[0][0].mean(axis=0)

    def _load(self) -> None:
        with self._lock:
            if self._loaded:
                return
            if self._failure and time.monotonic() < self._failure[0]:
                raise self._failure[1]
            runtime, tokenizers, hub = (require(module, "local") for module in _LOCAL_NEEDS)
            try:
                vocabulary, weights = (
                    _fetched(hub, name) for name in ("tokenizer.json", "onnx/model_quantized.onnx")
                )
            except Exception as error:  # the hub's client has many errors of its own
                failure = Error(f"{_LOCAL_MODEL} could not be fetched ({type(error).__name__})")
                self._failure = time.monotonic() + _RETRY_SECONDS, failure
                raise failure from None
            tokenizer = tokenizers.Tokenizer.from_file(vocabulary)
            tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(_TOKENS)
            runtime.disable_telemetry_events()
            options = runtime.SessionOptions()
            options.intra_op_num_threads = 1
            self._loaded = tokenizer.compile(), runtime.InferenceSession(weights, options)


def _fetched(hub: Any, name: str) -> str:
    if folder := os.environ.get("HITHERTO_LOCAL_MODEL"):
        return str(Path(folder, name).resolve(strict=True))
    cached = hub.try_to_load_from_cache(_LOCAL_MODEL, name)
    return cached if isinstance(cached, str) else str(hub.hf_hub_download(_LOCAL_MODEL, name))


_LOCAL = _Local()


def chosen_embedder(embedder: object) -> Embedder | None:
    """From `open`'s argument. None is `HITHERTO_EMBEDDER`, or else the local model if installed."""
    if embedder is None:
        embedder = os.environ.get("HITHERTO_EMBEDDER") or all(map(find_spec, _LOCAL_NEEDS))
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
    """What its vectors are kept under. One with no `name` is told by its code and by a vector."""
    if isinstance(name := getattr(embedder, "name", None), str):
        return name
    code = getattr(embedder, "__code__", None)
    owner = getattr(embedder, "__qualname__", type(embedder).__qualname__)
    return f"{owner}-{digest(code and code.co_code, list(probe()))}"
