"""What a recall gives."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from hitherto.ontology.period import Period

DEFAULT_HITS = 10


@dataclass(frozen=True)
class Hit:
    id: str
    kind: Literal["fact", "event", "note", "message", "chunk", "result"]
    """A result is what a tool gave, and is found only among an answer's citations."""
    text: str
    score: float
    sources: tuple[str, ...]
    why: dict[str, float] = field(default_factory=dict, hash=False, repr=False)
    """What each signal added to the score."""


@dataclass(frozen=True)
class Recalled:
    hits: list[Hit]
    context: str
    """The hits as dated, cited lines for a prompt. Stored text is always in quotes."""
    ranked_by: tuple[str, ...]
    notices: list[str]
    recorded_at: Period = field(compare=False)
    """Give this as `recorded_at` to see the same again, whatever is written meanwhile."""
    trace_id: str | None = None
