"""The OpenAPI document says what the routes really send."""

import pytest
from jsonschema import Draft202012Validator
from test_http import TOKENS, request

from helpers import WORK, served
from hitherto import ScriptedLLM

CALLS = [  # in an order in which each has something to return
    ("run", {"script": WORK + 'assert works_at("Dana", "Acme") from 2019 as #job'}),
    ("remember", {"text": "I like tea.", "speaker": "Bo", "id": "m1"}),
    ("remember_many", {"messages": [{"text": "I like jam.", "speaker": "Bo"}]}),
    ("note", {"text": "Tea is good.", "tags": ["tea"], "id": "n1"}),
    ("note", {"text": "Tea is good.", "tags": ["drink"], "id": "n1"}),
    ("roll_back_note", {"id": "n1"}),
    ("query", {"query": "find works_at(?p, ?e) as ?s"}),
    ("cypher", {"query": "RETURN 1 AS one"}),
    ("resolve", {"name": "dana"}),
    ("recall", {"question": "tea"}),
    ("get", {"id": "m1"}),
    ("messages", {}),
    ("spaces", {}),
    ("profile", {"name": "Bo"}),
    ("revise", {"id": "m1", "text": "I like green tea.", "metadata": {"app": ["web"]}}),
    ("ask", {"question": "tea?", "trace_id": "t1"}),
    ("feedback", {"trace_id": "t1", "correct": True}),
    ("teach", {"text": "Be brief.", "id": None}),
    ("skill", {}),
    ("roll_back_playbook", {"to": "2000"}),
    ("forget", {"ids": ["m1"]}),
    ("prune_traces", {"before": "2000"}),
    *((name, {}) for name in ("restore", "decay", "consolidate", "merge_notes", "prune_notes")),
    *((name, {}) for name in ("pending", "set_aside", "flush", "sweep", "check")),
]


class Checked:
    """Sends requests, and checks each response against the schema of its route and status."""

    def __init__(self, url):
        self.url, self.document = url, request(url, "/openapi.json")[1]

    def post(self, name, body, status=200, **headers):
        got, reply = request(self.url, f"/api/{name}", body, **headers)
        assert got == status, reply
        response = self.document["paths"][f"/api/{name}"]["post"]["responses"][str(status)]
        schema = response["content"]["application/json"]["schema"]
        Draft202012Validator(closed(self.document | schema)).validate(reply)
        return reply


def closed(schema):
    """The schema, refusing any field that it does not describe."""
    for part in schema["components"]["schemas"].values():
        part.setdefault("additionalProperties", False)
    return schema


@pytest.mark.embedded
def test_responses_fit_their_schemas(opening):
    db = opening(embedder=lambda texts: [[1.0, len(text)] for text in texts])
    with served(db) as url:
        api = Checked(url)
        for name, body in CALLS:
            api.post(name, body)
        api.post("embed", {})
        api.post("drop_lesson", {"id": api.post("teach", {"text": "Cite."})})
    with served(opening(llm=ScriptedLLM())) as url:
        Checked(url).post("learn", {})


def test_errors_fit_their_schema(db, tmp_path):
    (tokens := tmp_path / "tokens.toml").write_text(TOKENS)
    admin, reader = ({"Authorization": f"Bearer {name}"} for name in ("admin", "reader"))
    with served(db, tokens, max_body=2**20) as url:
        api = Checked(url)
        assert api.post("query", {"query": "find likse()"}, 400, **admin)["error"]["place"]
        api.post("query", {}, 400, **admin)
        api.post("query", {"query": "schema"}, 401)
        api.post("note", {"text": "Hello."}, 403, **reader)
        api.post("forget", {"ids": ["nothing"]}, 404, **admin)
        api.post("query", b"x" * (2**20 + 1), 413, **admin)
        api.post("note", {"text": "Hello.", "id": "x" * 501}, 422, **admin)


def test_every_route_is_typed_and_names_the_bearer_scheme(db):
    with served(db) as url:
        document = Checked(url).document
    assert document["components"]["securitySchemes"]["bearer"]["scheme"] == "bearer"
    names = [name.lower() for name in document["components"]["schemas"]]
    assert len(set(names)) == len(names), "a generator would make one class of two"
    for path, methods in document["paths"].items():
        [route] = methods.values()
        media = "text/plain" if path == "/metrics" else "application/json"
        schema = route["responses"]["200"]["content"][media]["schema"]
        assert schema.keys() & {"$ref", "type", "anyOf"}, path
        assert route.get("security") == (None if path == "/health" else [{"bearer": []}])
