"""Text as the terms that recall matches."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

import Stemmer

# "will" and "may" are not here: they are also a name and a month.
_STOPWORDS = frozenset(
    """a about am an and any are as at be been but by can could d did do does for from had has have
    he her him his how i if in into is it its ll m me my of on or our re s she so t than that the
    their them then there these they this those to ve was we were what when where which who whom
    whose why with would you your""".split()
)
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+)")
_ACCENTS = re.compile("[\u0300-\u036f]")


def terms(text: str) -> list[str]:
    """The words of a text, stemmed, without case, accents or stop words.

    A script with no spaces gives its characters, and each pair of them.
    """
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    found: list[str] = []
    for run, word in _TOKEN.findall(text.casefold()):
        if run:
            found += [*run, *(run[i : i + 2] for i in range(len(run) - 1))]
        elif word not in _STOPWORDS:
            found.append(_stem(word))
    return found


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    """The stem of an English word. Threads cannot share a stemmer, and a new one costs little."""
    return str(Stemmer.Stemmer("english", 0).stemWord(word))
