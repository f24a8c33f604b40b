"""How alike the names of two things are: the weight of the words that they share, against the rest.

A word that only one name has counts against them. Where each has a word that the other lacks,
they disagree, and that counts for much more.
"""

from __future__ import annotations

from hitherto.extractors.names.alignment import (
    SMALL_WORDS,
    Alignment,
    PairKind,
    Word,
    WordPosition,
    aligned,
)
from hitherto.extractors.names.frequencies import WordFrequencies
from hitherto.extractors.names.legal_forms import LEGAL_FORMS
from hitherto.extractors.names.likeness import DOUBTED, UNLIKE, Likeness
from hitherto.extractors.names.lookalikes import disagree, doubt_about
from hitherto.extractors.names.parsing import Name

_SMALL = 0.1  # the weight of "the" or "of"
_QUALIFIER = 0.12  # the share of its weight that a word adds when both names have it in brackets
_FLOOR = 0.05  # even the commonest word costs something when one name lacks it
_OMITTED = 0.3  # a mention often leaves out the qualifier of a known name
_UNIQUE = 0.7  # scales the cost when no other name has the shared words
_SHARED = 2.0  # and when another has
_LINKS = SMALL_WORDS - {"and"}
_ALONE = {
    WordPosition.FIRST: 0.35,
    WordPosition.INNER: 0.35,
    WordPosition.LAST: 0.5,
    WordPosition.OF: 0.15,
    WordPosition.QUALIFIER: 0.06,
}
"""The share of its weight that a word costs when the other name lacks it."""
_WORTH = {
    PairKind.SAME: 1,
    PairKind.SPACING: 1,
    PairKind.SPELLING: 0.96,
    PairKind.SLIP: 0.93,
    PairKind.ACRONYM: 0.92,
}


def compare_things(
    mention: Name, words: list[Word], known: Name, frequencies: WordFrequencies
) -> Likeness:
    """Scores a known name as what a mention means, given the mention's `weighed` words.

    The two names are not interchangeable.
    """
    alignment = aligned(words, weighed(known, frequencies))
    if not alignment.pairs:
        return UNLIKE
    shared = sum(
        max(sum(word.weight for word in side) for side in (pair.left, pair.right))
        * (_QUALIFIER if pair.in_qualifier else 1)
        for pair in alignment.pairs
    )
    if shared < min(sum(w.weight for w in side) for side in (alignment.left, alignment.right)) / 2:
        return UNLIKE
    kinds = dict.fromkeys(pair.kind for pair in alignment.pairs)
    score = shared / (shared + _cost(alignment, known, frequencies))
    score *= min(_WORTH[kind] for kind in kinds)
    reasons: list[str] = [*kinds]
    if unpaired := " ".join(word.text for word in alignment.unpaired):
        reasons.append(f"but for: {unpaired}")
    conflict = disagree(alignment)
    size = frequencies.size
    if score > 0.5 and (doubt := conflict or doubt_about(mention, known, alignment, size)):
        score *= DOUBTED
        reasons.append(doubt)
    return Likeness(score, ", ".join(reasons), bool(conflict))


def _cost(alignment: Alignment, known: Name, frequencies: WordFrequencies) -> float:
    """Returns the weight against a match, from the words that are in no pair.

    They cost more where other names have the shared words too: beside "Red milk snake", the
    first word of "Black milk snake" matters. They cost less where, of many names, no other has.
    """
    if not alignment.unpaired:
        return 0
    shared = {word.text for pair in alignment.pairs for word in pair.right} - SMALL_WORDS
    if frequencies.others_have(shared, known):
        factor = _SHARED
    else:
        factor = frequencies.discounted(_UNIQUE) if len(alignment.main_pairs) > 1 else 1
    omitted = frequencies.discounted(_OMITTED)
    extra = sum(_alone(word, factor) for word in alignment.left)
    extra += sum(
        _alone(word, factor) * (omitted if word.in_qualifier else 1) for word in alignment.right
    )
    disagreement = sum(
        min(
            sum(
                word.weight for word in side if word.in_qualifier == in_qualifier and not word.small
            )
            for side in (alignment.left, alignment.right)
        )
        for in_qualifier in (False, True)
    )
    return extra * frequencies.caution + disagreement * max(1, factor)


def _alone(word: Word, factor: float) -> float:
    """Returns the cost of a word that only one of the names has."""
    if word.small:
        return _SMALL / 4 * factor
    if word.position is WordPosition.LAST:
        factor = max(1, factor)  # "Oxford University Press" is no university, however unique
    return (word.weight + (0 if word.in_qualifier else _FLOOR)) * _ALONE[word.position] * factor


def weighed(name: Name, frequencies: WordFrequencies) -> list[Word]:
    """Returns a name's words, each with its position and a weight by its rarity."""
    positions = [WordPosition.INNER] * len(name.words) + [WordPosition.QUALIFIER] * len(
        name.qualifiers
    )
    if len(name.words) > 1:
        positions[name.words[0] == "the"] = WordPosition.FIRST
        last = WordPosition.OF if name.words[-2] in _LINKS else WordPosition.LAST
        positions[len(name.words) - 1] = last
    elif name.words:
        positions[0] = WordPosition.FIRST
    words = []
    for index, text in enumerate((*name.words, *name.qualifiers)):
        position = positions[index]
        small = text in SMALL_WORDS or (text in LEGAL_FORMS and position is WordPosition.INNER)
        weight = _SMALL if small else frequencies.rarity(text)
        in_qualifier = position is WordPosition.QUALIFIER
        words.append(
            Word(text, index, position, weight, small, text in name.capitals, in_qualifier)
        )
    return words
