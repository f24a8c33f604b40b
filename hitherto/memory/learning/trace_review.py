"""Reading traces: why an answer was given, what has changed under it, and its precedents."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from msgspec.structs import asdict

from hitherto.graph.reading.records import Entry, entries, latest, passages
from hitherto.graph.reading.view import View
from hitherto.memory.traces import trace_named
from hitherto.nlp.search_terms import terms
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.claims.records import (
    ANYTHING,
    Chunk,
    Document,
    Feedback,
    Lesson,
    Message,
    Trace,
    TraceStep,
)
from hitherto.ontology.names import written_id
from hitherto.ontology.time.instants import FOREVER
from hitherto.ontology.time.period import instant_period
from hitherto.store.lookups import SUPPORTS_BY_SOURCE
from hitherto.store.port import Filter


def traces(view: View, like: str | None) -> Iterator[dict[str, Any]]:
    """The rows of the `traces` verb, each with its feedback and how its evidence has changed.

    They come oldest first. With `like`, only those with a similar question come, the closest first.
    """
    feedback = latest(view.reader, view.spaces, Feedback, known=view.when.known)
    changes = cache(partial(_changes, view))
    for (trace, claim), score in _ranked(view, like):
        view.check_time()
        changed = {
            id: how for id in trace.cited if (how := _change_since(changes(id), trace.seen_at))
        }
        given = feedback[trace.id].record if trace.id in feedback else None
        yield asdict(trace) | {
            "topic": trace.topic or None,
            "correct": given and given.correct,
            "comment": given and given.comment,
            "stale": any(how != "ended" for how in changed.values()),
            "changed": tuple(f"{written_id('#', id)} {how}" for id, how in changed.items()),
            "score": score,
            "learned_at": instant_period(claim.learned_at),
            "seen_at": instant_period(trace.seen_at),
        }


def trace(view: View, id: str | None) -> Iterator[dict[str, Any]]:
    """The rows of the `trace` verb, which tell how one answer came about.

    They are the question, each step, the lessons and the evidence as they then read, the answer and
    the feedback.
    """
    steps = _all_steps(view, *trace_named(view, id or ""))
    return (asdict(step) | {"step": number} for number, step in enumerate(steps, 1))


def _ranked(view: View, like: str | None) -> list[tuple[Entry[Trace], float | None]]:
    """The traces to list, each with the share of words that its question and `like` both have."""
    words, found = set(terms(like or "")), []
    for entry in entries(view.reader, view.spaces, Trace, known=view.when.known):
        own = set(terms(entry.record.question)) if like else set()
        score = round(len(own & words) / len(own | words), 3) if own else None
        if view.when.believed(entry.learned_at, FOREVER) and (like is None or score):
            found.append((entry, score))
    return sorted(found, key=lambda pair: -(pair[1] or 0))


def _all_steps(view: View, trace: Trace, claim: Claim) -> Iterator[TraceStep]:
    """A trace's own steps, with its question before them and its outcome after."""
    yield TraceStep("question", trace.question, trace.clauses)
    yield from trace.steps
    lessons = latest(view.reader, view.spaces, Lesson, trace.lessons, claim.learned_at)
    for id, entry in lessons.items():
        yield TraceStep("lesson", entry.record.text, found=(id,))
    for number, id in enumerate(trace.cited, 1):
        text, how = _text(view, id, trace.seen_at), _change_since(_changes(view, id), trace.seen_at)
        problem = f"since {how}" if how else ""
        yield TraceStep("cited", text, f"[{number}] {id}", found=(id,), problem=problem)
    yield TraceStep("said", trace.answer)
    feedback = latest(view.reader, view.spaces, Feedback, [trace.id], view.when.known)
    for given, _ in feedback.values():
        yield TraceStep("feedback", "correct" if given.correct else "wrong", given.comment)


def _change_since(changes: list[tuple[int, str]], seen_at: int) -> str | None:
    """The gravest of an item's changes that were recorded after `seen_at`, if there is one."""
    later = {how for recorded, how in changes if recorded > seen_at}
    gravest_first = ("retracted", "replaced", "corrected", "ended")
    return next((how for how in gravest_first if how in later), None)


def _changes(view: View, id: str) -> list[tuple[int, str]]:
    """Each change to an item, with the time it was recorded, so that a backdated one counts too.

    A chunk changes with a new edition, and a message with the statements that were drawn from it.
    """
    known = view.when.known
    for chunk, claim in entries(view.reader, view.spaces, Chunk, [id], known):
        editions = entries(view.reader, [claim.space], Document, [chunk.document], known)
        return [(c.recorded_at, "replaced") for d, c in editions if d.edition > chunk.edition]
    statements, where = {id}, Filter(learned_by=known)
    found: list[tuple[int, str]] = []
    if versions := entries(view.reader, view.spaces, Message, [id], known):
        found += [(c.recorded_at, "replaced") for m, c in versions if m.said_at is not None]
        statements = {
            support.statement or support.id
            for space in view.spaces
            for support in view.reader.rows(SUPPORTS_BY_SOURCE, space, [id], where)
            if len(versions) == 1 or support.learned_at >= versions[-1].learned_at
        }
    for statement in statements - {ANYTHING}:
        found += [(v.recorded_at, v.change) for v in view.statements(statement, ever=True)]
        found += [] if view.statements(statement) else [(FOREVER, "retracted")]
    return found


def _text(view: View, id: str, seen_at: int) -> str:
    """The text of a cited item as it read at `seen_at`."""
    said = entries(view.reader, view.spaces, Message, [id])
    if seen := [message for message, claim in said if claim.recorded_at <= seen_at]:
        return seen[-1].text
    for passage, _ in passages(view.reader, view.spaces, [id]):
        return passage.text
    versions = view.statements(id, ever=True)
    for version in [v for v in versions if v.recorded_at <= seen_at][-1:] or versions[:1]:
        validity = "" if version.content.kind == "note" else version.validity
        return f"{view.text(version)} {validity}".rstrip()
    return "the result of a tool" if id == ANYTHING else ""
