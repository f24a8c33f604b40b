"""Text that is ~struck out~, as Slack and WhatsApp write it."""

from __future__ import annotations

import re

from hitherto.extractors.texts.parts import Chat, SkipReason

_STRUCK_OR_CODE = re.compile(
    r"(```.*?```|`[^`\n]*`)|(?<![^\s(])~(?![\s/])[^~\n]+(?<!\s)~(?![\w~]) ?", re.S
)


def without_struck(chat: Chat, text: str) -> str:
    """The text without its struck-out passages, which are counted. Tildes in code are kept."""

    def kept(found: re.Match[str]) -> str:
        chat.skip(SkipReason.STRUCK, not found[1])
        return found[1] or ""

    return _STRUCK_OR_CODE.sub(kept, text) if "~" in text else text
