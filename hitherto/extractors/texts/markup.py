"""Plain text, Markdown and HTML, as blocks under their headings."""

from __future__ import annotations

import re
from html.parser import HTMLParser

from markdown_it import MarkdownIt

from hitherto.extractors.texts import front_matter
from hitherto.extractors.texts.html_elements import OpenElements
from hitherto.extractors.texts.html_tables import Cell, Table
from hitherto.extractors.texts.parts import Block, Text

_HEADING = re.compile(r"[^\n]{1,80}(?<![.!?,;:\u3002])")
_LONGEST_HEADING = 200
_LEVELS = {f"h{level}": level for level in range(1, 7)}
_BREAKS = frozenset(
    (
        "p div li dt dd pre blockquote section article header footer "
        "main aside caption figcaption hr body address summary option"
    ).split()
)
_ROW_GROUPS = ("thead", "tbody", "tfoot")


def plain(text: str) -> Text:
    """A short first line is the title. Form feeds part the pages."""
    paged = "\f" in text
    blocks = [
        Block(paragraph.strip(), page=number if paged else None)
        for number, page in enumerate(text.split("\f"), 1)
        for paragraph in re.split(r"\n\s*\n", page)
        if paragraph.strip()
    ]
    first = text.strip().partition("\n")[0].strip()
    titled = _HEADING.fullmatch(first) and (len(blocks) > 1 and blocks[0].text == first)
    return Text(first if titled else None, blocks)


def markdown(text: str) -> Text:
    """Front matter gives the title, and its other fields come first, as `name: value`."""
    fields, body = front_matter.split(text)
    found = html(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(body))
    found.title = dict(fields).get("title", found.title)
    kept = (field for field in fields if field[0] != "title" or not found.blocks)
    found.blocks = [*(Block(f"{name}: {value}") for name, value in kept), *found.blocks]
    return found


def html(text: str) -> Text:
    parser = _Blocks()
    # Some Pythons stop at a marked section that they do not know.
    parser.feed(text.replace("<![", "<!"))
    parser.close()
    return parser.text


class _Blocks(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.text = Text(None, [])
        self._elements = OpenElements(self.text.passed_over)
        self._words: list[str] = []
        self._headings: dict[int, str] = {}
        self._tables = [Table()]  # the first is for rows that are in none
        self._raised = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        self._elements.start(tag, attributes)
        table = self._tables[-1]
        self._raised |= tag == "sup"
        if tag == "table":
            self._flush() if table.row is None else self._end_cell()
            self._tables.append(Table())
        elif tag == "tr":
            self._flush()
            table.row = []
        elif tag in ("td", "th"):
            self._flush() if table.row is None else self._end_cell()
            columns, rows = (_number(attributes.get(name)) for name in ("colspan", "rowspan"))
            table.row = table.row or []
            table.row.append(Cell(tag == "th", columns, rows))
        else:
            self._break(tag)

    def handle_endtag(self, tag: str) -> None:
        unseen = self._elements.unseen
        self._elements.end(tag)
        self._raised &= tag != "sup"
        if tag in ("tr", "table"):
            self._flush()
            if tag == "table" and len(self._tables) > 1:
                self._tables.pop()
        elif (tag == "title" or tag in _LEVELS) and self._tables[-1].row is None:
            if not (unseen and self._elements.unseen):
                self._end_heading(_LEVELS.get(tag, 0))
        else:
            self._break(tag)

    def handle_data(self, data: str) -> None:
        if not self._elements.unseen:
            # An exponent, or a footnote's number, is not more digits of the number before it.
            after_digit = self._raised and "".join(self._words[-1:])[-1:].isdigit()
            self._words.append(f"^{data}" if after_digit and re.match(r"\W?\d", data) else data)

    def close(self) -> None:
        super().close()
        while self._tables:
            self._flush()
            self._tables.pop()

    def _flush(self) -> None:
        if self._tables[-1].row is None:
            text = self._taken()
        else:
            self._end_cell()
            text = self._tables[-1].end_row()
        if text:
            section = " > ".join(h for h in self._headings.values() if h != self.text.title)
            self.text.blocks.append(Block(text, section))

    def _break(self, tag: str) -> None:
        if tag in _ROW_GROUPS:
            self._flush()
            self._tables[-1].end_group()
        elif tag in _BREAKS or tag in _LEVELS or tag == "br":
            self._words.append(" ")
            if tag != "br" and self._tables[-1].row is None:
                self._flush()

    def _end_cell(self) -> None:
        text = self._taken()
        if row := self._tables[-1].row:
            row[-1].text = f"{row[-1].text} {text}".strip()

    def _end_heading(self, level: int) -> None:
        if len("".join(self._words)) > _LONGEST_HEADING:
            self._flush()
        elif heading := self._taken():
            if level <= 1 and not (self.text.title or self.text.blocks):
                self.text.title = heading
            self._headings = {n: h for n, h in self._headings.items() if n < level} | {
                level: heading
            }

    def _taken(self) -> str:
        text, self._words = " ".join("".join(self._words).split()), []
        return text


def _number(span: str | None) -> int:
    found = re.match(r"\s*(\d{1,9})", span or "")
    return int(found[1]) if found else 1
