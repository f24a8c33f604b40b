"""The OpenAI Agents session, beside the SDK's own in SQLite."""

import asyncio
import subprocess
import sys
import threading

import pytest

import hitherto
from helpers import BOTH_WAYS, column
from hitherto.frameworks.openai_agents import HithertoSession
from hitherto.graph.search.indexes import SearchIndex
from models import calls_tool, said, says

agents = pytest.importorskip("agents", reason="it needs the [examples] extra")

IMAGE = {"type": "input_image", "image_url": "data:image/png;base64," + "QUJD" * 20_000}
REPLY = [{"type": "output_text", "text": "Tea is nice.", "annotations": []}]
ITEMS = [
    {"role": "system", "content": "Speak of tea."},
    {"role": "user", "content": "I like tea."},
    {"type": "reasoning", "id": "r1", "summary": [], "encrypted_content": "gAAA"},
    {"type": "function_call", "call_id": "c1", "name": "find_tea", "arguments": '{"a": "\\n"}'},
    {"type": "function_call_output", "call_id": "c1", "output": "tea, é\0\ud800\n" * 4000},
    {"id": "m1", "type": "message", "role": "assistant", "status": "completed", "content": REPLY},
    {"role": "user", "content": [{"type": "input_text", "text": "My tea cup."}, IMAGE]},
    {"role": "user", "content": ""},
    {"role": "user", "content": ""},
    {},
]


def run(session, name, *args):
    return asyncio.run(getattr(session, name)(*args))


def recalled(db, question="tea"):
    db.flush()
    return sorted(hit.text for hit in db.recall(question, 50).hits)


@BOTH_WAYS
@pytest.mark.parametrize("erase", [False, True])
def test_it_agrees_with_the_sdks_own(empty, erase):
    ours, theirs = HithertoSession("s", empty, erase=erase), agents.SQLiteSession("s")
    run(other := HithertoSession("other", empty), "add_items", ITEMS[:1])
    assert isinstance(ours, agents.Session)
    for step in (
        *(["pop_item"], ["clear_session"], ["add_items", []], ["add_items", ITEMS[:2]]),
        *(
            ["add_items", ITEMS[2:]],
            *(["get_items", n] for n in (0, 1, 6, 99)),
            *[["pop_item"]] * 4,
        ),
        *(["add_items", ITEMS[1:2]], ["clear_session"], ["pop_item"], ["add_items", ITEMS[:2]]),
    ):
        assert repr(run(ours, *step)) == repr(run(theirs, *step))
        assert repr(run(ours, "get_items")) == repr(run(theirs, "get_items"))
    assert run(other, "get_items") == ITEMS[:1]
    theirs.close()


def test_settings_give_the_default_limit(empty):
    for settings in ({"limit": 1}, agents.SessionSettings(limit=1)):
        run(
            session := HithertoSession("s", empty, session_settings=settings),
            "add_items",
            ITEMS[:2],
        )
        assert (run(session, "get_items"), run(session, "get_items", 2)) == (ITEMS[1:2], ITEMS[:2])


@pytest.mark.slow
def test_an_item_may_be_longer_than_a_message(empty):
    item = {"role": "assistant", "content": "x" * 1_100_000}
    run(session := HithertoSession("s", empty), "add_items", [item])
    assert run(session, "get_items") == [item]


@BOTH_WAYS
@pytest.mark.parametrize("erase", [False, True])
def test_only_what_was_said_is_recalled_and_only_until_it_is_removed(empty, erase):
    session = HithertoSession("s", empty, speaker="Dana", erase=erase)
    run(session, "add_items", ITEMS[:7])
    words = ["Dana likes tea", "I like tea.", "Tea is nice."]
    assert recalled(empty, "tea data") == sorted([*words, "My tea cup."])
    run(session, "pop_item")
    assert recalled(empty) == words
    run(session, "clear_session")
    assert recalled(empty) == []
    assert column(empty, "find *") == ([] if erase else ["Dana likes tea"])
    assert bool(empty.messages()) != erase


def test_what_is_popped_while_the_model_reads_it_is_never_recalled(opening, endpoint):
    asked, popped = threading.Event(), threading.Event()

    def slowly(_):
        asked.set()
        popped.wait(10)
        return says(said("I", "likes", "tea"))

    session = HithertoSession("s", db := opening(llm=endpoint.llm(slowly)), speaker="Dana")
    run(session, "add_items", ITEMS[1:2])
    assert asked.wait(10) and run(session, "pop_item") == ITEMS[1]
    popped.set()
    assert recalled(db) == []


def test_erasing_the_speaker_takes_all_that_they_sent(empty):
    session = HithertoSession("s", empty, speaker="Dana")
    run(session, "add_items", [ITEMS[0], ITEMS[6], {"role": "user", "content": [IMAGE]}])
    empty.run('erase "Dana"')
    assert run(session, "get_items") == ITEMS[:1] and len(empty.messages()) == 1


def test_a_bad_item_is_refused_with_all_the_others(empty):
    session = HithertoSession("s", empty)
    for bad, told in (("Hello.", "is a dict"), ({"output": b"x"}, "bytes cannot be stored")):
        with pytest.raises(hitherto.InvalidError, match=told):
            run(session, "add_items", [ITEMS[1], bad])
    assert not empty.messages()


@pytest.mark.parametrize("erase", [False, True])
def test_no_call_indexes_the_space_afresh(empty, monkeypatch, erase):
    monkeypatch.delattr(SearchIndex, "of_reader")
    session = HithertoSession("s", empty, erase=erase)
    for step in (["add_items", ITEMS], ["get_items", 2], ["pop_item"], ["clear_session"]):
        run(session, *step)


def test_a_runner_over_two_turns_with_a_tool_call(empty, endpoint):
    tools = list(map(agents.function_tool, empty.tools().functions))
    ours, theirs = HithertoSession("s", empty, speaker="Dana"), agents.SQLiteSession("s")
    for session in (ours, theirs):
        endpoint.replies += [calls_tool("query", query='find "{a} sings"'), "Noted.", "In Oslo."]
        endpoint.run_agent("I live in Oslo.", tools, session)
        assert endpoint.run_agent("Where do I live?", tools, session).final_output == "In Oslo."
    sent = endpoint.requests[2]["messages"]
    assert [message["role"] for message in sent] == [
        "user",
        "assistant",
        "tool",
        "assistant",
        "user",
    ]
    assert sent == endpoint.requests[5]["messages"]
    assert run(ours, "get_items") == run(theirs, "get_items")
    assert "Dana lives in Oslo" in recalled(empty, "Where does Dana live?")
    theirs.close()


WORKER = """
import asyncio, sys, hitherto
from hitherto.frameworks.openai_agents import HithertoSession

async def work(session):
    for n in range(10):
        await session.add_items([{"output": f"{sys.argv[2]}{n}{half}"} for half in "ab"])
        print((await session.pop_item())["output"])

with hitherto.open(sys.argv[1]) as db:
    asyncio.run(work(HithertoSession("s", db)))
"""


@pytest.mark.slow
def test_two_processes_never_pop_one_item(url):
    with hitherto.open(url) as db:
        lines = ([sys.executable, "-c", WORKER, url, name] for name in "xy")
        workers = [subprocess.Popen(line, stdout=subprocess.PIPE, text=True) for line in lines]
        popped = [word for worker in workers for word in worker.communicate()[0].split()]
        left = [item["output"] for item in run(HithertoSession("s", db), "get_items")]
    assert len(left) == 20 and len({*popped, *left}) == 40


def test_popping_undoes_an_ending(empty):
    session = HithertoSession("s", empty, speaker="Dana")
    for text in ("I live in Oslo.", "I moved to Rome."):
        run(session, "add_items", [{"role": "user", "content": text}])
    empty.flush()
    run(session, "pop_item")
    assert [hit.text for hit in empty.profile("Dana").hits] == ["Dana lives in Oslo"]
    assert len(run(session, "get_items", -1)) == 1 and not empty.pending()
