"""Blocks into chunks, which follow sections, paragraphs and sentences."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby

from hitherto.extractors.texts.parts import Block
from hitherto.nlp.sentences import pieces

_SIZE = 1000
_PER_PAGE = 6  # where a file has no pages of its own


def chunked(blocks: Iterable[Block]) -> Iterator[Block]:
    """Join and cut blocks into chunks of whole sentences, of at most `_SIZE` characters.

    No chunk spans two sections or pages. Where the file has no pages, every six chunks count as
    one.
    """
    number = 0
    for (section, page), run in groupby(blocks, key=lambda block: (block.section, block.page)):
        for text in pieces("\n".join(block.text for block in run), _SIZE):
            yield Block(text, section, page or number // _PER_PAGE + 1)
            number += 1
