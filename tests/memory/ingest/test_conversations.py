"""Chats that have no id of their own: which are one conversation, and which are two."""

import json
from collections import Counter

import pytest

from exports import ingested, slack, write, zipped
from hitherto.graph.reading.records import entries
from hitherto.handle.base import connection_of
from hitherto.ontology.claims.records import Message

TALK = ["Ann: Hello", "Bo: Hi", "Ann: ok", "Bo: ok"]


def sizes(db):
    with connection_of(db).memory.view() as view:
        return Counter(one.conversation for one, _ in entries(view.reader, view.spaces, Message))


def turns(*texts):
    return [{"role": "user", "content": text} for text in texts]


def whatsapp(lines, day="2023-01-24"):
    return "".join(f"{day} 19:00 - {line}\n" for line in lines)


@pytest.fixture
def ingest(empty, tmp_path):
    """Ingests one file, and gives the number of new messages and the notices."""

    def ingest(name, value, **options):
        report = ingested(empty, write(tmp_path, {name: value}) / name, timezone="UTC", **options)
        return report.messages, " ".join(report.notices)

    return ingest


def test_two_lists_of_one_name_lose_no_message(empty, ingest):
    assert ingest("ana/chat.json", turns("Hi", "Tea?", "Yes")) == (3, "")
    new, told = ingest("bo/chat.json", turns("Hi", "Jam?", "Yes"))
    assert new == 3 and 'it is stored as "bo/chat.json"' in told
    assert ingest("bo/chat.json", turns("Hi", "Jam?", "Yes", "Good")) == (1, "")
    new, told = ingest("ana/chat.json", turns("Tea?", "Yes", "Hi", "More"))
    assert (new, told) == (1, "")
    new, told = ingest("ana/chat.json", turns("Tea?", "Yes", "More", "Bye"))
    assert new == 1 and "though it lacks 1 message" in told
    assert sizes(empty) == {"chat.json": 5, "bo/chat.json": 4}


def test_files_of_one_ingest_are_never_one_list(empty, tmp_path):
    folder = write(tmp_path / "logs", {f"{n}/chat.json": turns("Hi", *"abc"[:n]) for n in range(3)})
    assert [ingested(empty, folder).messages for _ in range(2)] == [6, 0]
    assert sizes(empty) == {"chat.json": 1, "1/chat.json": 2, "2/chat.json": 3}


def test_a_chat_under_another_name_is_stored_once(empty, ingest):
    ingest("Bo.txt", whatsapp(TALK))
    longer = whatsapp(TALK) + whatsapp(["Bo: Bye", "Ann: Ta"], "2023-01-25")
    new, told = ingest("Bo (1).zip", zipped(**{"_chat.txt": longer}))
    assert new == 2 and 'taken for the conversation "Bo.txt": they share 4 messages' in told
    assert ingest("Bo.txt", longer) == (0, "")
    assert ingest("Bo Lund.txt", longer.replace("Bo:", "Bo Lund:"))[0] == 0
    assert sizes(empty) == {"Bo.txt": 6}


def test_two_copies_in_one_folder(empty, tmp_path):
    ingested(empty, write(tmp_path / "chats", dict.fromkeys(["a.txt", "b.txt"], whatsapp(TALK))))
    assert sizes(empty) == {"a.txt": 4}


def test_a_renamed_channel(empty, ingest):
    files = slack({"U1": "Ann", "U2": "Bo"}, *({"user": u, "text": "Hi"} for u in ("U1", "U2")))
    ingest("1.zip", zipped(**files))
    ingest("2.zip", zipped(**{k.replace("general", "all"): v for k, v in files.items()}))
    assert sizes(empty) == {"#general": 2}


def test_two_chats_of_one_name_and_one_time(empty, ingest):
    for folder, reply in ("a", "Thanks"), ("b", "Who is this?"), ("b", "Who is this?"):
        ingest(f"{folder}/Bo.txt", whatsapp(["Me: Happy new year", f"Bo: {reply}"]))
    assert sizes(empty) == {"Bo.txt": 2, "b/Bo.txt": 2}


@pytest.mark.parametrize("timed", [False, True])
def test_lines_that_come_and_go_in_a_log(empty, ingest, timed):
    def chat(name):
        at = {"at": f"2023-01-24T19:{ord(name) % 60}Z"} if timed else {}
        return [{"role": role, "content": name + role} | at for role in ("user", "assistant")]

    for names in ("a", "ab", "cab", "dcab", "b"):
        ingest("log.jsonl", "\n".join(json.dumps(chat(name)) for name in names))
    assert sizes(empty).total() == 8


def test_a_greeting_sent_to_two_people_does_not_join_their_chats(empty, ingest):
    for name in ("Bo", "Cy"):
        ingest(f"{name}.txt", whatsapp([*(f"Ann: {n}" for n in range(6)), f"{name}: I am {name}"]))
    assert sizes(empty) == {"Bo.txt": 7, "Cy.txt": 7}


def test_what_may_not_belong_to_the_conversation_of_its_name_is_told(ingest):
    ingest("chat.txt", whatsapp(TALK, "01/02/2023"), dayfirst=False)
    assert "for its name alone" in ingest("chat.txt", whatsapp(["Bo: Later"], "2023-05-01"))[1]
    _, told = ingest("chat.txt", whatsapp(TALK, "01/02/2023"), dayfirst=True)
    assert "already has 4 messages of it at other dates or times" in told
