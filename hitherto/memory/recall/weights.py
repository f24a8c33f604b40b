"""What each signal counts for. `benchmarks/fit_recall.py` fits those of words and conversation."""

from __future__ import annotations

WITH_MEANING = {"words": 1.0}
WITHOUT_MEANING = {"words": 1.0}
CHOSEN = {
    "graph": 0.5,
    "near in the graph": 0.1,
    "importance": 0.25,
    "recency": 0.03,
    "decay": -0.5,
    "ended": -0.8,
}
"""Set by judgement: the conversations that the others were fitted on have none of these."""
