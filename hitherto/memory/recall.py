"""Recall: filter by space and time first, then rank."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from hitherto.errors import InvalidError, quoted, suggestion
from hitherto.extractors.proposals import message_of
from hitherto.graph.executor import tabled
from hitherto.graph.fields import statement_cells
from hitherto.graph.graph import Graph
from hitherto.graph.query import STATEMENT_COLUMNS, Shape
from hitherto.graph.result import Rows
from hitherto.graph.scene import Scene
from hitherto.ontology.claims import Claim
from hitherto.ontology.instants import DAY, day_text, to_wall_clock
from hitherto.ontology.names import checked_text, written
from hitherto.ontology.period import instant_period
from hitherto.ontology.rows import Changes, Version
from hitherto.ontology.validity import Truth
from hitherto.store.lookups import CLAIMS, VERSIONS, about
from hitherto.store.port import known_at

if TYPE_CHECKING:
    from hitherto.memory.word_index import WordIndex

DEFAULT_HITS = 10
_MAX_QUESTION = 10_000
_ONLY = {"statements": False, "messages": True}
_INDEXES_KEPT = 64
_BACKLOG = 200_000
_CHARACTERS_A_TOKEN = 4


@dataclass(frozen=True)
class Hit:
    id: str
    kind: Literal["fact", "event", "note", "message"]
    text: str
    score: float
    sources: tuple[str, ...]


@dataclass(frozen=True)
class Recalled:
    hits: list[Hit]
    context: str
    """The hits as dated, cited lines for a prompt. Stored text is always in quotes."""


class Recaller:
    """Keeps a word index for each set of spaces lately asked about. One serves a whole graph."""

    def __init__(self, graph: Graph) -> None:
        self._store = graph.store
        self._lock = threading.Lock()
        self._indexes: dict[tuple[str, ...], tuple[WordIndex, list[Changes]]] = {}

    @staticmethod
    def of(graph: Graph) -> Recaller:
        recaller = graph.observers.setdefault(Recaller, Recaller(graph))
        assert isinstance(recaller, Recaller)
        return recaller

    def __call__(self, changes: Changes | None) -> None:
        """Note a commit. An index catches up when it is next asked, or is dropped if far behind."""
        with self._lock:
            for spaces, (_, backlog) in list(self._indexes.items()):
                if (
                    changes is None
                    or len(changes.added) > _BACKLOG
                    or len(backlog) > _BACKLOG // 100
                ):
                    del self._indexes[spaces]
                else:
                    backlog.append(changes)

    def recall(
        self, scene: Scene, question: str, only: str | None, k: int, max_tokens: int | None
    ) -> Recalled:
        for name, number in (("k", k), ("max_tokens", 0 if max_tokens is None else max_tokens)):
            if not isinstance(number, int) or number < 0:
                raise InvalidError(
                    f"`{name}` must be a whole number, 0 or more, not {quoted(number)}"
                )
        found = self._ranked(scene, question, only, k)
        hits = [_hit(scene, row, score) for row, score in found]
        room = float("inf") if max_tokens is None else max_tokens * _CHARACTERS_A_TOKEN
        lines = []
        for (row, _), hit in zip(found, hits, strict=True):
            line = _line(scene, row, hit)
            if (size := len(line.encode()) + 1) <= room:
                lines.append(line)
                room -= size
        return Recalled(hits, "\n".join(lines))

    def rows(self, scene: Scene, question: str, only: str | None, shape: Shape) -> Rows:
        """The `recall` verb."""
        cells = statement_cells(scene)
        rows = []
        k = shape.offset + (DEFAULT_HITS if shape.limit is None else shape.limit)
        for row, score in self._ranked(scene, question, only, k):
            if isinstance(row, Version):
                rows.append((*cells(row), row.content.kind, round(score, 4)))
            else:
                message, at = message_of(row), instant_period(row.learned_at)
                rows.append(
                    (message.id, message.text, at, at, None, at, True, "message", round(score, 4))
                )
        return tabled(scene, (*STATEMENT_COLUMNS, "certain", "kind", "score"), rows, shape)

    def _ranked(
        self, scene: Scene, question: str, only: str | None, k: int
    ) -> list[tuple[Version | Claim, float]]:
        if only is not None and only not in _ONLY:
            hint = suggestion(str(only), _ONLY, "use `statements` or `messages`")
            raise InvalidError(f"cannot recall only {quoted(only)}", hint)
        question = checked_text(question, "the question")[:_MAX_QUESTION]
        with self._lock:
            index = self._index(scene)
            ranked = (
                index.search(
                    question, scene.when, scene.ontology, scene.now, _ONLY.get(only or ""), k
                )
                if k
                else []
            )
        found: list[tuple[Version | Claim, float]] = []
        for item, score in ranked:
            if item.is_message:
                found.append(
                    (scene.view.rows(CLAIMS, item.space, [about("message", item.id)])[0], score)
                )
            else:
                found.append(
                    (
                        scene.view.rows(VERSIONS, item.space, [item.id], known_at(item.learned_at))[
                            0
                        ],
                        score,
                    )
                )
        return found

    def _index(self, scene: Scene) -> WordIndex:
        from hitherto.memory.word_index import WordIndex  # numpy is slow to import

        if scene.view is not self._store:  # an open transaction, or the past
            return WordIndex(scene.view, scene.spaces)
        spaces = tuple(scene.spaces)
        if spaces not in self._indexes:
            self._indexes[spaces] = WordIndex(scene.view, spaces), []
        index, backlog = self._indexes.pop(spaces)
        for changes in backlog:
            index.update(changes.removed, changes.added)
        self._indexes[spaces] = index, []
        if len(self._indexes) > _INDEXES_KEPT:
            del self._indexes[next(iter(self._indexes))]
        return index


def _hit(scene: Scene, row: Version | Claim, score: float) -> Hit:
    if isinstance(row, Version):
        return Hit(row.id, row.content.kind, scene.text(row), score, scene.sources(row))
    message = message_of(row)
    return Hit(message.id, "message", message.text, score, (message.id,))


def _line(scene: Scene, row: Version | Claim, hit: Hit) -> str:
    day = day_text(to_wall_clock(row.learned_at, scene.zone) // DAY)
    if isinstance(row, Claim):
        message = message_of(row)
        notes = [f"said by {written(message.speaker or message.role)} on {day}"]
    else:
        over = row.content.kind == "fact" and row.validity.end_max <= min(
            scene.now, scene.when.known
        )
        doubtful = scene.judge(row) is Truth.POSSIBLY
        notes = [
            str(row.validity),
            "ended" * over,
            "uncertain at the time asked" * doubtful,
            f"learned {day}",
        ]
    if hit.sources:
        notes.append(f"source {', '.join(map(written, hit.sources[:3]))}")
    return f"- {written(hit.text)} ({'; '.join(filter(None, notes))})"
