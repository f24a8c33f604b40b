"""A language model behind any endpoint that speaks OpenAI's chat protocol."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import msgspec

from hitherto.errors import InvalidError, ModelError, quoted
from hitherto.extractors.endpoint import Endpoint
from hitherto.extractors.strict import strict_schema

T = TypeVar("T")
Schema = dict[str, Any]


class Malformed(ModelError):
    """The model answered, but not as it was asked to. Asking again may help."""


@dataclass
class Usage:
    """The calls made to a model, and the tokens that its endpoint reported."""

    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def add(self, other: Usage) -> None:
        self.calls += other.calls
        self.prompt_tokens += other.prompt_tokens
        self.completion_tokens += other.completion_tokens


class Request(NamedTuple):
    task: str
    """What it is for: `extract`, `note`, `answer` and so on."""
    messages: list[dict[str, str]]
    schema: Schema | None


@dataclass
class LLM:
    """A chat model. `base_url` and `api_key` default to `OPENAI_BASE_URL` and `OPENAI_API_KEY`.

    Args:
        json_mode: ask for plain JSON, where the endpoint has no strict structured output.
            By default, whether `HITHERTO_JSON_MODE` is 1.
        concurrency: how many unrelated messages may be with the model at once.
        max_retries: for failures to connect, rate limits and server errors.
    """

    model: str
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    _: KW_ONLY
    json_mode: bool = field(default_factory=lambda: os.environ.get("HITHERTO_JSON_MODE") == "1")
    concurrency: int = 4
    timeout: float = 300.0
    max_retries: int = 2

    def _pinned(self) -> LLM:
        """With what this process's environment says, for another process to use."""
        url = self.base_url or os.environ.get("OPENAI_BASE_URL")
        key = self.api_key or os.environ.get("OPENAI_API_KEY")
        return replace(self, base_url=url, api_key=key)

    def _say(self, task: str, messages: list[dict[str, str]], usage: Usage) -> str:
        usage.calls += 1
        return self._send(Request(task, messages, None), usage)

    def _ask(self, task: str, instructions: str, data: object, reply: type[T], usage: Usage) -> T:
        """A reply of a type, to instructions about some data."""
        return self._ask_for(
            task, instructions, data, strict_schema(reply), lambda text: decoded(text, reply), usage
        )

    def _ask_for(
        self,
        task: str,
        instructions: str,
        data: object,
        schema: Schema,
        read: Callable[[str], T],
        usage: Usage,
    ) -> T:
        """The data goes as JSON, so no text can pose as more. A bad reply gets a second try."""
        if self.json_mode:
            instructions += (
                f"\nReply with JSON of this schema: {json.dumps(schema, separators=(',', ':'))}"
            )
        messages = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": json.dumps(data, ensure_ascii=False)},
        ]
        try:
            usage.calls += 1
            return read(self._send(Request(task, messages, schema), usage))
        except Malformed as problem:
            repair = f"That did not work: {problem}. Reply with JSON data that fits the schema."
            usage.calls += 1
            again = [*messages, {"role": "user", "content": repair}]
            return read(self._send(Request(task, again, schema), usage))

    def _send(self, request: Request, usage: Usage) -> str:
        options: dict[str, Any] = {}
        if request.schema:
            strict = {"name": request.task, "strict": True, "schema": request.schema}
            options["response_format"] = (
                {"type": "json_object"}
                if self.json_mode
                else {"type": "json_schema", "json_schema": strict}
            )
        messages: Any = request.messages
        try:
            with self._endpoint.calling(ModelError) as client:
                reply = client.chat.completions.create(
                    model=self.model, messages=messages, **options
                )
            if reply.usage:
                usage.add(
                    Usage(0, reply.usage.prompt_tokens or 0, reply.usage.completion_tokens or 0)
                )
            choice = reply.choices[0]
            refusal, content = choice.message.refusal, choice.message.content
        except (AttributeError, LookupError, TypeError, ValueError):
            raise Malformed("the endpoint's reply is not a chat completion") from None
        if refusal or choice.finish_reason == "content_filter":
            raise ModelError(f"the model refused: {quoted(refusal or 'content filter', 200)}")
        if choice.finish_reason == "length":
            raise Malformed("the reply was cut off")
        return self._endpoint.redacted(content) if isinstance(content, str) else ""

    @cached_property
    def _endpoint(self) -> Endpoint:
        return Endpoint(self.base_url, self.api_key, self.timeout, self.max_retries)


def decoded(text: str, reply: type[T]) -> T:
    """Without strict mode, models often put a code fence round their JSON."""
    try:
        return msgspec.json.decode(text.strip().removeprefix("```json").strip("`"), type=reply)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Malformed(f"the reply {quoted(text)} is not what was asked for ({error})") from None


def chosen_model(llm: object) -> LLM | None:
    """From `open`'s argument: a model or its name, False for none, or None for `HITHERTO_MODEL`."""
    if llm is None:
        llm = os.environ.get("HITHERTO_MODEL") or False
    if isinstance(llm, str):
        return LLM(llm)
    if llm is False or isinstance(llm, LLM):
        return llm or None
    raise InvalidError("`llm` must be a model's name, a `hitherto.LLM`, or False")
