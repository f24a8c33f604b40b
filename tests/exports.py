"""Small invented exports of chats, and writing and ingesting files."""

import io
import json
import zipfile
from dataclasses import replace

NOON = 1678795200  # on 14 March 2023


def zipped(**members):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, value in members.items():
            archive.writestr(name, content(value))
    return data.getvalue()


def content(value):
    if isinstance(value, bytes):
        return value
    return (value if isinstance(value, str) else json.dumps(value)).encode()


def write(folder, files):
    """Returns the folder."""
    for name, value in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content(value))
    return folder


def ingested(db, path, **options):
    """The report of an ingest. A dry run, which goes first, must tell the same."""
    reports = [db.ingest(path, dry_run=dry, **options) for dry in (True, False)]
    dry, real = (replace(r, statements=[s.text for s in r.statements]) for r in reports)
    assert dry == real
    return reports[1]


def chatgpt_message(text, role="user", **more):
    body = {"content_type": "text", "parts": [text]}
    return {"author": {"role": role}, "create_time": NOON, "content": body} | more


def chatgpt(id, *messages):
    nodes = {
        f"n{n}": {"parent": f"n{n - 1}" if n else None, "message": message}
        for n, message in enumerate([None, *messages])
    }
    return {"id": id, "title": id, "mapping": nodes, "current_node": f"n{len(messages)}"}


def claude_message(text, sender="human", **more):
    parts = [{"type": "text", "text": text}]
    at = "2023-03-14T12:00:00.000000Z"
    return {"text": text, "content": parts, "sender": sender, "created_at": at} | more


def claude(id, *messages, account="a1"):
    return {"uuid": id, "name": id, "account": {"uuid": account}, "chat_messages": messages}


def telegram_message(id, text, name="Ann", sender="user1", **more):
    times = {"date": "2023-03-14T13:00:00", "date_unixtime": str(NOON)}
    return {
        "id": id,
        "type": "message",
        **times,
        "from": name,
        "from_id": sender,
        "text": text,
    } | more


def telegram(id, *messages, type="private_group"):
    return {"name": "Friends", "type": type, "id": id, "messages": messages}


def slack(users, *posts):
    """`users` has the real names by id."""
    return {
        "users.json": [{"id": id, "real_name": name} for id, name in users.items()],
        "general/2023-03-14.json": [{"ts": f"{NOON + n}.1"} | p for n, p in enumerate(posts)],
    }


_MENTION = slack({"U1": "Ann", "U2": "Bo"}, {"user": "U1", "text": "<@U2>, ~six~ seven?"})
READ_OTHERWISE = {
    "conversations.json": [
        chatgpt("c", chatgpt_message("Tea.\ue200cite\ue202turn0search1\ue201", "assistant"))
    ],
    "slack.zip": zipped(**_MENTION),
    **{f"slack/{name.replace('general', 'random')}": value for name, value in _MENTION.items()},
    "chat.txt": (
        "14/03/2023, 09:05 - \u200fAnn: Hello <This message was edited>\n"
        "14/03/2023, 09:06 - Bo: IMG-1.jpg (file attached)\nLook\n"
    ),
    "glued.txt": "14/03/2023, 09:05 - Ann: Hello\n\ufeff14/03/2023, 09:06 - Bo: Hi\n",
}
"""Files whose messages the first release gave other texts or speakers."""
