"""Questions with their evidence or answers: from LoCoMo, or from a user's own file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from hitherto import database
from hitherto.evaluation.data import Objects
from hitherto.extractors.texts.chats.json_values import shaped_as
from hitherto.handle.base import connection_of, narrowed
from hitherto.memory.context import ModelChoice
from hitherto.ontology.time.clauses import TIME_CLAUSES
from hitherto.progress import Progress

_UNANSWERABLE = "5"


class LabelledQuestion(NamedTuple):
    text: str
    answer: str | None
    evidence: list[str]
    """The ids of what answers it."""
    category: str
    clauses: dict[str, Any]


class QuestionSet(NamedTuple):
    db: database.Database
    questions: list[LabelledQuestion]
    only: Any = None


class _QuestionRecord(msgspec.Struct):
    question: str
    answer: str | float | int | None = None
    evidence: str | list[str | int] | None = None
    category: str | int = ""

    def read(self, clauses: dict[str, Any]) -> LabelledQuestion:
        evidence = [self.evidence] if isinstance(self.evidence, str) else self.evidence or []
        answer = None if self.answer is None else str(self.answer)
        return LabelledQuestion(
            self.question, answer, list(map(str, evidence)), str(self.category), clauses
        )


class _Sample(msgspec.Struct):
    conversation: dict[str, Any]
    qa: list[_QuestionRecord]


def from_file(db: database.Database, file: Objects) -> QuestionSet:
    clauses = ({n: item[n] for n in TIME_CLAUSES if n in item} for item in file.items)
    questions = list(map(_QuestionRecord.read, file.records(_QuestionRecord), clauses))
    db.embed()  # a recall would not wait for the local model to be fetched
    return QuestionSet(db, questions)


def locomo(file: Objects, progress: Progress | None) -> Iterator[QuestionSet]:
    """Each conversation goes into a store of its own. No model reads it."""
    for sample in file.records(_Sample):
        with shaped_as(file.name, "in LoCoMo's form"):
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
