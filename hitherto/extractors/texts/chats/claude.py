"""A conversation of Claude's export."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from hitherto.extractors.texts.chats.accounts import Accounts
from hitherto.extractors.texts.chats.json_values import expect, text_of
from hitherto.extractors.texts.chats.message_lists import role_of, skip_other_parts
from hitherto.extractors.texts.parts import Chat, SkipReason

_NO_PARENT = "00000000-0000-4000-8000-000000000000"


def fits(conversation: Any) -> bool:
    """Whether a value is a conversation in the form of Claude's export."""
    return isinstance(conversation, dict) and "chat_messages" in conversation


def account_of(conversation: dict[str, Any]) -> str | None:
    """The id of the account that owns a conversation, if the export gives it."""
    account = conversation.get("account")
    return str(account["uuid"]) if isinstance(account, dict) and account.get("uuid") else None


def names_in(users: list[Any]) -> dict[str, str]:
    """By account, the names in the export's `users.json`."""
    return {user["uuid"]: user["full_name"] for user in users if user.get("full_name")}


def read(
    chat: Chat,
    name: str,
    place: str,
    conversation: dict[str, Any],
    accounts: Accounts | None,
    users: Mapping[str, str],
) -> None:
    """Add to the chat the messages of the conversation's last branch.

    Others are only counted. `accounts` is given for a team's export, in which "the user" is not one
    person.
    """
    messages = expect(list, conversation["chat_messages"], "its `chat_messages`")
    name, owner = conversation.get("uuid") or name, account_of(conversation)
    shown = _last_branch(messages, conversation.get("current_leaf_message_uuid"))
    chat.skip(SkipReason.BRANCH, len(messages) - len(shown))
    for index in shown:
        with chat.part(f"{place}, message {index + 1}"):
            message = expect(dict, messages[index])
            if not (role := role_of(chat, message["sender"])):
                continue
            # Where there are parts, `text` also has the reasoning, and stand-ins for tool calls.
            content = message.get("content") or message.get("text")
            files = len(message.get("files") or ()) or len(message.get("attachments") or ())
            chat.skip(SkipReason.MEDIA, files)
            others = skip_other_parts(chat, content) + files
            text = text_of(content).strip()
            if others and not text:
                continue
            at = message.get("created_at") or conversation.get("created_at")
            fields = {"text": text, "at": at, "conversation": name, "role": role}
            if accounts and owner and role == "user":
                speaker = accounts.name(f"claude:{owner}", users.get(owner), chat.notices)
                chat.add(fields | {"speaker": speaker}, identity=fields, account=f"claude:{owner}")
            else:
                chat.add(fields)


def _last_branch(messages: list[Any], leaf: str | None) -> list[int]:
    """The indexes of the messages that lead to the last. One with no known parent follows the one
    before it, as all do in older exports.
    """
    known = [message if isinstance(message, dict) else {} for message in messages]
    indexes = {message["uuid"]: n for n, message in enumerate(known) if message.get("uuid")}
    index, branch = indexes.get(leaf, len(known) - 1), dict[int, None]()
    while index >= 0 and index not in branch:
        branch[index], parent = None, known[index].get("parent_message_uuid")
        index = -1 if parent == _NO_PARENT else indexes.get(parent, index - 1)
    return list(reversed(branch))
