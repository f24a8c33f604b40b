"""Plain text and HTML, as blocks under their headings."""

from __future__ import annotations

import re
from html.parser import HTMLParser

from hitherto.extractors.texts.documents.html_elements import OpenElements
from hitherto.extractors.texts.documents.html_tables import Cell, HtmlTable
from hitherto.extractors.texts.parts import Block, DocumentText, SkipReason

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


def plain(text: str) -> DocumentText:
    """Read plain text as a document, with a block for each paragraph.

    A short first line that stands alone is the title. Form feeds part the pages.
    """
    paged = "\f" in text
    blocks = [
        Block(paragraph.strip(), page=number if paged else None)
        for number, page in enumerate(text.split("\f"), 1)
        for paragraph in re.split(r"\n\s*\n", page)
        if paragraph.strip()
    ]
    first = text.strip().partition("\n")[0].strip()
    titled = _HEADING.fullmatch(first) and (len(blocks) > 1 and blocks[0].text == first)
    return DocumentText(first if titled else None, blocks)


def html(text: str, title: str | None = None) -> DocumentText:
    """Read HTML as a document. Without a `title`, its `<title>` or an opening `<h1>` gives one."""
    parser = _BlockParser(title)
    # Some Pythons stop at a marked section that they do not know.
    parser.feed(text.replace("<![", "<!"))
    parser.close()
    return parser.text


class _BlockParser(HTMLParser):
    """Collects a page's visible text as blocks, each with the headings that it stands under."""

    def __init__(self, title: str | None) -> None:
        super().__init__()
        self.text = DocumentText(title, [])
        self._elements = OpenElements(self.text.passed_over)
        self._words: list[str] = []
        self._headings: dict[int, str] = {}
        self._bare_level: int | None = None
        """The level of the last heading, while there is no text under it."""
        self._tables = [HtmlTable()]  # the first is for rows that are in none
        self._in_superscript = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        """Begin a table, a row or a cell; or end the block, if the tag starts another."""
        attributes = dict(attrs)
        self._elements.start(tag, attributes)
        table = self._tables[-1]
        self._in_superscript |= tag == "sup"
        if tag == "table":
            self._flush() if table.row is None else self._end_cell()
            self._tables.append(HtmlTable())
        elif tag == "tr":
            self._flush()
            table.row, table.row_is_hidden = [], self._elements.unseen
        elif tag in ("td", "th"):
            self._flush() if table.row is None else self._end_cell()
            columns, rows = (_number(attributes.get(name)) for name in ("colspan", "rowspan"))
            table.row = table.row or []
            table.row.append(Cell(tag == "th" or table.in_thead, columns, rows))
        else:
            self._break(tag)
            if tag in _ROW_GROUPS:
                table.in_thead = tag == "thead"

    def handle_endtag(self, tag: str) -> None:
        """End a table, a row, a heading or a block."""
        unseen = self._elements.unseen
        self._elements.end(tag)
        self._in_superscript &= tag != "sup"
        if tag in ("tr", "table"):
            self._flush()
            if tag == "table" and len(self._tables) > 1:
                self._add(self._tables.pop().unused_headings())
        elif (tag == "title" or tag in _LEVELS) and self._tables[-1].row is None:
            if not (unseen and self._elements.unseen):
                self._end_heading(_LEVELS.get(tag, 0))
        else:
            self._break(tag)

    def handle_data(self, data: str) -> None:
        """Collect text, unless it is in an element that is left out."""
        if not self._elements.unseen:
            # An exponent, or a footnote's number, is not more digits of the number before it.
            after_digit = self._in_superscript and "".join(self._words[-1:])[-1:].isdigit()
            self._words.append(f"^{data}" if after_digit and re.match(r"\W?\d", data) else data)

    def handle_comment(self, data: str) -> None:
        """Count a comment as passed over."""
        self.text.passed_over[SkipReason.COMMENT] += (
            bool(data.strip()) and not self._elements.unseen
        )

    def close(self) -> None:
        """End whatever the page left open."""
        super().close()
        while self._tables:
            self._flush()
            self._add(self._tables.pop().unused_headings())
        self._keep_bare_heading(0)

    def _flush(self) -> None:
        """End the block, or the row of a table, that is being collected."""
        if self._tables[-1].row is None:
            self._add(self._taken())
        else:
            self._end_cell()
            self._add(self._tables[-1].end_row())

    def _add(self, text: str) -> None:
        if text:
            section = " > ".join(h for h in self._headings.values() if h != self.text.title)
            self.text.blocks.append(Block(text, section))
            self._bare_level = None

    def _keep_bare_heading(self, next_level: int) -> None:
        """Make a block of a heading with nothing under it, which would be in no block's section."""
        if self._bare_level and self._bare_level >= next_level:
            self._add(self._headings.pop(self._bare_level))

    def _break(self, tag: str) -> None:
        """Part the words at a tag that breaks the text, and end the block or the group of rows."""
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
        """Take the words collected as a heading; or as a block, if they are too long for one."""
        if len("".join(self._words)) > _LONGEST_HEADING:
            self._flush()
        elif heading := self._taken():
            self._keep_bare_heading(level)
            self._bare_level = level
            if level <= 1 and not (self.text.title or self.text.blocks):
                self.text.title = heading
            self._headings = {n: h for n, h in self._headings.items() if n < level}
            self._headings[level] = heading

    def _taken(self) -> str:
        """Take the words collected so far, as one line of text."""
        text, self._words = " ".join("".join(self._words).split()), []
        return text


def _number(span: str | None) -> int:
    """The number in a `colspan` or a `rowspan`, or else 1."""
    found = re.match(r"\s*(\d{1,9})", span or "")
    return int(found[1]) if found else 1
