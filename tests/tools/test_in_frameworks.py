"""The tools' functions, given to the real frameworks."""

import asyncio
import json

import pytest

from models import KEY, calls_tool

LIKES = "find likes($who, ?x) return ?x"
NEEDS = "it needs the [examples] extra"
EITHER_WAY = pytest.mark.parametrize("parameters", [{"who": "Bo"}, '{"who": "Bo"}'])


@pytest.fixture
def functions(db):
    db.run('assert likes("Bo", "tea")')
    return db.tools().functions


def test_the_agents_sdk_takes_each_as_a_strict_tool(db, endpoint):
    agents = pytest.importorskip("agents", reason=NEEDS)
    tools = list(map(agents.function_tool, db.tools().functions))
    assert [(tool.name, tool.description, tool.strict_json_schema) for tool in tools] == [
        (one["function"]["name"], one["function"]["description"], True)
        for one in db.tools().definitions
    ]
    endpoint.replies += [
        calls_tool("write", script='assert likes("Bo", $what)', parameters='{"what": "tea"}'),
        calls_tool("query", query=LIKES, parameters='{"who": "Bo"}'),
        calls_tool("query", query="find likes(?p, _) return ?p", parameters=None),
        lambda request: " ".join(m["content"] for m in request["messages"][4::2]),
    ]
    assert endpoint.run_agent("Go.", tools=tools).final_output == '{"x": "tea"} {"p": "Bo"}'
    assert all(tool["function"]["strict"] for tool in endpoint.requests[0]["tools"])


@EITHER_WAY
def test_pydantic_ai_calls_them(functions, endpoint, monkeypatch, parameters):
    pydantic_ai = pytest.importorskip("pydantic_ai", reason=NEEDS)
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    endpoint.replies += [
        calls_tool("query", query=LIKES, parameters=parameters),
        lambda request: request["messages"][-1]["content"],
    ]
    agent = pydantic_ai.Agent("openai-chat:scripted", tools=functions)
    assert json.loads(asyncio.run(agent.run("Go.")).output) == {"x": "tea"}


@EITHER_WAY
def test_langgraph_calls_them(functions, parameters):
    prebuilt = pytest.importorskip("langgraph.prebuilt", reason=NEEDS)
    tool = prebuilt.ToolNode(functions).tools_by_name["query"]
    assert json.loads(tool.invoke({"query": LIKES, "parameters": parameters})) == {"x": "tea"}
