"""WhatsApp's exports: lines of a time, a speaker and a text, among lines that the app wrote."""

from __future__ import annotations

import re
from datetime import datetime

from hitherto.errors import FileError, listed
from hitherto.extractors.texts.chats.tildes import without_struck
from hitherto.extractors.texts.chats.whatsapp_times import MARKS, MessageHead, heads_in, times_of
from hitherto.extractors.texts.parts import Chat, SkipReason

OPENING = 10_000
"""The characters that tell whether a text is a chat."""

_SAID = re.compile(
    r'(?:~\s)?((?:[^:\n"\u201c]|["\u201c][^:\n"\u201c\u201d]*["\u201d]){1,100}):\s?(.*)', re.DOTALL
)
_DELETED = re.compile(
    r"""(This\ message\ was\ deleted | You\ deleted\ this\ message
    | Diese\ Nachricht\ wurde\ gelöscht | Du\ hast\ diese\ Nachricht\ gelöscht
    | Se\ eliminó\ este\ mensaje | Eliminaste\ este\ mensaje
    | Ce\ message\ a\ été\ supprimé | Vous\ avez\ supprimé\ ce\ message
    | Mensagem\ apagada | Es[st]a\ mensagem\ foi\ apagada | Questo\ messaggio\ è\ stato\ eliminato
    | Dit\ bericht\ is\ verwijderd | Это\ сообщение\ было\ удалено | Bu\ mesaj\ silindi
    | このメッセージは削除されました | 此訊息已刪除 | 삭제된\ 메시지입니다
    | تم\ حذف\ هذه\ الرسالة)\.?""",
    re.VERBOSE,
)
# A placeholder is on the first line, above any caption; or, from an iPhone, behind the caption.
_MEDIA = re.compile(
    r"\A(?:<[^<>]*>|[^\n]{1,200}\.\w{2,5} \(file attached\)|\S+-WA\d+\.\w+ \(.*\))$", re.M
)
_IPHONE_MEDIA = re.compile(r"[\u200e\u200f][^\u200e\u200f\n]*\Z")
_EDITED = re.compile(r"(?:\u200e?<This message was edited>|\u200e<[^<>:]*>)\Z")
_JOIN = re.compile(r"\b(?:added|joined|left|removed)\b")
_SYSTEM = re.compile(r"\b(?:end-to-end|calls?|created|changed|admin|is a contact|pinned|turned o)")


def fits(text: str) -> bool:
    """Whether a text is a WhatsApp chat.

    It is if a time heads one of its first three lines, and some time in its opening is followed by
    a speaker.
    """
    heads = list(heads_in(text[:OPENING]))
    early = heads and len(text[: heads[0].found.start()].strip().splitlines()) <= 2
    return bool(early) and any(
        _SAID.match(text, head.found.end(), head.found.end() + 1000) for head in heads
    )


def read(chat: Chat, name: str, text: str, dayfirst: bool | None) -> None:
    """Add the messages of an exported text to the chat.

    Lines that the app wrote are only counted.
    """
    chat_lines = _ChatLines(chat, name, text)
    chat.without_id.add(name)
    for index, at in enumerate(times_of(name, chat_lines.heads, dayfirst)):
        with chat.part(f"{name}, line {chat_lines.heads[index].line}"):
            chat_lines.add(index, at)
    if lines := listed(map(str, chat_lines.unsure), limit=10):
        chat.notices.append(f"these lines are taken for WhatsApp's own, and left out: {lines}")


class _ChatLines:
    """The text of a chat, cut at the head of each message."""

    def __init__(self, chat: Chat, name: str, text: str) -> None:
        self._chat, self._name, self._text = chat, name, text
        self.heads = list(heads_in(text))
        self.unsure: list[int] = []
        self._starts = [*(head.found.start() for head in self.heads), len(text)]
        self._chat.skip(SkipReason.PREAMBLE, len(text[: self._starts[0]].strip().splitlines()))
        # The chat goes by its file's name, which is another once it is zipped or unzipped.
        stem = re.sub(r"\.(?:txt|zip)$", "", name)
        self._names = [stem + suffix for suffix in ("", ".txt", ".zip")]

    def add(self, index: int, at: datetime | None) -> None:
        """Add the message with this index to the chat, or count it if it has nobody's words."""
        head = self.heads[index]
        if at is None:
            raise FileError(f"{head} is not a time that exists")
        whole = self._text[head.found.end() : self._starts[index + 1]].strip()
        if not (said := _SAID.fullmatch(whole)):
            self._chat.skip(self._cause(head, whole))
        elif text := self._spoken(head, said[2]):
            speaker = said[1].strip(f" {MARKS}").removeprefix("~").strip()
            fields = {"text": text, "speaker": speaker or said[1], "at": at}
            variants = (fields, self._as_first_stored(index, said))
            self._chat.add(
                fields | {"conversation": self._name},
                formerly=[one | {"conversation": n} for one in variants for n in self._names],
            )

    def _spoken(self, head: MessageHead, body: str) -> str:
        """What the speaker wrote, which may be nothing.

        Media, deletions and the like are counted.
        """
        body = _EDITED.sub("", body).rstrip() or body
        iphone, text = "]" in head.found[0], body.strip(MARKS)
        if _DELETED.fullmatch(text):
            self._chat.skip(SkipReason.DELETED)
            return ""
        text, media = _MEDIA.subn("", text)
        if iphone and not media and head.found[0].startswith("\u200e"):
            text, media = _IPHONE_MEDIA.subn("", body)
        if media:
            self._chat.skip(SkipReason.MEDIA)
            text = text.strip(f" \n{MARKS}")
        elif iphone and body.startswith("\u200e"):  # how an iPhone marks what the app wrote
            self._chat.skip(self._cause(head, text))
            return ""
        elif not text.strip():
            self._chat.skip(SkipReason.EMPTY)
        text = without_struck(self._chat, text)
        return text if text.strip() else ""

    def _cause(self, head: MessageHead, text: str) -> SkipReason:
        """Why a line that no speaker wrote is passed over.

        One in unknown words is noted as `unsure`.
        """
        if text.endswith("omitted"):
            return SkipReason.MEDIA
        if _JOIN.search(text):
            return SkipReason.JOIN
        if not _SYSTEM.search(text):
            self.unsure.append(head.line)
        return SkipReason.SYSTEM

    def _as_first_stored(self, index: int, said: re.Match[str]) -> dict[str, object]:
        """The text and the speaker as the first release stored them. It kept placeholders and
        marks, and took a line that starts with a byte-order mark for more of the text.
        """
        text, head = self._text, self.heads[index]
        end = index + 1
        if not text.startswith("\ufeff", head.found.start()):
            while text.startswith("\ufeff", self._starts[end]):
                end += 1
        body = text[head.found.end() : self._starts[end]].strip()[said.start(2) :]
        before, edited, _ = body.rpartition("<This message was edited>")
        if edited and body.endswith(edited):
            body = before.removesuffix("\u200e").rstrip()
        return {"text": body, "speaker": said[1].strip(" \u200e\u202a\u202c")}
