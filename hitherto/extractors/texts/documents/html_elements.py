"""Which elements of an HTML page are open, and whether their text is part of what it says."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping

from hitherto.extractors.texts.parts import SkipReason

_NO_PROSE = frozenset(["script", "style", "template", "noscript", "svg"])
_STRUCK = frozenset(["del", "s", "strike"])
_MEDIA = frozenset(["img", "video", "audio"])
_VOID = frozenset("area base br col embed hr img input link meta source track wbr".split())
_STRUCK_STYLE = re.compile(r"text-decoration[\w-]*\s*:[^;:]*line-through", re.IGNORECASE)
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_CELLS = ("td", "th")
# The end tags of these may be left out: each start tag ends those that are listed for it.
_ENDS = {
    **dict.fromkeys("p div ul ol dl table pre blockquote h1 h2 h3 h4 h5 h6".split(), ("p",)),
    **dict.fromkeys(("dt", "dd"), ("dt", "dd", "p")),
    **dict.fromkeys(_CELLS, (*_CELLS, "p")),
    "li": ("li", "p"),
    "tr": ("tr", *_CELLS, "p"),
}
_INLINE = frozenset("a b i u em strong span font small code ins".split()) | _STRUCK
_NEAREST = 20  # open elements, among which one that was left open is looked for


class OpenElements:
    """The stack of elements that are open at a point of a page. It counts what is passed over."""

    def __init__(self, passed_over: Counter[SkipReason]) -> None:
        self._passed_over = passed_over
        self._stack: list[str] = []
        self._counts: Counter[str] = Counter()
        self._unseen_from: int | None = None

    @property
    def unseen(self) -> bool:
        """Whether text at this point is left out: it is hidden, struck out, a menu or not prose."""
        return self._unseen_from is not None

    def start(self, tag: str, attributes: Mapping[str, str | None]) -> None:
        """Open an element, after ending those whose end tags it implies."""
        ended = _ENDS.get(tag, ())
        for inner in reversed(self._stack[-_NEAREST:] if ended else []):
            if inner in ended:
                self.end(inner)
            elif inner not in _INLINE:
                break
        if not self.unseen:
            self._passed_over[SkipReason.MEDIA] += tag in _MEDIA
        if tag in _VOID:
            return
        if not self.unseen and ((cause := _cause(tag, attributes)) or tag in _NO_PROSE):
            self._unseen_from = len(self._stack)
            self._passed_over.update([cause] if cause else [])
        self._stack.append(tag)
        self._counts[tag] += 1

    def end(self, tag: str) -> None:
        """Close an element, and all that was left open inside it. A stray end tag does nothing."""
        inner = None
        while self._counts[tag] and inner != tag:
            self._counts[inner := self._stack.pop()] -= 1
        if self._unseen_from is not None and len(self._stack) <= self._unseen_from:
            self._unseen_from = None


def _cause(tag: str, attributes: Mapping[str, str | None]) -> SkipReason | None:
    """Why an element's text is passed over, if it is struck out, hidden or a menu."""
    style = attributes.get("style") or ""
    if tag in _STRUCK or _STRUCK_STYLE.search(style):
        return SkipReason.STRUCK
    hidden = attributes.get("hidden", "until-found") != "until-found" or _HIDDEN_STYLE.search(style)
    # A whole page is hidden only until its scripts have run.
    return SkipReason.UNSEEN if tag == "nav" or (hidden and tag not in ("html", "body")) else None
