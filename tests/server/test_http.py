"""A served store: its routes, its guard and its tokens. Other modules run against `connect` too."""

import http.client
import json
import socket
import threading
import urllib.error
import urllib.request
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

import hitherto
from helpers import column, served
from hitherto.graph.transactions.open_store import Graph
from hitherto.handle.base import connection_of
from hitherto.server import service
from hitherto.store.local import locks

TOKENS = """
[admin]
token = "admin"
[reader]
token = "reader"
read_only = true
[alice]
token = "alice"
spaces = ["alice"]
reads = ["product"]
erase = false
"""


def request(url, path, body=None, **headers):
    connection = http.client.HTTPConnection(url.removeprefix("http://"))
    data = body if body is None or isinstance(body, bytes) else json.dumps(body)
    headers["Content-Type"] = "application/json"
    connection.request("GET" if body is None else "POST", path, data, headers)
    with connection.getresponse() as response:
        text = response.read()
    connection.close()
    is_json = response.headers["Content-Type"] == "application/json"
    return response.status, json.loads(text) if is_json else text


@pytest.fixture
def url(db):
    with served(db, max_body=2**20) as url:
        yield url


@pytest.fixture
def guarded(db, tmp_path):
    for space in ("default", "bob"):
        db.space(space).remember("Bob likes quillfern.")
    db.space("product").run('assert likes("Acme", "anvils") as #anvils')
    (tokens := tmp_path / "tokens.toml").write_text(TOKENS)
    with served(db, tokens) as url:
        yield url


def test_json_routes(url):
    assert request(url, "/health")[1]["status"] == "ok"
    assert request(url, "/api/remember", {"text": "I like tea.", "speaker": "Bo"})[0] == 200
    _, rows = request(
        url, "/api/query", {"query": "find likes($p, ?x) return ?x", "parameters": {"p": "Bo"}}
    )
    assert rows == {"columns": ["x"], "rows": [{"x": "tea"}], "notices": []}
    _, found = request(url, "/api/recall", {"question": "tea", "only": "statements"})
    assert found["hits"][0]["text"] == "Bo likes tea"
    assert request(url, "/api/ask", {"question": "tea?", "as_of": "now"})[1]["citations"]
    assert request(url, "/api/resolve", {"name": "bo"})[1][0]["entity"]["name"] == "Bo"


def test_errors_have_a_status_a_type_and_a_place(url):
    status, reply = request(url, "/api/query", {"query": "find likse()"})
    assert (status, reply["error"]["place"]["column"]) == (400, 6)
    assert (
        request(url, "/api/query", {"query": "retract #a"})[1]["error"]["type"] == "ReadOnlyError"
    )
    assert request(url, "/api/query", b"x" * (2**20 + 1))[0] == 413


def test_no_body_gives_a_server_error_and_no_route_takes_a_path(url):
    _, description = request(url, "/openapi.json")
    schemas = description["components"]["schemas"]
    assert {"QueryRequest", "RunRequest", "RememberRequest", "RecallRequest"} <= schemas.keys()
    for path in (path for path in description["paths"] if path.startswith("/api/")):
        schema = schemas[f"{path.removeprefix('/api/').title().replace('_', '')}Request"]
        assert not {"path", "file", "files", "table"} & schema["properties"].keys()
        plain = dict.fromkeys(schema.get("required", ()), "x")
        odd = [
            plain | {name: value}
            for name in schema["properties"]
            for value in ("", -1, [{}], {"self": 1})
        ]
        for body in (b"{", b"[]", plain, *odd):
            assert request(url, path, body)[0] < 500, (path, body)
    assert b"InvalidError" in request(url, "/call", b"\xc1")[1]


def test_a_path_from_a_client_is_never_opened(url, tmp_path):
    (file := tmp_path / "likes.csv").write_text("person,thing\nBo,tea\n")
    with hitherto.connect(url) as db:
        for call in (
            lambda: connection_of(db).import_table(str(file), predicate="likes"),
            lambda: connection_of(db).import_claims(str(file), False),
            lambda: connection_of(db).ingest([str(file)]),
            lambda: connection_of(db).send("backup", str(tmp_path / "copy")),
        ):
            with pytest.raises((hitherto.InvalidError, hitherto.FileError)):
                call()
        db.import_table(file, predicate="likes")
        db.backup(tmp_path / "copy")
    with hitherto.open(tmp_path / "copy") as copy:
        assert column(copy, "find *") == ["Bo likes tea"]


@pytest.mark.parametrize(
    "header", [{"Host": "other.test"}, {"Origin": "http://other.test"}, {"Origin": "null"}]
)
def test_other_hosts_and_origins_are_refused(url, header):
    assert request(url, "/api/query", {"query": "schema"}, **header)[0] == 403
    assert request(url, "/api/query", {"query": "schema"}, Origin=url)[0] == 200


def test_it_listens_beyond_loopback_only_with_a_token(cli, tmp_path):
    assert "needs a token" in cli("serve s --host 0.0.0.0", status=1).err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen" in cli(f"serve s --port {taken.getsockname()[1]}", status=1).err
    assert not (tmp_path / "s").exists()


@pytest.mark.parametrize("token", [None, "wrong"])
def test_a_token_is_needed(guarded, token):
    with pytest.raises(hitherto.ForbiddenError, match="token"):
        hitherto.connect(guarded, token=token)
    assert request(guarded, "/health")[0] == 200


@pytest.mark.embedded
def test_a_read_only_token_changes_nothing(db, guarded):
    before = db.cypher("MATCH (c:Claim) RETURN count(*)").to_dicts()
    with hitherto.connect(guarded, token="reader") as reader:
        assert reader.query("find *") and reader.ask("Bob?").trace_id is None
        for write in (
            lambda: reader.run('assert likes("a", "b")'),
            lambda: reader.remember("a"),
            lambda: reader.note("a"),
            lambda: reader.teach("a"),
            lambda: reader.recall("Bob", trace=True),
            lambda: reader.check(repair=True),
            lambda: reader.transaction().__enter__(),
        ):
            with pytest.raises(hitherto.ReadOnlyError):
                write()
    assert db.cypher("MATCH (c:Claim) RETURN count(*)").to_dicts() == before


def test_a_bound_token_reaches_no_other_space(guarded, tmp_path):
    with hitherto.connect(guarded, token="alice") as alice:
        alice.run('assert likes("Alice", "tea")')
        assert sorted(column(alice, "find *")) == ["Acme likes anvils", "Alice likes tea"]
        alice.export(file := tmp_path / "claims.jsonl")
        assert "quillfern" not in file.read_text() + alice.recall("Bob").context
        for call in (
            lambda: alice.space("bob").query("find *"),
            lambda: alice.space("alice", reads=["default"]).recall("Bob"),
            lambda: alice.space("product").run("retract #anvils"),
            lambda: alice.cypher("MATCH (e:Entity) RETURN e.name"),
            lambda: alice.run('erase space "bob"'),
            lambda: alice.run('erase "Alice"'),
            lambda: alice.run('fact likes "{person:Person} hates {thing}"'),
            lambda: alice.import_claims(file),
            alice.check,
        ):
            with pytest.raises((hitherto.ForbiddenError, hitherto.ReadOnlyError)):
                call()
    for path, body in (("/api/query", {"query": "find *"}), ("/explorer/names", {"text": ""})):
        assert (
            request(guarded, path, body | {"space": "bob"}, Authorization="Bearer alice")[0] == 403
        )


def test_many_clients_lose_nothing(db, url):
    def client(name):
        with hitherto.connect(url) as mine:
            for n in range(5):
                with mine.transaction():
                    mine.run("assert likes($p, $x)", p=name, x=f"thing {n}")
                assert len(mine.query("about $p", p=name)) == n + 1

    with ThreadPoolExecutor(16) as threads:
        list(threads.map(client, (f"client {n}" for n in range(16))))
    assert len(db.query("find *")) == 80


def test_a_silent_clients_transaction_is_rolled_back(db, url, monkeypatch):
    with (
        hitherto.connect(url) as client,
        pytest.raises(hitherto.StoreError, match="rolled back"),
        client.transaction(),
    ):
        monkeypatch.setattr(service, "IDLE_SECONDS", 0.01)
        client.run('assert likes("Bo", "gin")')
        db.run('assert likes("Bo", "tea")')
    assert column(db, "find *") == ["Bo likes tea"]


def test_a_fault_of_the_server_is_a_500_and_is_logged(url, monkeypatch, caplog):
    def broken(*_):
        raise TypeError("a private detail")

    with hitherto.connect(url) as client:
        monkeypatch.setattr(Graph, "_snapshot", broken)
        status, body = request(url, "/api/query", {"query": "find *"})
        with pytest.raises(hitherto.Error, match="failed with TypeError") as raised:
            client.query("find *")
    assert status == 500 and "private" not in str(body)
    assert type(raised.value) is hitherto.Error
    logged = [record.exc_info[1] for record in caplog.records if record.levelname == "ERROR"]
    assert list(map(str, logged)) == ["a private detail"] * 2


def test_a_busy_space_is_a_503_until_it_is_free(db, url, monkeypatch):
    monkeypatch.setattr(locks, "STALLED", 0)
    monkeypatch.setattr(locks, "MOST_WAITING", 0)
    write = {"script": 'assert "{Bo} waits"'}
    with db.transaction():
        status, body = request(url, "/api/run", write)
    assert (status, body["error"]["type"]) == (503, "BusyError")
    assert request(url, "/api/run", write)[0] == 200


def test_metrics_are_for_a_token_that_reaches_every_space(tmp_path):
    (tokens := tmp_path / "tokens.toml").write_text(
        '[all]\ntoken = "all"\nread_only = true\n[one]\ntoken = "one"\nspaces = ["secret"]'
    )

    def scrape(token):
        request = urllib.request.Request(
            f"{url}/metrics", headers={"Authorization": f"Bearer {token}"}
        )
        with urllib.request.urlopen(request) as reply:
            text = reply.read().decode()
        assert "secret" not in text
        families = text_string_to_metric_families(text)
        totals = Counter()
        for sample in (sample for family in families for sample in family.samples):
            totals[sample.name, sample.labels.get("hitherto_background")] += sample.value
        return totals

    go = threading.Event()
    llm = hitherto.ScriptedLLM(lambda _: go.wait() and {"statements": []})
    with hitherto.open(llm=llm) as db, served(db, tokens) as url:
        for token, status in (("one", 403), ("none", 401)):
            with pytest.raises(urllib.error.HTTPError, match=str(status)):
                scrape(token)
        before = scrape("all")
        with hitherto.connect(url, token="one") as client:
            client.remember("My secret.", wait=False)
            assert (scrape("all") - before)["hitherto_queue_depth", None] == 1
            go.set()
            client.flush()
        gained = scrape("all") - before
    assert gained["hitherto_model_tokens_total", "true"] > 100
    assert gained["hitherto_model_duration_seconds_count", "true"] == 1
    assert not gained["hitherto_queue_depth", None]
