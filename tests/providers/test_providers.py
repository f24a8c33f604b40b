"""Chat providers' differences, through the real `openai` client. The server is a mock."""

import json

import pytest

import hitherto
from helpers import WORK, column
from models import Raw, completion, failure, said, says, shown

TEXT = "Oakline is where Mira earns her living."
REPLY = says(said("Mira", "works_at", "Oakline"))
JSON = json.dumps(REPLY)


@pytest.fixture
def using(opening, endpoint):
    def using(*replies, **options):
        db = opening(llm=endpoint.llm(*replies, **options))
        db.run(WORK)
        return db

    return using


def format_of(request):
    return request.get("response_format", {}).get("type")


@pytest.mark.parametrize(
    ("refused", "tried"),
    [
        ({"json_schema"}, ["json_schema", "json_object", "json_object"]),
        ({"json_schema", "json_object"}, ["json_schema", "json_object", None, None]),
    ],
)
def test_it_steps_down_to_what_the_endpoint_takes_and_remembers(using, endpoint, refused, tried):
    endpoint.always = lambda r: failure(400, "unavailable") if format_of(r) in refused else REPLY
    db = using()
    assert db.remember(TEXT).statements and db.remember(TEXT).statements
    assert list(map(format_of, endpoint.requests)) == tried
    assert '"additionalProperties"' in endpoint.requests[-1]["messages"][0]["content"]


def test_a_request_that_is_rejected_every_way_teaches_nothing(using, endpoint):
    db = using(*[failure(400, "no such model")] * 3, REPLY)
    with pytest.raises(hitherto.ModelError, match="no such model"):
        db.remember(TEXT)
    db.flush()
    assert format_of(endpoint.requests[-1]) == "json_schema"


def test_the_default_temperature_is_dropped_for_a_model_that_refuses_it(using, endpoint):
    refusal = failure(400, "Unsupported value: 'temperature' does not support 0 with this model.")
    endpoint.always = lambda request: refusal if "temperature" in request else REPLY
    db = using()
    assert db.remember(TEXT).statements and db.remember(TEXT).statements
    assert [r.get("temperature") for r in endpoint.requests] == [0, None, None]
    assert format_of(endpoint.requests[-1]) == "json_schema"
    with pytest.raises(hitherto.ModelError, match="temperature"):
        using(temperature=0.5).remember(TEXT)


def test_options_go_with_each_request(using, endpoint):
    using(REPLY, temperature=0.3, options={"seed": 7, "provider": {"sort": "price"}}).remember(TEXT)
    [request] = endpoint.requests
    assert (request["temperature"], request["seed"], request["provider"]) == (
        0.3,
        7,
        {"sort": "price"},
    )


@pytest.mark.parametrize(
    "setting",
    [
        {"options": {"stream": True}},
        {"options": [1]},
        {"options": {"a": object()}},
        {"temperature": "hot"},
        {"context_tokens": 512},
        {"piece_tokens": 0},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(hitherto.InvalidError, match=f"`{next(iter(setting))}`"):
        hitherto.LLM("m", **setting)


@pytest.mark.parametrize(
    "content",
    [
        [
            {"type": "thinking", "thinking": [{"type": "text", "text": "{}"}]},
            {"type": "text", "text": JSON},
        ],
        f'<think>Perhaps {{"statements": []}}?</think>\n{JSON}',
        f"It names a job.</think>{JSON}",
        f'Using the format {{"statements": []}}, here it is: {JSON}',
        f"Here is the {{reply}}:\n```json\n{JSON}\n```\nAnything else?",
    ],
)
def test_json_is_found_among_what_else_a_model_says(using, content):
    report = using(completion(content)).remember(TEXT)
    assert (list(map(str, report.statements)), report.usage.calls) == (["Mira works at Oakline"], 1)


def stopped_with_an_error():
    reply = completion(JSON, "error")
    reply.body["choices"][0]["error"] = {"code": 502, "message": "upstream is down"}
    return reply


@pytest.mark.parametrize(
    "reply",
    [Raw(200, {"error": {"code": 502, "message": "upstream is down"}}), stopped_with_an_error()],
)
def test_an_error_with_the_status_200_is_an_error(using, reply):
    db = using(reply)
    with pytest.raises(hitherto.ModelError, match="upstream is down"):
        db.remember(TEXT, id="m1")
    assert (db.pending(), column(db, "find *")) == (["m1"], [])


def test_nothing_is_taken_from_a_reply_that_breaks_off(using):
    db = using(*[f'{{"notes": {JSON}, "statements": [{{"subj'] * 2)
    with pytest.raises(hitherto.ModelError, match="not what was asked for"):
        db.remember("Mira works at Oakline.")
    assert not db.query("find *")


def test_the_repair_is_one_turn_with_the_message(using, endpoint):
    using("Sure!", REPLY).remember(TEXT)
    first, second = endpoint.requests
    assert [message["role"] for message in second["messages"]] == ["system", "user"]
    assert shown(second) == shown(first) and second["messages"][0] != first["messages"][0]


@pytest.mark.parametrize(
    ("sentence", "most"), [("It rained on day {}. ", 1700), ("第{}天下雨了。", 600)]
)
def test_a_long_text_goes_in_pieces_that_fit_the_context(using, endpoint, sentence, most):
    endpoint.always = says()
    text = "".join(map(sentence.format, range(300)))
    using().remember(text)
    sent = [shown(request)["message"]["text"] for request in endpoint.requests]
    assert max(map(len, sent)) <= most and "".join(sent).replace(" ", "") == text.replace(" ", "")
    assert using(context_tokens=128_000).remember(text).usage.calls <= len(sent) // 3


def test_small_pieces_keep_a_long_sentence_whole(using, endpoint):
    endpoint.always = says()
    long = "It rained" + " and rained" * 30 + "."
    using(piece_tokens=12).remember(f"It was hot. It was dry. {long} It snowed.")
    sent = [shown(request)["message"]["text"] for request in endpoint.requests]
    assert sent == ["It was hot. It was dry.", long, "It snowed."]


def test_a_text_whose_reply_is_cut_off_is_asked_about_in_parts(using, endpoint):
    db = using(completion('{"statements": [', "length"), REPLY, says())
    assert db.remember(f"{TEXT} Nothing else of note happened that day.").statements
    assert shown(endpoint.requests[1])["message"]["text"] == TEXT


@pytest.mark.parametrize(
    "refusal",
    [
        completion(None, "content_filter"),
        failure(400, "filtered by the content management policy"),
        failure(403, "requires moderation"),
    ],
)
def test_refused_messages_are_set_aside_and_hold_nothing_up(using, endpoint, refusal):
    endpoint.always = lambda r: REPLY if shown(r)["message"]["text"] == TEXT else refusal
    db, ids = using(), ["a", "b", "c"]
    db.remember_many([*({"text": f"rude {id}", "id": id} for id in ids), {"text": TEXT}])
    assert (db.pending(), column(db, "find *")) == (ids, ["Mira works at Oakline"])
    assert all("set aside" in report.error for report in db.flush())
    assert (db.pending(), db.flush(), list(db.set_aside())) == ([], [], ids)
    assert "refused" in db.set_aside()["a"] and db.recall("rude").hits
    db.run('erase source "c"')
    endpoint.always = says()
    assert (len(db.flush(again=True)), db.set_aside(), db.check()) == (2, {}, [])


def test_messages_that_always_get_nonsense_stop_blocking_the_queue(using, endpoint):
    endpoint.always = lambda r: REPLY if shown(r)["message"]["text"] == TEXT else "no"
    db = using()
    db.remember_many([{"text": text} for text in ("a", "b", "c", TEXT)])
    for _ in range(3):
        db.flush()
    assert (db.pending(), len(db.set_aside()), len(db.query("find *"))) == ([], 3, 1)


def test_commands_can_set_the_timeout(monkeypatch):
    monkeypatch.setenv("HITHERTO_TIMEOUT", "900")
    assert hitherto.LLM("any").timeout == 900
    monkeypatch.setenv("HITHERTO_TIMEOUT", "soon")
    with pytest.raises(hitherto.InvalidError, match="HITHERTO_TIMEOUT must be a whole number"):
        hitherto.LLM("any")
