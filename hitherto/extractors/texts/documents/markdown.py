"""Markdown, read by way of HTML. What only looks like markup stays text."""

from __future__ import annotations

import re
from collections.abc import Iterable

from markdown_it import MarkdownIt
from markdown_it.common.html_blocks import block_names
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token

from hitherto.errors import listed
from hitherto.extractors.texts.documents import front_matter, markup
from hitherto.extractors.texts.parts import Block, DocumentText

_TAG = re.compile(r"\s*<(/?)([A-Za-z][\w-]*)")
_EMPTY_ELEMENT = re.compile(r"<(?:[bh]r|wbr)\s*/?>|<(?:img|input|source)\s.*=", re.I | re.S)
_RAW = ("script", "style", "textarea")
_JOINED_BEFORE = re.compile(r"[A-Za-z0-9/]\Z")
_JOINED_AFTER = re.compile(r"\.?[A-Za-z0-9]")


def read(text: str) -> DocumentText:
    """Read Markdown as a document. Its front matter is the first block, and may give the title."""
    matter, body = front_matter.split(text)
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = parser.parse(body)
    for token in tokens:
        if token.children:
            _keep_lone_tags(token.children)
            _keep_joined_marks(token.children)
        elif token.type == "html_block" and _is_prose(token.content):
            token.type = "code_block"
    found = markup.html(parser.renderer.render(tokens, parser.options, {}), matter.title)
    if matter.text:
        found.blocks.insert(0, Block(matter.text))
    above = text.count("\n") - body.count("\n")
    if lines := [str(above + line) for line in _overfull_rows(tokens, body)]:
        found.notices.append(
            "these lines have more cells than their table has columns, and the extra ones are "
            f"left out: {listed(lines, limit=10)}"
        )
    return found


def _keep_lone_tags(tokens: list[Token]) -> None:
    """Turn back into text a paragraph's tags that nothing closes, as in `cp <source> <target>`."""
    tags = [(t, _TAG.match(t.content)) for t in tokens if t.type == "html_inline"]
    closed = {tag[2].lower() for _, tag in tags if tag and tag[1]}
    for token, tag in tags:
        if tag and tag[2].lower() not in closed and not _EMPTY_ELEMENT.match(token.content):
            token.type = "text"


def _is_prose(block: str) -> bool:
    """Whether an HTML block starts with a placeholder, or with a tag that would hide the rest."""
    if not (tag := _TAG.match(block)) or tag[1] or _EMPTY_ELEMENT.match(block.lstrip()):
        return False
    name, is_closed = tag[2].lower(), f"</{tag[2].lower()}" in block.lower()
    return not is_closed and (name in _RAW or not (name in block_names or "=" in block))


def _keep_joined_marks(tokens: list[Token]) -> None:
    """Turn back into text the marks of `2*3*4` and `__init__.py`."""
    opened: list[int] = []
    for index, token in enumerate(tokens):
        if token.type in ("em_open", "strong_open"):
            opened.append(index)
        elif token.type in ("em_close", "strong_close"):
            start = opened.pop()
            before = _text_of(tokens[start - 1 : start] if start else [])[-1:]
            after = _text_of(tokens[index + 1 : index + 2])
            joined = _JOINED_BEFORE.match(before) or _JOINED_AFTER.match(after)
            if joined and token.markup != "**":
                for mark in (tokens[start], token):
                    mark.type, mark.content = "text", mark.markup


def _text_of(tokens: list[Token]) -> str:
    return "".join(token.content for token in tokens if token.type == "text")


def _overfull_rows(tokens: list[Token], body: str) -> Iterable[int]:
    """The numbers of the lines whose last cells Markdown drops."""
    lines, columns, start = body.split("\n"), 0, 0
    for token in tokens:
        if token.type == "tr_open" and token.map:
            columns, start = 0, token.map[0]
        elif token.type == "td_open":
            columns += 1
        elif token.type == "tr_close" and columns:
            cells = escapedSplit(lines[start].lstrip("> \t").removeprefix("|"))
            if any(cell.strip() for cell in cells[columns:]):
                yield start + 1
