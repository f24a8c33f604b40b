"""Throwaway servers on loopback, from this machine's own programs: PostgreSQL and PgBouncer.

The tests and the benchmarks both use them. `HITHERTO_POSTGRES_BIN` names the folder of `initdb`,
if that is not on the PATH.
"""

from __future__ import annotations

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
import psycopg

PASSWORD = "s3cret-word"
"""That of the role `app`, which owns the database `app` and has no other right."""

_USUAL_PLACES = "usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgresql*/bin"
_IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
_USER: dict[str, Any] = {"user": "nobody"} if _IS_ROOT else {}  # neither server will run as root


def program(name: str) -> str:
    """The path of one of PostgreSQL's programs."""
    usual = (found for place in _USUAL_PLACES for found in sorted(Path("/").glob(place))[::-1])
    folders = [os.environ.get("HITHERTO_POSTGRES_BIN", ""), os.environ["PATH"], *map(str, usual)]
    if (initdb := shutil.which("initdb", path=os.pathsep.join(filter(None, folders)))) is None:
        raise SystemExit(
            "PostgreSQL's `initdb` was not found: install it, or set HITHERTO_POSTGRES_BIN"
        )
    return str(Path(initdb).resolve().with_name(name))


def pgbouncer_program() -> str | None:
    """The path of PgBouncer, if it is installed."""
    return shutil.which("pgbouncer", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))


def free_port() -> int:
    """A port that nothing is listening on."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def url_at(*ports: int, schema: str | None = None, database: str = "app") -> str:
    """The URL of a store for the role `app`: in a new schema, unless one is named."""
    hosts = ",".join(f"127.0.0.1:{port}" for port in ports)
    schema = schema or f"s{secrets.token_hex(6)}"
    return f"postgresql://app:{PASSWORD}@{hosts}/{database}?schema={schema}"


class PostgresServer:
    """One server, with its data in a folder."""

    def __init__(self, folder: Path, settings: dict[str, str]) -> None:
        self.data, self.port = folder / "data", free_port()
        self._settings = {
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
            **settings,
        }
        self._log = folder / "log"
        self._process: subprocess.Popen[bytes] | None = None

    def url(self, schema: str | None = None, database: str = "app") -> str:
        """The URL of a store: in a new schema, unless one is named."""
        return url_at(self.port, schema=schema, database=database)

    def connect(self, database: str = "app", user: str = "postgres") -> psycopg.Connection[Any]:
        """A connection, as the superuser unless another is named."""
        address = f"host=127.0.0.1 port={self.port} dbname={database} user={user}"
        return psycopg.connect(address, password=PASSWORD, autocommit=True)

    def sql(self, query: str, database: str = "app", user: str = "postgres") -> list[Any]:
        """Run statements, and return the first's rows."""
        with self.connect(database, user) as connection:
            cursor = connection.execute(query.encode())
            return cursor.fetchall() if cursor.description else []

    def start(self) -> None:
        """Start it, and wait until it answers."""
        flags = [f"--{name}={value}" for name, value in self._settings.items()]
        line = [program("postgres"), "-D", str(self.data), "-p", str(self.port), *flags]
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(line, stdout=log, stderr=log, cwd="/", **_USER)
        while True:
            with suppress(psycopg.OperationalError):
                self.sql("SELECT 1", "postgres")
                return
            if self._process.poll() is not None:
                raise RuntimeError(f"PostgreSQL did not start:\n{self._log.read_text()[-2000:]}")
            time.sleep(0.05)

    def stop(self) -> None:
        """Shut it down in good order."""
        if self._process:
            self._process.send_signal(signal.SIGINT)
            self._process.wait()

    def kill(self) -> None:
        """Kill all of its processes at once, as a crash of its host would."""
        if self._process and self._process.poll() is None:
            self._process.send_signal(signal.SIGSTOP)  # so that it starts no more
            children = psutil.Process(self._process.pid).children(recursive=True)
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            self._process.kill()
            self._process.wait()
            while any(map(_is_running, children)):
                time.sleep(0.01)

    def cpu_seconds(self) -> float:
        """The CPU time that all of its processes have used."""
        assert self._process
        first = psutil.Process(self._process.pid)
        return float(sum(sum(one.cpu_times()[:4]) for one in (first, *first.children())))

    def promote(self) -> None:
        """Make a standby the primary."""
        self.sql("SELECT pg_promote()", "postgres")


@contextmanager
def postgres_server(**settings: str) -> Iterator[PostgresServer]:
    """A new server, which has the role and the database `app`."""
    with _folder() as folder:
        server = PostgresServer(folder, settings)
        _run(
            "initdb", "-D", server.data, "-U", "postgres", "-E", "UTF8", "--no-locale", "--no-sync"
        )
        (server.data / "pg_hba.conf").write_text(
            "host all,replication postgres 127.0.0.1/32 trust\n"
            "host all all 127.0.0.1/32 scram-sha-256\n"
        )
        try:
            server.start()
            server.sql(f"CREATE ROLE app LOGIN PASSWORD '{PASSWORD}'", "postgres")
            server.sql("CREATE DATABASE app OWNER app", "postgres")
            yield server
        finally:
            server.stop()


@contextmanager
def standby_of(primary: PostgresServer) -> Iterator[PostgresServer]:
    """A synchronous standby. Each of the primary's commits then waits for it."""
    with _folder() as folder:
        standby = PostgresServer(folder, {"synchronous_standby_names": ""})
        source = "-h", "127.0.0.1", "-p", primary.port, "-U", "postgres"
        _run("pg_basebackup", "-D", standby.data, *source, "-R", "--checkpoint=fast", "--no-sync")
        try:
            standby.start()
            primary.sql("ALTER SYSTEM SET synchronous_standby_names = '*'")
            primary.sql("SELECT pg_reload_conf()")
            while primary.sql("SELECT sync_state FROM pg_stat_replication") != [("sync",)]:
                time.sleep(0.05)
            yield standby
        finally:
            standby.stop()


@contextmanager
def pgbouncer_before(server: PostgresServer, pool_size: int = 20) -> Iterator[int]:
    """The port of a PgBouncer in transaction mode."""
    port = free_port()
    with _folder() as folder:
        (folder / "users").write_text(f'"app" "{PASSWORD}"\n')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\napp = host=127.0.0.1 port={server.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = {folder / 'users'}\npool_mode = transaction\n"
            f"default_pool_size = {pool_size}\nserver_login_retry = 1\nserver_round_robin = 1\n"
        )
        line = [pgbouncer_program() or "pgbouncer", "--quiet", str(folder / "pgbouncer.ini")]
        with subprocess.Popen(line, cwd="/", **_USER) as process:
            try:
                while process.poll() is None and not _is_listening(port):
                    time.sleep(0.05)
                yield port
            finally:
                process.kill()


@contextmanager
def _folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="hitherto-postgres-") as name:
        if _IS_ROOT:
            shutil.chown(name, **_USER)
        yield Path(name)


def _run(name: str, *arguments: object) -> None:
    line = [program(name), *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, cwd="/", **_USER)
    if done.returncode:
        raise RuntimeError(f"{name} failed: {done.stderr}")


def _is_running(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
