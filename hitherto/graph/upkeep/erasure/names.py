"""Finding the names of what is erased in free text, and telling how sure a find is."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from enum import IntEnum
from functools import cached_property

from hitherto.fair_share import give_way
from hitherto.graph.upkeep.erasure.ordinary_words import is_ordinary, is_seldom_a_word
from hitherto.graph.upkeep.erasure.spellings import BETWEEN_WORDS, plain, undecorated, words_of

_SPACED = r"[0-9a-z\u00c0-\u052f]"  # the scripts that put spaces between words
_AFFIXED = range(0x590, 0xE00)  # Hebrew, Arabic and India's, which also join words to a name
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]")  # Chinese, Japanese, Korean
_RUN = re.compile(rf"{_SPACED}+|[^\W_]")
_GAP = r"""[\s\-_'"*~>]|[.+](?!\s)|%20"""
_HYPHENATION = re.compile(r"-\s*\n\s*")
_OWNED = re.compile(r"(.+)'s [a-z][a-z -]*")
_ENDINGS = 1, 2, 3  # the letters that an inflection may add
_SHORTEST_INFLECTED = 4
_AROUND = 200  # the characters on each side in which a longer name is looked for
_FEW_WORDS = 30


def owner_in(name: str) -> str | None:
    """Whose it is, if a name is only a description: "Ana" in "Ana's sister".

    The words of such a name are not parts of a name of its own.
    """
    found = _OWNED.fullmatch(plain(name))
    return found[1] if found else None


class Sureness(IntEnum):
    """How far a text names what is erased. Only what `SURELY` does is erased for it."""

    NOT = 0
    IN_PART = 1
    IN_A_LONGER_NAME = 2
    AS_A_WORD = 3
    AS_A_NAMESAKE = 4
    SURELY = 5


class _Sought:
    """A name, or one word of it, that texts are searched for."""

    def __init__(self, name: str, at_best: Sureness) -> None:
        self.words = words_of(name)
        self.at_best = at_best
        self.longer: dict[tuple[int, int], set[tuple[str, ...]]] = defaultdict(set)
        """The words round it in survivors' names, by how many come before and after."""
        self._stops = "".join({*name} & {*".,"})

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """It as whole words, however spaced. Scripts without spaces have no edges to look for."""
        gap = f"(?:{_GAP}|[ {self._stops}])*+"
        before = f"(?<!{_SPACED})" if re.match(_SPACED, self.words[0]) else ""
        after = rf"(?!{_SPACED}|'t\b)" if re.match(_SPACED, self.words[-1][-1:]) else ""
        return re.compile(before + gap.join(map(_spread, self.words)) + after, re.IGNORECASE)

    def openings(self) -> set[str]:
        """The runs of letters of which a text must have one, to have it."""
        joined = ("".join(self.words[: n + 1]) for n in range(len(self.words)))
        return {run[0] if (run := _RUN.search(text)) else "" for text in joined}

    def note_within(self, name: str) -> None:
        """Note a survivor's name, folded. Where that stands, it may not be this one that does."""
        for found in self.pattern.finditer(name):
            before, after = _RUN.findall(name[: found.start()]), _RUN.findall(name[found.end() :])
            if before or after:
                self.longer[len(before), len(after)].add((*before, *after))
            elif self.at_best == Sureness.SURELY:
                self.at_best = Sureness.AS_A_NAMESAKE

    def sureness_in(self, text: str, folded: str) -> Sureness:
        """How far a text, given both plain and folded, has it."""
        hits = list(self.pattern.finditer(folded))
        free = [hit for hit in hits if not self._in_longer(folded, hit)]
        if not free:
            is_whole = hits and self.at_best != Sureness.IN_PART
            return Sureness.IN_A_LONGER_NAME if is_whole else Sureness.NOT
        found = {words_of(hit[0]) for hit in free if not _has_affix(hit)}
        if not found:
            return Sureness.IN_PART
        if not all(is_ordinary(w) or is_seldom_a_word(w) for words in found for w in words):
            return self.at_best
        written = (BETWEEN_WORDS.split(hit[0])[::2] for hit in self.pattern.finditer(text))
        has_capitals = any(words[0][:1].isupper() and words[-1][:1].isupper() for words in written)
        if self.at_best == Sureness.IN_PART:
            return Sureness.IN_PART if has_capitals else Sureness.NOT
        is_name_if_capital = any(len(words) > 1 or is_seldom_a_word(words[0]) for words in found)
        return self.at_best if is_name_if_capital and has_capitals else Sureness.AS_A_WORD

    def _in_longer(self, folded: str, hit: re.Match[str]) -> bool:
        if not self.longer:
            return False
        before = _RUN.findall(folded[max(0, hit.start() - _AROUND) : hit.start()])
        after = _RUN.findall(folded[hit.end() : hit.end() + _AROUND])
        return any(
            (*before[len(before) - m :], *after[:n]) in names
            for (m, n), names in self.longer.items()
        )


def _spread(word: str) -> str:
    """A pattern for a word. In a script without spaces, a line may break anywhere in it."""
    return r"\s*+".join(map(re.escape, word)) if _UNSPACED.match(word) else re.escape(word)


def _has_affix(hit: re.Match[str]) -> bool:
    """Whether a hit is inside a longer word, which may be the name's own form or another word."""
    beside = hit.string[: hit.start()][-1:] + hit.string[hit.end() : hit.end() + 1]
    return any(ord(c) in _AFFIXED and unicodedata.category(c)[0] in "LM" for c in beside)


class ErasedNames:
    """Finds names in free text, however they are spaced, cased, accented or quoted.

    A name is in doubt where it is part of a survivor's longer name. The time taken grows with the
    texts and with the names, and not with their product.
    """

    def __init__(
        self, erased: Collection[str], entities: Iterable[str] = (), speakers: Collection[str] = ()
    ) -> None:
        """`entities` has the surviving entities' names, and `speakers` those of all who spoke."""
        whole = {words_of(name): _Sought(name, Sureness.SURELY) for name in erased}
        sought = dict(whole)
        parts = {word for name in erased if not owner_in(name) for word in words_of(name)}
        for word in (word for word in parts if len(word) > 1):
            sought.setdefault((word,), _Sought(word, Sureness.IN_PART))
        words = {word for words in sought for word in words if len(word) > 1 or words in whole}
        self._signs = {word[0] if _UNSPACED.match(word) else word for word in words}
        self._inflected = {word for word in parts if len(word) >= _SHORTEST_INFLECTED}
        self._by_opening: dict[str, list[_Sought]] = defaultdict(list)
        for one in sought.values():
            for opening in one.openings():
                self._by_opening[opening].append(one)
        self._others_words: set[str] = set()
        namesakes = whole.keys() & (
            words_of(name) for name in entities if self._note_survivor(name)
        )
        own = set(map(undecorated, erased))
        sole = {undecorated(name) for name in erased if words_of(name) not in namesakes}
        self.speakers = {name for name in speakers if undecorated(name) in sole}
        """Those who go by an erased name and nothing more, unless a surviving entity has it."""
        for name in speakers:
            if undecorated(name) not in own:
                self._note_survivor(name)

    def __bool__(self) -> bool:
        return bool(self._by_opening)

    def may_be_in(self, json: str) -> bool:
        """A quick test of some texts as JSON, which passes all that have a word of a name."""
        folded = plain(json).casefold()
        if len(self._signs) > _FEW_WORDS or "-\\" in folded or "- \\" in folded:
            return True
        return any(sign in folded for sign in self._signs)

    def sureness_in(self, *texts: str | None) -> Sureness:
        """The furthest that any of some texts goes in naming what is erased."""
        readings = {one for t in texts if t for one in (t, _HYPHENATION.sub("", t))}
        return max((found for one in readings for found in self._finds(one)), default=Sureness.NOT)

    def _note_survivor(self, name: str) -> bool:
        """Note a name that stays, and say whether it has a word of an erased one."""
        give_way()
        runs = _RUN.findall(folded := plain(name).casefold())
        self._others_words.update(filter(self._stems_of, runs))
        for one in (candidates := self._candidates(runs)):
            one.note_within(folded)
        return bool(candidates)

    def _finds(self, text: str) -> Iterator[Sureness]:
        text = plain(text)
        runs = {*_RUN.findall(folded := text.casefold())}
        yield from (one.sureness_in(text, folded) for one in self._candidates(runs))
        if any(map(self._may_be_inflection, runs)):
            yield Sureness.IN_PART

    def _may_be_inflection(self, word: str) -> bool:
        """Whether a word is one of a name's with an ending, and is not known as anything else."""
        stems = self._stems_of(word)
        is_unknown = bool(stems) and word not in self._others_words
        return is_unknown and not any(map(is_ordinary, (word, *stems)))

    def _stems_of(self, word: str) -> list[str]:
        """The words of names that this one is, with an ending."""
        return [word[:-n] for n in _ENDINGS if word[:-n] in self._inflected and word[-n].isalpha()]

    def _candidates(self, runs: Iterable[str]) -> set[_Sought]:
        return {one for run in {"", *runs} for one in self._by_opening.get(run, ())}
