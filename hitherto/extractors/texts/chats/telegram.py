"""A chat of Telegram's JSON export."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from hitherto.errors import counted
from hitherto.extractors.texts.chats.accounts import Accounts
from hitherto.extractors.texts.chats.json_values import expect
from hitherto.extractors.texts.parts import Chat, SkipReason, from_epoch

_TYPES = ("_chat", "_group", "_supergroup", "_channel", "saved_messages")
_JOINS = ("invite_members", "remove_members", "join_group_by_link", "join_group_by_request")
_MEDIA = frozenset(["photo", "file", "poll", "location_information", "contact_information"])


def fits(conversation: dict[str, Any]) -> bool:
    """Whether a conversation is in the form of Telegram's export."""
    messages = conversation.get("messages")
    if "messages" in conversation and str(conversation.get("type")).endswith(_TYPES):
        return True
    return isinstance(messages, list) and any(
        isinstance(m, dict) and {"type", "date", "text"} <= m.keys() for m in messages
    )


def read(
    chat: Chat, name: str, place: str, conversation: dict[str, Any], accounts: Accounts
) -> None:
    """Add a conversation's messages to the chat. Service messages are only counted."""
    id = conversation.get("id")
    name = f"telegram:{id or conversation.get('name') or name}"
    bot = f"user{id}" if conversation.get("type") == "bot_chat" else None
    messages = expect(list, conversation["messages"], "its `messages`")
    for number, message in enumerate(messages, 1):
        with chat.part(f"{place}, message {number}"):
            if expect(dict, message).get("type") == "service":
                chat.skip(SkipReason.JOIN if message.get("action") in _JOINS else SkipReason.SYSTEM)
            else:
                _add(chat, message, name, bot, accounts)
    if forwards := sum(isinstance(m, dict) and "forwarded_from" in m for m in messages):
        chat.notices.append(
            f"nothing is extracted from {counted(forwards, 'forwarded message')} in {name}, "
            "since the export does not say when the words were first written"
        )


def _add(
    chat: Chat, message: dict[str, Any], name: str, bot: str | None, accounts: Accounts
) -> None:
    """Add a message, without its struck-out text.

    One that is forwarded, or has no speaker, is marked so that nothing is extracted from it.
    """
    parts = message["text"] if isinstance(message["text"], list) else [message["text"]]
    kept = [p for p in parts if isinstance(p, str) or p["type"] != "strikethrough"]
    text = "".join(part if isinstance(part, str) else part["text"] for part in kept).strip()
    media = not _MEDIA.isdisjoint(message)
    chat.skip(SkipReason.STRUCK, len(parts) - len(kept))
    chat.skip(SkipReason.MEDIA, media)
    if not text and (media or kept != parts):
        return
    sender = str(message.get("from_id") or "")
    sender = f"user{sender}" if sender.isdecimal() else sender  # as older exports have it
    account, speaker = None, message.get("from")
    if forwarded := "forwarded_from" in message:  # its "I" is whoever wrote it
        speaker = message["forwarded_from"] or "Someone"
        sender = message.get("forwarded_from_id") or ""
    if sender:
        account = f"telegram:{sender}"
        speaker = accounts.name(account, speaker, chat.notices)
    # Older exports have only the clock time.
    at = from_epoch(message.get("date_unixtime")) or datetime.fromisoformat(message["date"])
    role = "assistant" if sender == bot else "user"
    fields = {"text": text, "speaker": speaker, "at": at, "conversation": name, "role": role}
    chat.add(
        fields | ({} if speaker and not forwarded else {"extract": False}),
        identity={"text": text, "conversation": name, "number": message.get("id") or at},
        account=account,
    )
