import logging
import subprocess
import threading
import time

import pytest

import hitherto
from helpers import HITHERTO, column, python, until
from hitherto.memory.extraction import background, sweeping
from models import failure, said, says, shown

NOTHING = says()


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    monkeypatch.setattr(background, "FIRST_WAIT", 0.002)
    monkeypatch.setattr(sweeping, "SWEEP_SECONDS", 0.02)


def text_of(request):
    return shown(request)["message"]["text"]


def model(reply, concurrency=8):
    """A scripted model, whose reply is a function of the message's text."""
    llm = hitherto.ScriptedLLM(extract=lambda request: reply(text_of(request)))
    llm.concurrency = concurrency
    return llm


@pytest.mark.parametrize("apart_by", ["space", "conversation"])
def test_as_many_are_with_the_model_as_it_takes_and_no_more(opening, apart_by):
    together, inside, counts = threading.Barrier(4, timeout=20), [], []

    def reply(text):
        inside.append(text)
        counts.append(len(inside))
        together.wait()  # it breaks unless four calls are made at once
        inside.remove(text)
        return says(said("I", "works_at", "Acme"))

    db = opening(llm=model(reply, concurrency=4))
    users = [db.space(f"u{n}" if apart_by == "space" else "all") for n in range(12)]
    for n, user in enumerate(users):
        user.remember(f"I work at Acme. {n}", speaker=f"P{n}", conversation=f"c{n}", wait=False)
    assert [report for user in users for report in user.flush()] == []
    assert (max(counts), len(counts)) == (4, 12)
    assert sum(len(db.space(name).query("find works_at(_, _)")) for name in db.spaces()) == 12


def test_batches_share_the_models_concurrency(opening):
    inside, counts = [], []

    def reply(text):
        inside.append(text)
        counts.append(len(inside))
        time.sleep(0.01)
        inside.remove(text)
        return NOTHING

    db = opening(llm=model(reply, concurrency=3))
    for space in "abc":
        batch = [{"text": f"{space} {n}", "conversation": f"c{n}"} for n in range(20)]
        db.space(space).remember_many(batch, wait=False)
    assert not any(db.space(space).flush() for space in "abc")
    assert (max(counts), len(counts)) == (3, 60)


@pytest.mark.parametrize("in_one_call", [True, False])
def test_a_failure_is_logged_and_tried_again_before_the_rest_of_its_conversation(
    opening, caplog, in_one_call
):
    seen, release = [], threading.Event()

    def reply(text):
        seen.append(text)
        return OSError("down") if text == "one" and not release.is_set() else NOTHING

    db = opening(llm=model(reply))
    batch = [
        {"text": t, "id": t, "conversation": c}
        for t, c in zip(("one", "two", "far"), "aab", strict=True)
    ]
    for part in [batch] if in_one_call else ([message] for message in batch):
        db.remember_many(part, wait=False)
    until(lambda: seen.count("one") >= 3 and db.pending() == ["one", "two"])
    assert "two" not in seen
    release.set()
    until(lambda: not db.pending())
    assert [text for text in seen if text != "I like tea."][-2:] == ["one", "two"]
    assert 'the message "one" is stored but not extracted' in caplog.text
    assert "down; it will be tried again" in caplog.text and not db.set_aside()


def test_the_wait_doubles_up_to_a_limit(monkeypatch):
    monkeypatch.undo()
    for failures, longest in ((1, 0.5), (2, 1), (5, 8), (11, 300), (10**6, 300)):
        assert 0.75 * longest <= background.backoff(failures) <= longest


@pytest.mark.parametrize(
    "bad", [failure(400, "content filter"), failure(400, "bad text"), failure(500, "crash"), "junk"]
)
def test_what_will_never_work_is_set_aside_with_its_cause(opening, endpoint, caplog, bad):
    endpoint.always = lambda request: bad if text_of(request) == "poison" else NOTHING
    db = opening(llm=endpoint.llm())
    for text in ("poison", "fine"):
        db.remember(text, id=text, conversation="c", wait=False)
    until(lambda: not db.pending())
    [(id, cause)] = db.set_aside().items()
    assert id == "poison" and ("junk" if bad == "junk" else bad.body["error"]["message"]) in cause
    errors = [r.getMessage() for r in caplog.records if r.levelno == logging.ERROR]
    assert until(lambda: "it is set aside" in caplog.text) and len(errors) <= 1
    db.revise("poison", "cured", wait=False)
    assert not db.flush() and not db.set_aside()


@pytest.mark.parametrize("status", [400, 401, 429, 503])
def test_nothing_is_set_aside_while_the_model_answers_nothing(
    opening, endpoint, monkeypatch, status
):
    monkeypatch.setattr(background, "LONGEST_WAIT", 0.005)
    endpoint.always = failure(status)
    db = opening(llm=endpoint.llm(json_mode=True))
    db.remember("I live in Oslo.", id="m1", wait=False)
    until(lambda: sum("Oslo" in text_of(request) for request in [*endpoint.requests]) > 16)
    assert db.pending() == ["m1"]
    endpoint.always = says(said("I", "lives_in", "Oslo"))
    until(lambda: not db.pending())
    assert column(db, "find lives_in(_, _)") == ["User lives in Oslo"]


def test_a_fault_of_our_own_costs_only_its_message(opening, caplog):
    db = opening(llm=model(lambda text: 1 / 0 if text == "b" else NOTHING))
    db.remember_many([{"text": t, "id": t, "conversation": "c"} for t in "abc"], wait=False)
    until(lambda: not db.pending())
    assert list(db.set_aside()) == ["b"] and "ZeroDivisionError" in caplog.text


def test_a_call_that_waits_comes_after_its_conversation(opening):
    seen = []
    db = opening(
        llm=model(lambda text: (time.sleep(0.05 * (text != "c")), seen.append(text), NOTHING)[-1])
    )
    for text in "abc":
        db.remember(text, conversation="chat", wait=text == "c")
    assert seen == ["a", "b", "c"]


def test_a_message_waits_for_those_that_another_process_left(opening):
    seen = []
    db = opening(
        llm=model(lambda t: OSError("down") if not seen.append(t) and len(seen) == 1 else NOTHING)
    )
    [left] = db.remember_many([{"text": "first", "conversation": "c"}])
    assert left.pending
    db.remember("reply", role="assistant", conversation="c")
    db.remember("second", conversation="c", wait=False)
    assert not db.flush() and seen == ["first", "first", "second"]


def leave_pending(store, *spaces):
    with hitherto.open(store, llm=model(lambda text: OSError("down"))) as db:
        for space in spaces:
            db.space(space).remember_many([{"text": "I live in Oslo.", "speaker": "Dana"}])


def test_background_takes_up_what_any_space_left_then_and_later(new_store):
    leave_pending(store := new_store(), "a", "b")
    with hitherto.open(store) as db:
        assert db.space("a").pending()
    with hitherto.open(store, background=True) as db:
        until(lambda: all(db.space(space).query("about 'Dana'") for space in "ab"))
    with pytest.raises(hitherto.InvalidError, match="read_only"):
        hitherto.open(store, background=True, read_only=True)


def test_with_background_a_failure_of_a_call_that_waits_is_tried_again(opening):
    db = opening(llm=hitherto.ScriptedLLM(OSError("down"), NOTHING), background=True)
    with pytest.raises(hitherto.ModelError):
        db.remember("Hello.")
    until(lambda: not db.pending())


@pytest.mark.postgres
def test_a_worker_takes_up_what_another_leaves_when_it_dies(url):
    with hitherto.open(url, background=True) as db:
        python(
            "db = hitherto.open(sys.argv[1], llm=hitherto.ScriptedLLM())\n"
            "db.space('x').remember_many([{'text': 'I live in Oslo.'}])\nos._exit(0)",
            url,
        )
        until(lambda: db.space("x").query("about 'User'"))


def test_closing_stops_the_queue_quietly_and_loses_nothing(path, caplog):
    for round in range(5):
        with hitherto.open(
            path, llm=model(lambda _: time.sleep(0.02) or NOTHING), background=True
        ) as db:
            for n in range(6):
                db.space(f"s{n}").remember(f"{round}", wait=False)
    with hitherto.open(path, background=True) as db:
        until(lambda: not any(db.space(space).pending() for space in db.spaces()))
        assert sum(len(db.space(space).messages()) for space in db.spaces()) == 30
    until(
        lambda: (
            not any(t.name in ("hitherto-sweep", "hitherto-retry") for t in threading.enumerate())
        )
    )
    assert not caplog.records


def test_a_program_that_ends_does_not_wait_for_a_retry():
    script = "db = hitherto.open(llm=hitherto.ScriptedLLM())\ndb.remember('Hi.', wait=False)"
    assert python(f"{script}\nprint(len(db.flush()))") == "1\n"


@pytest.mark.slow
@pytest.mark.parametrize("command", [["serve"], ["mcp", "--http"]], ids=["serve", "mcp"])
def test_the_servers_take_up_what_is_pending(path, cli, command):
    leave_pending(path, "a", "b")
    line = [*HITHERTO, *command, str(path), "--port", "0", "--space", "a"]
    with subprocess.Popen(line, stderr=subprocess.PIPE) as server:
        try:
            server.stderr.readline()
            until(lambda: "Oslo" in cli(f"profile {path} Dana --space b").out)
        finally:
            server.terminate()


def test_what_is_set_aside_or_forgotten_is_not_shown_with_later_messages(opening, endpoint):
    endpoint.always = lambda request: failure(400) if "POISON" in str(request) else NOTHING
    db = opening(llm=endpoint.llm())
    db.forget(db.remember("My secret.", conversation="c", extract=False).id)
    for text in ("POISON", "one", "two"):
        db.remember(text, id=f"m{len(text)}{text[-1]}", conversation="c", wait=False)
    until(lambda: not db.pending())
    assert list(db.set_aside()) == ["m6N"] and "secret" not in str(endpoint.requests)


def test_a_program_that_has_closed_its_store_does_not_wait_for_the_model():
    script = """
import threading
asked = threading.Event()
llm = hitherto.ScriptedLLM(lambda _: asked.set() or threading.Event().wait())
with hitherto.open(llm=llm) as db:
    db.remember("Hi.", wait=False)
    print(asked.wait())"""
    assert python(script) == "True\n"
