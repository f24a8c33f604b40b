"""Recall at k: the share of each question's evidence among the first hits."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from hitherto.errors import FileError
from hitherto.evaluation.questions import LabelledQuestion, QuestionSet
from hitherto.progress import Progress, tracked
from hitherto.results.memory import Hit
from hitherto.results.rows import Rows

_KS = (5, 10, 20)


def evaluate(question_sets: Iterable[QuestionSet], progress: Progress | None) -> Rows:
    """Score recall at 5, 10 and 20, for each category of question and for all together."""
    shares: dict[str, list[list[float]]] = defaultdict(list)
    notices: dict[str, None] = {}
    for db, questions, only in question_sets:
        scorable = [q for q in questions if q.evidence or (q.answer and not only)]
        for question in tracked(scorable, progress):
            found = db.recall(question.text, max(_KS), only=only, **question.clauses)
            notices |= dict.fromkeys(found.notices)
            for category in {question.category or "all", "all"}:
                shares[category].append([_share(question, found.hits[:k]) for k in _KS])
    if not shares:
        raise FileError("no question has `evidence` or an `answer`")
    rows = [
        (name, len(own), *(round(fmean(column), 4) for column in zip(*own, strict=True)))
        for name, own in sorted(shares.items())
    ]
    return Rows(("category", "questions", *(f"top_{k}" for k in _KS)), rows, notices)


def _share(question: LabelledQuestion, hits: list[Hit]) -> float:
    """The share of a question's evidence among the hits; with none, whether one has the answer."""
    if not question.evidence:
        return any(str(question.answer).casefold() in hit.text.casefold() for hit in hits)
    found = {id for hit in hits for id in (hit.id, *hit.sources)}
    return len(found & {*question.evidence}) / len({*question.evidence})
