"""How much a label or a statement has to do with a text, by their words alone."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence

from hitherto.ontology.names import name_key

_STEM = 4  # letters: enough to join "manager" and "manages", in any language
_SMALL_WORDS = frozenset(
    """a an and are as at be been but by for from had has have he her his i in is it its me my not
    of on or our she so that the their they this to was we were with you""".split()
)
_KINDRED = """born birth native, died death dead killed, married spouse wife husband wedding
    divorced, work job employer employed joined quit hired fired company, live moved home based
    residence address, manager boss reports supervisor, weight weighs kg lbs pounds kilos, studied
    graduated school university college educated alma, founded established foundation created, owns
    bought sold acquired, leads head chief chair president director, located location based
    situated, member joined club team, child son daughter parent father mother, wrote author
    written, salary earns paid raise, likes love enjoy hate dislikes stand favourite, drives car,
    height tall"""


def stems_of(text: str) -> set[str]:
    """The first four letters of each word of a text, in lower case, leaving out small words."""
    words = re.findall(r"[^\W\d_]+|\d+", name_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)))
    return {word[:_STEM] for word in words if word not in _SMALL_WORDS}


_GROUPS = [stems_of(group) for group in _KINDRED.split(",")]


def relevance(text: str, candidates: Sequence[set[str]]) -> list[float]:
    """For each set of stems, the rarity of those that the text has. A kindred word counts half."""
    own = stems_of(text)
    weights = {stem: 0.5 for group in _GROUPS if group & own for stem in group}
    weights |= dict.fromkeys(own, 1)
    counts = Counter(stem for stems in candidates for stem in stems if stem in weights)
    return [
        sum(weights[s] / (1 + math.log(counts[s])) for s in sorted(stems) if s in weights)
        for stems in candidates
    ]
