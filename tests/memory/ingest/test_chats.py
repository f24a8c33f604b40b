"""The exports of each service: what is read, what is passed over, and what is stored only once."""

import json
from datetime import UTC, datetime, timedelta

import pytest

import hitherto
from exports import (
    READ_OTHERWISE,
    chatgpt,
    chatgpt_message,
    claude,
    claude_message,
    ingested,
    slack,
    telegram,
    telegram_message,
    write,
    zipped,
)
from helpers import BOTH_WAYS, column, served, table
from hitherto.extractors.texts import archives
from hitherto.graph.reading.records import entries
from hitherto.handle.base import connection_of
from hitherto.ontology.claims.records import Message


def said(db):
    with connection_of(db).memory.view() as view:
        found = sorted(entries(view.reader, view.spaces, Message), key=lambda e: e.claim.seq)
    return [(message.speaker or message.role, message.text) for message, _ in found]


def facts(db):
    return sorted(column(db, "find *"))


@pytest.fixture
def ingest(empty, tmp_path):
    """Ingests one file."""

    def ingest(name, value, **options):
        return ingested(empty, write(tmp_path, {name: value}) / name, **options)

    return ingest


def test_chatgpt_leaves_out_what_was_never_shown(empty, ingest):
    hidden = {"is_visually_hidden_from_conversation": True}
    marked = (
        'Try \ue200entity\ue202["city","Oslo","Norway"]\ue201. \ue200cite\ue202turn0search1\ue201'
        " \ue203It rains.\ue204\u301011\u2020source\u3011"
    )
    conversation = chatgpt(
        "c",
        chatgpt_message("Be brief.", "system"),
        chatgpt_message("I live in Rome.", metadata=hidden),
        chatgpt_message("", content={"parts": [{"asset_pointer": "file-1"}, "Where to?"]}),
        chatgpt_message("", "assistant", content={"content_type": "thoughts", "thoughts": []}),
        chatgpt_message("search()", "assistant", recipient="web"),
        chatgpt_message("3 results", "tool"),
        chatgpt_message(marked, "assistant"),
        chatgpt_message(" "),
    )
    conversation["mapping"]["other"] = {"parent": "n1", "message": chatgpt_message("Hm.")}
    assert ingest("conversations.json", [conversation]).passed_over == {
        "system messages": 1,
        "hidden messages": 1,
        "media and attached files": 1,
        "reasoning steps": 1,
        "tool calls and results": 2,
        "citation marks": 2,
        "empty messages": 1,
        "messages on other branches": 1,
    }
    assert said(empty) == [("user", "Where to?"), ("assistant", "Try Oslo. It rains.")]


@pytest.mark.parametrize(
    ("odd", "cause"),
    [
        (chatgpt("b") | {"mapping": None}, 'conversation 2 ("b"): its `mapping` is not an object'),
        (chatgpt("b") | {"current_node": "x"}, 'refers to the message "x"'),
        ({"title": "b"}, "it has no messages"),
        (None, "conversation 2: it is not an object"),
        (chatgpt("b", {"content": {}}), "message 1: it lacks 'author'"),
        (chatgpt("b", chatgpt_message("Hi", create_time="soon")), '"soon" is not a time'),
        (chatgpt("b", chatgpt_message("Hi", create_time=9e9)), "learned in the future"),
        (chatgpt("b", chatgpt_message("Hi \ud83d")), "not valid Unicode"),
        (chatgpt("b", chatgpt_message("x" * 1_000_001)), "the limit is 1,000,000"),
        (claude("b") | {"chat_messages": 3}, "its `chat_messages` is not a list"),
        (claude("b", claude_message("Hi", created_at="?")), "is not a period"),
        (telegram(1, telegram_message(1, [7])), "a value of the wrong kind"),
    ],
)
def test_one_odd_part_does_not_cost_the_others(empty, ingest, odd, cause):
    first, last = (chatgpt(text, chatgpt_message(text)) for text in ("Hello", "Bye"))
    report = ingest("conversations.json", [first, odd, last])
    assert said(empty) == [("user", "Hello"), ("user", "Bye")]
    [told] = report.skipped
    assert told.startswith("conversations.json, conversation 2") and cause in told
    assert report.passed_over in ({"odd conversations": 1}, {"odd messages": 1})


def test_a_broken_line_is_named_and_can_be_mended(ingest):
    lines = [json.dumps({"messages": [{"role": "user", "content": text}]}) for text in "abc"]
    report = ingest("log.jsonl", "\n".join([lines[0], lines[1][:-4], lines[2]]))
    assert report.messages == 2 and "line 2: this is not JSON" in report.skipped[0]
    assert ingest("log.jsonl", "\n".join(lines)).messages == 1
    report = ingest("log.jsonl", "\n".join([*lines, '{"messages": [{"content": "d"}]}']))
    assert report.passed_over == {"messages already stored": 3, "JSON records with no chat": 1}


def test_a_long_run_of_direction_marks_is_read_quickly(ingest):
    assert ingest("marks.txt", "\u200e" * 200_000, extract=False).chunks == 200


@BOTH_WAYS
def test_only_the_used_members_of_a_zip_are_limited_and_decoded(ingest, monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 2000)
    members = {
        "conversations-000.json": [chatgpt("a", chatgpt_message("Hello"))],
        "conversations-001.json": b"\xff",
        "file-1.png": bytes(5000),
        "file-2.txt": b"caf\xe9" * 1000,
    }
    report = ingest("export.zip", zipped(**members))
    assert report.messages == 1 and "conversations-001.json, line 1" in report.skipped[0]
    assert report.passed_over == {"other files of an export": 2, "unreadable files": 1}
    with pytest.raises(hitherto.FileError, match="more than the limit"):
        ingest("export.zip", zipped(**{"conversations.json": " " * 3000}))


def test_a_zips_pictures_are_not_sent_to_a_server(empty, tmp_path):
    members = {"conversations.json": [chatgpt("a", chatgpt_message("Hi"))], "a.png": bytes(2**21)}
    write(tmp_path, {"export.zip": zipped(**members)})
    with served(empty, max_body=2**20) as url, hitherto.connect(url) as db:
        assert db.ingest(tmp_path / "export.zip").messages == 1


@BOTH_WAYS
def test_claude_is_read_zipped_or_not(empty, ingest, tmp_path):
    parts = [
        {"type": "thinking", "thinking": "Hm."},
        {"type": "tool_use", "name": "search", "input": {}},
        {"type": "text", "text": "Noted, quince."},
    ]
    root = {"parent_message_uuid": "00000000-0000-4000-8000-000000000000"}
    conversation = claude(
        "c",
        claude_message("I work at Initech.", uuid="1", **root),
        claude_message("I work at Acme.", uuid="2", **root, attachments=[{"file_name": "cv.txt"}]),
        claude_message("Hm. Noted.", "assistant", content=parts, parent_message_uuid="2"),
        claude_message("I like tea.", content=None),
    )
    files = {
        "conversations.json": [conversation, claude("none")],
        "users.json": [{"uuid": "a1", "full_name": "Ann"}],
        "projects.json": [],
    }
    report = ingest("claude.zip", zipped(**files))
    assert (report.messages, report.skipped) == (3, [])
    assert report.passed_over == {
        "messages on other branches": 1,
        "media and attached files": 1,
        "reasoning steps": 1,
        "tool calls and results": 1,
        "other files of an export": 1,
    }
    assert facts(empty) == ["User likes tea", "User works at Acme"]
    assert empty.recall("quince").hits[0].text == "Noted, quince."
    again = empty.ingest(write(tmp_path / "claude", files))
    assert (again.messages, again.skipped) == (0, [])


def test_a_teams_claude_export_has_a_speaker_for_each_account(empty, tmp_path):
    files = {
        "conversations.json": [
            claude("c", claude_message("I like tea.")),
            claude("d", claude_message("I like jam."), account="a2"),
        ],
        "users.json": [{"uuid": "a1", "full_name": "Ann"}, {"uuid": "a2", "full_name": "Bo"}],
    }
    empty.ingest(write(tmp_path, files))
    assert facts(empty) == ["Ann likes tea", "Bo likes jam"]


def test_telegram_as_one_chat_or_a_whole_account(empty, ingest):
    entities = [
        "I work at ",
        {"type": "strikethrough", "text": "Initech"},
        {"type": "bold", "text": "Acme"},
    ]
    chat = telegram(
        7,
        telegram_message(1, "", type="service", action="invite_members"),
        telegram_message(2, "", type="service", action="pin_message"),
        telegram_message(3, entities),
        telegram_message(4, "", photo="photos/1.jpg"),
        telegram_message(5, "I live in Rome.", forwarded_from="Bo"),
        telegram_message(6, "I live in Lima.", forwarded_from=None),
        telegram_message(7, "I like tea.", sender="user2"),
    )
    report = ingest("result.json", chat)
    assert any("nothing is extracted from 2 forwarded" in notice for notice in report.notices)
    assert said(empty)[1:3] == [("Bo", "I live in Rome."), ("Someone", "I live in Lima.")]
    assert report.passed_over == {
        "joins and leaves": 1,
        "system messages": 1,
        "struck-out passages": 1,
        "media and attached files": 1,
    }
    assert facts(empty) == ["Ann (user2) likes tea", "Ann works at Acme"]
    assert set(column(empty, "find *", "learned_at")) == {"2023-03-14T12:00:00Z"}
    bot = telegram(9, telegram_message(1, "I like jam.", "Robot", "user9"), type="bot_chat")
    old = telegram(8, telegram_message(1, "I like figs.", "Annie", 1, date_unixtime=None))
    account = {"chats": {"list": [chat, bot, telegram(3)]}, "left_chats": {"list": [old]}}
    report = ingest("all.zip", zipped(**{"Export/result.json": account}), timezone="Europe/Oslo")
    assert (report.messages, report.skipped) == (2, [])
    assert [statement.text for statement in report.statements] == ["Ann likes figs"]
    assert set(column(empty, "find *", "learned_at")) == {"2023-03-14T12:00:00Z"}


@BOTH_WAYS
def test_an_unzipped_slack_export_is_read_as_its_zip_is(empty, ingest, tmp_path):
    files = slack({"U1": "Ann"}, {"user": "U1", "text": "I like tea."}) | {"channels.json": []}
    assert empty.ingest(write(tmp_path / "slack", files)).skipped == []
    assert facts(empty) == ["Ann likes tea"]
    assert ingest("slack.zip", zipped(**files)).messages == 0
    assert empty.ingest(tmp_path / "slack/general").messages == 0


def test_a_slack_accounts_id_decides_who_speaks(empty, ingest):
    posts = [
        {"user": "U1", "text": "I live in Bergen."},
        {"user": "U2", "text": "I live in Porto."},
    ]
    ingest("1.zip", zipped(**slack({"U1": "Ana Holt"}, posts[0])))
    report = ingest("2.zip", zipped(**slack({"U2": "Ana Holt", "U1": "Ana Holt"}, *posts)))
    assert 'so one is "Ana Holt (U2)"' in report.notices[0]
    posts.append({"user": "U1", "text": "I like tea."})
    report = ingest("3.zip", zipped(**slack({"U1": "Ana Berg", "U2": "Ana Holt"}, *posts)))
    assert report.messages == 1 and '"Ana Berg" is stored as "Ana Holt"' in report.notices[0]
    assert facts(empty) == [
        "Ana Holt (U2) lives in Porto",
        "Ana Holt likes tea",
        "Ana Holt lives in Bergen",
    ]


def test_slack_attachments_and_blocks(empty, ingest):
    alert = {"title": "Rolled back", "fields": [{"title": "Build", "value": 7}], "fallback": "x"}
    shared = {"is_share": True, "author_id": "U2", "text": "I like tea."}
    files = slack(
        {"U1": "Ann", "U2": "Bo"},
        {"subtype": "bot_message", "bot_id": "B1", "username": "CI", "attachments": [alert]},
        {"bot_id": "B1", "text": "", "blocks": [{"type": "section", "text": {"text": "Green"}}]},
        {"user": "U1", "text": "See", "attachments": [shared, {"from_url": "u", "text": "Ad"}]},
        {"user": "U1", "text": "At ~six~ seven, ~5 to ~10 of us: `~a~`"},
        {"user": "U1", "text": "", "files": [{"name": "a.png"}]},
        {"user": "U1", "text": ""},
        {"subtype": "tombstone", "text": "This message was deleted."},
        {"subtype": "channel_join", "user": "U2"},
        {"subtype": "channel_topic", "user": "U2"},
    )
    report = ingest("slack.zip", zipped(**files, **{"random/2023-03-14.json": "[{"}))
    assert said(empty) == [
        ("CI", "Rolled back\nBuild: 7"),
        ("assistant", "Green"),
        ("Ann", "See"),
        ("Bo", "I like tea."),
        ("Ann", "At seven, ~5 to ~10 of us: `~a~`"),
    ]
    assert report.skipped[0].startswith("slack.zip/random/2023-03-14.json, line 1")
    assert report.passed_over == dict.fromkeys(
        [
            *("link previews", "struck-out passages", "media and attached files", "empty messages"),
            *("deleted messages", "joins and leaves", "system messages", "unreadable files"),
        ],
        1,
    )


def test_a_shared_message_is_from_when_it_was_written(empty, ingest):
    shared = {"is_share": True, "author_id": "U2"}
    dated = shared | {"text": "I like tea.", "ts": "1577836800.0"}
    post = {"user": "U1", "attachments": [dated, shared | {"text": "I like jam."}]}
    assert ingest("slack.zip", zipped(**slack({"U1": "Ann", "U2": "Bo"}, post))).messages == 2
    assert table(empty, "find * return text, learned_at") == [
        ("Bo likes tea", "2020-01-01T00:00:00Z")
    ]


def test_every_chat_in_a_zip_is_read_unless_it_is_an_attachment(empty, ingest):
    ann, bo = (f"2023-01-24 19:00 - {name}: I like tea." for name in ("Ann", "Bo"))
    assert ingest("ann.zip", zipped(**{"bo.txt": bo, "ann.txt": ann})).messages == 1
    assert facts(empty) == ["Ann likes tea"]
    assert ingest("all.zip", zipped(**{"bo.txt": bo, "ann.txt": ann})).messages == 2


@pytest.mark.parametrize(
    "head",
    [
        "\u200f٢٤\u200f/١\u200f/٢٠٢٣، ٧:٠٢ م - ",
        "\u200f[٢٤\u200f/١\u200f/٢٠٢٣، ٧:٠٢:٠٠ م] ",
        "۱۴۰۱/۱۱/۴،\u200f ۱۹:۰۲ - ",
        "२४/१/२३, ७:०२ pm - ",
        "24/1/66 19:02 น. - ",
        "[24/1/2566, 19:02:00] ",
        "2023/1/24 晚上7:02 - ",
        "[2023/01/24 午後7:02:00] ",
        "2023. 1. 24. 오후 7:02 - ",
        "23. 1. 24. 오후 7:02 - ",
        "24.01.23, 7:02 nachm. - ",
        "24.01.2023 ÖS 7:02 - ",
        "24/1/23, 7:02 μ.μ. - ",
        "24/1/23, 7:02\u202fp.\u00a0m. - ",
        "[24.1.2023 klo 19.02.00] ",
        "24/01/2023 à 19:02 - ",
        "2023-01-24, 19 h 02 - ",
        "24.01.23 г., 19:02 ч. - ",
        "19:02, 24/01/2023 - ",
    ],
    ids=ascii,
)
def test_whatsapp_in_other_locales(fresh_space, tmp_path, head):
    db = fresh_space()
    db.ingest(write(tmp_path, {"chat.txt": f"{head}Ann: I like tea.\n"}))
    assert table(db, "find * return text, learned_at") == [
        ("Ann likes tea", "2023-01-24T19:02:00Z")
    ]


def test_what_only_looks_like_whatsapp_is_a_document(ingest):
    log = ingest("log.txt", "2023-01-24 19:02:00 INFO - server: started\n")
    assert (log.chunks, log.notices) == (1, [])
    unknown = ingest("chat.txt", "24/01/2023 7:02 ከሰዓት - Ann: Hello\n")
    assert unknown.chunks == 1 and "is no known time" in unknown.notices[0]


def test_whatsapp_keeps_what_people_wrote_and_counts_the_rest(empty, ingest):
    android = [
        "Bo added Cy",
        "Ann: \u200eThe ferry leaves at six",
        'Cy "Si" Lund: Hi',
        "Bo: <Media omitted>",
        "Bo: \u200eIMG-20230124-WA0001.jpg (Datei angehängt)\nThe map",
        "Bo: Diese Nachricht wurde gelöscht.",
        'Bo changed the subject to "Trip: day one"',
        "Bo: ",
    ]
    text = "".join(f"\ufeff24/01/2023, 19:02 - {line}\n" for line in android)
    report = ingest("android.txt", text + "31/02/2023, 19:02 - Bo: When?\n")
    assert report.skipped == ['android.txt, line 10: "31/02/2023, 19:02" is not a time that exists']
    assert not any("left out" in notice for notice in report.notices)
    odd = ingest("odd.txt", "2023-01-24 19:00 - ~ Zoe: <Media omitted>\n2023-01-24 19:01 - Ring me")
    assert odd.notices[0].endswith("and left out: 2")
    assert report.passed_over == {"media and attached files": 2} | dict.fromkeys(
        [
            "joins and leaves",
            "deleted messages",
            "system messages",
            "empty messages",
            "odd messages",
        ],
        1,
    )
    iphone = (
        "[24.01.23, 19:02:00] Ann: \u200eMessages and calls are end-to-end encrypted.\n"
        "\u200e[24.01.23, 19:02:01] Ann: \u200eBild weggelassen\n"
        "\u200e[24.01.23, 19:02:02] Ann: Our boat \u200eimage omitted\n"
        "[24.01.23, 19:02:03] Ann: \u200eSprachanruf\n"
    )
    report = ingest("iphone.txt", iphone)
    assert report.passed_over == {"system messages": 2, "media and attached files": 2}
    assert report.notices[0].endswith("and left out: 4")
    assert said(empty) == [
        ("Ann", "The ferry leaves at six"),
        ('Cy "Si" Lund', "Hi"),
        ("Bo", "The map"),
        ("Ann", "Our boat"),
    ]
    assert ingest("iphone.zip", zipped(**{"_chat.txt": iphone, "a.txt": b"\xff"})).messages == 0


def test_a_day_order_that_the_dates_belie_is_refused(ingest):
    lines = "01/02/2023, 19:02 - Ann: Hi\n01/24/2023, 19:02 - Ann: Hi\n"
    with pytest.raises(hitherto.FileError, match="line 2.*--monthfirst"):
        ingest("chat.txt", lines, dayfirst=True)


@BOTH_WAYS
def test_a_chat_from_minutes_ago_east_of_utc(empty, ingest):
    now = datetime.now(UTC).replace(second=0, microsecond=0)
    text = f"{now + timedelta(hours=9):%Y-%m-%d %H:%M} - Ann: I like tea.\n"
    with pytest.raises(hitherto.FileError, match="line 1.*still to come in UTC.*--timezone"):
        ingest("chat.txt", text)
    with pytest.raises(hitherto.InvalidError, match="not a time zone"):
        ingest("chat.txt", text, timezone="Tokyo")
    assert ingest("chat.txt", text, timezone="Asia/Tokyo").notices == []
    assert column(empty, "find *", "learned_at") == [f"{now:%Y-%m-%dT%H:%M}:00Z"]


def test_the_zone_of_clock_times(cli, tmp_path):
    lines = {
        "a.txt": "2023-01-24 19:00 - Ann: I like tea.",
        "b.txt": "2023-01-24 19:00 - Bo: I like tea.",
    }
    turns = [
        {"role": "user", "name": name, "content": "I like tea.", "at": at}
        for name, at in (("Cy", "2023-01-24T19:00"), ("Di", "2023-01-24T19:00Z"))
    ]
    write(tmp_path, lines | {"c.json": turns})
    assert "taken as" not in cli("ingest s a.txt --timezone Europe/Oslo").err
    assert "taken as Europe/Oslo" in cli("ingest s b.txt").err
    assert "would store 2" in cli("ingest s c.json --timezone Asia/Tokyo --dry-run").err
    told = cli("ingest s b.txt c.json --timezone Asia/Tokyo").err
    assert "b.txt: the store has 1 message of it from another time zone" in told
    assert "passed over: messages already stored (1)" in told
    with hitherto.open("s", timezone="Europe/Oslo") as db:
        found = sorted(table(db, "find * return text, learned_at"))
    assert [at[11:13] for _, at in found] == ["18", "18", "10", "19"]


def test_messages_that_the_first_release_stored_are_not_stored_again(empty, tmp_path):
    released = [
        ("mfc3cb4228a5d", "\u200fAnn", "Hello"),
        ("m90047c42b580", "Bo", "IMG-1.jpg (file attached)\nLook"),
        ("mdcfce8f3a4bf", None, "Tea.\ue200cite\ue202turn0search1\ue201"),
        ("m8eea11c72173", "Ann", "Hello\n\ufeff14/03/2023, 09:06 - Bo: Hi"),
        ("m7ef9c46fd3cc", "U1", "U2, ~six~ seven?"),
        ("m1fbf60996cc7", "Ann", "Bo, ~six~ seven?"),
    ]
    empty.remember_many({"id": id, "speaker": name, "text": text} for id, name, text in released)
    report = empty.ingest(write(tmp_path, READ_OTHERWISE))
    assert (report.passed_over["messages already stored"], report.skipped) == (len(released), [])
    assert said(empty)[len(released) :] == [("Bo", "Hi")]  # which it took for part of another
