"""Lists of messages with a `role` and a `content`, as OpenAI's protocol has them."""

from __future__ import annotations

from typing import Any

from hitherto.errors import FileError, quoted
from hitherto.extractors.texts.chats.json_values import expect, text_of
from hitherto.extractors.texts.parts import Chat, SkipReason, from_epoch

_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "model"), "assistant"),
    **dict.fromkeys(("system", "developer"), SkipReason.SYSTEM),
    **dict.fromkeys(("tool", "function"), SkipReason.TOOL),
}
_PARTS = {
    **dict.fromkeys(("tool_use", "tool_result"), SkipReason.TOOL),
    **dict.fromkeys(("thinking", "redacted_thinking"), SkipReason.REASONING),
    "token_budget": SkipReason.SYSTEM,
}
_TIMES = ("at", "timestamp", "created_at", "create_time")


def read(chat: Chat, name: str, place: str, messages: list[Any]) -> None:
    """Add a list of messages to the chat, as one conversation that has only a name and no id."""
    chat.without_id.add(name)
    for number, message in enumerate(messages, 1):
        with chat.part(f"{place}, message {number}"):
            if not (role := role_of(chat, expect(dict, message)["role"])):
                continue
            content = message["content"] if role == "user" else message.get("content")
            calls = len(message.get("tool_calls") or ()) + bool(message.get("function_call"))
            chat.skip(SkipReason.TOOL, calls)
            others = skip_other_parts(chat, content) + calls
            if (text := text_of(content)).strip() or not others:
                at = next((message[key] for key in _TIMES if message.get(key)), None)
                at = at if isinstance(at, str) else from_epoch(at)
                speaker = message.get("name") or message.get("speaker")
                chat.add(
                    {"text": text, "speaker": speaker, "at": at, "conversation": name, "role": role}
                )


def role_of(chat: Chat, spelt: str) -> str | None:
    """A role as `user` or `assistant`; or None for a system's or a tool's message.

    Those are counted as passed over. An unknown role is refused.
    """
    if (role := _ROLES.get(spelt.strip().lower())) is None:
        raise FileError(f"it has the role {quoted(spelt)}", "use user or assistant")
    if isinstance(role, SkipReason):
        chat.skip(role)
        return None
    return role


def skip_other_parts(chat: Chat, content: Any) -> int:
    """Count the parts of a message that have no text, and return how many they are."""
    parts = content if isinstance(content, list) else [content]
    others = [part for part in parts if isinstance(part, dict) and part.get("text") is None]
    for part in others:
        chat.skip(_PARTS.get(part.get("type", ""), SkipReason.MEDIA))
    return len(others)
