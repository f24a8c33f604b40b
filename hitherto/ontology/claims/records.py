"""What the ledger keeps beside the graph: texts, and what memory makes of them.

A record is never changed. A later one of the same kind and id supersedes it from when that is
learned. Each says what it was drawn from, so that erasure can follow.
"""

from __future__ import annotations

from typing import Literal, get_args

from msgspec import Struct

from hitherto.ontology.claims.base import BaseBody

Phase = Literal["strategy", "tools", "evaluation", "answer", "judge"]
PHASES: tuple[Phase, ...] = get_args(Phase)
GENERAL = "general"
"""The topic of the playbook whose lessons apply to every question."""

MEMORY = "memory"
"""The role of a message that another memory system wrote, about its speaker if it has one."""

ANYTHING = "*"
"""Stands among the ids that a record was drawn from where they are not all known."""


class Message(BaseBody, frozen=True):
    """Something that was said, at the time it is learned. Statements cite it by its id."""

    id: str
    text: str
    speaker: str | None = None
    role: str = "user"
    conversation: str | None = None
    extract: bool = True
    utc_offset: int | None = None
    """In seconds, that of the speaker's clock, where the time that was given had one."""
    account: str | None = None
    """The speaker's id in the service that it was exported from, such as `slack:U1`."""
    said_at: int | None = None
    """In a later version, when it counts as said: for `revise`, when the earlier one was."""


class Document(BaseBody, frozen=True):
    """One edition of a document. Its chunks are learned with it.

    When its file moves, the edition is recorded again with the new place.
    """

    id: str
    title: str
    edition: int
    digest: str
    folder: str = ""
    """A digest of where it was, to tell apart two files of one name."""
    pages: int = 1
    """0 once it is emptied or retired."""
    summary: str = ""
    path: str = ""
    """Its file's, under the folder that was ingested. Format 1 did not keep it."""
    above: tuple[str, ...] = ()
    """The digests of the folders above `folder`, from the root down."""


class Chunk(BaseBody, frozen=True):
    """A piece of one page of a document's edition. Statements cite it by its id."""

    id: str
    text: str
    document: str
    edition: int
    page: int = 1
    section: str = ""
    extract: bool = True


class Metadata(BaseBody, frozen=True):
    """A caller's own fields for the message, the note or the document with this id."""

    id: str
    json: str
    """An object, as `metadata.py` writes it."""


class Extracted(BaseBody, frozen=True):
    """Says that an extractor has read a message or a chunk, and written what it found."""

    id: str
    extractor: str


class Failure(BaseBody, frozen=True):
    """Says that a model refused a message or a chunk, or gave no usable reply to it."""

    id: str
    cause: str
    final: bool = False
    """It is set aside: it is no longer pending."""


class Annotation(BaseBody, frozen=True):
    """All of a note but its content, which is the statement with this id."""

    id: str
    keywords: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    context: str = ""
    significance: str = ""
    emotions: tuple[str, ...] = ()
    reflection: str = ""
    cause: str = ""
    """The note whose arrival made this version, or what else did."""
    drawn_from: tuple[str, ...] = ()
    gathers: tuple[str, ...] = ()
    """The statements that the note's content itself was made from."""


class RecallWeight(BaseBody, frozen=True, tag="standing"):
    """How much a statement or a message counts in recall."""

    id: str
    strength: float = 1.0
    forgotten: bool = False
    linked: bool = False
    """It was forgotten `with_statements`: its statements follow it, or it returns if retold."""


class TraceStep(Struct, frozen=True, omit_defaults=True, gc=False):
    """One step towards an answer: what was done and why, and what it found or how it failed."""

    phase: str
    action: str = ""
    reason: str = ""
    rejected: tuple[str, ...] = ()
    found: tuple[str, ...] = ()
    problem: str = ""


class Trace(BaseBody, frozen=True):
    """One recall or one answer, and how it came about."""

    id: str
    question: str
    answer: str
    """For a recall, the context that was shown."""
    topic: str = ""
    """The class of the question. A recall has none."""
    clauses: str = ""
    steps: tuple[TraceStep, ...] = ()
    shown: tuple[str, ...] = ()
    cited: tuple[str, ...] = ()
    lessons: tuple[str, ...] = ()
    seen_at: int = 0
    """When the last claim that it could see was recorded."""
    reads: tuple[str, ...] = ()
    """The other spaces that it could see."""
    calls: int = 0
    tokens: int = 0


class Feedback(BaseBody, frozen=True):
    """Says whether an answer was correct. `learned_from` is set once lessons are drawn from it."""

    id: str
    """The trace's."""
    correct: bool
    comment: str = ""
    learned_from: bool = False


class Lesson(BaseBody, frozen=True):
    """One version of a lesson in the playbook for a class of question."""

    id: str
    topic: str
    phase: Phase
    text: str
    helped: int = 0
    harmed: int = 0
    dropped: bool = False
    drawn_from: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()


class Receipt(BaseBody, frozen=True):
    """Says that a request from another process was carried out, so a retry must not be."""

    id: str


Passage = Message | Chunk
Record = (
    Passage
    | Document
    | Metadata
    | Extracted
    | Failure
    | Annotation
    | RecallWeight
    | Trace
    | Feedback
    | Lesson
    | Receipt
)


def drawn_from(record: Record) -> tuple[str, ...]:
    """The ids whose erasure takes a record with it, besides its own.

    A passage has none: it goes with its conversation or document only when that is the source
    erased.
    """
    match record:
        case Annotation():
            return *record.drawn_from, *record.gathers
        case Lesson():
            return record.drawn_from
        case Trace():
            return *record.shown, *record.lessons
    return ()


def speaker_of(passage: Passage) -> str:
    """Who said a passage: a message's speaker, or else its role; for a chunk, `Author`."""
    return passage.speaker or passage.role.title() if isinstance(passage, Message) else "Author"
