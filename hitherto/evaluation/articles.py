"""Extraction, and recall of chunks, on articles in the form of TimeQA."""

from __future__ import annotations

import re
from collections import Counter

import msgspec

from hitherto import database
from hitherto.evaluation.data import COSTS, Objects, count_costs, extractor_name, share
from hitherto.files import Upload
from hitherto.handle.base import connection_of
from hitherto.progress import Progress, tracked
from hitherto.results.rows import Rows

_KS = (1, 5, 10)
_SHARES = ("found", "right_start_year", "right_end_year")
_TOTALS = ("statements", *COSTS)


class _DatedFact(msgspec.Struct, rename={"start": "from", "end": "to"}):
    question: str
    answer: str
    start: str
    end: str
    paragraph: int


class _Article(msgspec.Struct):
    entity: str
    paragraphs: list[str]
    facts: list[_DatedFact]


def extraction(file: Objects, ontology: str, limit: int | None, progress: Progress | None) -> Rows:
    """Score how many of the articles' labelled facts are extracted, and with the right years.

    Only one relation is labelled in an article, so this measures recall and not precision.
    """
    counts: Counter[str] = Counter()
    for article in tracked(file.structs(_Article)[:limit], progress):
        _extract(article, ontology, counts)
    shares = (share(counts[column], counts["facts"]) for column in _SHARES)
    cells = extractor_name(), counts["facts"], *shares, *(counts[column] for column in _TOTALS)
    return Rows(("extractor", "facts", *_SHARES, *_TOTALS), [cells])


def chunks(file: Objects, progress: Progress | None) -> Rows:
    """Score recall at k of chunks, with all the articles in one store.

    A hit is right if it is a chunk of the question's article, and has the answer in it.
    """
    articles = {f"{n}.md": article for n, article in enumerate(file.structs(_Article))}
    asked = [(name, fact) for name, article in articles.items() for fact in article.facts]
    found: Counter[int] = Counter()
    notices: list[str] = []
    with database.open(llm=False) as db:
        files = [Upload(name, _markdown(article).encode()) for name, article in articles.items()]
        connection_of(db).ingest(files, progress=progress)
        db.embed(progress=progress)
        for name, fact in tracked(asked, progress):
            recalled = db.recall(fact.question, max(_KS), only="chunks")
            right = [name in hit.sources and _has_answer(hit.text, fact) for hit in recalled.hits]
            found.update(k for k in _KS if any(right[:k]))
            notices = recalled.notices
    cells = len(asked), *(share(found[k], len(asked)) for k in _KS)
    return Rows(("questions", *(f"top_{k}" for k in _KS)), [cells], notices)


def _extract(article: _Article, ontology: str, counts: Counter[str]) -> None:
    """Ingest an article into a new store, and count the facts whose answer a statement names."""
    with database.open(embedder=False) as db:
        db.run(ontology)
        file = Upload("article.md", _respaced(_markdown(article)).encode())
        count_costs(counts, connection_of(db).ingest([file]))
        rows = db.query("find *")
    counts.update(facts=len(article.facts), statements=len(rows))
    for fact in article.facts:
        naming = [row for row in rows if _has_answer(row.text, fact)]
        counts.update(
            found=bool(naming),
            right_start_year=any(str(row.valid_from)[:4] == fact.start[:4] for row in naming),
            right_end_year=any(str(row.valid_to)[:4] == fact.end[:4] for row in naming),
        )


def _markdown(article: _Article) -> str:
    return "\n\n".join([f"# {article.entity}", *article.paragraphs])


def _respaced(text: str) -> str:
    """Remove the spaces that tokenising leaves before punctuation and after an opening bracket."""
    return re.sub(r" ([,.;:)])|(\() ", r"\1\2", text)


def _has_answer(text: str, fact: _DatedFact) -> bool:
    """Whether a text has a fact's answer in it, ignoring case and punctuation."""
    answer, text = (" ".join(re.findall(r"\w+", t.casefold())) for t in (fact.answer, text))
    return answer in text
