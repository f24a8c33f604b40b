"""Telling what kind of text a file is, and reading it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import NamedTuple

from hitherto.errors import Error, FileError, quoted
from hitherto.extractors.texts import archives
from hitherto.extractors.texts.chats import exports, json_chats, whatsapp
from hitherto.extractors.texts.chats.accounts import Accounts
from hitherto.extractors.texts.chats.json_values import values_or_errors
from hitherto.extractors.texts.chats.whatsapp_times import unknown_time
from hitherto.extractors.texts.documents import markdown, markup, pdf
from hitherto.extractors.texts.memories import json_memories
from hitherto.extractors.texts.parts import Chat, DocumentText, SkipReason
from hitherto.files import File, Upload, decode, path_of, read_bytes

_MARKDOWN, _HTML = (".md", ".markdown"), (".html", ".htm", ".xhtml")
_JSON = (".json", ".jsonl", ".ndjson")
_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet")

IN_FOLDERS = (".txt", ".pdf", ".zip", *_MARKDOWN, *_HTML, *_JSON)
"""The kinds of file that are read without being named."""


class FileReader(NamedTuple):
    """Reads files as chats or documents, with the options of one ingest."""

    encoding: str | None
    dayfirst: bool | None
    accounts: Accounts

    def read(self, file: File) -> Chat | DocumentText:
        """Read a file as a chat or a document, according to its suffix.

        Any unknown suffix is plain text, which is a chat if it has WhatsApp's lines. A table is
        refused. What another memory system has exported is a chat of the class `Memories`.
        """
        path = path_of(file)
        name, suffix = path.name, path.suffix.lower()
        if suffix in _TABLES:
            raise FileError(f"{name} is a table", "load it with `import`")
        if suffix == ".zip":
            return self._zipped(file)
        if not (data := _bytes(file)):
            return DocumentText(None, [])
        if suffix == ".pdf":
            return pdf.read(name, data)
        text = _text(name, data, self.encoding)
        if suffix in _JSON:
            values = values_or_errors(name, text)
            if memories := json_memories.read(name, values, self.accounts):
                return memories
            json_chats.read(chat := Chat(), path, values, self.accounts, {})
            return chat
        if suffix in _HTML:
            return markup.html(text)
        if suffix in _MARKDOWN:
            return markdown.read(text)
        if whatsapp.fits(text):
            name = path.parent.name if name == "_chat.txt" else name
            whatsapp.read(chat := Chat(), name, text, self.dayfirst)
            return chat
        found = markup.plain(text)
        if time := unknown_time(text):
            found.notices.append(f"it is read as a document, as {quoted(time)} is no known time")
        return found

    def read_unzipped(self, folder: PurePath, files: Sequence[File]) -> Chat:
        """Read the files of an export that has been unpacked into a folder."""
        members = {path_of(file).relative_to(folder).as_posix(): file for file in files}

        def text_of(member: str) -> str:
            return _text(f"{folder.name}/{member}", _bytes(members[member]), self.encoding)

        return exports.read(folder.name, members, text_of, self.accounts)

    def _zipped(self, file: File) -> Chat:
        """Read the chats of a zipped export. Its other members are only counted."""
        name = path_of(file).name
        with archives.opened(file) as archive:

            def text_of(member: str) -> str:
                return _text(f"{name}/{member}", archive.read(member), None)

            archive.check_size(used := exports.used_members(name, archive))
            if used[0].endswith(".txt"):
                chat = Chat()
                for member in used:
                    own = name if len(used) == 1 else f"{name}/{member}"
                    with chat.part(own, SkipReason.UNREADABLE):
                        whatsapp.read(chat, own, text_of(member), self.dayfirst)
            else:
                chat = exports.read(name, used, text_of, self.accounts)
            chat.skip(SkipReason.EXTRA, len(archive.members) - len(used))
        return chat


def for_sending(file: File) -> File:
    """The file as another process needs it: in a zip, all members that are not read are emptied."""
    if not isinstance(file, Path) or file.suffix.lower() != ".zip":
        return file
    with suppress(Error), archives.opened(file) as archive:  # the other side says what is wrong
        return Upload(str(file), archive.reduced_to({*exports.used_members(file.name, archive)}))
    return file


def _bytes(file: File) -> bytes:
    data = read_bytes(file)
    archives.check_size(path_of(file).name, len(data))
    return data


def _text(name: str, data: bytes, encoding: str | None) -> str:
    """Decode a file's bytes, with every line ending as a line feed. Binary data is refused."""
    text = decode(name, data, encoding).replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        raise FileError(f"{name} is not text", "if it is UTF-16, give `--encoding utf-16`")
    return text
