"""Finding the conversations in a JSON file, and the reader for each."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from hitherto.errors import FileError, quoted
from hitherto.extractors.texts.chats import chatgpt, claude, message_lists, slack, telegram
from hitherto.extractors.texts.chats.accounts import Accounts
from hitherto.extractors.texts.chats.json_values import expect
from hitherto.extractors.texts.json_search import JsonSearch
from hitherto.extractors.texts.parts import Chat, SkipReason


class NoChatError(FileError):
    """The file is JSON, but of something else."""


def read(
    chat: Chat, path: PurePath, values: list[Any], accounts: Accounts, users: Mapping[str, str]
) -> None:
    """Add to the chat every conversation in a JSON file's values, each read according to its form.

    `users` has the names of a Claude export's accounts. A file with no chat raises `NoChatError`.
    """
    found = _ChatSearch(chat).found_in(values)
    if all(isinstance(one, FileError) for one in found):
        hint = (
            "it reads OpenAI message lists, and the exports of ChatGPT, Claude, Slack, Telegram, "
            "Mem0, Graphiti and the MCP memory server; `import` loads a table"
        )
        raise found[0] if found else NoChatError(f"{path.name} holds no chat", hint)
    team = len({claude.account_of(one) for one in found if claude.fits(one)} - {None}) > 1
    for number, one in enumerate(found, 1):
        name = path.name + (f"/{number}" if len(found) > 1 else "")
        place = path.name + (f", conversation {number}{_title(one)}" if len(found) > 1 else "")
        with chat.part(place, SkipReason.ODD_CONVERSATION):
            if isinstance(one, list) and any(_has(p, "ts") and "text" in p for p in one):
                slack.SlackWorkspace(chat, accounts).day(path.parent.name, place, one)
            elif isinstance(one, list):
                message_lists.read(chat, name, place, one)
            elif chatgpt.fits(expect(dict, one)):
                chatgpt.read(chat, name, place, one)
            elif claude.fits(one):
                claude.read(chat, name, place, one, accounts if team else None, users)
            elif telegram.fits(one):
                telegram.read(chat, name, place, one, accounts)
            else:
                raise FileError("it has no messages in the form that the others have")


def is_chat(value: Any) -> bool:
    """Whether a JSON value is one conversation, in any form."""
    return _exported(value) or _listed(value)


class _ChatSearch(JsonSearch):
    """Looks through JSON for conversations.

    Whatever stands in a list beside an exported conversation is taken for one too. Beside other
    conversations, it is counted as passed over.
    """

    def __init__(self, chat: Chat) -> None:
        self._chat = chat

    def is_wanted(self, value: Any) -> bool:
        return is_chat(value)

    def in_list(self, items: list[Any], found: list[list[Any]]) -> list[list[Any]]:
        if any(map(_exported, items)):
            return [some or [item] for some, item in zip(found, items, strict=True)]
        if any(found):
            self._chat.skip(SkipReason.OTHER_RECORD, found.count([]))
        return found


def _exported(value: Any) -> bool:
    """Whether a value is a conversation as ChatGPT, Claude or Telegram exports it."""
    if not isinstance(value, dict):
        return False
    return chatgpt.fits(value) or (
        (claude.fits(value) or telegram.fits(value))
        and not _listed(value.get("chat_messages") or value.get("messages"))
    )


def _listed(value: Any) -> bool:
    """Whether a value is a list of messages with roles, or of Slack's posts."""
    return isinstance(value, list) and any(_has(v, "role") or _has(v, "ts") for v in value)


def _has(value: Any, key: str) -> bool:
    return isinstance(value, dict) and key in value


def _title(conversation: Any) -> str:
    fields = conversation if isinstance(conversation, dict) else {}
    title = fields.get("title") or fields.get("name")
    return f" ({quoted(title)})" if title else ""
