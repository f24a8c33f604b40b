"""Deciding when two tags are spellings of one. Tags with different numbers never are."""

from __future__ import annotations

import re
from collections.abc import Iterable

from rapidfuzz import fuzz

from hitherto.nlp.search_terms import terms

_LONGEST_TAG = 40
_MISSPELT = 90


def canonical_tag(tag: str, in_use: Iterable[str]) -> str:
    """The tag in use that this one is a spelling of; or else this one, as lower-case words."""
    words = re.findall(r"[^\W_][\w+#]*", tag.casefold().replace("_", " "))
    plain = " ".join(words)[:_LONGEST_TAG].strip()
    key = _tag_key(plain)
    digits = re.findall(r"[\d+#]+", plain)
    for known in in_use:
        if known == plain or (
            re.findall(r"[\d+#]+", known) == digits
            and key
            and fuzz.ratio(key, _tag_key(known)) >= _MISSPELT
        ):
            return known
    return plain


def _tag_key(tag: str) -> str:
    return "".join(terms(tag))
