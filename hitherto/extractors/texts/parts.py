"""What the readers give: a document's blocks, a chat's messages, and what was passed over."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, NamedTuple

from hitherto.errors import Error, FileError, quoted
from hitherto.ontology.names import digest


class SkipReason(StrEnum):
    """Why something was passed over."""

    SYSTEM = "system messages"
    TOOL = "tool calls and results"
    HIDDEN = "hidden messages"
    REASONING = "reasoning steps"
    BRANCH = "messages on other branches"
    MEDIA = "media and attached files"
    PREVIEW = "link previews"
    DELETED = "deleted messages"
    JOIN = "joins and leaves"
    EMPTY = "empty messages"
    CITATION = "citation marks"
    PREAMBLE = "lines before the first message"
    ODD_MESSAGE = "odd messages"
    ODD_CONVERSATION = "odd conversations"
    STORED = "messages already stored"
    ODD_RECORD = "odd records"
    NO_STATEMENT = "relations kept only as text"
    STORED_STATEMENT = "statements already stored"
    REPEATED_LINE = "lines that repeat a relation"
    VECTOR = "embeddings"
    STRUCTURE = "edges of episodes, communities and sagas"
    COMMUNITY = "communities and sagas"
    OTHER_MEMORY = "records of other kinds"
    STRUCK = "struck-out passages"
    UNSEEN = "hidden elements and menus"
    COMMENT = "comments in markup"
    BLANK_PAGE = "pages with no text"
    UNCHANGED = "unchanged documents"
    OTHER_KIND = "files of other kinds"
    HIDDEN_FILE = "hidden files and folders"
    LINK = "links to folders"
    NO_CHAT = "JSON files with no chat"
    OTHER_RECORD = "JSON records with no chat"
    EXTRA = "other files of an export"
    EMPTY_FILE = "empty files"
    UNREADABLE = "unreadable files"


class Block(NamedTuple):
    """A paragraph, an item of a list or a row of a table."""

    text: str
    section: str = ""
    page: int | None = None
    """Where the file has pages of its own."""


@dataclass
class DocumentText:
    """A document as it was read: its title and blocks, with counts of what was passed over."""

    title: str | None
    blocks: list[Block]
    notices: list[str] = field(default_factory=list)
    passed_over: Counter[SkipReason] = field(default_factory=Counter)


class ChatMessage(NamedTuple):
    """One message of a chat, with its place in the file and the account that sent it, if known."""

    fields: dict[str, Any]
    """As `remember_many` takes them."""
    ids: list[str]
    """Its id, and then the others under which a store may hold it."""
    place: str
    account: str | None
    edit: ChatMessage | None = None
    """If its id outlasts an edit, the message to store when that id has another text or account."""
    is_dated_edit: bool = False
    """Its time is that of its last edit, so a later one is a new version of the same message."""


@dataclass
class Chat:
    """The messages of one file or export, collected as it is read, with what was passed over."""

    messages: list[ChatMessage] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    passed_over: Counter[SkipReason] = field(default_factory=Counter)
    odd: list[str] = field(default_factory=list)
    """The place and the fault of each part that could not be read."""
    without_id: set[str] = field(default_factory=set)
    """The conversations that have only a name, which another may have too, or which may change."""
    in_parts: set[str] = field(default_factory=set)
    """Those of them that come as many files, which have no message in common."""
    _seen: Counter[str] = field(default_factory=Counter)
    _noticed: set[str] = field(default_factory=set)
    _place: str = ""

    @contextmanager
    def part(self, place: str, cause: SkipReason = SkipReason.ODD_MESSAGE) -> Iterator[None]:
        """A block that reads one message, conversation or file.

        If that fails, the fault is recorded and not raised, so that the other parts are still read.
        """
        self._place = place
        if cause is not SkipReason.ODD_MESSAGE:
            self._seen.clear()
        try:
            yield
        except Error as error:
            self.refuse(place, error, cause)
        except KeyError as error:
            self.refuse(place, f"it lacks {error}", cause)
        except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
            self.refuse(place, "it has a value of the wrong kind", cause)

    def refuse(self, place: str, fault: object, cause: SkipReason = SkipReason.ODD_MESSAGE) -> None:
        """Record that a part could not be read, with its place and its fault."""
        placed = str(fault).startswith(place.partition(", ")[0])
        self.odd.append(str(fault) if placed else f"{place}: {fault}")
        self.passed_over[cause] += 1

    def skip(self, cause: SkipReason, count: int = 1) -> None:
        """Count things that were passed over for a cause."""
        self.passed_over[cause] += count

    def notice(self, text: str) -> None:
        """Add a notice, unless it has been given."""
        if text not in self._noticed:
            self._noticed.add(text)
            self.notices.append(text)

    def add_with_id(
        self,
        id: str,
        fields: dict[str, Any],
        account: str | None = None,
        is_dated_edit: bool = False,
    ) -> None:
        """Add a message that has an id of its own."""
        if not fields["text"].strip():
            self.skip(SkipReason.EMPTY)
            return
        later = fields | {"extract": fields.get("extract", False)}
        later_id = f"{id}-{digest(ascii((fields['text'], account)))}"
        edit = ChatMessage(later, [later_id], self._place, account)
        self.messages.append(ChatMessage(fields, [id], self._place, account, edit, is_dated_edit))

    def add(
        self,
        fields: dict[str, Any],
        *,
        identity: Mapping[str, Any] | None = None,
        formerly: Iterable[Mapping[str, Any]] = (),
        account: str | None = None,
    ) -> None:
        """Add a message, with an id that stays the same when the chat is exported again.

        The id is a digest of `identity`, or else of the fields. `formerly` gives the fields that
        were read otherwise by an earlier release, or from another form of the same export.
        """
        if not fields["text"].strip():
            self.skip(SkipReason.EMPTY)
            return
        variants = [identity or fields, *({**fields, **other} for other in formerly)]
        keys = list(dict.fromkeys(digest(ascii(sorted(one.items()))) for one in variants))
        self._seen.update(keys)
        ids = [f"m{digest(key, self._seen[key])}" for key in keys]
        self.messages.append(ChatMessage(fields, ids, self._place, account))


def from_epoch(seconds: object) -> datetime | None:
    """The UTC time that is so many seconds after 1970; or None for an empty value or a zero."""
    try:
        return datetime.fromtimestamp(float(str(seconds)), UTC) if seconds else None
    except (ValueError, OverflowError, OSError):
        raise FileError(f"{quoted(seconds)} is not a time in seconds since 1970") from None
