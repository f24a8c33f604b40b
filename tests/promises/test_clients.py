"""A server speaks every released version of the protocol."""

import os
import re
import shutil
import subprocess
import sys

import msgspec
import pytest

import hitherto
from helpers import ROOT, served
from hitherto.server import wire
from hitherto.server.remote import UNBOUNDED
from hitherto.server.service import Service

RELEASE_1 = "fb0c000"


@pytest.fixture
def release_1(tmp_path):
    """A folder with the package as it was released, from the repository's history."""
    archive = tmp_path / "release.tar"
    command = ["git", "-C", ROOT, "archive", "--output", archive, RELEASE_1, "hitherto"]
    if not shutil.which("git") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip(f"the released client needs git, and a history that has {RELEASE_1}")
    shutil.unpack_archive(archive, tmp_path / "release")
    return tmp_path / "release"


def run_program(db, package, folder):
    with served(db) as url:
        done = subprocess.run(
            [sys.executable, ROOT / "tests/promises/client_program.py", url],
            env=os.environ | {"PYTHONPATH": str(package)},
            cwd=folder,
            capture_output=True,
            text=True,
        )
    assert done.stdout == f"{package}\n", done.stderr


@pytest.mark.embedded
def test_a_released_client_works(db, release_1, tmp_path):
    run_program(db, release_1, tmp_path)


@pytest.mark.embedded
def test_a_released_program_works_with_this_client(db, tmp_path):
    run_program(db, ROOT, tmp_path)


def answer(db, **request):
    return msgspec.msgpack.decode(
        Service(db).answer(msgspec.msgpack.encode(request), UNBOUNDED).data
    )


@pytest.mark.parametrize(
    ("call", "args", "kwargs"),
    [
        (
            "_import_table",
            [[{"dict": [["person", "Bo"], ["thing", "tea"]]}]],
            {"predicate": "likes"},
        ),
        ("_ingest", [[{"Upload": ["a.md", b"Hello.", ""]}], {"tuple": [None] * 5}, False], {}),
        ("recall", ["tea"], {}),
        ("ask", ["tea"], {}),
        ("note", ["tea"], {}),
    ],
)
def test_version_1_is_sent_only_the_fields_that_it_had(db, call, args, kwargs):
    rights = {"limits": [10, 10.0]}
    [(name, fields)] = answer(db, call=call, args=args, kwargs=kwargs, rights=rights).items()
    listing = (ROOT / "tests/promises/release-1.txt").read_text(encoding="utf-8")
    assert len(fields) == len(re.findall(rf"^field {name}\.", listing, re.MULTILINE)), fields


def test_a_record_may_gain_and_lack_fields(db):
    sent = answer(db, version=2, call="note", args=["Tea is good."])
    sent["value"]["from_a_later_release"] = 1
    del sent["value"]["notices"]
    note = wire.decode_reply(msgspec.msgpack.encode(sent))
    assert isinstance(note, hitherto.Note) and (note.text, note.notices) == ("Tea is good.", [])


def test_a_later_version_is_refused_in_words(db):
    reply = answer(db, version=3, call="query", args=["schema"])
    assert (reply["type"], reply["hint"]) == ("StoreError", "upgrade the server")


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("call", ["close", "_close", "_within", "connection.within", "__init__"])
def test_only_served_calls_are_made(db, version, call):
    assert "there is no call" in str(answer(db, version=version, call=call))


def test_version_1_is_not_told_that_newer_claims_are_of_format_1(db):
    def exported_format():
        data, _ = answer(db, call="_exported", args=["claims", {"dict": []}])["tuple"]
        return msgspec.json.decode(data.splitlines()[0])["format"]

    db.run('add Person "Bo"; rename "Bo" to "Bob"')
    assert exported_format() == 1
    db.run('rename "Bob" to "Robert" on 2020')
    assert exported_format() == 2
