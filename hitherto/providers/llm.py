"""A language model behind any endpoint that speaks OpenAI's chat protocol."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from enum import IntEnum
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

from hitherto.errors import InvalidError, ModelError, listed, quoted
from hitherto.instruments import MODEL, MODEL_CALLS, TASK, count_tokens, timed
from hitherto.ontology.claims.content import checked_count, checked_number
from hitherto.providers.completions import (
    Malformed,
    RateLimited,
    Rejected,
    TooLong,
    Unreadable,
    decoded,
    failure_of,
    text_of,
)
from hitherto.providers.endpoint import Endpoint
from hitherto.providers.strict_schemas import strict_schema
from hitherto.results.memory import Usage

T = TypeVar("T")
JsonSchema = dict[str, Any]

_DEFAULT_CONTEXT = 4096  # Ollama's, which drops what does not fit and does not say so
_SMALLEST_CONTEXT = 3072
_DEFAULT_PIECE = 2000  # of more than this, any model leaves things out
_OWN_OPTIONS = ("model", "messages", "response_format", "stream")
_REJECTED = (400, 404, 422)
_BY_STATUS = {400: Rejected, 413: Rejected, 422: Rejected, 429: RateLimited}
_REPAIR = "\nYour last reply could not be used. Give only the JSON object, and keep it short."


class ChatRequest(NamedTuple):
    """One request to a chat model, with the JSON schema of its reply if it must have one."""

    task: str
    """What it is for: `extract`, `note`, `answer` and so on."""
    messages: list[dict[str, str]]
    schema: JsonSchema | None


class _JsonBy(IntEnum):
    """The ways of asking for JSON, from the one that binds the model most."""

    SCHEMA = 0
    JSON_MODE = 1
    PROMPT = 2


class _Dialect(NamedTuple):
    """What an endpoint accepts in a request."""

    json_by: _JsonBy
    temperature: float | None


@dataclass
class LLM:
    """A chat model at an OpenAI-compatible endpoint. Give it to `open` as its `llm`.

    Args:
        model: the model's name at the endpoint.
        base_url: the endpoint. By default, `OPENAI_BASE_URL`.
        api_key: its key. By default, `OPENAI_API_KEY`.
        temperature: None sends none. The default, 0, is left out for a model that refuses it.
        options: further fields of each request, such as `{"seed": 7}`.
        context_tokens: how much the model can read and write in one call, which sets how much text
            goes into one. By default `HITHERTO_CONTEXT_TOKENS`, or else 4,096.
        piece_tokens: less text for one call than the context allows, since a small model loses its
            way in a whole paragraph. By default `HITHERTO_PIECE_TOKENS`, or else 2,000.
        json_mode: do not try strict structured output first. By default, whether
            `HITHERTO_JSON_MODE` is 1.
        concurrency: how many unrelated messages may be with the model at once: of one call, or of
            all background work together.
        timeout: the seconds that one call may take. By default `HITHERTO_TIMEOUT`, or else 300.
        max_retries: how often to try again after a failure to connect, a rate limit or a server's
            error.
    """

    model: str
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    _: KW_ONLY
    temperature: float | None = 0
    options: dict[str, Any] = field(default_factory=dict, repr=False)
    context_tokens: int = field(
        default_factory=lambda: _whole_number("HITHERTO_CONTEXT_TOKENS", _DEFAULT_CONTEXT)
    )
    piece_tokens: int = field(
        default_factory=lambda: _whole_number("HITHERTO_PIECE_TOKENS", _DEFAULT_PIECE)
    )
    json_mode: bool = field(default_factory=lambda: os.environ.get("HITHERTO_JSON_MODE") == "1")
    concurrency: int = 4
    timeout: float = field(default_factory=lambda: _whole_number("HITHERTO_TIMEOUT", 300))
    max_retries: int = 2

    def __post_init__(self) -> None:
        checked_count(self.context_tokens, "`context_tokens`", _SMALLEST_CONTEXT)
        checked_count(self.piece_tokens, "`piece_tokens`", 1)
        if self.temperature is not None:
            checked_number(self.temperature, "`temperature`")
        try:
            self.options = json.loads(json.dumps({**self.options}))
        except (TypeError, ValueError):
            raise InvalidError('`options` must be JSON fields, such as {"seed": 7}') from None
        if own := [f"`{name}`" for name in _OWN_OPTIONS if name in self.options]:
            raise InvalidError(f"`options` cannot set {listed(own)}, which each request needs")
        self._dialect: _Dialect | None = None

    def _prepare(self) -> None:
        """Load the client now, which takes most of a second. A failure is left for a call."""
        with suppress(ModelError), self._endpoint.calling(ModelError) as client:
            _ = client.chat.completions

    def _send(self, request: ChatRequest, usage: Usage) -> str:
        """The model's reply. A rejected request is made simpler, and what worked is remembered."""
        import openai

        dialect = self._dialect or _Dialect(_JsonBy(bool(self.json_mode)), self.temperature)
        with self._endpoint.calling(ModelError) as client:
            while True:
                try:
                    reply = client.chat.completions.create(**self._body(request, dialect))
                    break
                except openai.APIStatusError as error:
                    failure = failure_of(self._endpoint.redacted(str(error))[:500])
                    is_plain = type(failure) is ModelError
                    rejected = is_plain and error.status_code in _REJECTED
                    if not (simpler := rejected and _simpler(dialect, request, str(error))):
                        kind = _BY_STATUS.get(error.status_code, ModelError)
                        raise (kind(failure.message) if is_plain else failure) from None
                    dialect = simpler
                except ValueError:
                    raise Unreadable("the endpoint's reply is not a chat completion") from None
        self._dialect = dialect
        counts = (_count(reply, name) for name in ("prompt_tokens", "completion_tokens"))
        usage.add(Usage(0, *counts))
        try:
            return self._endpoint.redacted(text_of(reply))
        except ModelError as error:
            raise type(error)(self._endpoint.redacted(error.message)) from None

    def _body(self, request: ChatRequest, dialect: _Dialect) -> dict[str, Any]:
        """The fields of a request. Without structured output, the schema goes in the prompt."""
        body: dict[str, Any] = {"model": self.model, "messages": request.messages}
        if self.options:
            body["extra_body"] = self.options
        if dialect.temperature is not None:
            body["temperature"] = dialect.temperature
        if request.schema and dialect.json_by is _JsonBy.SCHEMA:
            strict = {"name": request.task, "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": strict}
        elif request.schema:
            system, *others = request.messages
            schema = json.dumps(request.schema, separators=(",", ":"))
            told = f"{system['content']}\nReply with JSON of this schema: {schema}"
            body["messages"] = [system | {"content": told}, *others]
            if dialect.json_by is _JsonBy.JSON_MODE:
                body["response_format"] = {"type": "json_object"}
        return body

    @cached_property
    def _endpoint(self) -> Endpoint:
        return Endpoint(self.base_url, self.api_key, self.timeout, self.max_retries)


def prepare(llm: LLM) -> None:
    """Do now the slow part of a model's first call. Nothing is sent."""
    llm._prepare()  # noqa: SLF001


def with_environment(llm: LLM) -> LLM:
    """A copy with the URL and key filled in from the environment, for another process to use."""
    url = llm.base_url or os.environ.get("OPENAI_BASE_URL")
    key = llm.api_key or os.environ.get("OPENAI_API_KEY")
    return replace(llm, base_url=url, api_key=key)


def request_text(llm: LLM, task: str, messages: list[dict[str, str]], usage: Usage) -> str:
    """Send messages and return the reply as plain text. The call is counted in `usage`."""
    return _call(llm, ChatRequest(task, messages, None), usage)


def request_json(
    llm: LLM, task: str, instructions: str, data: object, reply: type[T], usage: Usage
) -> T:
    """Send instructions and data, and decode the reply as the struct `reply`."""
    read = partial(decoded, reply=reply)
    return request_and_read(llm, task, instructions, data, strict_schema(reply), read, usage)


def request_and_read(
    llm: LLM,
    task: str,
    instructions: str,
    data: object,
    schema: JsonSchema,
    read: Callable[[str], T],
    usage: Usage,
    divisible: bool = False,
) -> T:
    """What `read` makes of the reply. The data goes as JSON, so no text can pose as more.

    A bad reply gets a second try, in one turn again, because a server that is short of room
    drops earlier turns. If the data is `divisible`, `TooLong` is left for the caller instead.
    """

    def attempt(system: str) -> T:
        user = json.dumps(data, ensure_ascii=False)
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        return read(_call(llm, ChatRequest(task, messages, schema), usage))

    try:
        return attempt(instructions)
    except (Malformed, Unreadable) as problem:
        if divisible and isinstance(problem, TooLong):
            raise
        return attempt(instructions + _REPAIR)


def _call(llm: LLM, request: ChatRequest, usage: Usage) -> str:
    """Make one call, in a span, and count it and its tokens even if it fails."""
    own, attributes = Usage(calls=1), {TASK: request.task, MODEL: llm.model}
    with timed(f"chat {llm.model}", MODEL_CALLS, attributes | {"gen_ai.operation.name": "chat"}):
        try:
            return llm._send(request, own)  # noqa: SLF001
        finally:
            usage.add(own)
            count_tokens(request.task, llm.model, own.prompt_tokens, own.completion_tokens)


def _simpler(dialect: _Dialect, request: ChatRequest, complaint: str) -> _Dialect | None:
    """The dialect to try after a rejection, or None if there is none left.

    Providers word their rejections too variously to tell what each objects to.
    """
    if "temperature" in complaint.lower():
        return dialect._replace(temperature=None) if dialect.temperature == 0 else None
    if request.schema and dialect.json_by < _JsonBy.PROMPT:
        return dialect._replace(json_by=_JsonBy(dialect.json_by + 1))
    return None


def _count(reply: object, name: str) -> int:
    """A count of tokens from a reply's `usage`, or 0 if the endpoint gave none."""
    count = getattr(getattr(reply, "usage", None), name, 0)
    return count if isinstance(count, int) else 0


def _whole_number(variable: str, default: int) -> int:
    """The whole number in an environment variable, or the default if it is unset or blank."""
    given = os.environ.get(variable, "").strip() or str(default)
    if not given.isdecimal():
        raise InvalidError(f"{variable} must be a whole number, not {quoted(given)}")
    return int(given)


def chosen_model(llm: object) -> LLM | None:
    """The model that `open`'s argument names, or None for no model.

    The argument is a model or its name, False for none, or None for `HITHERTO_MODEL`.
    """
    if llm is None:
        llm = os.environ.get("HITHERTO_MODEL") or False
    if isinstance(llm, str):
        return LLM(llm)
    if llm is False or isinstance(llm, LLM):
        return llm or None
    raise InvalidError("`llm` must be a model's name, a `hitherto.LLM`, or False")
