"""A `Session` of the OpenAI Agents SDK, whose conversation is also remembered."""

from __future__ import annotations

import asyncio
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from hitherto.database import Database
from hitherto.errors import InvalidError
from hitherto.extras import require
from hitherto.frameworks.values import NewValue, Values, label
from hitherto.ontology.names import checked_name

if TYPE_CHECKING:
    from agents import SessionSettings, TResponseInputItem

__all__ = ["HithertoSession"]


class HithertoSession:
    """One conversation's history, for `Runner.run(agent, text, session=…)`.

    What the user and the assistant say can be recalled, and the user's words are extracted in the
    background. Tool calls, their outputs and all other items are kept out of recall.
    """

    def __init__(
        self,
        session_id: str,
        db: Database,
        *,
        speaker: str | None = None,
        erase: bool = False,
        session_settings: SessionSettings | Mapping[str, Any] | None = None,
    ) -> None:
        """Open a session, whose id is also the `conversation` of its messages.

        Args:
            speaker: the user's name, and so who "I" is.
            erase: whether `pop_item` and `clear_session` destroy what they remove.
            session_settings: its `limit` is the default of `get_items`.
        """
        settings = require("agents", "openai-agents").SessionSettings
        if isinstance(session_settings, Mapping):
            session_settings = settings(**session_settings)
        self.session_id = session_id
        self.session_settings: SessionSettings | None = session_settings or settings()
        self._conversation = checked_name(session_id, "a session's id")
        self._speaker = None if speaker is None else checked_name(speaker, "a speaker")
        self._db, self._values = db, Values(db, "openai_agents", erase)
        self._labels = {"session": label(session_id)}

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        """Return the items as they were given, oldest first: all, or the latest `limit`."""
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        count = sys.maxsize if limit is None or limit < 0 else limit
        found = await asyncio.to_thread(self._values.listed, self._labels, count, newest_first=True)
        return [kept.value for kept in reversed(found)]

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        """Add items to the end of the history: all of them, or none."""
        if values := list(map(self._new_value, items)):
            await asyncio.to_thread(self._add, values)

    async def pop_item(self) -> TResponseInputItem | None:
        """Take the latest item out of the history, undo what was drawn from it, and return it."""
        return await asyncio.to_thread(self._pop)

    async def clear_session(self) -> None:
        """Take every item out of the history and out of recall."""
        await asyncio.to_thread(self._clear)

    def _new_value(self, item: object) -> NewValue:
        if not isinstance(item, Mapping):
            example = '{"role": "user", "content": "Hello."}'
            raise InvalidError(f"an item is a dict, such as {example}, not {type(item).__name__}")
        new = NewValue(f"item-{uuid4().hex}", item, self._labels, self._conversation)
        if (role := item.get("role")) not in ("user", "assistant"):
            return new
        speaker = self._speaker if role == "user" else None
        return new._replace(words=_words(item.get("content")), role=role, speaker=speaker)

    def _add(self, values: list[NewValue]) -> None:
        with self._db.transaction():
            self._values.add(values)

    def _pop(self) -> TResponseInputItem | None:
        with self._db.transaction():
            last = self._values.listed(self._labels, 1, newest_first=True)
            self._values.remove([kept.id for kept in last], as_unsaid=True)
        return last[0].value if last else None

    def _clear(self) -> None:
        with self._db.transaction():
            self._values.remove(self._values.ids(self._labels))


def _words(content: object) -> str:
    """The text of a message's content, without its images, files and sounds."""
    if isinstance(content, list | tuple):
        texts = (part.get("text") for part in content if isinstance(part, Mapping))
        return "\n".join(text for text in texts if isinstance(text, str))
    return content if isinstance(content, str) else ""
