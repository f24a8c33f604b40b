"""Where a sentence ends, and cutting long text there."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator

_ABBREVIATIONS = "Mr Mrs Ms Dr St Jr Sr Prof Gen Lt Col Capt Sgt Rev Sen Gov Mt vs".split()
SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)"
    + "".join(rf"(?<!\b{word}\.)" for word in _ABBREVIATIONS)
    + r"(?!(?<=\bNo\.) \d)\s+|(?<=[\u3002\uff01\uff1f])|\n+"
)


def pieces(text: str, size: int, longest: int = 0) -> Iterator[str]:
    """Cut a text into pieces of whole sentences, as many as fit in `size` characters.

    A sentence that is too long by itself is a piece of its own, and is cut unless `longest` allows
    it.
    """
    start = end = 0
    longest = max(size, longest)
    for stop in (*(found.end() for found in SENTENCE_END.finditer(text)), len(text)):
        if stop - start > size and end > start:
            yield from _fitted(text[start:end], longest)
            start = end
        end = stop
    yield from _fitted(text[start:], longest)


def _fitted(text: str, size: int) -> list[str]:
    """The stripped text, cut between words where it is longer than `size`."""
    text = text.strip()
    if len(text) <= size:
        return [text] if text else []
    blocks = (text[start : start + 20 * size] for start in range(0, len(text), 20 * size))
    return [line for block in blocks for line in textwrap.wrap(block, size, break_on_hyphens=False)]
