"""A recall, as hits and a context or as rows."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any

from hitherto.graph.expression_tree import STATEMENT_COLUMNS, Shape
from hitherto.graph.querying.executor import fixed_column_rows
from hitherto.graph.reading.fields import statement_cells
from hitherto.graph.reading.view import View
from hitherto.instruments import measured
from hitherto.memory import telemetry
from hitherto.memory.recall.filters import ItemFilter
from hitherto.memory.recall.overtaking import Overtaken
from hitherto.memory.recall.prompt_context import context_of
from hitherto.memory.recall.provenance import provenances
from hitherto.memory.recall.ranking import Ranked, Ranking
from hitherto.memory.traces import keep_trace
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.claims.content import checked_count
from hitherto.ontology.claims.records import Annotation, Chunk, Message, Trace
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import checked_name
from hitherto.ontology.time.period import instant_period
from hitherto.progress import Progress
from hitherto.providers.token_count import tokens_in
from hitherto.results.memory import DEFAULT_HITS, Hit, Recalled, RecalledKind
from hitherto.results.rows import JsonObject, Rows


@measured("recall")
def recall(
    ranking: Ranking,
    k: int,
    max_tokens: int | None,
    trace: bool = False,
    trace_id: str | None = None,
    session_id: str | None = None,
    with_ids: bool = False,
) -> Recalled:
    """The best `k` hits for a question, with a context for a prompt that fits `max_tokens`.

    With `trace`, what was shown is kept as a trace.
    """
    started = time.perf_counter()
    k = checked_count(k, "`k`")
    budget = None if max_tokens is None else checked_count(max_tokens, "`max_tokens`")
    id = checked_name(trace_id or telemetry.new_trace_id(), "a trace's id")
    ranking.prepare()
    with ranking.opened() as (view, index):
        found = [note_as_statement(view, one) for one in ranking.ranked(view, index, k)]
        hits = hits_of(view, found, ranking.within)
        rows, overtaken = [one.row for one in found], overtaken_in(found)
        context, left_out = context_of(
            view, rows, overtaken, budget, ranking.by_words_alone, with_ids
        )
        seen = ranking.when.recorded_at or instant_period(view.snapshot.settled)
        epochs = view.snapshot.epochs()
    notices = [*view.snapshot.notices, *ranking.notices]
    if left_out:
        notices.append(f"{left_out} did not fit in {budget} tokens")
    if trace:
        cited = tuple(hit.id for hit in hits)
        quoted = (later.message.id for one in found for later in one.overtaken_by)
        kept = Trace(
            id,
            ranking.question,
            context,
            "",
            str(ranking.when),
            shown=tuple(dict.fromkeys((*cited, *quoted))),
            cited=cited,
            seen_at=seen.last,
        )
        keep_trace(ranking.memory, kept, epochs)
    session_id = session_id and checked_name(session_id, "a session's id")
    if telemetry.is_on():
        figures = {"ranked_by": ranking.ranked_by, "recalled": len(hits)}
        telemetry.log("recall", started, session_id, id, **figures, tokens=tokens_in(context))
    return Recalled(hits, context, ranking.ranked_by, notices, seen, id if trace else trace_id)


@measured("recall")
def recall_rows(ranking: Ranking, shape: Shape, progress: Progress | None) -> Rows:
    """Run the `recall` verb of the language, which gives the hits as rows."""
    started = time.perf_counter()
    ranking.prepare(progress)
    with ranking.opened() as (view, index):
        k = shape.offset + (DEFAULT_HITS if shape.limit is None or shape.per else shape.limit)
        cells = statement_cells(view)
        found = [note_as_statement(view, one) for one in ranking.ranked(view, index, k)]
        hits = hits_of(view, found, ranking.within)
        rows = [_cells(hit, one.row, cells) for hit, one in zip(hits, found, strict=True)]
        view.notices |= dict.fromkeys(ranking.notices)
        shown = (*STATEMENT_COLUMNS, "certain", "kind", "score")
        columns = (*shown, "sources", "why", "speaker", "metadata")
        result = fixed_column_rows(view, columns, rows, shape, len(shown))
    figures = {"ranked_by": ranking.ranked_by, "recalled": len(result)}
    telemetry.log("recall", started, None, telemetry.new_trace_id(), **figures)
    return result


def note_as_statement(view: View, ranked: Ranked) -> Ranked:
    """The hit with a note's statement in place of the annotation by which it was found."""
    row = ranked.row
    if isinstance(row, Claim) and isinstance(row.body, Annotation):
        versions = view.statements(row.body.id)
        return ranked._replace(row=next(v for v in versions if v.space == row.space))
    return ranked


def overtaken_in(found: Sequence[Ranked]) -> Overtaken:
    """The hits that may be out of date, each with the later messages that suggest so."""
    return {one.row: one.overtaken_by for one in found if one.overtaken_by}


def hits_of(view: View, found: Sequence[Ranked], within: ItemFilter) -> list[Hit]:
    """The public form of some ranked statements, chunks and messages."""
    rows = [one.row for one in found]
    view.prefetch(versions := [row for row in rows if isinstance(row, Version)])
    view.prefetch_supports(versions)
    hits = []
    for one, said in zip(found, provenances(view, rows, within), strict=True):
        id, kind, text, sources = described(view, one.row)
        hits.append(
            Hit(id, kind, text, one.score, sources, one.why, said.at, said.speaker, said.metadata)
        )
    return hits


def described(view: View, row: Version | Claim) -> tuple[str, RecalledKind, str, tuple[str, ...]]:
    """The id, kind, text and sources of a statement, a chunk or a message."""
    if isinstance(row, Version):
        return row.id, row.content.kind, view.text(row), view.sources(row)
    if isinstance(chunk := row.body, Chunk):
        return chunk.id, "chunk", chunk.text, (chunk.document,)
    message = row.body
    assert isinstance(message, Message)
    return message.id, "message", message.text, (message.id,)


def _cells(
    hit: Hit, row: Version | Claim, cells: Callable[[Version], tuple[Any, ...]]
) -> tuple[Any, ...]:
    """A hit's row: the columns of a statement, and then the rest of its fields."""
    why = ", ".join(f"{name} {part:+.2f}" for name, part in hit.why.items() if abs(part) >= 0.005)
    rest = hit.kind, round(hit.score, 4), hit.sources, why, hit.speaker, JsonObject(hit.metadata)
    if isinstance(row, Version):
        return *cells(row), *rest
    said = hit.at if hit.kind == "message" else None
    return hit.id, hit.text, said, said, None, instant_period(row.learned_at), True, *rest
