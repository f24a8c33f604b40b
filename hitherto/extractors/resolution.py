"""Finding the entity that a misspelt name means. A wrong merge costs more than a missed one."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from hitherto.graph import identity
from hitherto.graph.entities import Entities
from hitherto.graph.transaction import Stamp
from hitherto.graph.writer import Writer
from hitherto.ontology.content import EntityRef, Mention
from hitherto.ontology.names import name_key
from hitherto.ontology.schema import Ontology

_WORTH_A_LOOK = 70
_SHORTLIST = 10
_LEGAL_FORMS = frozenset(["inc", "corp", "corporation", "ltd", "limited", "llc", "plc", "gmbh"])


class Candidate(NamedTuple):
    entity: EntityRef
    score: float
    accepted: bool


def candidates(entities: Entities, ontology: Ontology, mention: Mention) -> list[Candidate]:
    """Best first. One is accepted only if it is the sole entity that the name is a slip for."""
    words = _words(mention.name or "")
    fits = ontology.fits
    known = [
        (" ".join(_words(name)), naming.id)
        for naming in entities.all()
        if fits(naming.type, mention.type) or fits(mention.type, naming.type)
        for name in naming.names
    ]
    nearest = process.extract(
        " ".join(words),
        [name for name, _ in known],
        scorer=fuzz.token_sort_ratio,
        score_cutoff=_WORTH_A_LOOK,
        limit=_SHORTLIST,
    )
    scores: dict[EntityRef, float] = {}
    slips: set[EntityRef] = set()
    for name, score, position in nearest:
        entity = entities.ref(known[position][1])
        scores.setdefault(entity, round(score / 100, 3))
        if _same_name(words, tuple(name.split())):
            slips.add(entity)
    found = [Candidate(entity, score, slips == {entity}) for entity, score in scores.items()]
    return sorted(found, key=lambda candidate: (not candidate.accepted, -candidate.score))


def match_spelling(writer: Writer, mention: Mention, stamp: Stamp) -> Candidate | None:
    """A new name for a known entity is added and merged in, so that `unmerge` undoes it."""
    if writer.binder.find(mention):
        return None
    found = candidates(writer.binder.entities(stamp.learned), writer.tx.ontology, mention)
    if not found or not found[0].accepted:
        return None
    spelling = Mention(id=writer.binder.create(mention, stamp))
    identity.merge(writer, spelling, Mention(id=found[0].entity.id), stamp, found[0].score)
    return found[0]


@lru_cache(maxsize=1 << 17)
def _words(name: str) -> tuple[str, ...]:
    """Without accents, punctuation or a legal form, and with "Snow, Jon" turned round."""
    plain = re.sub("[\u0300-\u036f'\u2019]", "", unicodedata.normalize("NFKD", name_key(name)))
    parts = [re.findall(r"[^\s.,\-()\"]+", part) for part in plain.split(",")]
    if len(parts) == 2 and _LEGAL_FORMS.isdisjoint(parts[1]):
        parts.reverse()
    words = [word for part in parts for word in part]
    return tuple(words[:-1] if len(words) > 1 and words[-1] in _LEGAL_FORMS else words)


def _same_name(a: tuple[str, ...], b: tuple[str, ...]) -> bool:
    if not a or len(a) != len(b):
        return False
    differing = [i for i in range(len(a)) if a[i] != b[i]]
    return len(differing) <= 1 and all(_slip(a[i], b[i], first=i == 0) for i in differing)


def _slip(a: str, b: str, first: bool) -> bool:
    """One slip of the fingers. Short words, first and last letters and digits tell names apart."""
    if OSA.distance(a, b) != 1 or a[0] != b[0] or not (a + b).isalpha():
        return False
    length = max(len(a), len(b))
    if sorted(a) == sorted(b):
        return length >= 4
    if a[-1] != b[-1]:
        return False
    return length >= (8 if first and len(a) == len(b) else 6)
