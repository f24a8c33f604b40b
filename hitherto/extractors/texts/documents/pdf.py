"""PDF files that have text."""

from __future__ import annotations

import logging
import re
from io import BytesIO
from typing import Any

from hitherto.errors import FileError, listed
from hitherto.extractors.texts.parts import Block, DocumentText, SkipReason
from hitherto.extras import require
from hitherto.files import read_as

_WRAPPED = re.compile(r"(?<![.!?:\n])\n(?!\n)")
_BROKEN_WORD = re.compile(r"(?<=[a-z])-\n(?=[a-z])")

logging.getLogger("pypdf").addHandler(logging.NullHandler())  # else it prints what it mends


def read(name: str, data: bytes) -> DocumentText:
    """Read a PDF as a document, with its pages, and its bookmarks for sections.

    One that needs a password, or has no text at all, is refused.
    """
    pypdf = require("pypdf", "files")
    locked = FileError(f"{name} is encrypted", "save a copy with no password")
    with read_as(name, "a PDF"):
        try:
            reader = pypdf.PdfReader(BytesIO(data))
            if reader.is_encrypted and not reader.decrypt(""):
                raise locked
            pages = [page.extract_text() for page in reader.pages]
            title = reader.metadata and reader.metadata.title
            headings = _outline(reader, reader.outline)
        except pypdf.errors.DependencyError:
            raise locked from None
    blocks, section = [], ""
    for number, page in enumerate(pages, 1):
        section = headings.get(number, section)
        text = _WRAPPED.sub(" ", _BROKEN_WORD.sub("", _valid(page)))
        lines = map(str.strip, text.split("\n"))
        blocks += [Block(line, section, number) for line in lines if line]
    if not blocks:
        raise FileError(f"{name} has no text, so it is probably scanned", "run OCR on it first")
    found = DocumentText(_valid(str(title or "")).strip() or None, blocks)
    if blank := [str(number) for number, page in enumerate(pages, 1) if not page.strip()]:
        numbers = listed(blank, limit=10)
        found.notices.append(f"these pages have no text, and may be scanned: {numbers}")
        found.passed_over[SkipReason.BLANK_PAGE] = len(blank)
    return found


def _outline(reader: Any, items: list[Any]) -> dict[int, str]:
    """The last bookmark on each page that has one."""
    found: dict[int, str] = {}
    for item in items:
        if isinstance(item, list):
            found |= _outline(reader, item)
        elif (page := reader.get_destination_page_number(item)) is not None:
            found[page + 1] = _valid(str(item.title))[:200]
    return found


def _valid(text: str) -> str:
    """The text with `?` for each character that is not valid Unicode."""
    return text.encode(errors="replace").decode()
