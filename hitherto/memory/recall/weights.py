"""What each signal counts for. `benchmarks/fit_recall.py` fits those of words and conversation.

Callers see the names of the signals in a hit's `why`. In those, a "sitting" is a session.
"""

from __future__ import annotations

WITH_MEANING = {
    "words": 0.179,
    "nearby words": 0.509,
    "words before": 0.102,
    "words after": -0.088,
    "words two away": 0.051,
    "words of the sitting": 0.312,
    "mentions": -0.004,
    "meaning": 0.107,
    "meaning without speakers": 0.257,
    "meaning before": 0.161,
    "meaning after": 0.076,
    "meaning of the sitting": 0.234,
    "speaker": 0.399,
    "dates": 0.631,
    "gives a time": 0.262,
    "tells news": 0.058,
    "length": 0.038,
    "recounts": 0.05,
    "names things": 0.098,
    "asks": -0.072,
    "answers": 0.062,
    "impersonal": -0.039,
    "opens the sitting": 0.095,
}
WITHOUT_MEANING = {
    "words": 0.31,
    "nearby words": 0.399,
    "words before": 0.172,
    "words after": -0.008,
    "words two away": 0.079,
    "words of the sitting": 0.29,
    "mentions": -0.001,
    "speaker": 0.276,
    "dates": 0.457,
    "gives a time": 0.183,
    "tells news": 0.039,
    "length": 0.02,
    "recounts": 0.034,
    "names things": 0.071,
    "asks": -0.053,
    "answers": 0.072,
    "impersonal": -0.029,
    "opens the sitting": 0.099,
}

CHOSEN = {
    "graph": 0.5,
    "near in the graph": 0.1,
    "importance": 0.25,
    "cue": 0.8,
    "reason": 0.3,
    "recency": 0.03,
    "decay": -0.5,
    "ended": -0.8,
}
"""Set by judgement: the conversations that the others were fitted on have none of these."""
