"""Slack's exports: a folder for each channel, and a file for each day."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from hitherto.extractors.texts.json_values import shaped_as, values_in
from hitherto.extractors.texts.parts import Chat, from_epoch, identified

_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
_MARKUP = re.compile(r"<([@#!]?)([^<>|]*)(?:\|([^<>]*))?>")
_SPOKEN = (None, "thread_broadcast", "file_share", "me_message", "bot_message")


def archive(name: str, members: Mapping[str, str]) -> Chat:
    users: dict[str, str] = {}
    chat: Chat = []
    for member in sorted(members, key=lambda member: not member.endswith("users.json")):
        path = PurePosixPath(member)
        with shaped_as(f"{name}/{member}", "a Slack export"):
            if path.name == "users.json":
                [listed] = values_in(f"{name}/{member}", members[member])
                users |= {user["id"]: _name(user) or user["id"] for user in listed}
            elif _DAY.fullmatch(path.name):
                [posts] = values_in(f"{name}/{member}", members[member])
                chat += day(path.parent.name, posts, users)
    return chat


def day(channel: str, posts: list[Any], users: dict[str, str]) -> Chat:
    """People who are not among `users` are added from the profiles on their posts."""
    for post in posts:
        if name := _name(post.get("user_profile") or {}):
            users.setdefault(post.get("user"), name)
    return identified(_messages(channel, posts, users))


def _messages(channel: str, posts: list[Any], users: dict[str, str]) -> Iterator[dict[str, Any]]:
    def plain(markup: re.Match[str]) -> str:
        sigil, target, label = markup.groups()
        return users.get(target, label or target) if sigil == "@" else sigil + (label or target)

    for post in posts:
        if post.get("subtype") in _SPOKEN:
            yield {
                "text": html.unescape(_MARKUP.sub(plain, post.get("text") or "")),
                "speaker": users.get(post.get("user"), post.get("username") or post.get("user")),
                "at": from_epoch(post["ts"]),
                "conversation": f"#{channel}",
                "role": "assistant" if post.get("bot_id") else "user",
            }


def _name(profile: Mapping[str, Any]) -> str | None:
    inner = profile.get("profile") or {}
    return profile.get("real_name") or inner.get("real_name") or profile.get("name")
