"""Why two names of things may mean two things, although their words pair off."""

from __future__ import annotations

from collections.abc import Callable

from hitherto.extractors.names.alignment import (
    PREPOSITIONS,
    Alignment,
    Pair,
    PairKind,
    Word,
    WordPosition,
)
from hitherto.extractors.names.parsing import Name
from hitherto.nlp.spelling import is_chemical, is_omission, is_swap, is_vowel_change, sound_alike

_LONG_WORD = 8
_MANY_NAMES = 500  # among fewer, that no other "Supreme Court" is known says nothing
_COMMON = 0.2  # the weight of a word that is in 14 of 3,000 names
_STOCK = 0.03  # of one that is in 110, such as "Hospital" in a list of hospitals
_RARE = 0.5  # of one that is in 4
_CONTRASTIVE = frozenset(
    "north south east west northern southern eastern western new old upper lower".split()
)
_PEOPLE = frozenset("women womens men mens youth".split())


def disagree(alignment: Alignment) -> str | None:
    """Returns a reason if each name has a telling word that the other lacks."""
    sides = [[w for w in side if not w.small] for side in (alignment.left, alignment.right)]
    if not all(sides):
        return None
    lone = len(alignment.main_pairs) < 2
    tests: tuple[Callable[[Word], bool], ...] = (
        lambda word: word.weight > _RARE and not word.in_qualifier,
        lambda word: word.weight > _RARE and word.in_qualifier,
        lambda word: word.capitals and len(word.text) > 2,
        lambda word: word.position is WordPosition.FIRST,
        lambda word: lone and word.position is WordPosition.LAST and word.weight > _STOCK,
    )
    differ = any(all(any(map(test, side)) for side in sides) for test in tests)
    return "each has a word of its own" if differ else None


def doubt_about(a: Name, b: Name, alignment: Alignment, names: int) -> str | None:
    """Returns a reason not to accept the match, if there is one. `names` is how many are known."""
    agreeing = sum(
        pair.kind in (PairKind.SAME, PairKind.SPACING)
        and (len(pair.left[0].text) > 1 or pair.left[0].text.isdigit())
        for pair in alignment.main_pairs
    )
    for pair in alignment.pairs:
        if pair.kind is PairKind.ACRONYM and not _is_telling(pair, agreeing, alignment.unpaired):
            return "only initials agree"
        if pair.kind in (PairKind.SPELLING, PairKind.SLIP) and not _is_one_word(pair, agreeing):
            return "perhaps another word"
    if _reordered(a, b, alignment):
        return "in another order"
    if _singled_out(alignment.left) or _singled_out(alignment.right):
        return "perhaps one of a set"
    if a.parts != b.parts and not all(
        word.in_qualifier or word.small for word in alignment.unpaired
    ):
        return "perhaps a part of it"
    if _is_named_after(alignment):
        return "perhaps only named after it"
    if names < _MANY_NAMES and _is_narrowed(alignment):
        return "perhaps one of its kind"
    return None


def _is_one_word(pair: Pair, agreeing: int) -> bool:
    """Whether two spellings are one word, given how many other words of the names agree.

    With nothing beside it, a slip cannot be told from another name: Lowe's and Loews. The first
    word is usually the one that names a thing, so a slip there needs a long word.
    """
    [a], [b] = pair.left, pair.right
    long = max(len(a.text), len(b.text)) >= _LONG_WORD
    if a.capitals and b.capitals:
        return False
    if pair.kind is PairKind.SPELLING:
        adjective = not sound_alike(a.text, b.text) and "s" not in (a.text[-1], b.text[-1])
        return agreeing > 0 or (long and not adjective)
    swap = is_swap(a.text, b.text)
    if not agreeing or (not swap and (is_chemical(a.text) or is_chemical(b.text))):
        return False
    if swap or is_omission(a.text, b.text):
        return long or WordPosition.FIRST not in (a.position, b.position)
    return (agreeing > 1 or len(a.text) > _LONG_WORD) and is_vowel_change(a.text, b.text)


def _is_telling(pair: Pair, agreeing: int, unpaired: list[Word]) -> bool:
    """Whether initials are enough. Two letters fit too many names, even with "Group" after them."""
    letters = min(pair.left, pair.right, key=len)[0]
    if len(letters.text) < 3:
        return agreeing > 1 or (agreeing > 0 and letters.position is not WordPosition.FIRST)
    return agreeing > 0 or all(
        word.in_qualifier or (word.small and not word.capitals) for word in unpaired
    )


def _reordered(a: Name, b: Name, alignment: Alignment) -> bool:
    """Whether the words' order differs in a way that may matter.

    It always may in "London to Paris" or "London-Paris", unless the other name shows that the
    hyphen is inside one word. Elsewhere, a comma or "of" turns a name round ("Bank of Avon"), and
    the common words of a longer name move freely ("Hospital Kiang Wu").
    """
    words = [(left[0], right[0]) for left, right, _ in alignment.main_pairs]
    words = [(one, other) for one, other in words if not (one.in_qualifier or other.in_qualifier)]
    if _in_order(words):
        return False
    joined = any(pair.kind is PairKind.SPACING for pair in alignment.main_pairs)
    if (a.directed and b.directed) or ((a.directed or b.directed) and not joined):
        return True
    if a.inverted != b.inverted or any(word.text in PREPOSITIONS for word in alignment.unpaired):
        return False
    telling = [(one, other) for one, other in words if one.weight > _COMMON or one.capitals]
    return max(len(a.words), len(b.words)) < 3 or not _in_order(telling)


def _in_order(words: list[tuple[Word, Word]]) -> bool:
    places = [right for _, right in sorted((one.index, other.index) for one, other in words)]
    return places == sorted(places)


def _singled_out(unpaired: list[Word]) -> bool:
    """Whether one name adds a word such as "West". The qualifier "(New York)" is only a place."""
    return any(
        word.text in _PEOPLE
        or (word.text in _CONTRASTIVE and (not word.in_qualifier or word is unpaired[-1]))
        for word in unpaired
    )


def _is_named_after(alignment: Alignment) -> bool:
    """Whether one name is a single word, and the other "University of" that word."""
    if len(alignment.main_pairs) != 1 or alignment.right:
        return False
    shared = alignment.main_pairs[0].left[0]
    return any(word.text == "of" and word.index < shared.index for word in alignment.left)


def _is_narrowed(alignment: Alignment) -> bool:
    """Whether one name is all of the other, and says which: "Vice Admiral", "Crown of Italy"."""
    sides = [
        [word for word in side if not word.in_qualifier]
        for side in (alignment.left, alignment.right)
    ]
    if all(sides) or not alignment.main_pairs:
        return False
    paired = (pair.left if sides[0] else pair.right for pair in alignment.main_pairs)
    last = max(word.index for words in paired for word in words)
    added = sides[0] or sides[1]
    if any(word.index < last and not word.small for word in added):
        return True
    after = [word.text for word in added if word.index > last]
    return len(after) > 1 and after[0] in ("of", "in")
