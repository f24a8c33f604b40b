"""Finding the stored notes that a new one is near, by shared keywords or by meaning."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from hitherto.memory.context import MemoryContext
from hitherto.memory.recall.index.features import ItemKind
from hitherto.memory.recall.ranking import Ranking
from hitherto.memory.recall.visible_items import VisibleItems
from hitherto.nlp.keywords import keywords_of
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.claims.records import Annotation
from hitherto.ontology.time.clauses import When

_MOST = 5
_KEYWORDS = 8
_NEAR, _CLOSE = 0.35, 0.55  # cosines
_SHARED = 0.15  # of the shorter note's keywords


class Neighbour(NamedTuple):
    """A stored note that is near a new one."""

    text: str
    annotation: Annotation
    close: bool
    """Near enough to link with no model to judge."""


class Surroundings(NamedTuple):
    """What filing a new note needs to know of the stored ones."""

    neighbours: list[Neighbour]
    keywords: tuple[str, ...]
    """The new note's keywords, the rarest among the stored notes first."""
    tags: list[str]
    """The tags in use, commonest first."""


def surroundings(memory: MemoryContext, text: str, when: When) -> Surroundings:
    """Find a new note's nearest neighbours, its keywords and the tags in use, in its own space."""
    ranking = Ranking(memory.own(), when, text, "notes")
    ranking.prepare()
    own = keywords_of(text)
    with ranking.opened() as (view, index):
        visible = VisibleItems(index, view, [ItemKind.NOTE])
        notes = [row.body for row in index.rows(visible.numbers.tolist()) if isinstance(row, Claim)]
        tags = Counter(tag for note in notes if isinstance(note, Annotation) for tag in note.tags)
        counts = {term: len(visible.having(term)[0]) for term in own}
        # A word in most notes, such as their owner's name, ties none of them together.
        telling = {term for term, count in counts.items() if count <= max(2, len(notes) / 2)}
        neighbours = []
        for found in ranking.ranked(view, index, 2 * _MOST):
            assert isinstance(found.row, Claim) and isinstance(found.row.body, Annotation)
            other = view.text(view.statements(found.row.body.id)[0])
            theirs = {*keywords_of(other), *keywords_of(" ".join(found.row.body.tags))}
            worded = len(telling & theirs) >= max(1, _SHARED * min(len(own), len(theirs)))
            cosine = found.cosine or 0
            if worded or cosine >= _NEAR:
                neighbours.append(Neighbour(other, found.row.body, worded or cosine >= _CLOSE))
    keywords = tuple(own[term] for term in sorted(own, key=counts.__getitem__)[:_KEYWORDS])
    return Surroundings(neighbours[:_MOST], keywords, [tag for tag, _ in tags.most_common()])
