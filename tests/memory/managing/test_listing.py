import json

import pytest

import hitherto
from helpers import BOTH_WAYS, column, served, table
from hitherto.providers.token_count import tokens_in


@pytest.fixture
def db(empty):
    for id, text, at in (
        ("m1", "I work at Acme. I like tea.", "2020"),
        ("m2", "I joined Globex in May 2023.", "2023-06-01"),
        ("m3", "I like tea.", "2024"),
        ("m4", "I am allergic to peanuts.", "2021"),
    ):
        empty.remember(text, speaker="Dana", at=at, id=id, conversation=f"c{at[3]}")
    empty.remember("I live in Rome.", speaker="Bo", id="b1", metadata={"app": "web"})
    return empty


def texts(found):
    return [hit.text for hit in found.hits]


@BOTH_WAYS
def test_messages_come_in_pages_in_the_order_said(db):
    def ids(**options):
        return [message.id for message in db.messages(**options)]

    assert ids() == column(db, "messages", "id") == ["m1", "m4", "m2", "m3", "b1"]
    assert ids(limit=2, offset=1) == column(db, "messages limit 2 offset 1", "id") == ["m4", "m2"]
    assert ids(limit=2, newest_first=True) == ["b1", "m3"]
    assert ids(conversation="c3") == column(db, 'messages "c3"', "id") == ["m2"]
    assert ids(where={"app": "web"}) == ["b1"] and ids(offset=9) == []
    assert column(db, 'messages where speaker = "Dana" offset 3', "id") == ["m3"]
    assert column(db, "messages valid-during 2021..2023", "id") == ["m4", "m2"]
    assert table(db, "messages return metadata, count(*) order by metadata") == [
        ({"app": "web"}, 1),
        ({}, 4),
    ]
    db.space("other").remember("Hello.", id="o1")
    assert column(db.space("other", ["default"]), "messages offset 4", "id") == ["b1", "o1"]
    assert db.spaces() == column(db, "spaces", "space") == ["default", "other"]


@BOTH_WAYS
def test_get_gives_any_item(db):
    [statement] = db.remember("I like jazz.", speaker="Bo", metadata={"n": 1}, id="b2").statements
    note = db.note("Bo hums.", metadata={"n": 2})
    got = [db.get(id) for id in ("b2", statement.id, note.id)]
    assert [(item.kind, item.text, item.speaker, item.metadata) for item in got] == [
        ("message", "I like jazz.", "Bo", {"n": 1}),
        ("fact", "Bo likes jazz", "Bo", {"n": 1}),
        ("note", "Bo hums.", None, {"n": 2}),
    ]
    for call in (lambda: db.get("b2", known_at="2020"), lambda: db.space("x").get("b2")):
        with pytest.raises(hitherto.NotFoundError, match="b2"):
            call()


@BOTH_WAYS
def test_a_profile_has_what_holds_now(db):
    db.run('assert "{Dana} plays {golf}" status planned; assert event "{Dana} met {Bo}" on 2022')
    db.note("Dana prefers short answers.")
    db.note("Danas are a kind of ship.")
    found = texts(db.profile("dana"))
    assert found[0] == "Dana is allergic to peanuts" and found[-1] == "Dana prefers short answers."
    assert set(found[1:-1]) == {"Dana works at Globex", "Dana likes tea"}
    for clause in ("as_of", "known_at"):
        assert "Dana works at Acme" in texts(db.profile("Dana", **{clause: "2022"}))
    assert texts(db.profile("Bo", where={"app": "web"})) == ["Bo lives in Rome"]
    db.remember("Got laid off yesterday.", speaker="Dana", extract=False)
    assert "may be out of date" in db.profile("Dana").context
    small = db.profile("Dana", max_tokens=60)
    assert "peanuts" in small.context and tokens_in(small.context) <= 60
    assert "did not fit" in small.notices[0]
    nobody = db.profile("Danna")
    assert not nobody.hits and 'did you mean "Dana"' in nobody.notices[0]


@BOTH_WAYS
def test_forgetting_takes_the_statements_that_have_no_other_source(db):
    def known():
        return {text.split()[-1] for text in texts(db.profile("Dana", as_of="2022"))}

    assert len(db.forget("m4")) == 1 and known() == {"Acme", "tea", "peanuts"}
    assert [row.kind for row in db.forget("m4", "m1", with_statements=True)] == [
        *("message", "fact", "fact")
    ]
    assert known() == {"tea"} and db.get("m1").forgotten
    assert table(db, "messages where forgotten return count(*)") == [(2,)]
    db.forget("m3", with_statements=True)
    assert known() == set() and db.query('find likes("Dana", _)')
    db.remember("I like tea.", speaker="Dana")
    assert known() == {"tea"}
    db.restore("m4")
    assert known() == {"tea", "peanuts"}
    db.revise("m1", "I like jazz.")
    assert "jazz" not in db.recall("What does Dana like?").context


def test_a_token_reaches_only_its_own_spaces(db, tmp_path):
    (tokens := tmp_path / "tokens.toml").write_text(
        '[a]\ntoken = "aaaa"\nspaces = ["ana", "unused"]\nreads = ["shared"]'
    )
    db.space("shared").remember("Hello.", id="s1")
    with served(db, tokens) as url, hitherto.connect(url, token="aaaa") as ana:
        ana.remember("I like rain.", speaker="Ana", id="a1")
        assert ana.spaces() == column(ana, "spaces", "space") == ["ana", "shared"]
        assert [message.id for message in ana.messages()] == ["s1", "a1"]
        assert not ana.profile("Dana").hits and not ana.recall("Rome", where={"app": "web"}).hits
        for call in (lambda: ana.get("m1"), lambda: ana.revise("m1", "x")):
            with pytest.raises(hitherto.NotFoundError):
                call()
        with pytest.raises(hitherto.ReadOnlyError):
            ana.space("shared").revise("s1", "x")
        with pytest.raises(hitherto.ForbiddenError):
            ana.space("default").messages()
    assert "default" not in db.space("ana").tools().call("query", {"query": "spaces"})


def test_the_commands(cli):
    assert (
        cli("remember db 'I live in Oslo.' --speaker Dana --id m1 --metadata app=web").out == "m1\n"
    )
    cli("""note db 'Dana hums.' --metadata '{"app": "phone"}'""")
    cli("remember db Hello --conversation c")
    assert "took back" in cli("revise db m1 'I live in Rome.'").err
    [item] = json.loads(cli("get db m1 --format json").out)
    assert (item["text"], item["metadata"]) == ("I live in Rome.", {"app": "web"})
    assert '{"app": "web"}' in cli("messages db --where app=web").out
    assert "--offset 1" in cli("messages db --limit 1").err
    assert cli("spaces db --format csv").out == "space\ndefault\n"
    for line in ("recall db 'Where do I live?' --asked-by Dana", "ask db Dana", "profile db Dana"):
        out = cli(f"{line} --where app=web").out
        assert "Dana lives in Rome" in out and "hums" not in out
    assert "Dana lives in Rome" in cli("tidy forget db m1 --with-statements").out
    assert "one JSON object" in cli("messages db --where '{app: web}'", status=2).err


def test_what_an_agent_forgot_comes_back_when_it_is_told_again(empty):
    tools, said = empty.tools(), {"text": "I live in Oslo.", "speaker": "Dana"}
    [fact] = empty.remember(**said, id="m1").statements
    note = empty.note("Dana hums.")
    assert 'still recalled, in the message "m1"' in tools.call(
        "forget", {"ids": [fact.id, note.id]}
    )
    tools.call("forget", {"ids": ["m1"]})
    assert not empty.recall("Dana Oslo").hits
    tools.call("remember", said), tools.call("note", {"text": note.text})
    assert texts(empty.profile("Dana")) == [fact.text, note.text]
    empty.forget(fact.id, note.id)  # which only `restore` undoes
    for report in (empty.remember(**said), empty.note(note.text)):
        assert "is forgotten" in report.notices[0]
    assert not empty.profile("Dana").hits


@pytest.mark.parametrize(
    "query",
    [
        *('find lives_in("Bo", ?c)', "find * return text", 'about "Bo"', "changes", "messages"),
        *('find lives_in(?p, ?c) source "b1"', "find lives_in(?p, ?c) known-at $before", "spaces"),
    ],
)
def test_the_queries_of_ask_see_nothing_forgotten_and_no_other_space(opening, query):
    def strategy(request):
        return {"calls": [{"tool": "query", "input": query.replace("$before", f'"{before}"')}]}

    llm = hitherto.ScriptedLLM(
        extract={"statements": []},
        classify={"topic": "general", "hard": True},
        strategy=strategy,
        evaluation={"keep": [1], "enough": True},
        answer={"known": False, "answer": ""},
    )
    (root := opening(llm=llm)).space("Rome").remember("Hello.", extract=False)
    (db := root.space("bo")).remember("I live in Rome.", speaker="Bo", id="b1")
    before, asked = db.recall("Bo").recorded_at, len(llm.requests)
    db.ask("Where?", max_steps=2)
    assert ("Rome" in str(llm.requests[asked:])) == (query != "spaces")
    db.forget("b1", with_statements=True)
    asked = len(llm.requests)
    db.ask("Where?", max_steps=2)
    assert "Rome" not in str(llm.requests[asked:])


def test_a_story_is_told_without_its_forgotten_parts(empty):
    for thing in ("tea", "coffee", "jam"):
        empty.remember(f"I like {thing}.", speaker="Will", id=thing)
    empty.note("I will call Bob.")
    empty.consolidate()
    empty.forget("jam", with_statements=True)
    context = empty.profile("will").context
    assert "[" in context and "jam" not in context and "Bob" not in context


def test_a_document_is_forgotten_by_its_id(empty, tmp_path):
    (file := tmp_path / "staff.md").write_text("Bo Lind works at Initech.")
    empty.ingest(file)
    assert [row.kind for row in empty.forget("staff.md", with_statements=True)] == ["chunk", "fact"]
    assert not empty.recall("Initech").hits and len(empty.restore("staff.md")) == 2
