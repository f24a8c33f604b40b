"""What each signal counts for. `benchmarks/fit_recall.py` fits those of words and conversation."""

from __future__ import annotations

WITH_MEANING = {
    "words": 0.21,
    "nearby words": 0.498,
    "words before": 0.096,
    "words after": -0.085,
    "words two away": 0.062,
    "words of the sitting": 0.293,
    "mentions": 0.001,
    "meaning": 0.13,
    "meaning, speakers aside": 0.289,
    "meaning before": 0.204,
    "meaning after": 0.095,
    "meaning of the sitting": 0.28,
    "speaker": 0.492,
    "dates": 0.788,
    "gives a time": 0.317,
    "tells news": 0.065,
    "length": 0.035,
    "recounts": 0.063,
    "names things": 0.123,
    "asks": -0.089,
    "answers": 0.077,
    "impersonal": -0.052,
    "opens the sitting": 0.119,
}
WITHOUT_MEANING = {
    "words": 0.341,
    "nearby words": 0.378,
    "words before": 0.178,
    "words after": 0.002,
    "words two away": 0.091,
    "words of the sitting": 0.281,
    "mentions": 0.007,
    "speaker": 0.349,
    "dates": 0.597,
    "gives a time": 0.228,
    "tells news": 0.041,
    "length": 0.011,
    "recounts": 0.048,
    "names things": 0.092,
    "asks": -0.067,
    "answers": 0.092,
    "impersonal": -0.04,
    "opens the sitting": 0.123,
}

CHOSEN = {
    "graph": 0.5,
    "near in the graph": 0.1,
    "importance": 0.25,
    "recency": 0.03,
    "decay": -0.5,
    "ended": -0.8,
}
"""Set by judgement: the conversations that the others were fitted on have none of these."""
