"""Dump the sample store of the current format from PostgreSQL. Never replace a released dump.

Run it as `PYTHONPATH=benchmarks python tests/stores/make_postgres_sample.py`.
"""

import lzma
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path

import hitherto
from hitherto.store.postgres.schema import FORMAT
from postgres_server import postgres_server, program

HERE = Path(__file__).parent
OPTIONS = "--schema=sample", "--inserts", "--no-owner", "--no-privileges"
# Commands that only psql reads, the versions that made the dump, and a setting that 15 lacks.
NOT_PORTABLE = re.compile(
    r"^(\\(un)?restrict |-- Dumped |SET transaction_timeout).*\n", re.MULTILINE
)

with tempfile.TemporaryDirectory() as folder, postgres_server() as server:
    with tarfile.open(HERE / f"format-{FORMAT}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    with hitherto.open(Path(folder, "store"), llm=False, embedder=False) as db:
        db.backup(url := server.url("sample"))
    line = [program("pg_dump"), *OPTIONS, url.partition("?")[0]]
    dump = NOT_PORTABLE.sub("", subprocess.check_output(line).decode())
    (HERE / f"format-{FORMAT}.sql.xz").write_bytes(lzma.compress(dump.encode()))
