"""An embedder at an OpenAI-compatible endpoint, whose limits are found from what it refuses."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property

from hitherto.errors import Error
from hitherto.instruments import count_tokens
from hitherto.providers.endpoint import Endpoint

Vector = list[float]

_LARGEST_BATCH = 100
_SHORTEST_CUT = 100  # characters; a text that is refused at this length is not too long
_REFUSALS = (400, 413, 422)
_TOO_LONG = re.compile(r"too (large|long)|context (length|size)", re.IGNORECASE)


@dataclass(eq=False)
class Embeddings:
    """An embedding model at an OpenAI-compatible endpoint. Give it to `open` as its `embedder`.

    Args:
        model: the model's name at the endpoint.
        base_url: the endpoint. By default, `OPENAI_BASE_URL`.
        api_key: its key. By default, `OPENAI_API_KEY`.
    """

    model: str
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    _batch = _LARGEST_BATCH  # not a field; it shrinks to what the endpoint takes

    @property
    def name(self) -> str:
        """The name that its vectors are stored under, which is the model's."""
        return self.model

    def __call__(self, texts: list[str]) -> list[Vector]:
        """A vector for each text. One that is too long is cut, and one that is refused gets 0s."""
        call = _Batches(self._endpoint, self.model, self._batch)
        vectors = call.embed([text if text.strip() else "." for text in texts])
        self._batch = call.batch
        return vectors

    @cached_property
    def _endpoint(self) -> Endpoint:
        return Endpoint(self.base_url, self.api_key, 60, 2)


class _Batches:
    """Embeds the texts of one call in batches.

    A refused batch is halved, until the size of batch or the text that is to blame is found.
    """

    def __init__(self, endpoint: Endpoint, model: str, batch: int) -> None:
        self.batch = batch
        self._endpoint, self._model = endpoint, model
        self._refused_texts = 0
        self._dimensions = 0

    def embed(self, texts: list[str]) -> list[Vector]:
        """A vector for each text, in order."""
        vectors: list[Vector] = []
        while part := texts[len(vectors) : len(vectors) + self.batch]:
            vectors += self._request(part) or self._refused(part)
        return vectors

    def _refused(self, texts: list[str]) -> list[Vector]:
        """Embed a refused batch in halves. If no text was to blame, later batches are smaller."""
        if not self._dimensions:  # a wrong key or model is refused with the same status
            self._request(["ready"], may_be_refused=False)
        if len(texts) == 1:
            self._refused_texts += 1
            return [self._shortened(texts[0])]
        half, before = -(-len(texts) // 2), self._refused_texts
        vectors = self.embed(texts[:half]) + self.embed(texts[half:])
        if self._refused_texts == before:
            self.batch = min(self.batch, half)
        return vectors

    def _shortened(self, text: str) -> Vector:
        """The vector of a refused text, halved until it is taken; or zeros, if it never is."""
        while len(text) > _SHORTEST_CUT:
            if vectors := self._request([text := text[: len(text) // 2]]):
                return vectors[0]
        return [0.0] * self._dimensions

    def _request(self, texts: list[str], may_be_refused: bool = True) -> list[Vector] | None:
        """The vectors in order; or None, if the endpoint will not take these texts."""
        import openai

        with self._endpoint.calling(Error) as client:
            try:
                reply = client.embeddings.create(model=self._model, input=texts)
            except openai.APIStatusError as error:
                # llama.cpp answers a text that is too long with a 500.
                too_long = error.status_code == 500 and _TOO_LONG.search(str(error))
                if may_be_refused and (too_long or error.status_code in _REFUSALS):
                    return None
                raise
        tokens = getattr(getattr(reply, "usage", None), "prompt_tokens", 0)
        count_tokens("embed", self._model, tokens if isinstance(tokens, int) else 0)
        if len(data := reply.data) != len(texts):
            raise Error(f"the endpoint gave {len(data)} vectors for {len(texts)} texts")
        self._dimensions = len(data[0].embedding)
        # Gemini leaves out an index of 0, and some servers leave out all.
        return [item.embedding for item in sorted(data, key=lambda item: item.index or 0)]
