"""The calls that get, list and revise what is remembered."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from hitherto.handle.base import Handle, Time
from hitherto.handle.connection import served
from hitherto.ontology.names import checked_name
from hitherto.results.memory import Item, Recalled, Remembered, extracted_or_raise


class ManagingCalls(Handle):
    """The calls of `Database` with which an application shows and corrects its memory."""

    @served
    def get(self, id: str, *, known_at: Time = None) -> Item:
        """Return the message, note, statement, document or chunk with an id.

        With `known_at`, it is as it was known then. If there is none, `NotFoundError` is raised.
        """
        from hitherto.memory.managing.getting import get

        with self._connection.memory.view(self._connection.when(known_at=known_at)) as view:
            return get(view, id)

    @served
    def messages(
        self,
        *,
        where: Mapping[str, Any] | None = None,
        conversation: str | None = None,
        limit: int | None = 100,
        offset: int = 0,
        newest_first: bool = False,
        known_at: Time = None,
    ) -> list[Item]:
        """Return a page of the messages in this handle's spaces, in the order they were said.

        Forgotten messages are listed too.

        Args:
            where, conversation: as for `recall`.
            limit: the most to return, or None for all.
            offset: how many to pass over first.
            newest_first: reverse the order.
            known_at: use only what was known at this time.
        """
        from hitherto.memory.managing.listing import messages
        from hitherto.memory.recall.filters import ItemFilter

        when, within = self._connection.when(known_at=known_at), ItemFilter.of(where, conversation)
        return messages(self._connection.memory, when, within, limit, offset, newest_first)

    @served
    def spaces(self) -> list[str]:
        """Return the name of each space that holds anything, and that this handle may reach."""
        from hitherto.memory.managing.listing import spaces

        return spaces(self._connection.memory)

    @served
    def revise(
        self,
        id: str,
        text: str | None = None,
        *,
        metadata: Mapping[str, Any] | None = None,
        extract: bool | None = None,
        statements: Sequence[Mapping[str, Any]] | None = None,
        wait: bool = True,
    ) -> Remembered:
        """Replace the text of a message or a note, and what was drawn from it. Returns a report.

        It keeps its id, and a message its speaker and time. `known_at` still shows the old one.

        Args:
            text: the new text, or None to change only the metadata.
            metadata: replaces all of its metadata. A document's can be replaced too.
            extract: whether to extract the new text. By default, as the old one was.
            statements, wait: as for `remember`.
        """
        from hitherto.memory.managing.revising import revise

        memory = self._connection.memory
        return extracted_or_raise(revise(memory, id, text, metadata, extract, statements, wait))

    @served
    def profile(
        self,
        name: str,
        k: int = 50,
        *,
        max_tokens: int | None = 1000,
        where: Mapping[str, Any] | None = None,
        as_of: Time = None,
        known_at: Time = None,
        with_ids: bool = False,
    ) -> Recalled:
        """Return what holds now about someone, the most important first, and the notes on them.

        What has ended, is only planned, or is forgotten is left out.

        Args:
            name: a name or an alias of the entity.
            k: the most hits to return.
            max_tokens: the most tokens that the context may take, or None for no limit.
            where, known_at, with_ids: as for `recall`.
            as_of: give what held at this time, and not now.
        """
        from hitherto.memory.recall.filters import ItemFilter
        from hitherto.memory.recall.profiles import Profile
        from hitherto.memory.recall.recalling import recall

        when, name = self._connection.when(as_of=as_of, known_at=known_at), checked_name(name)
        profile = Profile(self._connection.memory, when, name, within=ItemFilter.of(where))
        return recall(profile, k, max_tokens, with_ids=with_ids)
