"""A language model behind any endpoint that speaks OpenAI's chat protocol."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from hitherto.errors import ExtractionError, InvalidError, quoted

if TYPE_CHECKING:
    import openai


class Malformed(ExtractionError):
    """The model answered, but not as it was asked to. Asking again may help."""


@dataclass
class LLM:
    """`base_url` and `api_key` default to `OPENAI_BASE_URL` and `OPENAI_API_KEY`."""

    model: str
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    timeout: float = 120.0
    max_retries: int = 2
    """For failures to connect, rate limits and server errors."""

    def structured(self, messages: list[Any], name: str, schema: dict[str, Any]) -> str:
        """One call, whose reply should be JSON of this schema."""
        import openai

        try:
            reply = self._client.chat.completions.create(
                model=self.model,
                messages=messages,
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": name, "strict": True, "schema": schema},
                },
            )
            choice = reply.choices[0]
            refusal, content = choice.message.refusal, choice.message.content
        except openai.OpenAIError as error:
            raise ExtractionError(
                f"the call to the model failed: {self._redacted(error)}"
            ) from None
        except (AttributeError, LookupError, TypeError, ValueError):
            raise Malformed("the endpoint's reply is not a chat completion") from None
        if refusal or choice.finish_reason == "content_filter":
            raise ExtractionError(f"the model refused: {quoted(refusal or 'content filter', 200)}")
        if choice.finish_reason == "length":
            raise Malformed("the reply was cut off")
        return content if isinstance(content, str) else ""

    @cached_property
    def _client(self) -> openai.OpenAI:
        import openai

        return openai.OpenAI(
            base_url=self.base_url,
            api_key=self._key,
            timeout=self.timeout,
            max_retries=self.max_retries,
        )

    @property
    def _key(self) -> str | None:
        """A local server needs no key, but the client insists on one."""
        local = self.base_url or os.environ.get("OPENAI_BASE_URL")
        return (
            self.api_key or os.environ.get("OPENAI_API_KEY") or ("no-key-given" if local else None)
        )

    def _redacted(self, error: Exception) -> str:
        return (str(error).replace(self._key, "…") if self._key else str(error))[:500]


def chosen_model(llm: object) -> LLM | None:
    """From `open`'s argument: a model or its name, False for none, or None for `HITHERTO_MODEL`."""
    if llm is None:
        llm = os.environ.get("HITHERTO_MODEL") or False
    if isinstance(llm, str):
        return LLM(llm)
    if llm is False or isinstance(llm, LLM):
        return llm or None
    raise InvalidError("`llm` must be a model's name, a `hitherto.LLM`, or False")
