"""What an extractor is shown beside a text. It stays small, however large the graph is."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import TypeVar

from hitherto.extractors.proposals import Known, Reading, Turn
from hitherto.extractors.starter import ontology_for
from hitherto.graph.ledger import Entry, entries
from hitherto.graph.scene import Scene
from hitherto.ontology.content import Mention
from hitherto.ontology.records import Chunk, Document, Message, Passage
from hitherto.ontology.rows import Version
from hitherto.store.lookups import VERSIONS_BY_ENTITY, about
from hitherto.store.port import Filter

T = TypeVar("T", Turn, Known)
FIRST_PERSON = re.compile(r"\b(i|me|my|mine|myself|we|us|our)\b", re.IGNORECASE)

_TURNS, _STATEMENTS = 4, 12
_LONGEST, _ROOM = 300, 1200  # characters: of one item, and of each kind
_HUB = 5000  # the statements of a larger entity are reached only through its partners


def speaker_of(passage: Passage) -> str:
    return passage.speaker or passage.role.title() if isinstance(passage, Message) else "Author"


def reading_of(scene: Scene, entry: Entry[Passage], strict: bool, briefed: bool) -> Reading:
    """The scene is the passage's own space, as it was known when the passage was learned."""
    turn = Turn(speaker_of(entry.record), entry.record.text)
    earlier = tuple(reversed(_within_room(reversed(_earlier(scene, entry)))))
    known = _within_room(_known(scene, turn)) if briefed else []
    return Reading(turn, earlier, tuple(known), ontology_for(scene.ontology), strict)


def _earlier(scene: Scene, entry: Entry[Passage]) -> list[Turn]:
    passage, claim = entry
    if isinstance(passage, Chunk):
        editions = entries(scene.view, scene.spaces, Document, [passage.document], claim.learned_at)
        return [Turn("heading", f"{e.record.title}: {passage.section}") for e in editions[-1:]]
    if passage.conversation is None:
        return []
    term = about("conversation", passage.conversation)
    turns = scene.view.latest_claims(claim.space, term, claim, _TURNS)
    said = (turn.act for turn in reversed(turns) if turn.learned_at <= claim.learned_at)
    return [Turn(speaker_of(act), act.text) for act in said if isinstance(act, Message)]


def _known(scene: Scene, turn: Turn) -> Iterable[Known]:
    [(space, entities)] = scene.entities.items()
    named = entities.named_in(turn.text)
    if FIRST_PERSON.search(turn.text):
        named += entities.find(Mention(turn.speaker))
    members = set(entities.members({entity.id for entity in named}))
    small = [
        id for id in members if scene.view.count(VERSIONS_BY_ENTITY, space, id, None, _HUB) < _HUB
    ]
    now = scene.when.known
    current = Filter(learned_by=now, replaced_after=now, reach_after=now)
    stems = {word[:4] for word in re.findall(r"\w{3,}", turn.text.lower())}
    echoed = {
        name: any(word[:4] in stems for word in predicate.label.words.lower().split())
        for name, predicate in scene.ontology.predicates.items()
    }

    def bearing(version: Version) -> tuple[object, ...]:
        content = version.content
        partners = sum(id in members for _, id in content.entities)
        exclusive = bool(content.predicate and scene.ontology.predicates[content.predicate].one)
        return (
            partners,
            echoed.get(content.predicate, False),
            exclusive,
            version.learned_at,
            version.id,
        )

    found = scene.view.rows(VERSIONS_BY_ENTITY, space, small, current)
    for version in sorted(found, key=bearing, reverse=True)[:_STATEMENTS]:
        yield Known(version.id, f"{scene.text(version)} {version.validity}".rstrip())


def _within_room(items: Iterable[T]) -> list[T]:
    kept, room = [], _ROOM
    for item in items:
        short = item._replace(text=item.text[:_LONGEST])
        if (room := room - len(json.dumps(short, ensure_ascii=False))) >= 0:
            kept.append(short)
    return kept
