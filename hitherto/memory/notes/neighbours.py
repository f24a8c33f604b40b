"""The notes that a new one is near."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from hitherto.memory.keywords import keywords_of
from hitherto.memory.mind import Mind
from hitherto.memory.recall.ranking import Ranking
from hitherto.memory.recall.sight import Sight
from hitherto.memory.recall.traits import Kind
from hitherto.ontology.claims import Claim
from hitherto.ontology.clauses import When
from hitherto.ontology.records import Annotation

_MOST = 5
_KEYWORDS = 8
_NEAR, _CLOSE = 0.35, 0.55  # cosines
_SHARED = 0.15  # of the shorter note's keywords


class Neighbour(NamedTuple):
    text: str
    annotation: Annotation
    close: bool
    """Near enough to link with no model to judge."""


class Surroundings(NamedTuple):
    neighbours: list[Neighbour]
    keywords: tuple[str, ...]
    """The new note's, those that the fewest others have first."""
    tags: list[str]
    """Those in use, commonest first."""


def surroundings(mind: Mind, text: str, when: When) -> Surroundings:
    ranking = Ranking(mind.own(), when, text, "notes")
    ranking.prepare()
    own = keywords_of(text)
    with ranking.opened() as (scene, index):
        sight = Sight(index, scene, [Kind.NOTE])
        notes = [row.act for n in sight.numbers.tolist() if isinstance(row := index.rows[n], Claim)]
        tags = Counter(tag for note in notes if isinstance(note, Annotation) for tag in note.tags)
        counts = {term: len(sight.having(term)[0]) for term in own}
        # A word in most notes, such as their owner's name, ties none of them together.
        telling = {term for term, count in counts.items() if count <= max(2, len(notes) / 2)}
        neighbours = []
        for found in ranking.ranked(scene, index, 2 * _MOST):
            assert isinstance(found.row, Claim) and isinstance(found.row.act, Annotation)
            other = scene.text(scene.statements(found.row.act.id)[0])
            theirs = {*keywords_of(other), *keywords_of(" ".join(found.row.act.tags))}
            worded = len(telling & theirs) >= max(1, _SHARED * min(len(own), len(theirs)))
            cosine = found.cosine or 0
            if worded or cosine >= _NEAR:
                neighbours.append(Neighbour(other, found.row.act, worded or cosine >= _CLOSE))
    keywords = tuple(own[term] for term in sorted(own, key=counts.__getitem__)[:_KEYWORDS])
    return Surroundings(neighbours[:_MOST], keywords, [tag for tag, _ in tags.most_common()])
