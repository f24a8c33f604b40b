"""What the calls on memory return."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from hitherto.errors import ModelError
from hitherto.ontology.claims.records import GENERAL
from hitherto.ontology.time.period import Period
from hitherto.results.rows import StatementRef

DEFAULT_HITS = 10
RecalledKind = Literal["fact", "event", "note", "message", "chunk"]


@dataclass(frozen=True)
class Hit:
    """One item that `recall` found, or that an answer cites."""

    id: str
    kind: Literal["fact", "event", "note", "message", "chunk", "result"]
    """A `result` is what a tool gave, and is found only among an answer's citations."""
    text: str
    score: float
    """A weighted sum of the ranking's signals. Higher is better."""
    sources: tuple[str, ...]
    """Where it came from: a statement's sources, a chunk's document, or a message's own id."""
    why: dict[str, float] = field(default_factory=dict, hash=False, repr=False)
    """What each signal added to the score."""
    at: Period | None = field(default=None, compare=False)
    """When it was said, or else learned. A statement has the time of its latest message."""
    speaker: str | None = field(default=None, compare=False)
    """Who said it, or who said a statement's latest message."""
    metadata: dict[str, Any] = field(default_factory=dict, compare=False)
    """A statement inherits that of its sources, and a chunk that of its document."""


@dataclass(frozen=True)
class Item:
    """A message, a note, a statement, a document or a chunk, as `get` and `messages` give it."""

    id: str
    kind: Literal["fact", "event", "note", "message", "chunk", "document"]
    text: str
    at: Period
    """When it was said, or else learned. A statement has the time of its latest message."""
    speaker: str | None = None
    """Who said it, or who said a statement's latest message."""
    role: str | None = None
    """A message's role, such as `user` or `assistant`."""
    conversation: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)
    """A statement inherits that of its sources, and a chunk that of its document."""
    sources: tuple[str, ...] = ()
    """Where it came from, as in a `Hit`."""
    forgotten: bool = False
    """Whether `forget` has taken it out of recall."""


@dataclass(frozen=True)
class Recalled:
    """What `recall` found: the hits, and the same as text for a prompt."""

    hits: list[Hit]
    """Best first."""
    context: str
    """The hits as dated, cited lines for a prompt. Stored text is always in quotes."""
    ranked_by: tuple[str, ...]
    """The signals that were used. `meaning` is among them only if there were embeddings."""
    notices: list[str]
    """Warnings, such as why a signal was not used, or what did not fit in `max_tokens`."""
    recorded_at: Period = field(compare=False)
    """Give this as `recorded_at` to see the same again, whatever is written meanwhile."""
    trace_id: str | None = None
    """The id of the trace, if one was kept; otherwise the id that you gave, if any."""


@dataclass
class Usage:
    """The calls made to a model, and the tokens that its endpoint reported."""

    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    @property
    def tokens(self) -> int:
        """The prompt and completion tokens together."""
        return self.prompt_tokens + self.completion_tokens

    def add(self, other: Usage) -> None:
        """Add another's counts to this one."""
        self.calls += other.calls
        self.prompt_tokens += other.prompt_tokens
        self.completion_tokens += other.completion_tokens


@dataclass
class Remembered:
    """What came of remembering one message, or of extracting one message or chunk in `flush`."""

    id: str
    """The id of the message or chunk."""
    statements: list[StatementRef] = field(default_factory=list)
    """The statements that it asserted, confirmed, corrected or ended."""
    dropped: list[str] = field(default_factory=list)
    """Why each thing that was proposed is not in the graph."""
    notices: list[str] = field(default_factory=list)
    """Names that were taken for others, statements taken back, and times that were not used."""
    pending: bool = False
    """Whether it is stored but has yet to be extracted."""
    error: str | None = None
    """Why extraction failed, if it did."""
    usage: Usage = field(default_factory=Usage)


def extracted_or_raise(report: Remembered) -> Remembered:
    """The report, unless extraction failed: that is raised as a `ModelError`."""
    if report.error:
        again = "" if report.pending else "again=True"
        raise ModelError(report.error, f"`flush({again})` tries again")
    return report


@dataclass
class Ingested:
    """What came of ingesting some files. Each notice, error and reason names its file."""

    messages: int = 0
    """How many new messages were stored."""
    chunks: int = 0
    """How many new chunks of documents were stored."""
    statements: list[StatementRef] = field(default_factory=list)
    """The statements that were asserted, confirmed, corrected or ended."""
    dropped: list[str] = field(default_factory=list)
    """Why each thing that was proposed is not in the graph."""
    notices: list[str] = field(default_factory=list)
    """Warnings, such as that a name was taken for another."""
    skipped: list[str] = field(default_factory=list)
    """Why each file, conversation or message that was left out could not be read."""
    pending: list[str] = field(default_factory=list)
    """The ids of what is stored but has yet to be extracted."""
    errors: list[str] = field(default_factory=list)
    """Why extraction failed, for each message or chunk on which it did."""
    usage: Usage = field(default_factory=Usage)
    documents: dict[str, int] = field(default_factory=dict)
    """How many were new, changed, moved, emptied, retired, or kept though their file is gone."""
    passed_over: dict[str, int] = field(default_factory=dict)
    """By cause, how much of what the files hold was not stored."""


@dataclass
class Note:
    """A note as `note` has stored it, with the links and revisions that this made."""

    id: str
    text: str
    keywords: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    context: str = ""
    """A line on what the note is about."""
    links: list[str] = field(default_factory=list)
    """The ids of the notes that it was found `similar` to."""
    evolved: list[str] = field(default_factory=list)
    """The ids of the linked notes whose keywords, tags or context the model revised."""
    notices: list[str] = field(default_factory=list)
    """Warnings, such as that the model failed, or that one of its links was dropped."""
    usage: Usage = field(default_factory=Usage)


@dataclass
class Answer:
    """What `ask` gives: an answer with its citations, or else the evidence for one."""

    text: str
    """The answer; or the evidence, if there is no model or it failed."""
    citations: list[Hit]
    """What the text cites: `[1]` in it is the first."""
    trace_id: str | None
    """The id to give to `feedback`. It is None where the handle is read-only."""
    answered: bool = False
    """False if the store does not know, or the text is only the evidence."""
    topic: str = GENERAL
    """The class that the model gave the question, which chooses the playbook."""
    error: str | None = None
    """How the model failed, if it did."""
    notices: list[str] = field(default_factory=list)
    """Warnings, such as that a budget ran out."""
    usage: Usage = field(default_factory=Usage)


@dataclass
class Learned:
    """What a model learned from feedback: its edits to the playbooks."""

    traces: int = 0
    """How many traces had their feedback learned from."""
    edits: list[str] = field(default_factory=list)
    """A line for each edit: `add`, `reword`, `merge` or `drop`, the lessons' ids, and the text."""
    notices: list[str] = field(default_factory=list)
    """Why any edit that the model proposed was not made."""
    usage: Usage = field(default_factory=Usage)


@dataclass
class ChatTurn:
    """One turn of a chat: the reply, what was recalled for it, and what came of the message."""

    reply: str | None
    """None if there is no model."""
    recalled: Recalled
    remembered: Remembered
