"""What the readers give."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from hitherto.ontology.names import digest

Chat = list[dict[str, Any]]
"""Messages, as `remember_many` takes them."""


class Block(NamedTuple):
    """A paragraph, an item of a list or a row of a table."""

    text: str
    section: str = ""
    page: int | None = None
    """Where the file has pages of its own."""


class Text(NamedTuple):
    title: str | None
    blocks: list[Block]
    notices: tuple[str, ...] = ()


def identified(messages: Iterable[dict[str, Any]]) -> Chat:
    """With ids that stay the same when the chat is exported again, later and longer."""
    seen: Counter[str] = Counter()
    chat = []
    for message in messages:
        if message["text"].strip():
            key = digest(ascii(sorted(message.items())))
            seen[key] += 1
            chat.append(message | {"id": f"m{digest(key, seen[key])}"})
    return chat


def from_epoch(seconds: object) -> datetime | None:
    return datetime.fromtimestamp(float(str(seconds)), UTC) if seconds else None
