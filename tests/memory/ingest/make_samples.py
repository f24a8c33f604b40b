"""Writes `examples/moving/` with the real packages, whose models are scripted. All is made up.

Run it with a Python that has `benchmarks/requirements.txt`. Its argument is the command that starts
the reference MCP memory server, such as `npx @modelcontextprotocol/server-memory`.
"""

import json
import os
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

ROOT = Path(__file__).parents[3]
SAMPLES = ROOT / "examples" / "moving"
sys.path.insert(0, str(ROOT / "benchmarks"))

MEMORIES = [
    ("alice", "2023-02-01T09:00:00+00:00", "User works at Acme as a nurse", {"run_id": "intake"}),
    ("alice", "2023-02-01T09:01:00+00:00", "Likes tea", {"metadata": {"topic": "food"}}),
    ("alice", "2023-06-10T18:30:00+00:00", "User's sister Bea lives in Oslo", {}),
    ("bob", "2023-03-05T12:00:00+00:00", "User works at Globex", {"agent_id": "coach"}),
    ("bob", "2023-03-05T12:01:00+00:00", "Is allergic to nuts", {"metadata": {"topic": "food"}}),
]
TYPES = {"Dana": 1, "Acme": 2, "Globex": 2, "Oslo": 0}
EPISODES = {
    ("2023-01-10", "Dana: I've been a nurse at Acme since May 2019, and I live in Oslo."): [
        ("WORKS_AT", "Acme", "Dana works at Acme as a nurse", "2019-05-01T00:00:00Z"),
        ("LIVES_IN", "Oslo", "Dana lives in Oslo", None),
    ],
    ("2023-04-02", "Dana: I started at Globex on 1 March."): [
        ("WORKS_AT", "Globex", "Dana works at Globex", "2023-03-01T00:00:00Z"),
    ],
}


def save(name, value):
    (SAMPLES / name).write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")


def mem0(folder):
    from adapter_mem0 import Adapter

    memory = (adapter := Adapter(folder))._memory
    for user, at, text, more in MEMORIES:
        reply = json.dumps({"memory": [{"id": "0", "text": text, "attributed_to": "user"}]})
        memory.llm.generate_response = lambda reply=reply, **_: reply
        metadata = {"created_at": at, **more.get("metadata", {})}
        memory.add("(a chat)", user_id=user, **(more | {"metadata": metadata}))
    found = [memory.get_all(filters={"user_id": user})["results"] for user in ("alice", "bob")]
    save("mem0.json", {"results": [*found[0], *found[1]]})
    adapter.close()


def graphiti_reply(asked, facts, prompt):
    """What the model says when it is asked for an object of some class."""
    names = ["Dana", *(fact[1] for fact in facts)]
    keys = ("relation_type", "target_entity_name", "fact", "valid_at")
    edges = [{"source_entity_name": "Dana", **dict(zip(keys, fact, strict=True))} for fact in facts]
    replaced = [n for n, fact in enumerate(prompt.split("'idx'")[1:]) if "at Acme" in fact]
    return {
        "ExtractedEntities": {
            "extracted_entities": [{"name": n, "entity_type_id": TYPES[n]} for n in names]
        },
        "ExtractedEdges": {"edges": edges},
        "EdgeDuplicate": {"duplicate_facts": [], "contradicted_facts": replaced},
        "NodeResolutions": {"entity_resolutions": []},
        "SummarizedEntities": {"summaries": []},
        "WorksAt": {"title": "nurse"} if len(facts) > 1 else {},
    }.get(asked, {})


def set_graphiti_clock(now):
    for name, module in list(sys.modules.items()):
        if name.startswith("graphiti_core") and hasattr(module, "utc_now"):
            module.utc_now = lambda: now


async def graphiti(adapter):
    from graphiti_core.edges import EntityEdge
    from graphiti_core.nodes import EntityNode, EpisodicNode
    from pydantic import create_model

    from workload import embed

    async def create_batch(texts):
        return [embed(text).tolist() for text in texts]

    client, driver = adapter._graphiti, adapter._driver
    client.embedder.create_batch, driver._database = create_batch, "team"
    for (day, text), facts in EPISODES.items():

        async def reply(messages, response_model, *_, facts=facts, **__):
            return graphiti_reply(response_model.__name__, facts, messages[-1].content)

        client.llm_client.generate_response = reply
        set_graphiti_clock(datetime.fromisoformat(f"{day}T08:00Z"))
        await client.add_episode(
            *(f"chat of {day}", text, "support chat"),
            reference_time=datetime.fromisoformat(day).replace(tzinfo=UTC),
            group_id="team",
            entity_types={name: create_model(name) for name in ("Person", "Organization")},
            edge_types={"WORKS_AT": create_model("WorksAt", title=(str | None, None))},
        )
    kinds = {"nodes": EntityNode, "edges": EntityEdge, "episodes": EpisodicNode}
    found = {name: await kind.get_by_group_ids(driver, ["team"]) for name, kind in kinds.items()}
    save("graphiti.json", {k: [one.model_dump(mode="json") for one in v] for k, v in found.items()})


def mcp(command):
    entities = [
        {"name": "Kim_Holt", "entityType": "person", "observations": ["Prefers morning meetings"]},
        {"name": "Initech", "entityType": "organization", "observations": []},
    ]
    relations = [{"from": "Kim_Holt", "to": "Initech", "relationType": "works_at"}]
    (file := SAMPLES / "memory.jsonl").unlink(missing_ok=True)
    environment = os.environ | {"MEMORY_FILE_PATH": str(file)}
    for kind, given in {"entities": entities, "relations": relations}.items():
        call = {"name": f"create_{kind}", "arguments": {kind: given}}
        request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
        subprocess.run(command, input=f"{request}\n", text=True, env=environment, check=True)


if __name__ == "__main__":
    from adapter_graphiti import Adapter

    with tempfile.TemporaryDirectory() as scratch:
        mem0(Path(scratch))
        (peer := Adapter(Path(scratch))).load([])
        peer._run(graphiti(peer))
        peer.close()
    mcp(sys.argv[1:])
