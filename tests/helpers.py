import re
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest
import zstandard

from hitherto.server.guard import ServerSettings, url_of
from hitherto.server.http import application
from hitherto.server.tokens import Tokens

ROOT = Path(__file__).parent.parent
HITHERTO = [sys.executable, "-m", "hitherto"]
BOTH_WAYS = pytest.mark.parametrize("way", ["open", "connect"])
WORK = """
fact works_at "{person:Person} works at {employer:Company}" one employer per person
fact likes "{person:Person} likes {thing}"
event met "{people:Person+} met[ in {place:Place}]"
"""


def table(db, query, **parameters):
    """An answer as plain tuples."""
    return [tuple(row.values()) for row in db.query(query, **parameters).to_dicts()]


def column(db, query, name="text", **parameters):
    return [row[name] for row in db.query(query, **parameters).to_dicts()]


def stored_bytes(folder):
    """Every byte under a folder, and then all that is compressed in those, unpacked."""
    raw = b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
    cells = []  # since SQLite divides a long one among its pages
    for index in folder.rglob("index.sqlite"):
        uri = f"{index.as_uri()}?mode=ro&immutable=1"
        with closing(sqlite3.connect(uri, uri=True)) as db, suppress(sqlite3.DatabaseError):
            cells += [body for (body,) in db.execute("SELECT body FROM block")]
    return b"".join([raw, *_unpacked(raw), *_unpacked(b"".join(cells))])


def _unpacked(data):
    for frame in re.finditer(re.escape(zstandard.FRAME_HEADER), data):
        with suppress(zstandard.ZstdError):
            start = frame.start()
            yield (
                zstandard.ZstdDecompressor().decompressobj().decompress(data[start : start + 2**22])
            )


def file(path, name):
    return next(path.rglob(name))


def fingerprint(folder):
    """Every file's bytes, but those of SQLite's scratch memory, which any reader writes."""
    entries = (entry for entry in folder.rglob("*") if not entry.name.endswith("-shm"))
    return {entry: entry.is_file() and entry.read_bytes() for entry in entries}


def python(script, *arguments, status=0):
    """What a script prints, in a process of its own."""
    line = [sys.executable, "-c", f"import hitherto, os, sys\n{script}", *map(str, arguments)]
    result = subprocess.run(line, capture_output=True, text=True, timeout=120)
    assert result.returncode == status, result.stderr
    return result.stdout


@contextmanager
def served(db, tokens=None, app=application, **settings):
    """The URL of a real server on loopback, in a thread."""
    server_settings = ServerSettings("127.0.0.1", 0, Tokens(None, tokens), **settings)
    with server_settings.open() as listener:
        server = server_settings.server(app(db))
        threading.Thread(target=server.run, args=[[listener.dup()]], daemon=True).start()
        try:
            yield url_of(listener)
        finally:
            server.should_exit = True


def until(condition, seconds=30):
    """Wait for a condition to hold, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came to hold"
        time.sleep(0.01)
    return value
