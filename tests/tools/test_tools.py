"""The tools: in Python, and through a real MCP client."""

import json
import os
import re
import subprocess

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters, types

import hitherto
from helpers import HITHERTO, WORK, column, served
from hitherto.graph.rights import Rights
from hitherto.handle.base import narrowed
from hitherto.server.mcp import mcp_server, over_http


def stdio(*arguments):
    command = [*HITHERTO, "mcp", *map(str, arguments)]
    return Client(StdioServerParameters(command=command[0], args=command[1:], env=dict(os.environ)))


async def call(client, tool, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == fails, result.content
    return result.content[0].text


async def drive_every_tool(client):
    async with client:
        names = [tool.name for tool in (await client.list_tools()).tools]
        assert names == "remember recall query write schema ask note profile forget".split()
        await call(client, "write", script=WORK)
        assert "works_at" in await call(client, "schema")
        assert "Dana works at Acme" in await call(
            client, "remember", text="I work at Acme.", speaker="Dana"
        )
        assert "Acme" in await call(client, "recall", question="Where does Dana work?")
        assert "Acme" in await call(client, "ask", question="Where does Dana work?")
        assert (
            await call(client, "query", query="find works_at(_, ?e) return ?e") == '{"e": "Acme"}'
        )
        assert "did you mean `works_at`" in await call(
            client, "query", True, query="find works_ta()"
        )
        assert "turned off" in await call(client, "write", True, script='erase "Dana"')
        where = "find works_at($who, ?e) as-of now return ?e"
        assert "Acme" in await call(client, "query", query=where, parameters='{"who": "Dana"}')
        assert "Acme" not in await call(client, "recall", question="Dana", known_at=2001, only=None)
        note = (await call(client, "note", text="Dana is punctual.")).split('"')[1]
        assert "punctual" in await call(client, "profile", name="Dana")
        assert "punctual" in await call(client, "forget", ids=[note])
        with pytest.raises(MCPError, match="did you mean `recall`") as refusal:
            await client.call_tool("recal", {})
        assert refusal.value.code == types.INVALID_PARAMS


def test_an_agent_gives_its_own_statements(empty):
    tools = empty.tools()
    message = {
        "text": "Globex is where I clock in since March.",
        "speaker": "Alex",
        "at": "2024-06",
    }
    told = tools.call("remember", message)
    assert "`statements`" in told and "works_at" in told
    job = {"subject": "I", "predicate": "works_at", "object": "Globex", "start": "March"}
    again = message | {"id": told.split('"')[1], "statements": [job, job | {"object": "Initech"}]}
    told = tools.call("remember", again)
    assert '"Alex works at Globex" from 2024-03' in told and 'does not name "Initech"' in told
    assert [(row.text, str(row.valid_from)) for row in empty.query("find *")] == [
        ("Alex works at Globex", "2024-03")
    ]
    assert len(empty.recall("Globex", only="messages").hits) == 1
    assert "$ref" not in json.dumps(tools.definitions)
    bad = message | {"statements": [job | {"object": None}, {"subject": "I"}]}
    assert tools.call("remember", bad).startswith("error: `statements[1].predicate`: ")


def test_every_argument_has_one_plain_type(empty):
    def parts(schema):
        yield schema
        for part in filter(None, [*schema.get("properties", {}).values(), schema.get("items")]):
            yield from parts(part)

    async def listed():
        async with Client(mcp_server(empty, erase=False)) as client:
            return [tool.input_schema for tool in (await client.list_tools()).tools]

    schemas = anyio.run(listed)
    assert schemas == [one["function"]["parameters"] for one in empty.tools().definitions]
    assert not re.search(r"anyOf|\$ref|null", json.dumps(schemas))
    assert all(isinstance(part["type"], str) for schema in schemas for part in parts(schema))


def test_a_model_may_send_an_argument_as_text_or_leave_it_empty(db):
    job = {"subject": "I", "predicate": "works_at", "object": "Globex"}
    message = {"text": "Globex pays me.", "speaker": "Alex", "at": "", "id": None}
    assert "Alex works at" in db.tools().call(
        "remember", message | {"statements": json.dumps([job])}
    )
    for nothing in ("", "null", "{}", None):
        assert "Alex" in db.tools().call("query", {"query": "find *", "parameters": nothing})


@pytest.mark.parametrize(
    ("tool", "arguments"), [("recall", {"question": "Dana"}), ("profile", {"name": "Dana"})]
)
def test_an_agent_forgets_by_the_ids_that_it_is_shown(db, tool, arguments):
    db.remember("I like tea.", speaker="Dana")
    db.run('assert works_at("Dana", "Acme")')
    db.note("Dana hums.")
    tools = db.tools()
    for words, mark in (("works at Acme", "id"), ("hums", "id"), ("likes tea", "source")):
        [id] = re.findall(rf'{words}.*[ (]{mark} "(\w+)"', tools.call(tool, arguments))
        assert words in tools.call("forget", {"ids": [id]})
        assert words not in tools.call(tool, arguments)
        assert "already" in tools.call("forget", {"ids": [f"#{id}"]})
    assert "Nothing was found" in tools.call(tool, arguments)
    db.restore()
    assert len(db.recall("Dana").hits) == 4 and 'id "' not in db.recall("Dana").context


def test_a_part_of_a_story_shows_its_own_id(db):
    db.run('assert "{Bo} moved" as #whole; assert "{Bo} hired a van" as #part')
    db.run("link #whole contains #part")
    shown = db.tools().call("recall", {"question": "van"})
    assert 'id "whole"' in shown and '"Bo hired a van" id "part"' in shown


def test_metadata_and_conversations_narrow_what_is_found(db):
    tools = db.tools()
    for thing, app in (("tea", "web"), ("jam", "ios")):
        said = {"text": f"I like {thing}.", "speaker": "Bo", "conversation": app}
        tools.call("remember", said | {"metadata": {"app": app}})
        tools.call("note", {"text": f"Bo buys {thing}.", "metadata": json.dumps({"app": app})})
    for tool, arguments in (
        ("profile", {"name": "Bo", "where": {"app": "web"}}),
        ("recall", {"question": "Bo", "where": '{"app": "web"}'}),
        ("recall", {"question": "What about me?", "asked_by": "Bo", "conversation": "web"}),
        ("ask", {"question": "What about me?", "asked_by": "Bo", "where": {"app": "web"}}),
        ("ask", {"question": "Bo?", "conversation": "web"}),
    ):
        found = tools.call(tool, arguments)
        assert "likes tea" in found and "jam" not in found
        assert ("buys tea" in found) == ("where" in arguments)


def test_the_hints_say_what_a_client_may_change(empty):
    def hinted(db, erase):
        async def listed():
            async with Client(mcp_server(db, erase)) as client:
                return (await client.list_tools()).tools

        tools = anyio.run(listed)
        changing = [tool.name for tool in tools if not tool.annotations.read_only_hint]
        return len(tools), changing, [t.name for t in tools if t.annotations.destructive_hint]

    writing = ["remember", "write", "ask", "note", "forget"]
    assert hinted(empty, erase=False) == (9, writing, [])
    assert hinted(empty, erase=True) == (9, writing, ["write"])
    assert hinted(narrowed(empty, Rights(erases=False)), erase=True) == (9, writing, [])
    assert hinted(narrowed(empty, Rights(read_only=True)), erase=True) == (5, [], [])


def test_over_stdio(path):
    anyio.run(drive_every_tool, stdio(path))


def test_over_http(empty):
    with served(empty, app=lambda db: over_http(mcp_server(db, erase=False))) as url:
        anyio.run(drive_every_tool, Client(f"{url}/mcp"))


@pytest.mark.slow
def test_flags_confine_a_client(path):
    with hitherto.open(path) as db:
        db.space("bob").run('assert "{Bob} hums"')
        db.space("alice").run('assert "{Alice} sings"')

    async def work():
        async with stdio(path, "--read-only", "--space", "alice") as client:
            assert "write" not in [tool.name for tool in (await client.list_tools()).tools]
            assert (
                await call(client, "query", query="find * return text") == '{"text": "Alice sings"}'
            )
        async with stdio(path, "--allow-erase", "--space", "alice") as client:
            await call(client, "write", True, script='erase space "bob"')
            await call(client, "write", script='erase "Alice"')

    anyio.run(work)


@pytest.mark.slow
def test_two_editors_share_a_store_and_the_first_is_killed(path):
    first = subprocess.Popen(
        [*HITHERTO, "mcp", path], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )

    def ask_first(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=first.stdin, flush=True)
        return first.stdout.readline()

    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "a", "version": "1"},
    }
    ask_first(id=1, method="initialize", params=hello)

    async def work():
        async with stdio(path) as second:
            await call(second, "write", script='assert "{Bo} hums"')
            seen = ask_first(
                id=2,
                method="tools/call",
                params={"name": "query", "arguments": {"query": "find *"}},
            )
            assert "Bo hums" in seen
            first.kill()
            await call(second, "write", script='assert "{Bo} sings"')

    with first:
        anyio.run(work)
    with hitherto.open(path) as db:
        assert sorted(column(db, "find *")) == ["Bo hums", "Bo sings"]


def test_results_are_bounded(db):
    db.import_table(
        [{"person": "Bo", "thing": f"{n} {'x' * 400}"} for n in range(200)], predicate="likes"
    )
    for name, arguments in (
        ("query", {"query": "find *"}),
        ("recall", {"question": "Bo", "k": 999}),
    ):
        assert 1000 < len(db.tools().call(name, arguments)) <= 12_000
    assert "of 200 rows" in db.tools().call("query", {"query": "find *"})


@pytest.mark.parametrize(
    ("name", "arguments", "told"),
    [
        ("recal", "{}", "did you mean `recall`"),
        ("recall", "{", "JSON"),
        ("forget", {"ids": []}, "`ids` is empty"),
        ("forget", {"ids": ["#nothing"]}, 'has the id "nothing"'),
        ("note", {"text": "Hi.", "metadata": "[1]"}, "`metadata`: "),
        ("recall", '{"q": 1}', "takes question"),
        ("query", {"query": "schema", "parameters": "{who"}, "`parameters`: "),
        ("query", {"query": "schema", "parameters": "[" * 9999}, "`parameters`: "),
    ],
)
def test_a_wrong_call_is_text_for_the_model(db, name, arguments, told):
    assert told in db.tools().call(name, arguments)
