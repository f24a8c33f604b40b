"""What an extractor is shown beside a text. It stays small, however large the graph is."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from datetime import timedelta, timezone, tzinfo
from functools import partial
from typing import TypeVar

from hitherto.extractors.proposals import Briefing, KnownStatement, Turn
from hitherto.graph.reading.records import Entry, entries, forgotten_ids, has_claims, latest
from hitherto.graph.reading.view import View
from hitherto.nlp.dates.written import WEEKDAYS
from hitherto.nlp.english.first_person import in_first_person
from hitherto.nlp.english.own_labels import attribute_of
from hitherto.nlp.english.relevance import relevance, stems_of
from hitherto.ontology.claims.content import Mention, value_text
from hitherto.ontology.claims.records import (
    MEMORY,
    Chunk,
    Document,
    Failure,
    Message,
    Passage,
    RecallWeight,
    speaker_of,
)
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.schema.starter import ontology_for
from hitherto.ontology.time.instants import DAY, day_text, to_wall_clock, weekday
from hitherto.providers.token_count import tokens_in
from hitherto.store.lookups import (
    REVISED,
    SUPPORTS_BY_SOURCE,
    VERSIONS,
    VERSIONS_BY_ENTITY,
    about,
    record_term,
)
from hitherto.store.port import Filter, known_at

T = TypeVar("T", Turn, KnownStatement)

_TURNS, _STATEMENTS, _CHUNKS = 4, 12, 5
_PRECEDING = 2000  # characters
_LONGEST = 300  # characters of one turn or statement
_TURN_TOKENS, _STATEMENT_TOKENS = 220, 260
_HUB = 5000  # of an entity with more statements, only the exclusive ones are looked at


def clock_of(passage: Passage) -> tzinfo | None:
    """The speaker's own clock, if the message's time gave it."""
    offset = passage.utc_offset if isinstance(passage, Message) else None
    return None if offset is None else timezone(timedelta(seconds=offset))


def briefing_for(view: View, entry: Entry[Passage], strict: bool, briefed: bool) -> Briefing:
    """The briefing for a passage. Only if `briefed` does it hold known statements.

    The view must be of the passage's own space, as it was known when the passage was learned.
    """
    passage = entry.record
    turn, before = _turn(passage), _turns_before(view, entry)
    newest_first = map(_turn, reversed(before))
    earlier = _heading(view, entry) or _within_room(newest_first, _TURN_TOKENS)[::-1]
    known = _known(view, passage, earlier, before) if briefed else []
    day = to_wall_clock(entry.learned_at, clock_of(passage) or view.zone) // DAY
    return Briefing(
        turn,
        f"{WEEKDAYS[weekday(day)].title()} {day_text(day)}",
        tuple(earlier),
        tuple(_within_room(known, _STATEMENT_TOKENS)),
        ontology_for(view.ontology, view.spaces[0]),
        strict,
        document=isinstance(passage, Chunk),
        preceding=_preceding(view, passage, before),
    )


def _turn(passage: Passage) -> Turn:
    """A passage as an extractor reads it. A memory about its speaker is put in their own words."""
    reworded = isinstance(passage, Message) and passage.role == MEMORY and passage.speaker
    return Turn(speaker_of(passage), in_first_person(passage.text) if reworded else passage.text)


def _preceding(view: View, passage: Passage, before: list[Message]) -> str:
    """The chunks before a chunk; or the message before a message, if it has the same speaker."""
    if isinstance(passage, Message):
        own = (_turn(message) for message in before[-1:] if message.speaker == passage.speaker)
        return "\n".join(turn.text[-_PRECEDING:] for turn in own)
    prefix, _, number = passage.id.rpartition("#")
    ids = [f"{prefix}#{n}" for n in range(int(number))[-_CHUNKS:]] if number.isdecimal() else []
    return "\n".join(chunk.text for chunk, _ in entries(view.reader, view.spaces, Chunk, ids))


def _heading(view: View, entry: Entry[Passage]) -> list[Turn]:
    """A chunk's title and section, as one turn. A message has none."""
    chunk, claim = entry
    if not isinstance(chunk, Chunk):
        return []
    editions = entries(view.reader, view.spaces, Document, [chunk.document], claim.learned_at)
    titles = (dict.fromkeys(filter(None, (e.record.title, chunk.section))) for e in editions[-1:])
    return [Turn("heading", ": ".join(parts)[:_LONGEST]) for parts in titles]


def _turns_before(view: View, entry: Entry[Passage]) -> list[Message]:
    """The last few messages of a conversation before this one, as revised, the oldest first.

    One that is forgotten is left out. So is one that was set aside, which would fail this one too.
    """
    passage, claim = entry
    if not isinstance(passage, Message) or passage.conversation is None:
        return []
    term = about("conversation", passage.conversation)
    turns = view.reader.latest_claims(claim.space, term, claim, _TURNS)
    said = (turn.body for turn in reversed(turns) if turn.learned_at <= claim.learned_at)
    messages = {body.id: body for body in said if isinstance(body, Message)}
    if not messages:
        return []
    reader, spaces, has = view.reader, [claim.space], partial(has_claims, view.reader, claim.space)
    revised = latest(reader, spaces, Message, messages) if has(REVISED) else {}
    failures = latest(reader, spaces, Failure, messages) if has(record_term(Failure)) else {}
    hidden = forgotten_ids(reader, spaces, messages) if has(record_term(RecallWeight)) else set()
    for id, (failure, failed) in failures.items():
        if failure.final and not (id in revised and revised[id].claim.seq > failed.seq):
            hidden.add(id)
    return [
        revised[id].record if id in revised else messages[id] for id in messages if id not in hidden
    ]


def _known(
    view: View, passage: Passage, earlier: list[Turn], before: list[Message]
) -> list[KnownStatement]:
    """The statements that a text is most likely to change, the likeliest first."""
    [(space, entities)] = view.entities.items()
    named = {entity.id for entity in entities.named_in(passage.text)}
    topics = entities.named_in("\n".join(turn.text for turn in earlier[-1:]))
    if isinstance(passage, Message):
        topics += entities.find(Mention(speaker_of(passage)))
    now = view.when.known
    last_turns = [message.id for message in before[-2:]]
    supports = view.reader.rows(SUPPORTS_BY_SOURCE, space, last_turns, known_at(now))
    just_said = {support.statement for support in supports if support.statement}
    about_them = _current(view, entities.members(named | {entity.id for entity in topics}))
    recent = view.reader.rows(VERSIONS, space, just_said, known_at(now))
    found = {version.id: version for version in (*about_them, *recent)}
    versions = [version for version in found.values() if version.content.kind != "note"]
    if isinstance(passage, Message) and passage.said_at is not None:  # not what its old text said
        versions = [version for version in versions if view.sources(version) != (passage.id,)]
    view.prefetch(versions)
    by_words = relevance(passage.text, [stems_of(view.text(version)) for version in versions])
    has_number = bool(re.search(r"\d", passage.text))

    def likelihood(version: Version, words: float) -> tuple[float, int, str]:
        content = version.content
        predicate = view.ontology.predicates.get(content.predicate)
        one_at_a_time = bool(predicate.one if predicate else attribute_of(content.label))
        numeric = content.values or re.search(r"(?<!\{)\d", content.label)
        score = (
            2 * words
            + sum(entity.id in named for _, entity in view.participants(version))
            + 1.5 * (version.id in just_said)
            + 1.5 * (one_at_a_time or content.status == "planned")
            + 0.5 * bool(has_number and numeric)
            + 0.1 * version.importance
            - 1.0 * (content.kind == "event" and content.status == "actual")
        )
        return round(score, 6), version.learned_at, version.id

    ranked = sorted(zip(versions, by_words, strict=True), key=lambda pair: likelihood(*pair))
    return [_shown(view, version) for version, _ in ranked[: -_STATEMENTS - 1 : -1]]


def _current(view: View, ids: list[str]) -> list[Version]:
    """The statements about some entities that have not ended."""
    [space], reader, now = view.spaces, view.reader, view.when.known
    hubs = [id for id in ids if reader.count(VERSIONS_BY_ENTITY, space, id, None, _HUB) >= _HUB]
    exclusive = [name for name, p in view.ontology.predicates.items() if p.one] if hubs else []
    wanted: list[tuple[list[str], str | None]] = [(sorted({*ids} - {*hubs}), None)] + [
        ([id], name)
        for id in hubs
        for name in exclusive
        if reader.count(VERSIONS_BY_ENTITY, space, id, name, _HUB) < _HUB
    ]
    return [
        version
        for terms, predicate in wanted
        for version in reader.rows(
            VERSIONS_BY_ENTITY,
            space,
            terms,
            Filter(learned_by=now, replaced_after=now, predicate=predicate, reach_after=now),
        )
    ]


def _shown(view: View, version: Version) -> KnownStatement:
    names = (entity.name for _, entity in view.participants(version))
    values = (value_text(value) for _, value in version.content.values)
    text = f"{view.text(version)} {version.validity}".rstrip()
    predicate, planned = version.content.predicate, version.content.status == "planned"
    return KnownStatement(version.id, text, predicate, (*names, *values), planned)


def _within_room(offered: Iterable[T], room: int) -> list[T]:
    """The turns or statements, each cut short, that fit in `room` tokens, preferring the first."""
    kept = []
    for one in offered:
        short = one._replace(text=one.text[:_LONGEST])
        shown = short._asdict() if isinstance(short, Turn) else short.text
        if (size := tokens_in(json.dumps(shown, ensure_ascii=False))) <= room:
            kept.append(short)
            room -= size
    return kept
