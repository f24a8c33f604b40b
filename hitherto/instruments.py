"""Spans and metrics, through OpenTelemetry's API. They go nowhere unless a provider is set.

They hold names of our own and of models, counts and times: never a text, an id or a space's name.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, ParamSpec, TypeVar

if TYPE_CHECKING:
    from opentelemetry.trace import Span, Tracer

P = ParamSpec("P")
T = TypeVar("T")
Attributes = Mapping[str, str | bool]

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
"""The bounds of each histogram's buckets."""

in_background: ContextVar[bool] = ContextVar("hitherto_in_background", default=False)
"""Whether the work in hand is the queue's."""


class Instrument(NamedTuple):
    """A metric, with the attributes that it may have."""

    name: str
    kind: Literal["histogram", "counter", "up_down_counter"]
    unit: str
    description: str
    attributes: tuple[str, ...] = ()

    def record(self, amount: float, attributes: Attributes | None = None) -> None:
        """Add an amount to a counter, or give a histogram a value."""
        given = {**(attributes or {}), _BACKGROUND: in_background.get()}
        own = {name: given[name] for name in self.attributes if name in given}
        _recorder(self)(amount, own)
        for listener in tuple(listeners):
            listener(self, amount, own)


_BACKGROUND, _ERROR = "hitherto.background", "error.type"
_OPERATION, TASK, OUTCOME = "hitherto.operation", "hitherto.task", "hitherto.outcome"
MODEL, _TOKEN_TYPE = "gen_ai.request.model", "gen_ai.token.type"

_OPERATIONS = Instrument(
    "hitherto.operation.duration",
    "histogram",
    "s",
    "How long a call on memory, or a turn of the queue, took.",
    (_OPERATION, _BACKGROUND, _ERROR),
)
MODEL_CALLS = Instrument(
    "hitherto.model.duration",
    "histogram",
    "s",
    "How long a call to a model or an embedder took.",
    (TASK, MODEL, _BACKGROUND, _ERROR),
)
_TOKENS = Instrument(
    "hitherto.model.tokens",
    "counter",
    "{token}",
    "The tokens that endpoints have reported.",
    (TASK, MODEL, _TOKEN_TYPE, _BACKGROUND),
)
EXTRACTIONS = Instrument(
    "hitherto.extractions",
    "counter",
    "{text}",
    "The tries at a message or a chunk: extracted, failed or set_aside.",
    (OUTCOME, _BACKGROUND),
)
QUEUE_DEPTH = Instrument(
    "hitherto.queue.depth",
    "up_down_counter",
    "{text}",
    "The messages and chunks that this process has yet to extract in the background.",
)
INSTRUMENTS = _OPERATIONS, MODEL_CALLS, _TOKENS, EXTRACTIONS, QUEUE_DEPTH

listeners: list[Callable[[Instrument, float, Attributes], None]] = []
"""Each is told of every measurement too. The API keeps none, so `/metrics` listens here."""


@contextmanager
def timed(name: str, instrument: Instrument, attributes: Attributes) -> Iterator[Span]:
    """A span, whose time also goes to a histogram. Of an error, only its class is kept."""
    from opentelemetry.trace import StatusCode

    started, own = time.perf_counter(), {**attributes, _BACKGROUND: in_background.get()}
    with _tracer().start_as_current_span(
        name, attributes=own, record_exception=False, set_status_on_exception=False
    ) as span:
        try:
            yield span
        except Exception as error:
            own[_ERROR] = type(error).__name__
            span.set_attribute(_ERROR, own[_ERROR])
            span.set_status(StatusCode.ERROR)
            raise
        finally:
            instrument.record(time.perf_counter() - started, own)


def measured(operation: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """A decorator that makes each call of a function a span, named after an operation."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> T:
            with timed(f"hitherto.{operation}", _OPERATIONS, {_OPERATION: operation}):
                return function(*args, **kwargs)

        return call

    return decorate


def count_tokens(task: str, model: str, given: int, made: int = 0) -> None:
    """Count the tokens that a model was given and that it made, and put them on the open span."""
    from opentelemetry.trace import get_current_span

    for kind, count in (("input", given), ("output", made)):
        if count:
            get_current_span().set_attribute(f"gen_ai.usage.{kind}_tokens", count)
            _TOKENS.record(count, {TASK: task, MODEL: model, _TOKEN_TYPE: kind})


@cache
def _tracer() -> Tracer:
    from opentelemetry.trace import get_tracer  # late, since most commands measure nothing

    return get_tracer("hitherto")


@cache
def _recorder(instrument: Instrument) -> Callable[[float, Attributes], Any]:
    from opentelemetry.metrics import get_meter

    meter, described = get_meter("hitherto"), (instrument.name, *instrument[2:4])
    if instrument.kind == "histogram":
        bounds = list(SECONDS)
        return meter.create_histogram(*described, explicit_bucket_boundaries_advisory=bounds).record
    if instrument.kind == "counter":
        return meter.create_counter(*described).add
    return meter.create_up_down_counter(*described).add
