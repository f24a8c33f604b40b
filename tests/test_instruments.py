import json

from helpers import python

PROGRAM = """
import asyncio, json, threading
from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

hitherto.open().recall("before any provider is set")
spans, reader, provider = InMemorySpanExporter(), InMemoryMetricReader(), TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(spans))
trace.set_tracer_provider(provider)
metrics.set_meter_provider(MeterProvider([reader]))

def measured():
    [resource] = json.loads(reader.get_metrics_data().to_json())["resource_metrics"]
    [scope] = resource["scope_metrics"]
    return {metric["name"]: metric["data"]["data_points"] for metric in scope["metrics"]}

go = threading.Event()
llm = hitherto.ScriptedLLM(lambda _: go.wait() and {"statements": []}, "SECRET", "SECRET")
root = hitherto.open(llm=llm, embedder=lambda texts: [[1.0, 2.0]] * len(texts))
db = root.space("SECRET")
said = {"speaker": "SECRET", "conversation": "SECRET", "metadata": {"SECRET": "SECRET"}}
with trace.get_tracer("app").start_as_current_span("request"):
    db.remember("SECRET one", **said, id="SECRET", wait=False)
    asyncio.run(db.aio.recall("SECRET", where={"SECRET": "SECRET"}))
before = measured()
go.set()
db.flush()
[failed] = db.remember_many([{"text": "SECRET two"}])
try:
    db.recall("SECRET", only="messages", k=-1)
except hitherto.Error:
    pass
finished = [json.loads(span.to_json()) for span in spans.get_finished_spans()]
print(json.dumps([before, measured(), finished, failed.usage.tokens]))
"""


def test_spans_and_metrics_cover_the_background_and_hold_nobodys_words():
    output = python(PROGRAM)
    assert "SECRET" not in output
    before, after, spans, failed_tokens = json.loads(output)

    def total(name, **attributes):
        wanted = {f"hitherto.{key}": value for key, value in attributes.items()}.items()
        points = [point for point in after[name] if wanted <= point["attributes"].items()]
        return sum(point.get("count", point.get("value")) for point in points)

    assert (before["hitherto.queue.depth"][0]["value"], total("hitherto.queue.depth")) == (1, 0)
    assert total("hitherto.model.tokens", background=False) == failed_tokens > 0
    assert total("hitherto.model.duration", task="extract", background=False) == 2
    assert total("hitherto.model.duration", task="embed") > 0
    assert total("hitherto.extractions", outcome="extracted", background=True) == 1
    assert total("hitherto.extractions", outcome="failed") == 1
    assert total("hitherto.operation.duration", operation="recall") == 2
    by_id = {span["context"]["span_id"]: span for span in spans}

    def path(span):
        return [*(path(by_id[span["parent_id"]]) if span["parent_id"] else ()), span["name"]]

    paths = list(map(path, spans))
    chat = spans[paths.index(["request", "hitherto.remember", "hitherto.extract", "chat scripted"])]
    used = (chat["attributes"][f"gen_ai.usage.{kind}_tokens"] for kind in ("input", "output"))
    assert sum(used) == total("hitherto.model.tokens", background=True)
    assert ["request", "hitherto.recall", "embeddings"] in paths
    assert spans[-1]["attributes"]["error.type"] == "InvalidError"


def test_with_no_provider_nothing_is_said_and_no_sdk_is_loaded():
    script = "hitherto.open().remember('Hi.')\nprint('opentelemetry.sdk' in sys.modules)"
    assert python(f"sys.stderr = sys.stdout\n{script}") == "False\n"
