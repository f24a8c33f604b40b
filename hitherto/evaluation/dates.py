"""`when`: how often the start of the period is right, on cases in Recognizers-Text's form."""

from __future__ import annotations

from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Any

from hitherto.evaluation.data import Objects, share
from hitherto.extractors.texts.chats.json_values import expecting_shape
from hitherto.nlp.dates.phrases import when
from hitherto.results.rows import Rows


def evaluate(path: Path) -> Rows:
    """Score `when` on a file's cases: given only the expression, and then the whole sentence."""
    cases, rows = Objects(path).items, []
    for given, field in (("the expression", "expression"), ("the whole sentence", "text")):
        with expecting_shape(path.name, "a file of dates"):
            counts = Counter(_outcome(case, case[field]) for case in cases)
        shares = (share(counts[outcome], len(cases)) for outcome in ("right", "wrong", "none"))
        rows.append((given, len(cases), *shares))
    return Rows(("given", "cases", "right", "wrong", "no_answer"), rows)


def _outcome(case: dict[str, Any], text: str) -> str:
    """`right` if the period starts on a day that the case expects; else `wrong`, or `none`."""
    if (period := when(text, datetime.fromisoformat(case["reference"]))) is None:
        return "none"
    starts = {str(one.get("value") or one.get("start") or "")[:10] for one in case["expected"]}
    start = period.start.date().isoformat() if period.start else ""
    return "right" if start in starts else "wrong"
