"""Chats as JSON: OpenAI message lists, ChatGPT's exports, and one day of a Slack channel."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from hitherto.errors import FileError, quoted
from hitherto.extractors.texts import slack
from hitherto.extractors.texts.json_values import shaped_as, values_in
from hitherto.extractors.texts.parts import Chat, from_epoch, identified

_SPEAKING = ("user", "assistant")
_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "model"), "assistant"),
    **dict.fromkeys(("system", "developer", "tool", "function"), ""),
}
_TIMES = ("at", "timestamp", "created_at", "create_time")
_DEEPEST = 5


def read(path: PurePath, text: str) -> Chat:
    found = list(_conversations(values_in(path.name, text), _DEEPEST))
    if not found:
        hint = "it reads OpenAI message lists and ChatGPT and Slack exports; `import` loads a table"
        raise FileError(f"{path.name} holds no chat", hint)
    chat: Chat = []
    for number, turns in enumerate(found, 1):
        name = path.name + (f"/{number}" if len(found) > 1 else "")
        with shaped_as(name, "a chat"):
            if isinstance(turns, dict):
                chat += identified(_chatgpt(name, turns))
            elif "ts" in turns[0]:
                chat += slack.day(path.parent.name, turns, {})
            else:
                chat += identified(_listed(name, turns))
    return chat


def _conversations(value: Any, depth: int) -> Iterator[Any]:
    if (isinstance(value, dict) and "mapping" in value) or (
        isinstance(value, list)
        and any(isinstance(v, dict) and {"role", "ts"} & v.keys() for v in value)
    ):
        yield value
    elif isinstance(value, list | dict) and depth:
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _conversations(inner, depth - 1)


def _listed(name: str, turns: list[Any]) -> Iterator[dict[str, Any]]:
    for turn in turns:
        if (spelt := turn["role"].strip().lower()) not in _ROLES:
            raise FileError(f"{name} has the role {quoted(spelt)}", "use user or assistant")
        if role := _ROLES[spelt]:
            at = next((turn[key] for key in _TIMES if turn.get(key)), None)
            yield {
                "text": _text(turn["content"] if role == "user" else turn.get("content")),
                "speaker": turn.get("name") or turn.get("speaker"),
                "at": at if isinstance(at, str) else from_epoch(at),
                "conversation": name,
                "role": role,
            }


def _chatgpt(name: str, conversation: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Only the branch that was last shown."""
    nodes, branch = conversation["mapping"], {}
    id = conversation.get("current_node") or next(reversed(nodes), None)
    while id and id not in branch:
        branch[id], id = nodes[id].get("message"), nodes[id].get("parent")
    at = conversation.get("create_time")
    for message in filter(None, reversed(branch.values())):
        role, at = message["author"]["role"], message.get("create_time") or at
        if role in _SPEAKING and message.get("recipient", "all") == "all":
            yield {
                "text": _text(message["content"].get("parts")),
                "at": from_epoch(at),
                "conversation": conversation.get("conversation_id")
                or conversation.get("id")
                or name,
                "role": role,
            }


def _text(content: Any) -> str:
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(str(text) for text in texts if text is not None)
