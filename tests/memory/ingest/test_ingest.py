"""Chats and documents, from files."""

import io
import json

import pypdf
import pytest
from pypdf.generic import ContentStream, DictionaryObject, NameObject

import hitherto
from exports import zipped
from helpers import BOTH_WAYS, column, table

SAID = [
    ("Ann", "2023-03-14T09:05:00Z", "I work at Acme."),
    ("Bo", "2023-03-14T21:30:00Z", "I like tea."),
]
HANDBOOK = """# Handbook

## Leave

Leave is {} days a year. Ask a week ahead.

## People

| Person | Employer | From |
|---|---|---|
| Dana | {} | 2019 |
"""


def pdf(*pages, password=None):
    writer = pypdf.PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(k): NameObject(v) for k, v in font.items()})
    for text in pages:
        page, content = writer.add_blank_page(600, 800), ContentStream(None, None)
        content.set_data(f"BT /F 12 Tf 50 700 Td ({text}) Tj ET".encode() if text else b"")
        page.replace_contents(content)
        fonts = DictionaryObject({NameObject("/F"): font})
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
    if password:
        writer.encrypt(password)
    writer.write(data := io.BytesIO())
    return data.getvalue()


LINES = "{}Ann: I work at Acme.\n{}Bo: Nice.\nI like tea.\n"
WHATSAPP = {
    "android": LINES.format("14/03/2023, 09:05 - ", "14/03/2023, 21:30 - "),
    "american": LINES.format("3/14/23, 9:05\u202fAM - ", "3/14/23, 9:30\u202fPM - "),
    "ios": LINES.format("\ufeff[14.03.23, 09:05:00] ", "\u200e[14.03.23, 21:30:00] "),
}
SLACK = {
    "users.json": [{"id": "U1", "real_name": "Ann"}],
    "general/2023-03-14.json": [
        {"type": "message", "user": "U1", "ts": "1678784700.000000", "text": SAID[0][2]},
        {
            "type": "message",
            "subtype": "channel_join",
            "user": "U2",
            "ts": "1678784701",
            "text": "x",
        },
        {
            "type": "message",
            "user": "U2",
            "user_profile": {"real_name": "Bo"},
            "ts": "1678829400",
            "text": SAID[1][2],
        },
    ],
}


@pytest.mark.parametrize(
    ("name", "data"),
    [
        *((f"{name}.txt", text.encode()) for name, text in WHATSAPP.items()),
        ("whatsapp.zip", zipped(**{"_chat.txt": WHATSAPP["ios"]})),
        ("slack.zip", zipped(**SLACK)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_message_keeps_its_speaker_and_time(empty, tmp_path, name, data):
    (file := tmp_path / name).write_bytes(data)
    assert (empty.ingest(file).messages, empty.ingest(file).messages) == (2, 0)
    assert sorted(table(empty, "find * return text, learned_at")) == [
        ("Ann works at Acme", SAID[0][1]),
        ("Bo likes tea", SAID[1][1]),
    ]


def test_an_untellable_day_order_is_asked_for(empty, tmp_path):
    (file := tmp_path / "chat.txt").write_text("03/04/2023, 09:05 - Ann: I work at Acme.\n")
    with pytest.raises(hitherto.FileError, match="dayfirst"):
        empty.ingest(file)
    empty.ingest(file, dayfirst=True)
    assert column(empty, "find *", "learned_at") == ["2023-04-03T09:05:00Z"]


def test_a_chatgpt_export_follows_the_current_branch(empty, tmp_path):
    def node(parent, role, text):
        message = {
            "author": {"role": role},
            "create_time": 1678784700,
            "content": {"content_type": "text", "parts": [text]},
        }
        return {"parent": parent, "message": message}

    mapping = {
        "root": {"parent": None, "message": None},
        "old": node("root", "user", "I work at Initech."),
        "new": node("root", "user", "I work at Acme."),
        "reply": node("new", "assistant", "I like tea."),
    }
    (file := tmp_path / "conversations.json").write_text(
        json.dumps([{"id": "c", "mapping": mapping, "current_node": "reply"}])
    )
    assert empty.ingest(file).messages == 2
    assert column(empty, "find *") == ["User works at Acme"]


def test_openai_message_lists(empty, tmp_path):
    turns = [
        {"role": "Human ", "name": "Ann", "content": [{"type": "text", "text": "I work at Acme."}]},
        {"role": "assistant", "content": None, "tool_calls": []},
    ]
    (file := tmp_path / "log.jsonl").write_text("\n" + json.dumps({"messages": turns}))
    assert (empty.ingest(file).messages, empty.ingest(file).messages) == (1, 0)
    assert column(empty, "find *") == ["Ann works at Acme"]


@BOTH_WAYS
def test_a_new_edition_supersedes_the_old(db, tmp_path):
    file = tmp_path / "handbook.md"
    for year, days, firm in ((2022, 20, "Acme"), (2024, 25, "Globex")):
        file.write_text(HANDBOOK.format(days, firm))
        assert (db.ingest(file, at=year).chunks, db.ingest(file).chunks) == (2, 0)
    assert table(db, "documents return title, edition") == [("Handbook", 2)]
    for known, days, firm in ((2023, 20, "Acme"), (None, 25, "Globex")):
        [hit] = db.recall("leave", only="chunks", known_at=known).hits[:1]
        assert f"{days} days" in hit.text
        [row] = db.query("find * known-at $t return text, sources", t=known or "now")
        assert row.text == f"Dana works at {firm}" and row.sources[0].startswith("handbook.md")


def test_html_loses_its_markup_and_keeps_its_sections(empty, tmp_path):
    (file := tmp_path / "page.html").write_text(
        "<title>Rules</title><script>steal()</script><h2>Leave</h2><p>Tea &amp; cake.</p>"
    )
    empty.ingest(file)
    assert table(empty, "chunks return section, text") == [("Leave", "Tea & cake.")]


def test_chunks_follow_sentences_and_lose_nothing(empty, tmp_path):
    text = " ".join(f"Sentence number {n} is here." for n in range(500))
    (file := tmp_path / "long.txt").write_text(text)
    empty.ingest(file)
    chunks = column(empty, "chunks")
    assert " ".join(chunks) == text and all(len(c) <= 1000 and c[-1] == "." for c in chunks)


def test_a_summary_joins_each_chunks_header(opening, tmp_path):
    db = opening(llm=hitherto.ScriptedLLM(summarise={"summary": "On holidays."}))
    (file := tmp_path / "rules.txt").write_text("Twenty days.")
    db.ingest(file, extract=False)
    assert db.recall("holidays").hits[0].text == "Twenty days."


def test_bad_files_are_named_and_the_others_go_on(cli, tmp_path):
    files = {
        "good.pdf": pdf("Page one is on tea.", "Dana works at Acme."),
        "scan.pdf": pdf(""),
        "locked.pdf": pdf("Secret", password="x"),
        "broken.pdf": b"%PDF-1.4 and no more",
        "binary.txt": bytes(range(256)),
        "empty.md": b"",
        "odd.json": b'{"a": 1}',
        "roles.json": b'[{"role": "usr", "content": "Hi."}]',
        "cut.zip": zipped(**SLACK)[:50],
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    told = cli(f"ingest s {' '.join(files)} missing.txt", status=1).err
    assert all(f"skipped {name}" in told for name in list(files)[1:]) and "missing.txt" in told
    assert "scan" in told and "encrypted" in told
    with hitherto.open("s") as db:
        assert column(db, "chunks", "page") == [1, 2]
        assert column(db, "find * return sources", "sources") == [["good.pdf#2"]]


def test_a_dry_run_shows_the_statements_and_makes_no_store(cli, tmp_path):
    (tmp_path / "chat.txt").write_text(WHATSAPP["android"])
    assert cli("ingest s chat.txt --dry-run").out == "Ann works at Acme\nBo likes tea\n"
    assert not (tmp_path / "s").exists()


def test_a_failing_model_leaves_work_for_flush(cli, tmp_path, named_model):
    (tmp_path / "chat.txt").write_text(WHATSAPP["android"])
    assert "2 pending" in cli("ingest s chat.txt", status=1).err
    named_model.always = {"statements": []}
    assert "extracted 2 of 2" in cli("flush s").err
