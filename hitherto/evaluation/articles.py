"""Extraction, and recall of chunks, on articles in the form of TimeQA."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

from hitherto import database
from hitherto.evaluation.data import share
from hitherto.extractors.llm import Usage
from hitherto.files import Upload
from hitherto.graph.result import Rows
from hitherto.progress import Progress, tracked

_KS = (1, 5, 10)


def extraction(articles: list[dict[str, Any]], progress: Progress | None) -> Rows:
    """The paragraph of each labelled fact is remembered. Only one relation is labelled, so this
    measures recall: a fact is found if a statement names its answer.
    """
    counts: Counter[str] = Counter()
    usage = Usage()
    for article in tracked(articles, progress):
        with database.open(embedder=False) as db:
            paragraphs = sorted({fact["paragraph"] for fact in article["facts"]})
            texts = [
                f"{article['entity']}\n{_respaced(article['paragraphs'][n])}" for n in paragraphs
            ]
            for report in db.remember_many([{"text": text} for text in texts]):
                usage.add(report.usage)
                counts.update(failed=bool(report.error), dropped=len(report.dropped))
            rows = db.query("find * status any")
            counts.update(facts=len(article["facts"]), statements=len(rows))
            for fact in article["facts"]:
                naming = [row for row in rows if _plain(fact["answer"]) in _plain(row.text)]
                counts.update(
                    found=bool(naming),
                    start=any(str(row.valid_from)[:4] == fact["from"][:4] for row in naming),
                    end=any(str(row.valid_to)[:4] == fact["to"][:4] for row in naming),
                )
            model = db._mind.llm
    shares = (share(counts[name], counts["facts"]) for name in ("found", "start", "end"))
    return Rows(
        (
            "extractor",
            "facts",
            "found",
            "right_start_year",
            "right_end_year",
            "statements",
            "dropped",
            "failed",
            "calls",
            "tokens",
        ),
        [
            (
                model.model if model else "offline",
                counts["facts"],
                *shares,
                counts["statements"],
                counts["dropped"],
                counts["failed"],
                usage.calls,
                usage.tokens,
            )
        ],
    )


def chunks(articles: list[dict[str, Any]], progress: Progress | None) -> Rows:
    """All the articles are in one store. A hit is a chunk of the right one that has the answer."""
    with database.open(llm=False) as db:
        files = [
            Upload(f"{n}.md", _markdown(article).encode()) for n, article in enumerate(articles)
        ]
        db._ingest(files, (None, True, True, None, None), False, progress)
        db.embed(progress=progress)
        asked = [
            (f"{n}.md", fact) for n, article in enumerate(articles) for fact in article["facts"]
        ]
        found: Counter[int] = Counter()
        for name, fact in tracked(asked, progress):
            recalled = db.recall(fact["question"], max(_KS), only="chunks")
            right = [
                name in hit.sources and _plain(fact["answer"]) in _plain(hit.text)
                for hit in recalled.hits
            ]
            found.update(k for k in _KS if any(right[:k]))
    cells = len(asked), *(share(found[k], len(asked)) for k in _KS)
    return Rows(("questions", *(f"top_{k}" for k in _KS)), [cells], recalled.notices)


def _markdown(article: dict[str, Any]) -> str:
    return "\n\n".join([f"# {article['entity']}", *article["paragraphs"]])


def _respaced(text: str) -> str:
    return re.sub(r" ([,.;:)])|(\() ", r"\1\2", text)


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))
