"""Reading traces: why an answer was given, what has changed under it, and its precedents."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial

from hitherto.graph.expressions import Cells
from hitherto.graph.ledger import entries, latest, passages
from hitherto.graph.scene import Scene
from hitherto.memory.traces import trace_named
from hitherto.memory.words import terms
from hitherto.ontology.instants import FOREVER
from hitherto.ontology.names import written_id
from hitherto.ontology.period import instant_period
from hitherto.ontology.records import ANYTHING, Chunk, Document, Feedback, Lesson, Message, Trace
from hitherto.store.lookups import SUPPORTS_BY_SOURCE
from hitherto.store.port import Filter


def traces(scene: Scene, like: str | None) -> Iterator[Cells]:
    """Oldest first; or those with a question like this one, likest first."""
    known, words = scene.when.known, set(terms(like or ""))
    feedback = latest(scene.view, scene.spaces, Feedback, known=known)
    changes = cache(partial(_changes, scene))
    found = []
    for entry in entries(scene.view, scene.spaces, Trace, known=known):
        own = set(terms(entry.record.question)) if like else set()
        score = round(len(own & words) / len(own | words), 3) if own else None
        if scene.when.believed(entry.learned_at, FOREVER) and (like is None or score):
            found.append((entry, score))
    for (t, claim), score in sorted(found, key=lambda pair: -(pair[1] or 0)):
        scene.check_time()
        changed = {id: how for id in t.cited if (how := _since(changes(id), t.seen_at))}
        given = feedback[t.id].record if t.id in feedback else None
        stale = any(how != "ended" for how in changed.values())
        yield (
            *(
                t.id,
                t.question,
                t.answer,
                t.topic or None,
                given and given.correct,
                stale,
                instant_period(claim.learned_at),
            ),
            *(
                tuple(f"{written_id('#', id)} {how}" for id, how in changed.items()),
                given and given.comment,
                score,
            ),
            *(t.cited, t.lessons, t.clauses, t.calls, t.tokens, instant_period(t.seen_at)),
        )


def trace(scene: Scene, id: str | None) -> Iterator[Cells]:
    """The question, each step, the lessons and the evidence as they then read, and the feedback."""
    t, claim = trace_named(scene, id or "")
    rows: list[Cells] = [("question", t.question, t.clauses, "", (), ())]
    rows += [(s.phase, s.action, s.reason, s.problem, s.rejected, s.found) for s in t.steps]
    lessons = latest(scene.view, scene.spaces, Lesson, t.lessons, claim.learned_at)
    rows += [("lesson", entry.record.text, "", "", (), (id,)) for id, entry in lessons.items()]
    for number, cited in enumerate(t.cited, 1):
        how = _since(_changes(scene, cited), t.seen_at)
        rows.append(
            (
                "cited",
                _text(scene, cited, t.seen_at),
                f"[{number}] {cited}",
                f"since {how}" * bool(how),
                (),
                (cited,),
            )
        )
    rows.append(("said", t.answer, "", "", (), ()))
    for given, _ in latest(scene.view, scene.spaces, Feedback, [t.id], scene.when.known).values():
        rows.append(
            ("feedback", "correct" if given.correct else "wrong", given.comment, "", (), ())
        )
    return ((number, *row) for number, row in enumerate(rows, 1))


def _since(changes: list[tuple[int, str]], seen_at: int) -> str | None:
    later = {how for recorded, how in changes if recorded > seen_at}
    return next(
        (how for how in ("retracted", "replaced", "corrected", "ended") if how in later), None
    )


def _changes(scene: Scene, id: str) -> list[tuple[int, str]]:
    """When each change to an item was recorded, so that a backdated one counts too."""
    known = scene.when.known
    for chunk, claim in entries(scene.view, scene.spaces, Chunk, [id], known):
        editions = entries(scene.view, [claim.space], Document, [chunk.document], known)
        return [
            (c.recorded_at, "replaced")
            for document, c in editions
            if document.edition > chunk.edition
        ]
    statements = {id}
    if entries(scene.view, scene.spaces, Message, [id], known):
        supports = (
            s
            for space in scene.spaces
            for s in scene.view.rows(SUPPORTS_BY_SOURCE, space, [id], Filter(learned_by=known))
        )
        statements = {support.statement or support.id for support in supports}
    found: list[tuple[int, str]] = []
    for statement in statements - {ANYTHING}:
        found += [(v.recorded_at, v.change) for v in scene.statements(statement, ever=True)]
        found += [] if scene.statements(statement) else [(FOREVER, "retracted")]
    return found


def _text(scene: Scene, id: str, seen_at: int) -> str:
    for passage, _ in passages(scene.view, scene.spaces, [id]):
        return passage.text
    versions = scene.statements(id, ever=True)
    for version in [v for v in versions if v.recorded_at <= seen_at][-1:] or versions[:1]:
        return (
            f"{scene.text(version)} {version.validity if version.content.kind != 'note' else ''}"
        ).rstrip()
    return "the result of a tool" if id == ANYTHING else ""
