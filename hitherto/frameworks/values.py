"""A framework's JSON values, of any size, kept as messages through a handle's public calls.

A value is in its message's metadata, under the framework's name, beside the labels that find it.
The message's text is only what recall should see of it. A value that is too large goes on in the
metadata of further messages, its parts, which never change.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple
from uuid import uuid4

from hitherto.database import Database
from hitherto.errors import InvalidError, NotFoundError
from hitherto.frameworks.json_text import decoded, encoded, pieces
from hitherto.ontology.names import MAX_TEXT, written_id

Labels = Mapping[str, Any]

_NO_WORDS = "(data)"


class NewValue(NamedTuple):
    """A value to keep, and the message that is to hold it."""

    id: str
    value: Any
    labels: Labels
    conversation: str
    words: str = ""
    """What recall finds it by. With none, it is kept out of recall."""
    role: str = "data"
    speaker: str | None = None


class KeptValue(NamedTuple):
    """A value as it was read, with its message's id, and its score if it was recalled."""

    id: str
    value: Any
    score: float | None = None


def label(*parts: object) -> str:
    """A short, fixed stand-in for names of any length, in an id or a label."""
    return blake2b(ascii(parts).encode(), digest_size=16).hexdigest()


class Values:
    """The values of one framework in a handle's spaces.

    Make writes inside a transaction. Look values up by their labels, and `remove` them, before its
    other writes: after those, a look-up could not use the stored index.
    """

    def __init__(self, db: Database, framework: str, erase: bool) -> None:
        """With `erase`, what is removed is destroyed. Otherwise it stays in the ledger."""
        if not isinstance(db, Database):
            hint = "give what `hitherto.open`, `hitherto.connect` or `db.space` returns"
            raise InvalidError(f"`db` must be a Database, not {type(db).__name__}", hint)
        self._db, self._framework, self._erase = db, framework, erase

    def get(self, id: str) -> KeptValue | None:
        """The value in the message with this id, if there is one."""
        try:
            return self._read(id, self._db.get(id).metadata)
        except NotFoundError:
            return None

    def listed(
        self,
        labels: Labels,
        count: int = sys.maxsize,
        keep: Callable[[KeptValue], bool] = bool,
        newest_first: bool = False,
    ) -> list[KeptValue]:
        """The first `count` values that have these labels and that `keep` accepts."""

        def fetch(limit: int) -> list[KeptValue | None]:
            where = {self._framework: labels}
            found = self._db.messages(where=where, limit=limit, newest_first=newest_first)
            return [self._read(item.id, item.metadata) for item in found]

        return self._first(count, fetch, keep)

    def recalled(
        self, question: str, labels: Labels, count: int, keep: Callable[[KeptValue], bool]
    ) -> list[KeptValue]:
        """As `listed`, but only those that recall finds for a question, the best first."""

        def fetch(k: int) -> list[KeptValue | None]:
            found = self._db.recall(question, k, only="messages", where={self._framework: labels})
            return [self._read(hit.id, hit.metadata, hit.score) for hit in found.hits]

        return self._first(count, fetch, keep)

    def add(self, values: Iterable[NewValue]) -> None:
        """Keep values under ids that are new. A user's words are extracted in the background."""
        self._store([message for new in values for message in self._messages(new)])

    def put(self, new: NewValue) -> None:
        """Keep a value in place of any that its message has held, which stays in the ledger."""
        *parts, message = self._messages(new)
        try:
            self._db.revise(new.id, message["text"], metadata=message["metadata"])
        except NotFoundError:
            self._store([*parts, message])
            return
        self._store(parts)
        if not message["recalled"]:
            self._db.forget(new.id)
        elif self._db.get(new.id).forgotten:
            self._db.restore(new.id)

    def remove(self, ids: Sequence[str], as_unsaid: bool = False) -> None:
        """Take values away, and out of recall, with the statements drawn only from them.

        `as_unsaid`, what was drawn from them is taken back too, so a fact that one ended holds.
        """
        if self._erase:
            parts = (part for id in ids for part in self.ids({"part_of": id}))
            if names := [written_id("#", id) for id in (*ids, *parts)]:
                self._db.run(f"erase {', '.join(names)} deferred")
        elif ids:
            for id in ids:
                self._db.revise(id, _NO_WORDS if as_unsaid else None, metadata={}, extract=False)
            self._db.forget(*ids, with_statements=True)

    def can_remove(self, id: str) -> bool:
        """Whether `remove` would find anything to take away under this id."""
        try:
            return self._framework in self._db.get(id).metadata or self._erase
        except NotFoundError:
            return False

    def ids(self, labels: Labels, count: int = sys.maxsize) -> list[str]:
        """The ids of the values with these labels, even those that an erasure left unreadable."""
        found = self._db.messages(where={self._framework: labels}, limit=count)
        return [item.id for item in found]

    def _messages(self, new: NewValue) -> list[dict[str, Any]]:
        """The messages that hold a value: its parts, and then its own."""

        def message(id: str, own: Labels, words: str = "") -> dict[str, Any]:
            text = words[:MAX_TEXT].encode(errors="replace").decode().strip()
            who = {"role": new.role if text else "data", "speaker": new.speaker}
            fields = {"id": id, "text": text or _NO_WORDS, "conversation": new.conversation}
            return fields | who | {"metadata": {self._framework: own}, "recalled": bool(text)}

        first, *rest = pieces(encoded(new.value))
        stem = f"part-{uuid4().hex}"
        parts = [
            message(f"{stem}-{number}", {"part_of": new.id, "json": piece})
            for number, piece in enumerate(rest)
        ]
        more = {"parts": [stem, len(parts)]} if parts else {}
        return [*parts, message(new.id, {**new.labels, "json": first, **more}, new.words)]

    def _store(self, messages: list[dict[str, Any]]) -> None:
        hidden = [message["id"] for message in messages if not message.pop("recalled")]
        if messages:
            self._db.remember_many(messages, wait=False)
        if hidden:
            self._db.forget(*hidden)

    def _read(self, id: str, metadata: Labels, score: float | None = None) -> KeptValue | None:
        """The value in some metadata. There is none if it was removed, or a piece was erased."""
        try:
            own = metadata[self._framework]
            stem, count = own.get("parts", ("", 0))
            parts = (self._db.get(f"{stem}-{number}").metadata for number in range(count))
            text = "".join([own["json"], *(part[self._framework]["json"] for part in parts)])
        except (KeyError, NotFoundError):
            return None
        return KeptValue(id, decoded(text), score)

    def _first(
        self,
        count: int,
        fetch: Callable[[int], list[KeptValue | None]],
        keep: Callable[[KeptValue], bool],
    ) -> list[KeptValue]:
        """The first `count` values that `keep` accepts, from as few as it must fetch.

        Each try starts again, since another process's write would shift the pages of a longer read.
        """
        limit = count
        while limit > 0:
            found = fetch(min(limit, sys.maxsize))
            by_id: dict[str, KeptValue | None] = {}
            for one in filter(None, found):  # an id that two spaces have means what `get` gives
                by_id[one.id] = self.get(one.id) if one.id in by_id else one
            kept = [one for one in by_id.values() if one and keep(one)]
            if len(kept) >= count or len(found) < limit:
                return kept[:count]
            limit *= 4
        return []
