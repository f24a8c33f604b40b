"""Telling what kind of text a file is, and reading it."""

from __future__ import annotations

import os
import zipfile
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path, PurePath, PurePosixPath

from hitherto.errors import FileError, InvalidError, LimitError
from hitherto.extractors.texts import json_chats, markup, pdf, slack, whatsapp
from hitherto.extractors.texts.parts import Chat, Text
from hitherto.files import File, decode, path_of, read_bytes

MAX_BYTES = 2**28

_MARKDOWN, _HTML = (".md", ".markdown"), (".html", ".htm", ".xhtml")
_JSON = (".json", ".jsonl", ".ndjson")
_IN_FOLDERS = (".txt", ".pdf", ".zip", *_MARKDOWN, *_HTML, *_JSON)
_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet")


def files_in(given: Iterable[object]) -> Iterator[Path]:
    """A folder stands for the chats and documents under it."""
    for one in given:
        if not isinstance(one, str | os.PathLike):
            raise InvalidError(f"a file to ingest is a path, not {type(one).__name__}")
        elif os.path.isdir(path := Path(one).expanduser()):  # noqa: PTH112  (it never raises)
            inside = (p for p in sorted(path.rglob("*")) if p.suffix.lower() in _IN_FOLDERS)
            yield from (
                p for p in inside if not any(n[0] == "." for n in p.relative_to(path).parts)
            )
        else:
            yield path


def read(file: File, encoding: str | None, dayfirst: bool | None) -> Chat | Text:
    path, data = path_of(file), read_bytes(file)
    name, suffix = path.name, path.suffix.lower()
    _check_size(name, len(data))
    if suffix in _TABLES:
        raise FileError(f"{name} is a table", "load it with `import`")
    if suffix == ".pdf":
        return pdf.read(name, data)
    if suffix == ".zip":
        return _archive(path, _members(name, data), dayfirst)
    text = decode(name, data, encoding).replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        raise FileError(f"{name} is not text", "if it is UTF-16, give `--encoding utf-16`")
    if suffix in _JSON:
        return json_chats.read(path, text)
    if suffix in _HTML:
        return markup.html(text)
    if suffix in _MARKDOWN:
        return markup.markdown(text)
    if whatsapp.fits(text):
        return whatsapp.read(path.parent.name if name == "_chat.txt" else name, text, dayfirst)
    return markup.plain(text)


def _archive(path: PurePath, members: dict[str, str], dayfirst: bool | None) -> Chat:
    names = {PurePosixPath(member).name: member for member in members}
    if "channels.json" in names or "users.json" in names:
        return slack.archive(path.name, members)
    if parts := [name for name in names if name.startswith("conversations")]:
        return [m for name in parts for m in json_chats.read(path / name, members[names[name]])]
    for text in filter(whatsapp.fits, members.values()):
        return whatsapp.read(path.name, text, dayfirst)
    raise FileError(f"{path.name} is not an export from Slack, ChatGPT or WhatsApp")


def _members(name: str, data: bytes) -> dict[str, str]:
    try:
        with zipfile.ZipFile(BytesIO(data)) as archive:
            wanted = [
                member
                for member in archive.infolist()
                if member.filename.endswith((".json", ".txt")) and "__MACOSX" not in member.filename
            ]
            _check_size(name, sum(member.file_size for member in wanted))
            found = {member.filename: archive.read(member) for member in wanted}
    except LimitError:
        raise
    except Exception as error:  # damage shows as any of a dozen errors
        raise FileError(f"{name} cannot be read as a zip archive: {error}") from None
    return {member: decode(f"{name}/{member}", found[member]) for member in sorted(found)}


def _check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise LimitError(f"{name} holds more than the limit of {MAX_BYTES >> 20} MiB", "split it")
