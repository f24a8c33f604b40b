"""Moving in from Mem0, Graphiti and the MCP memory server. `make_samples.py` wrote the samples."""

import json

import pytest

import hitherto
from exports import ingested, write
from helpers import BOTH_WAYS, ROOT, column, served, table
from hitherto.nlp.english.first_person import in_first_person

SAMPLES = ROOT / "examples" / "moving"
JOBS = "find * valid-during 2000..2030"


def sample(name):
    return json.loads((SAMPLES / name).read_text(encoding="utf-8"))


def lines(records):
    return "\n".join(map(json.dumps, records))


def memory(id, text, user="alice", **more):
    return {"id": id, "memory": text, "user_id": user, "created_at": "2023-01-01T00:00Z"} | more


def node(id, name=None, **more):
    return {"uuid": id, "name": name or id, "group_id": "g", "labels": ["Entity"]} | more


def edge(id, **more):
    fields = {"source_node_uuid": "Ana", "target_node_uuid": "Acme", "group_id": "g"}
    said = {"name": "WORKS_AT", "fact": "Ana has a job at Acme", "created_at": "2022-01-01T00:00Z"}
    return {"uuid": id} | fields | said | more


NODES = [node("Ana"), node("Acme")]


def facts(db, query="find *"):
    return sorted(column(db, query))


def recalled(db, question, **options):
    return {hit.text: hit for hit in db.recall(question, **options).hits}


@pytest.fixture
def ingest(empty, tmp_path):
    def ingest(value, name="export.json", **options):
        return ingested(empty, write(tmp_path, {name: value}) / name, **options)

    return ingest


@BOTH_WAYS
def test_the_samples_are_stored_once(empty, way):
    with served(empty) as url, hitherto.connect(url) as remote:
        db = remote if way == "connect" else empty
        first, again = (db.ingest(SAMPLES, metadata={"old": True}) for _ in range(2))
    assert (first.messages, len(first.statements), first.skipped) == (11, 11, [])
    assert (again.messages, again.statements) == (0, [])
    assert again.passed_over["statements already stored"] == 5
    found = recalled(empty, "Kim Initech meetings", where={"old": True})
    assert {"Kim_Holt works at Initech", "Kim_Holt: Prefers morning meetings"} <= found.keys()


def test_each_users_memories_are_their_own(empty):
    report = ingested(empty, SAMPLES / "mem0.json")
    assert facts(empty) == [
        "Bea lives in Oslo",
        "alice is a sibling of Bea",
        "alice likes tea",
        "alice works at Acme as nurse",
        "bob is allergic to nuts",
        "bob works at Globex",
    ]
    assert '2 users now share one space: "alice" and "bob"' in report.notices[0]
    assert facts(empty, "find * known-at 2023-02") == facts(empty)[2:4]
    found = recalled(empty, "tea or nuts", where={"user_id": "alice", "topic": "food"})
    assert found.keys() == {"Likes tea", "alice likes tea"}
    assert found["Likes tea"].metadata["updated_at"] == "2023-02-01T09:01:00+00:00"
    assert "User works at Acme as a nurse" in recalled(empty, "Acme", conversation="intake")


def test_users_who_are_alike_stay_apart(empty, ingest):
    users = {"sam": "Oslo", "Sam": "Rome", None: "Lyon"}
    texts = ("Name is Alex", "User lives in {}", "Sister works at {} Mills")
    records = [memory(f"{u}{t}", t.format(c), u) for u, c in users.items() for t in texts]
    report = ingest([*records, memory("sam" + texts[1], "User lives in Oslo", "bo")])
    assert facts(empty) == [
        "Sam (user/Sam) lives in Rome",
        "Sam (user/Sam)'s sister works at Rome Mills",
        "bo lives in Oslo",
        "sam lives in Oslo",
        "sam's sister works at Oslo Mills",
    ]
    assert report.messages == 10
    assert any("no `user_id`" in notice for notice in report.notices)


@pytest.mark.parametrize(
    ("text", "reworded"),
    [
        ("Likes dogs. Is vegan", "I like dogs. I am vegan"),
        ("The user no longer studies at MIT", "I no longer study at MIT"),
        ("Doesn't eat fish", "I don't eat fish"),
        ("User's dog is Rex", "My dog is Rex"),
        ("Tom met the user in Oslo", "Tom met me in Oslo"),
        ("Favorite color is blue", "My favorite color is blue"),
        *((t, t) for t in ("James likes tea", "Plans are off", "User research pays", "Boss at X")),
    ],
)
def test_a_memory_is_read_in_the_first_person(text, reworded):
    assert in_first_person(text) == reworded


@pytest.mark.parametrize("shape", [list, lines, lambda all: {"alice": {"results": all}}])
def test_the_shapes_of_mem0(empty, ingest, shape):
    typescript = {"id": "2", "memory": "Likes jazz", "userId": "bo", "createdAt": 1672617600}
    ingest(shape([memory("1", "Likes tea", role="user"), typescript]))
    assert facts(empty, "find * known-at 2023") == ["alice likes tea", "bo likes jazz"]


def test_a_page_of_hosted_mem0(empty, ingest):
    more = {"categories": ["food"], "metadata": {"categories": "mine"}, "expiration_date": "2030"}
    page = {"count": 9, "next": "page=2", "results": [memory("1", "Likes tea", **more)]}
    report = ingest(page | {"relations": [{"source": "a"}]}, extract=False)
    assert (facts(empty), report.passed_over) == ([], {"records of other kinds": 1})
    assert ["others follow" in n or "nothing expires" in n for n in report.notices] == [True] * 2
    [hit] = empty.recall("tea", where={"categories": "food"}).hits
    assert hit.metadata["metadata_categories"] == "mine"
    assert "`top_k`" in ingest({"results": [memory(n, "Hi") for n in range(2, 22)]}).notices[0]


def test_an_updated_memory_follows_the_old_one(empty, ingest):
    ingest([memory("1", "Lives in Oslo")])
    newer = [memory("1", "Lives in Rome", updated_at="2024-01-01T00:00Z")]
    assert "a later text has taken the place" in ingest(newer).notices[0]
    assert ingest(newer).messages == ingest([memory("1", "Lives in Oslo")]).messages == 0
    assert facts(empty, "find * as-of now") == ["alice lives in Rome"]
    assert facts(empty, "find * as-of 2023-06 known-at 2023") == ["alice lives in Oslo"]
    ingest([memory("1", "Lives in Oslo", updated_at="2025-01-01T00:00Z")])
    ingest(newer)
    assert (empty.get("1").text, facts(empty)) == ("Lives in Oslo", ["alice lives in Oslo"])
    empty.revise("1", "Moved to Lima last month")
    assert column(empty, "find *", "valid_from") == ["2024-12"]
    assert empty.run("erase #$id", id="1")[0].messages == 1 and not empty.check()


def test_a_memory_dates_from_its_last_update(empty, ingest):
    moved = memory("1", "Lives in Madrid", updated_at="2025-06-01T00:00Z")
    ingest([moved, memory("2", "Lives in Oslo", created_at="2024-01-01T00:00Z")])
    assert facts(empty, "find * as-of now") == ["alice lives in Madrid"]
    assert empty.get("1").metadata["created_at"] == "2023-01-01T00:00Z"


def test_an_export_with_no_memories_is_no_error(ingest):
    assert ingest({"results": []}).notices == ["export.json: it has no memories"]


def test_relatives_in_the_plural_are_the_users(empty, ingest):
    ingest([memory("1", "Parents live in Cork")])
    assert not [fact for fact in facts(empty) if not fact.startswith("alice")]


def test_edges_take_the_place_of_what_was_extracted_before_them(empty, ingest):
    said = {"uuid": "ep", "name": "ep", "group_id": "g", "valid_at": "2021-01-01T00:00Z"}
    ingest([*NODES, said | {"content": "Ana: I work at Acme.", "entity_edges": ["e"]}])
    ended = edge("e", episodes=["ep"], valid_at="2020-05-01T00:00Z", invalid_at="2021-06-01T00:00Z")
    assert "take the place" in ingest([ended]).notices[0]
    assert not ingest([ended]).notices
    assert facts(empty) == ["Ana works at Acme"] and facts(empty, "find * as-of now") == []
    ingest([ended | {"valid_at": "2019-01-01T00:00Z"}])
    assert facts(empty, "find * as-of 2019") == ["Ana works at Acme"]


def test_a_relations_sentence_is_marked_once_it_is_retracted(empty):
    [relation, _] = empty.ingest(ROOT / "examples/moving/memory.jsonl").statements
    empty.run("retract #$id", id=relation.id)
    assert "since retracted" in empty.recall("Initech").context


def test_what_was_revised_here_stays_so(empty, ingest):
    ingest([memory("1", "Likes tea")])
    empty.revise("1", "Likes jam")
    assert ingest([memory("1", "Likes tea")]).messages == 0
    assert (empty.get("1").text, facts(empty)) == ("Likes jam", ["alice likes jam"])


def test_memories_are_read_in_order_of_time_across_runs(empty, ingest):
    texts = {"03": "No longer works at Acme", "02": "Works at Acme", "01": "Likes tea"}
    ingest([memory(m, t, created_at=f"2023-{m}-01", run_id=int(m) % 2) for m, t in texts.items()])
    assert facts(empty, "find * as-of now") == ["alice likes tea"]


def test_an_odd_record_does_not_cost_the_rest(empty, ingest):
    odd = [
        memory("2", "x", created_at="soon"),
        memory("3", "x", metadata={"big": "x" * 20_000}),
        memory("4", "x", created_at="2999-01-01T00:00Z"),
        {"id": "5"},
        7,
    ]
    report = ingest(lines([memory("1", "Likes tea"), *odd]) + '\n{"id": ')
    assert facts(empty) == ["alice likes tea"]
    causes = [
        '`created_at`, "soon"',
        "its fields are",
        "not an object",
        "line 7",
        "16,384",
        "future",
    ]
    assert [cause in text for cause, text in zip(causes, report.skipped, strict=True)] == [True] * 6
    assert report.skipped[0].startswith('export.json, record 2 ("2"): ')


def test_a_chat_that_quotes_memories_is_a_chat(empty, ingest):
    ingest({"messages": [{"role": "user", "content": "I like tea"}], "used": [memory("1", "Hi")]})
    assert facts(empty) == ["User likes tea"]


@pytest.mark.parametrize("shape", ["object", "list", "lines", "files"])
def test_graphiti_keeps_both_of_its_times(tmp_path, shape):
    graph = sample("graphiti.json")
    records = [record for kind in reversed(graph.values()) for record in kind]
    files = {
        "object": {"all.json": graph},
        "list": {"all.json": records},
        "lines": {"all.jsonl": lines(records)},
        "files": {f"{kind}.json": own for kind, own in graph.items()},
    }[shape]
    with hitherto.open(timezone="Asia/Tokyo", llm=hitherto.ScriptedLLM([]), embedder=None) as db:
        report = ingested(db, write(tmp_path, files))
        assert (report.usage.calls, report.errors, db.pending()) == (0, [], [])
        assert facts(db, "find * as-of now") == ["Dana lives in Oslo", "Dana works at Globex"]
        assert facts(db, "find * known-at 2022") == []
        assert "Dana works at Acme" in facts(db, "find * as-of 2023-03-15 known-at 2023-03")
        [row] = [r for r in db.query(f"{JOBS} return text, valid_to, sources") if r.valid_to]
        first = next(e["uuid"] for e in graph["episodes"] if "nurse" in e["content"])
        assert (str(row.valid_to), row.sources[1]) == ("2023-03-01T00:00:00Z", first)
        found = recalled(db, "Dana", where={"title": "nurse", "group_id": "team"})
        assert found.keys() == {"Dana works at Acme", "Dana works at Acme as a nurse"}


def test_episodes_are_extracted_only_without_their_edges(empty, ingest):
    graph = sample("graphiti.json")
    turns = {"uuid": "t", "name": "", "group_id": "h", "content": "A: I like tea\nB: I like jam"}
    report = ingest([*graph["episodes"], turns])
    assert "Dana works at Globex" in facts(empty)
    assert ["several turns" in report.notices[0], "2 groups" in report.notices[1]] == [True] * 2
    ingest([*NODES, edge("e")])
    late = turns | {"uuid": "u", "content": "Ana: I like tea", "entity_edges": ["e"]}
    assert ingest([late]).statements == []


@pytest.mark.parametrize("together", [False, True])
def test_a_later_export_ends_an_edge_and_cites_more(empty, ingest, together):
    old = edge("e", valid_at="2020-01-01T00:00Z")
    new = old | {"invalid_at": "2023-01-01T00:00Z", "expired_at": "2024-01-01", "episodes": ["p"]}
    episode = {
        "uuid": "p",
        "name": "",
        "group_id": "g",
        "content": "Hi",
        "created_at": "2023-06-01",
    }
    for records in [[old, new, episode]] if together else [[old], [new, episode]]:
        ingest([*NODES, *records])
    assert ingest([old, new]).statements == []
    known = f"{JOBS} known-at {{}} return valid_to, sources"
    assert [table(empty, known.format(year)) for year in (2022, 2023, 2024)] == [
        [(None, ["e-text"])],
        [(None, ["e-text", "p"])],
        [("2023-01-01T00:00:00Z", ["e-text", "p"])],
    ]


def test_what_was_retracted_here_stays_so(empty, ingest):
    ingest([*NODES, edge("e")])
    empty.run("retract #e")
    assert ingest([*NODES, edge("e")]).statements == facts(empty) == []


def test_odd_edges(empty, ingest):
    day = "2021-05-05T00:00:00Z"
    report = ingest(
        [
            *NODES,
            edge("moment", name="VISITED", valid_at=day, invalid_at=day),
            edge("over", name="OWNS_{1}", expired_at="2023-01-01T00:00Z"),
            edge("backwards", valid_at=day, invalid_at="2020-01-01T00:00Z"),
            edge("loose", target_node_uuid="gone", fact_embedding=[0.5], fact="Ana knows Zed"),
            {"uuid": "m", "source_node_uuid": "p", "target_node_uuid": "Ana"},
            {"uuid": "c", "name": "Staff", "group_id": "g", "summary": "All"},
        ]
    )
    assert sorted(table(empty, f"{JOBS} return text, kind, ended")) == [
        ("Ana owns {1} Acme", "fact", "unknown"),
        ("Ana visited Acme", "event", None),
    ]
    assert "ends before it starts" in report.dropped[0]
    assert report.dropped[1].startswith(
        'export.json: record 6 ("loose"): no entity has the id @gone'
    )
    assert "Ana knows Zed" in recalled(empty, "Zed")
    assert sorted(report.passed_over.values()) == [1, 1, 1, 2]


def test_entities_keep_their_ids_and_what_is_said_of_them(empty, ingest):
    more = {"summary": "A {good} cook", "attributes": {"age": 30, "name_embedding": [0.1]}}
    ana = node("a1", "Ana", labels=["Entity", "Person", "Cook"], **more)
    report = ingest([ana, node("a2", "Ana", group_id="h")], at=2020)
    assert 'namesakes are kept apart: "Ana"' in report.notices[0]
    assert facts(empty, "find * known-at 2020") == [
        "Ana: A {good} cook",
        'Ana: age is 30; labels is ["Person","Cook"]',
    ]
    assert sorted(table(empty, "entities return id, type")) == [("a1", "Person"), ("a2", None)]


def test_a_strict_store_needs_the_predicates(tmp_path):
    jobs = [edge("e"), edge("f", target_node_uuid="Bolt", created_at="2023-01-01T00:00Z")]
    file = write(tmp_path, {"graph.json": [*NODES, node("Bolt"), *jobs]}) / "graph.json"
    with hitherto.open(strict=True, embedder=None) as db:
        assert 'has no predicate "works_at"' in ingested(db, file).dropped[0]
        db.run('fact works_at "{who:Person} is employed by {firm}" one firm per who')
        assert (
            'rule ends what it has as open: "Ana is employed by Acme"' in db.ingest(file).notices[0]
        )
        assert column(db, 'find works_at("Ana", ?firm) as-of now') == ["Ana is employed by Bolt"]


def test_a_predicate_that_does_not_fit_is_not_used(empty, ingest):
    empty.run('fact works_at "{who:Person} is employed by {firm:Firm}"')
    ingest([node("Ana"), node("Acme", labels=["Shop"]), edge("e")])
    assert facts(empty) == ["Ana works at Acme"]


def test_the_mcp_servers_graph(empty, ingest):
    entities = [
        {"name": "{Kim}", "entityType": "team lead", "observations": ["Says {hi}", 5, ""]},
        {"name": "Apple", "entityType": "company", "observations": []},
        {"name": "apple", "entityType": "3d model", "observations": ["Is red", "Is red"]},
        {"name": "APPLE", "entityType": "company", "observations": []},
    ]
    ends = {"apple": "likesMost", "Apple": "works at", "Bo": "knows"}
    relations = [{"from": "{Kim}", "to": to, "relationType": name} for to, name in ends.items()]
    report = ingest({"relations": relations, "entities": entities}, at=2021)
    assert facts(empty, "find * known-at 2021") == [
        "apple: Is red",
        "{Kim} knows Bo",
        "{Kim} likes most apple",
        "{Kim} works at Apple",
        "{Kim}: Says {hi}",
    ]
    assert {*column(empty, "entities", "type")} == {"TeamLead", "Company", "_3dModel", None}
    assert "observation 2: it must be text" in report.skipped[0]
    assert report.notices[1].endswith('entities that are stored: "APPLE"')
    empty.run('erase source "export.json"')
    assert facts(empty) == []


def test_an_observation_is_found_by_its_entitys_name(empty):
    empty.ingest(ROOT / "examples/moving/memory.jsonl")
    empty.run('rename "Kim_Holt" to "Kim Lund"')
    assert "Kim Lund: Prefers morning meetings" in empty.profile("Kim Lund").context
    assert empty.recall("Kim_Holt", only="notes").hits
