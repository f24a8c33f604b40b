"""The `openai` client, for chat and for embeddings. The key never reaches a message or a log."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from hitherto.errors import Error

if TYPE_CHECKING:
    import openai

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_SHORTEST_SECRET = 8  # local servers are given keys such as "x", which are words too


class Endpoint:
    """An OpenAI-compatible server. The client is imported and made at the first call."""

    def __init__(self, url: str | None, key: str | None, timeout: float, retries: int) -> None:
        self._url = url or os.environ.get("OPENAI_BASE_URL")
        self._key = key or os.environ.get("OPENAI_API_KEY")
        self._timeout = timeout
        self._retries = retries

    @contextmanager
    def calling(self, failure: type[Error]) -> Iterator[openai.OpenAI]:
        """Yield the client, and raise its errors as `failure`, with the key redacted.

        If `HITHERTO_LOOPBACK_ONLY` is 1, any host but the local one is refused.
        """
        import openai

        try:
            host = self._client.base_url.host
            if os.environ.get("HITHERTO_LOOPBACK_ONLY") == "1" and host not in _LOOPBACK:
                raise failure(f"HITHERTO_LOOPBACK_ONLY forbids calling {host}")
            yield self._client
        except openai.OpenAIError as error:
            cause = self.redacted(str(error))[:500]
            raise failure(f"the call to the model failed: {cause}") from None

    def redacted(self, text: str) -> str:
        """The text with the API key blanked out, unless the key is too short to be a secret."""
        if self._key and len(self._key) >= _SHORTEST_SECRET:
            return text.replace(self._key, "…")
        return text

    @cached_property
    def _client(self) -> openai.OpenAI:
        import openai

        # A local server needs no key, but the client insists on one.
        key = self._key or ("no-key-given" if self._url else None)
        return openai.OpenAI(
            base_url=self._url, api_key=key, timeout=self._timeout, max_retries=self._retries
        )
