"""Embedders against loopback servers that behave as providers and model hubs do."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec

import numpy as np
import pytest

import hitherto
from hitherto.providers import local_embedder
from models import Raw, bag_of_words, failure

TEXTS = [f"item{n} thing{n}" for n in range(150)]
needs_local = pytest.mark.skipif(
    not all(map(find_spec, local_embedder.NEEDS)), reason="the [local] extra is not installed"
)


def provider(endpoint, refusal=lambda texts: None, shaped=lambda data: data):
    """An embedder at the endpoint, and the batches that it is sent."""
    batches = []

    def answer(request):
        batches.append(texts := request["input"])
        data = [{"index": n, "embedding": r} for n, r in enumerate(bag_of_words(texts).tolist())]
        return refusal(texts) or Raw(200, {"data": shaped(data)})

    endpoint.answer = answer
    return hitherto.Embeddings("small", endpoint.url), batches


def without_index_0(data):
    return [{"embedding": data[0]["embedding"]}, *data[1:]][::-1]


@pytest.mark.parametrize(
    ("most", "status", "shaped"),
    [
        pytest.param(100, 400, without_index_0, id="Gemini"),
        pytest.param(32, 413, list, id="TEI"),
        pytest.param(32, 422, list, id="TEI, with its other status"),
        pytest.param(10, 400, lambda data: [{"embedding": d["embedding"]} for d in data], id="ten"),
    ],
)
def test_a_limit_on_the_batch_is_found_and_remembered(opening, endpoint, most, status, shaped):
    embedder, batches = provider(endpoint, lambda t: len(t) > most and failure(status), shaped)
    assert np.allclose(embedder(TEXTS), bag_of_words(TEXTS))
    batches.clear()
    db = opening(embedder=embedder)
    db.remember_many([{"text": text} for text in TEXTS])
    found = db.recall("item7")
    assert "meaning" in found.ranked_by and not found.notices
    assert max(map(len, batches)) <= most


@pytest.mark.parametrize(
    "refusal", [failure(400), failure(413), failure(500, "input is too large to process")]
)
def test_a_text_that_is_too_long_is_cut(endpoint, refusal):
    embedder, batches = provider(endpoint, lambda texts: max(map(len, texts)) > 500 and refusal)
    vectors = np.array(embedder(["tea", "gin " * 400, "rum"]))
    assert np.allclose(vectors, bag_of_words(["tea", "gin " * 100, "rum"]))
    embedder(TEXTS[:100])
    assert len(batches[-1]) == 100


def test_a_text_that_is_refused_costs_only_itself(path, endpoint):
    refusing = lambda texts: any("cursed" in text for text in texts) and failure(400)  # noqa: E731
    with hitherto.open(path, embedder=provider(endpoint, refusing)[0]) as db:
        db.remember_many([{"text": text} for text in (*TEXTS[:9], "The cursed oboe")])
        found = db.recall("oboe")
        assert "meaning" in found.ranked_by and found.hits[0].text == "The cursed oboe"
        assert found.notices == ["the embedder gave no vector for 1 of the texts"]
        assert "meaning" not in db.recall("cursed").ranked_by
    with hitherto.open(path, embedder=provider(endpoint)[0]) as db:
        assert db.embed() == 1


def test_a_vector_that_is_not_finite_costs_only_itself(opening):
    def embedder(texts):
        return bag_of_words(texts) * [[np.nan if "cursed" in text else 1] for text in texts]

    db = opening(embedder=embedder)
    db.remember_many([{"text": "green tea"}, {"text": "cursed oboe"}])
    assert "meaning" in db.recall("tea").ranked_by


@pytest.mark.parametrize(("status", "requests"), [(400, 2), (401, 1), (429, 3), (500, 3)])
def test_an_endpoint_that_refuses_everything_is_not_pestered(opening, endpoint, status, requests):
    embedder, batches = provider(endpoint, lambda texts: failure(status, "no such luck"))
    db = opening(embedder=embedder)
    db.remember_many([{"text": text} for text in TEXTS[:20]])
    found = db.recall("item7")
    assert found.hits and "no such luck" in found.notices[0] and len(batches) == requests


class Hub(ThreadingHTTPServer):
    """Serves `body` as every file of its `revisions`, once `awake` is set."""

    body = b"a model"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), HubHandler)
        self.revisions, self.asked, self.awake = [local_embedder._REVISION], [], threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()


class HubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        revision = self.path.partition("/resolve/")[2].partition("/")[0]
        self.server.asked.append(revision)
        self.server.awake.wait()
        self.send_response(200 if revision in self.server.revisions else 404)
        self.send_header("X-Repo-Commit", revision if len(revision) == 40 else "0" * 40)
        self.send_header("ETag", f'"{hashlib.sha256(self.server.body).hexdigest()}"')
        self.send_header("Content-Length", str(len(self.server.body)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        with suppress(ConnectionError):
            self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    """`hub.run` gives what a script prints, in a process that has an empty cache and this hub."""
    with Hub() as server:
        settings = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "HITHERTO_"))}
        settings |= {
            "HF_HOME": str(tmp_path),
            "HF_HUB_ETAG_TIMEOUT": "600",
            "NO_PROXY": "127.0.0.1",
        }
        settings |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}"}
        opening = (
            "import json, time, hitherto\nfrom hitherto.providers import local_embedder as m\n"
        )
        server.run = lambda script: json.loads(
            subprocess.check_output(
                [sys.executable, "-c", opening + script], env=settings, timeout=60
            )
        )
        yield server
        server.awake.set()
        server.shutdown()


@pytest.mark.slow
@needs_local
def test_a_hub_that_never_answers_holds_up_neither_recall_nor_exit(hub):
    hits, notices, context, again = hub.run("""m._WAIT_SECONDS = 2
db = hitherto.open(embedder="local")
db.remember("Tea is good.")
found, began = db.recall("tea"), time.monotonic()
db.recall("tea")
print(json.dumps([len(found.hits), found.notices, found.context, time.monotonic() - began]))""")
    assert hits == 1 and "still being fetched" in notices[0] and "words alone" in context
    assert again < 1


FETCH = """import huggingface_hub as hub
m._WAIT_SECONDS = 0
m._SHA256 = dict.fromkeys(m._SHA256, {sha!r})
try:
    files = m.LocalEmbedder()._fetching(hub).files(wait=True)
    print(json.dumps(files == m._on_disk(hub)))
except hitherto.Error as error:
    print(json.dumps(str(error)))"""


@needs_local
@pytest.mark.parametrize(
    ("revision", "pinned_bytes", "outcome"),
    [
        (local_embedder._REVISION, Hub.body, "True"),
        ("main", Hub.body, "True"),
        ("main", b"another model", "is not that of the revision"),
        ("none", Hub.body, "could not be fetched"),
    ],
)
def test_the_revision_is_pinned(hub, revision, pinned_bytes, outcome):
    hub.revisions = [revision]
    hub.awake.set()
    assert outcome in str(hub.run(FETCH.format(sha=hashlib.sha256(pinned_bytes).hexdigest())))
    assert next(filter(None, hub.asked)) == local_embedder._REVISION
    assert ("main" in hub.asked) == (revision != local_embedder._REVISION)


@pytest.fixture
def local_model():
    embedder = local_embedder.LocalEmbedder()
    try:
        embedder.load(wait=True)
    except hitherto.Error:
        pytest.skip("the local model could not be fetched")
    return embedder


@needs_local
@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("", []),
        ("Zoë works in 東京.", [11199, 2573, 1999, 1879, 1755, 1012]),
        ("Zoë " + "works " * 1000, [11199] + [2573] * 253),
    ],
    ids=["empty", "unpadded", "cut"],
)
def test_every_release_of_tokenizers_gives_the_same_tokens(local_model, text, ids):
    """`.ci/installs` runs this with both 0.x and 1.x."""
    tokenizer, _ = local_model._loaded
    assert list(tokenizer.encode(text).ids) == [101, *ids, 102]


@needs_local
def test_recall_has_meaning_once_the_fetch_is_done(local_model, opening, monkeypatch):
    import huggingface_hub

    files = dict(zip(local_embedder._SHA256, local_embedder._on_disk(huggingface_hub), strict=True))
    arrived = threading.Event()
    monkeypatch.setattr(local_embedder, "_WAIT_SECONDS", 0)
    monkeypatch.setattr(local_embedder, "_on_disk", lambda hub: None)
    monkeypatch.setattr(
        local_embedder, "_downloaded", lambda hub, name: arrived.wait() and files[name]
    )
    db = opening(embedder=local_embedder.LocalEmbedder())
    db.remember("Tea is good.")
    assert "meaning" not in db.recall("tea").ranked_by
    threading.Timer(0.2, arrived.set).start()
    assert db.embed() == 1 and "meaning" in db.recall("tea").ranked_by
