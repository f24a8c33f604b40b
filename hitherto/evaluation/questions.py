"""Questions with their evidence or answers: from LoCoMo, or from a user's own file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from hitherto import database
from hitherto.evaluation.data import Objects
from hitherto.extractors.texts.chats.json_values import expecting_shape
from hitherto.handle.base import connection_of, narrowed
from hitherto.memory.context import ModelChoice
from hitherto.ontology.time.clauses import TIME_CLAUSES
from hitherto.progress import Progress

_UNANSWERABLE = "5"


class LabelledQuestion(NamedTuple):
    """A question with its expected answer or evidence, and the time clauses to ask it under."""

    text: str
    answer: str | None
    evidence: list[str]
    """The ids of what answers it."""
    category: str
    clauses: dict[str, Any]


class QuestionSet(NamedTuple):
    """Some questions, and the store that they are about."""

    db: database.Database
    questions: list[LabelledQuestion]
    only: Any = None
    """The one kind of item to recall, as `recall` takes it; or None for all."""


class _FileQuestion(msgspec.Struct):
    """A question as a file gives it."""

    question: str
    answer: str | float | int | None = None
    evidence: str | list[str | int] | None = None
    category: str | int = ""

    def read(self, clauses: dict[str, Any]) -> LabelledQuestion:
        """The question with its answer, evidence and category as text."""
        evidence = [self.evidence] if isinstance(self.evidence, str) else self.evidence or []
        answer = None if self.answer is None else str(self.answer)
        return LabelledQuestion(
            self.question, answer, list(map(str, evidence)), str(self.category), clauses
        )


class _Sample(msgspec.Struct):
    conversation: dict[str, Any]
    qa: list[_FileQuestion]


def from_file(db: database.Database, file: Objects) -> QuestionSet:
    """Read a user's own questions about a store, and embed the store ahead of them."""
    clauses = ({n: item[n] for n in TIME_CLAUSES if n in item} for item in file.items)
    questions = list(map(_FileQuestion.read, file.structs(_FileQuestion), clauses))
    db.embed()  # a recall would not wait for the local model to be fetched
    return QuestionSet(db, questions)


def locomo(file: Objects, progress: Progress | None) -> Iterator[QuestionSet]:
    """Yield each LoCoMo conversation in a store of its own, with its answerable questions.

    No model extracts from it. A store is closed when the next is asked for.
    """
    for sample in file.structs(_Sample):
        with expecting_shape(file.name, "in LoCoMo's form"):
            messages = list(_turns(sample.conversation))
        ids = {message["id"] for message in messages}
        questions = []
        for question in (asked.read({}) for asked in sample.qa):
            cited = re.findall(r"D\d+:\d+", " ".join(question.evidence))
            if question.category != _UNANSWERABLE:
                questions.append(question._replace(evidence=[id for id in cited if id in ids]))
        with database.open() as db:
            offline = narrowed(db, connection_of(db).rights, model=ModelChoice(None, ""))
            offline.remember_many(messages)
            db.embed(progress=progress)
            yield QuestionSet(db, questions, "messages")


def _turns(conversation: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The turns of a LoCoMo conversation, as messages for `remember_many`."""
    for name, turns in conversation.items():
        if re.fullmatch(r"session_\d+", name):
            at = datetime.strptime(conversation[f"{name}_date_time"], "%I:%M %p on %d %B, %Y")
            for turn in turns:
                caption = turn.get("blip_caption")
                yield {
                    "text": f"{turn['text']} [shares {caption}]" if caption else turn["text"],
                    "speaker": turn["speaker"],
                    "at": at,
                    "conversation": name,
                    "id": turn["dia_id"],
                }
