"""The programs in `examples/`, each with its real framework and a scripted model."""

import io
import runpy
import sys

import pytest

import hitherto
from helpers import ROOT
from models import KEY, calls_tool, says


def parrot(request):
    """Recalls if it has tools, and then says whatever it has been told."""
    if "response_format" in request:
        return says()
    if "tools" in request and request["messages"][-1]["role"] != "tool":
        return calls_tool("recall", question="bike")
    return " ".join(message["content"] or "" for message in request["messages"])


NEEDS = {
    "openai_agents_agent": "agents",
    "langgraph_agent": "langgraph",
    "pydantic_ai_agent": "pydantic_ai",
}


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.stem)
def test_what_is_remembered_reaches_the_model(example, named_model, tmp_path, monkeypatch, capsys):
    pytest.importorskip(NEEDS.get(example.stem, "openai"), reason="it needs the [examples] extra")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setattr(sys, "stdin", io.StringIO("What colour is my bike?\n"))
    named_model.always = parrot
    with hitherto.open("memory.hitherto") as db:
        db.remember("My bike is green.")
    runpy.run_path(str(example))
    assert "My bike is green." in capsys.readouterr().out
