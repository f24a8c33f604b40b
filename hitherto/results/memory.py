"""What the calls on memory return."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from hitherto.ontology.claims.records import GENERAL
from hitherto.ontology.time.period import Period
from hitherto.results.rows import StatementRef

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


@dataclass
class Usage:
    """The calls made to a model, and the tokens that its endpoint reported."""

    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def add(self, other: Usage) -> None:
        self.calls += other.calls
        self.prompt_tokens += other.prompt_tokens
        self.completion_tokens += other.completion_tokens


@dataclass
class Remembered:
    """What came of one message."""

    id: str
    statements: list[StatementRef] = field(default_factory=list)
    """Those asserted, confirmed, corrected or ended."""
    dropped: list[str] = field(default_factory=list)
    """Why each thing that was proposed is not in the graph."""
    notices: list[str] = field(default_factory=list)
    """Names that were taken for others, statements taken back, and times that were not used."""
    pending: bool = False
    """It is stored, and has yet to be extracted."""
    error: str | None = None
    """Why it is not extracted, if that was tried."""
    usage: Usage = field(default_factory=Usage)


@dataclass
class Ingested:
    """What came of some files. Each text in its lists names its file."""

    messages: int = 0
    chunks: int = 0
    """Both count only what is new."""
    statements: list[StatementRef] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """Why each file, conversation or message that was left out could not be read."""
    pending: list[str] = field(default_factory=list)
    """The ids of what is stored but has yet to be extracted."""
    errors: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    documents: dict[str, int] = field(default_factory=dict)
    """How many were new, changed, moved, emptied, retired, or kept though their file is gone."""
    passed_over: dict[str, int] = field(default_factory=dict)
    """By cause, how much of what the files hold was not stored."""


@dataclass
class Note:
    id: str
    text: str
    keywords: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    context: str = ""
    links: list[str] = field(default_factory=list)
    """The ids of the notes that it was found `similar` to."""
    evolved: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)


@dataclass
class Answer:
    text: str
    citations: list[Hit]
    """`[1]` in the text is the first."""
    trace_id: str | None
    """None where the handle cannot write."""
    answered: bool = False
    """False if the store does not know, or the text is only the evidence."""
    topic: str = GENERAL
    error: str | None = None
    """How the model failed, if it did."""
    notices: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)


@dataclass
class Learned:
    traces: int = 0
    edits: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)


@dataclass
class ChatTurn:
    reply: str | None
    """None with no model."""
    recalled: Recalled
    remembered: Remembered
