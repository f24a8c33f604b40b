"""`/metrics`: this process's measurements, in Prometheus's text format."""

from __future__ import annotations

from functools import cache
from typing import Any

from fastapi import Request, Response
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest

from hitherto import instruments
from hitherto.instruments import INSTRUMENTS, SECONDS, Attributes, Instrument

_MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"


@cache
def registry() -> CollectorRegistry:
    """The process's registry, which is told of each measurement from its first use on."""
    collected = CollectorRegistry()
    metrics = {instrument: _metric(instrument, collected) for instrument in INSTRUMENTS}

    def listen(instrument: Instrument, amount: float, attributes: Attributes) -> None:
        metric = metrics[instrument]
        if values := [attributes.get(name, "") for name in instrument.attributes]:
            metric = metric.labels(*(str(v).lower() if isinstance(v, bool) else v for v in values))
        (metric.observe if instrument.kind == "histogram" else metric.inc)(amount)

    instruments.listeners.append(listen)
    return collected


def metrics(request: Request) -> Response:
    """Tokens, latency and the queue's depth, for Prometheus. They are of every space together."""
    request.scope["rights"].check_unconfined("`/metrics`")
    return Response(generate_latest(registry()), media_type=_MEDIA_TYPE)


def _metric(instrument: Instrument, collected: CollectorRegistry) -> Any:
    """The Prometheus metric for an instrument, under the name that an exporter would give it."""
    name = instrument.name.replace(".", "_")
    labels = [attribute.replace(".", "_") for attribute in instrument.attributes]
    described = instrument.description, labels
    if instrument.kind == "histogram":
        return Histogram(f"{name}_seconds", *described, registry=collected, buckets=SECONDS)
    kind = Counter if instrument.kind == "counter" else Gauge
    return kind(name, *described, registry=collected)
