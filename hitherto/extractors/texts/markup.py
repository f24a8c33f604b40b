"""Plain text, Markdown and HTML, as blocks under their headings."""

from __future__ import annotations

import re
from html.parser import HTMLParser

from markdown_it import MarkdownIt

from hitherto.extractors.texts.parts import Block, Text

_FRONT_MATTER = re.compile(r"\A---\n((?:[\w-]+:.*\n|[ -].*\n)+?)---\n")
_HEADING = re.compile(r"[^\n]{1,80}(?<![.!?,;:\u3002])")
_LONGEST_HEADING = 200
_LEVELS = {f"h{level}": level for level in range(1, 7)}
_UNSEEN = frozenset(["script", "style", "nav", "template", "noscript", "svg"])
_BREAKS = frozenset(
    (
        "p div li dt dd pre blockquote section article header footer "
        "main aside caption figcaption hr body"
    ).split()
)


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
    front = _FRONT_MATTER.match(text)
    title = front and re.search(r"^title: *(.+)", front[1], re.MULTILINE)
    found = html(
        MarkdownIt("commonmark").enable("table").render(text[front.end() if front else 0 :])
    )
    return found._replace(title=title[1].strip("\"' ")) if title else found


def html(text: str) -> Text:
    parser = _Blocks()
    # Some Pythons stop at a marked section that they do not know.
    parser.feed(text.replace("<![", "<!"))
    parser.close()
    parser.flush()
    return Text(parser.title, parser.blocks)


class _Blocks(HTMLParser):
    """A table's row becomes `Column: cell; Column: cell`, so that it can be read by itself."""

    def __init__(self) -> None:
        super().__init__()
        self.title: str | None = None
        self.blocks: list[Block] = []
        self._words: list[str] = []
        self._headings: dict[int, str] = {}
        self._unseen = 0
        self._columns: list[str] = []
        self._row: list[str] | None = None
        self._all_headers = True

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in _UNSEEN:
            self._unseen += 1
        elif tag in ("tr", "table"):
            self.flush()
            self._row, self._all_headers = [] if tag == "tr" else None, True
            self._columns *= tag == "tr"
        elif tag in ("td", "th") and self._row is not None:
            self._end_cell()
            self._row.append("")
            self._all_headers &= tag == "th"
        else:
            self._break(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in _UNSEEN:
            self._unseen = max(0, self._unseen - 1)
        elif tag in ("tr", "table"):
            self.flush()
        elif (tag == "title" or tag in _LEVELS) and self._row is None and not self._unseen:
            self._end_heading(_LEVELS.get(tag, 0))
        else:
            self._break(tag)

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self._words.append(data)

    def flush(self) -> None:
        if self._row is None:
            text = self._taken()
        else:
            self._end_cell()
            row, self._row = self._row, None
            if self._all_headers and not self._columns:
                self._columns = row
                return
            names = [*self._columns, *[""] * len(row)]
            text = "; ".join(
                f"{n}: {cell}" if n else cell for n, cell in zip(names, row, strict=False) if cell
            )
        if text:
            section = " > ".join(h for h in self._headings.values() if h != self.title)
            self.blocks.append(Block(text, section))

    def _break(self, tag: str) -> None:
        if tag in _BREAKS or tag in _LEVELS or tag == "br":
            self._words.append(" ")
            if tag != "br" and self._row is None:
                self.flush()

    def _end_cell(self) -> None:
        text = self._taken()
        if self._row:
            self._row[-1] = text

    def _end_heading(self, level: int) -> None:
        if len("".join(self._words)) > _LONGEST_HEADING:
            self.flush()
        elif heading := self._taken():
            self.title = self.title or (heading if level <= 1 and not self.blocks else None)
            self._headings = {n: h for n, h in self._headings.items() if n < level} | {
                level: heading
            }

    def _taken(self) -> str:
        text, self._words = " ".join("".join(self._words).split()), []
        return text
