"""Matching typed words, whatever their case, accents, punctuation and order."""

from __future__ import annotations

import re
import unicodedata

from anyascii import anyascii

_ACCENTED = re.compile("[\u00c0-\u024f\u1e00-\u1eff]")
_SEPARATORS = re.compile(r"[\s!-/:-@\[-`{-~\u2010-\u2027\u3001\u3002\u30fb]+")


def search_key(text: str) -> str:
    """Text as it is searched: plain lower-case words, each after one space."""
    if not text.isascii():
        text = _ACCENTED.sub(
            lambda letter: anyascii(letter[0]), unicodedata.normalize("NFKC", text)
        )
    return _SEPARATORS.sub(" ", f" {text.casefold()}").rstrip()


def has_words(key: str, words: list[str]) -> bool:
    """Whether each word is somewhere in a key. Japanese, for one, has no spaces to go by."""
    return all(word in key for word in words)
