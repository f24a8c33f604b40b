"""Reading a chat completion, in the forms that providers really give it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar

import msgspec

from hitherto.errors import ModelError, quoted

T = TypeVar("T")

_THINKING = re.compile(r"\A.*?</think(?:ing)?>", re.DOTALL)
_FILTERED = re.compile(r"content.?(filter|policy|management)|moderation|flagged", re.IGNORECASE)
_OVERFLOW = re.compile(r"context.?(length|size|window)|too long|too many tokens", re.IGNORECASE)
_MOST_BRACES = 20  # that may stand round the JSON


class Unreadable(ModelError):
    """The endpoint answered, but not with a chat completion."""


class Malformed(ModelError):
    """The model answered, but not as it was asked to. Asking again may help."""


class TooLong(Malformed):
    """The request or its reply did not fit. Asking about less text may help."""


class Refused(ModelError):
    """The model, or a filter in front of it, will not take this text."""


class Rejected(ModelError):
    """The endpoint found fault with the request. That may lie in its text, or in any request."""


class RateLimited(ModelError):
    """The endpoint takes no more for now."""


def failure_of(words: str) -> ModelError:
    """The error for a provider's complaint: `Refused`, `TooLong` or a plain `ModelError`."""
    if _FILTERED.search(words):
        return Refused(f"the model refused: {words}")
    kind = TooLong if _OVERFLOW.search(words) else ModelError
    return kind(f"the call to the model failed: {words}")


def text_of(completion: Any) -> str:
    """What the model said, without its thinking. Raises unless that is a whole reply."""
    try:
        # A router such as OpenRouter reports a failure in the body, with the status 200.
        error = getattr(completion, "error", None)
        choice: Any = None if error else completion.choices[0]
        if error or getattr(choice, "error", None) or choice.finish_reason == "error":
            error = error or getattr(choice, "error", None) or "the provider stopped with an error"
            words = error.get("message", error) if isinstance(error, dict) else error
            raise failure_of(quoted(words, 500))
        refusal, content = choice.message.refusal, choice.message.content
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
    except (AttributeError, LookupError, TypeError):
        raise Unreadable("the endpoint's reply is not a chat completion") from None
    if refusal or choice.finish_reason == "content_filter":
        raise Refused(f"the model refused: {quoted(refusal or 'content filter', 200)}")
    if choice.finish_reason == "length":
        raise TooLong("the reply was cut off")
    return _without_thinking(content) if isinstance(content, str) else ""


def decoded(text: str, reply: type[T]) -> T:
    """The longest JSON object in a reply, whatever thinking, sentence or fence stands round it."""
    longest = max(_objects(_without_thinking(text)), key=len, default=None)
    try:
        if longest:
            return msgspec.json.decode(longest, type=reply)
        cause = "it holds no JSON object"
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        cause = str(error)
    raise Malformed(f"the reply {quoted(text)} is not what was asked for ({cause})")


def _objects(text: str) -> Iterator[str]:
    """Each outermost JSON object in a text.

    One that breaks off is given as far as it goes, so that nothing inside it is taken.
    """
    end = 0
    for _ in range(_MOST_BRACES):
        if (start := text.find("{", end)) < 0:
            return
        try:
            _, end = json.JSONDecoder().raw_decode(text, start)
        except json.JSONDecodeError as error:
            end = max(error.pos, start + 1)
        except (ValueError, RecursionError):
            end = len(text)
        yield text[start:end]


def _without_thinking(text: str) -> str:
    """The text after a reasoning model's first `</think>`. Valid JSON is left as it is."""
    with suppress(ValueError, RecursionError):
        json.loads(text)  # a tag inside JSON is someone's text
        return text
    return _THINKING.sub("", text, 1).strip()
