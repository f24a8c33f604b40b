"""One JSON line for each remember, recall or response, through `logging`.

No line holds anyone's words.
"""

from __future__ import annotations

import json
import logging
import re
import secrets
import time

_log = logging.getLogger("hitherto.telemetry")
_PERSONAL = re.compile(r"[^\s@]+@[^\s@]+|(?<![\w-])\+?\(?\d(?:[ ().-]{0,2}\d){8,14}(?![\w-])")


def new_trace_id() -> str:
    """A random id for a trace."""
    return f"t{secrets.token_hex(6)}"


def is_on() -> bool:
    """Whether anything is logged, so that a figure that takes time is worth working out."""
    return _log.isEnabledFor(logging.INFO)


def log(
    step: str, started: float, session_id: str | None, trace_id: str, **figures: object
) -> None:
    """Log a step with its figures and the time since `started`, a `perf_counter` reading.

    An id may be an email address or a telephone number, so those are redacted.
    """
    if is_on():
        ids = {"session_id": session_id, "trace_id": trace_id}
        line = {name: id and _PERSONAL.sub("[redacted]", id) for name, id in ids.items()}
        took = round((time.perf_counter() - started) * 1000, 1)
        _log.info(json.dumps({**line, "step": step, **figures, "time_ms": took}))
