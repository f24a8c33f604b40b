"""Questions with their evidence or answers: from LoCoMo, or from a user's own file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from hitherto import database
from hitherto.ontology.clauses import TIME_CLAUSES
from hitherto.progress import Progress

_UNANSWERABLE = 5


class Question(NamedTuple):
    text: str
    answer: str | None
    evidence: list[str]
    """The ids of what answers it."""
    category: str
    clauses: dict[str, Any]


class Quiz(NamedTuple):
    db: database.Database
    questions: list[Question]
    only: Any = None


def own(db: database.Database, items: list[dict[str, Any]]) -> Iterator[Quiz]:
    yield Quiz(db, list(map(_question, items)))


def locomo(samples: list[dict[str, Any]], progress: Progress | None) -> Iterator[Quiz]:
    """Each conversation goes into a store of its own. No model reads it."""
    for sample in samples:
        with database.open() as db:
            messages = list(_turns(sample["conversation"]))
            db._within(db._rights, models=[None]).remember_many(messages)
            db.embed(progress=progress)
            ids = {message["id"] for message in messages}
            asked = (_question(item) for item in sample["qa"] if item["category"] != _UNANSWERABLE)
            cited = ((q, re.findall(r"D\d+:\d+", " ".join(q.evidence))) for q in asked)
            yield Quiz(
                db,
                [q._replace(evidence=[id for id in named if id in ids]) for q, named in cited],
                "messages",
            )


def _question(item: dict[str, Any]) -> Question:
    answer, evidence = item.get("answer"), item.get("evidence") or []
    clauses = {name: item[name] for name in TIME_CLAUSES if name in item}
    evidence = [evidence] if isinstance(evidence, str) else list(map(str, evidence))
    return Question(
        item["question"],
        None if answer is None else str(answer),
        evidence,
        str(item.get("category", "")),
        clauses,
    )


def _turns(conversation: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for name, turns in conversation.items():
        if re.fullmatch(r"session_\d+", name):
            at = datetime.strptime(conversation[f"{name}_date_time"], "%I:%M %p on %d %B, %Y")
            for turn in turns:
                text = turn["text"] + f" [shares {turn.get('blip_caption')}]" * bool(
                    turn.get("blip_caption")
                )
                yield {
                    "text": text,
                    "speaker": turn["speaker"],
                    "at": at,
                    "conversation": name,
                    "id": turn["dia_id"],
                }
