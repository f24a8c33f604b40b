"""Exports that are made of several files, zipped or not."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from pathlib import PurePath, PurePosixPath

from hitherto.errors import FileError
from hitherto.extractors.texts.archives import Archive
from hitherto.extractors.texts.chats import claude, json_chats, slack, whatsapp
from hitherto.extractors.texts.chats.accounts import Accounts
from hitherto.extractors.texts.chats.json_values import expect, values_in, values_or_errors
from hitherto.extractors.texts.parts import Chat, SkipReason

_USERS = "users.json"
_COMPANIONS = (_USERS, "channels.json", "chat.html")


def unzipped(paths: Collection[PurePath]) -> dict[PurePath, PurePath]:
    """Of these files, those that belong to an export, each with the export's folder."""
    found: dict[PurePath, PurePath] = {}
    for path in paths:
        if slack.DAY.fullmatch(path.name) or _has_conversations(path):
            folder = path.parent if _has_conversations(path) else path.parent.parent
            if companions := [folder / name for name in _COMPANIONS if folder / name in paths]:
                found |= dict.fromkeys([path, *companions], folder)
    return found


def used_members(name: str, archive: Archive) -> list[str]:
    """The members that hold an archive's chats and their speakers' names.

    The outermost files decide whose export it is, since any file may be among the attachments.
    """
    paths = {member: PurePosixPath(member) for member in archive.members}
    levels: dict[int, list[str]] = defaultdict(list)
    for member, path in paths.items():
        levels[len(path.parts)].append(member)
    days = [member for member, path in paths.items() if slack.DAY.fullmatch(path.name)]
    for _, members in sorted(levels.items()):
        names = {paths[member].name for member in members}
        users = [member for member in members if paths[member].name == _USERS]
        if chats := [member for member in members if _has_conversations(paths[member])]:
            return users + chats
        if days and (users or "channels.json" in names):
            return users + days
        if chats := _whatsapp_chats(name, archive, members):
            return chats
        if chats := [member for member in members if paths[member].name == "result.json"]:
            return chats
    raise FileError(f"{name} is not an export from ChatGPT, Claude, Slack, Telegram or WhatsApp")


def read(
    name: str, members: Iterable[str], text_of: Callable[[str], str], accounts: Accounts
) -> Chat:
    """Read the chats in an export's JSON files.

    One that cannot be read does not stop the others.
    """
    chat, paths = Chat(), {member: PurePosixPath(member) for member in members}
    workspace, users = slack.SlackWorkspace(chat, accounts), dict[str, str]()
    of_slack = any(slack.DAY.fullmatch(path.name) for path in paths.values())
    for member in sorted(paths, key=lambda member: (paths[member].name != _USERS, member)):
        path, place = paths[member], f"{name}/{member}"
        with chat.part(place, SkipReason.UNREADABLE):
            if path.name == _USERS and of_slack:
                workspace.add_users(place, _list_in(place, text_of(member)))
            elif path.name == _USERS:
                users |= claude.names_in(_list_in(place, text_of(member)))
            elif path.name in _COMPANIONS:
                chat.skip(SkipReason.EXTRA)
            elif slack.DAY.fullmatch(path.name):
                workspace.day(path.parent.name, place, _list_in(place, text_of(member)))
            else:
                values = values_or_errors(path.name, text_of(member))
                json_chats.read(chat, path, values, accounts, users)
    return chat


def _whatsapp_chats(name: str, archive: Archive, members: list[str]) -> list[str]:
    """The members that are WhatsApp chats.

    If one is named as the export's own chat, the other texts are its attachments, and are left out.
    """
    chats = [
        member
        for member in members
        if member.endswith(".txt")
        and whatsapp.fits(archive.read(member, whatsapp.OPENING).decode(errors="replace"))
    ]
    own = ("_chat", PurePosixPath(name).stem)
    return [member for member in chats if PurePosixPath(member).stem in own] or chats


def _has_conversations(path: PurePath) -> bool:
    return path.name.startswith("conversations") and path.suffix == ".json"


def _list_in(place: str, text: str) -> list[object]:
    return [item for value in values_in(place, text) for item in expect(list, value)]
