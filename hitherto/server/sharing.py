"""Opening a store whoever holds it: host it, or attach to its host and take over when that goes."""

from __future__ import annotations

import os
import secrets
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from msgspec.structs import astuple, replace

from hitherto import database
from hitherto.errors import StoreError, StoreLockedError
from hitherto.extractors.instructions import chosen_instructions
from hitherto.graph.rights import Limits, Rights
from hitherto.handle.base import narrowed
from hitherto.memory.context import ModelChoice
from hitherto.providers.llm import chosen_model
from hitherto.server.host import Host, attached
from hitherto.server.remote import UNBOUNDED, RemoteConnection, RemoteDatabase
from hitherto.server.service import ONCE, Service
from hitherto.server.wire import Request, encoded
from hitherto.store.file_names import MANIFEST

# Seconds to wait for a process that holds the store but is not hosting it.
_FIRST_WAIT, _TAKEOVER_WAIT = 3, 120
_TRIES = 5


@contextmanager
def shared(path: Path, long_running: bool, **settings: Any) -> Iterator[database.Database]:
    """Open a store and host it, or attach to its host. `settings` are those of `open`.

    A `long_running` command, such as the REPL, hosts even if it only reads, so that it never shuts
    a writer out.
    """
    limits = Limits(
        settings.pop("max_rows", Limits().rows), settings.pop("max_seconds", Limits().seconds)
    )
    read_only = settings.pop("read_only", False)
    rights = Rights(strict=bool(settings.get("strict")), read_only=read_only, limits=limits)
    hosts = not read_only or (
        long_running and os.access(path / MANIFEST, os.W_OK) and os.access(path, os.W_OK)
    )
    rows, seconds = astuple(UNBOUNDED.limits)  # each client brings its own
    settings |= {"read_only": not hosts, "max_rows": rows, "max_seconds": seconds}
    transport = _HostTransport(path, settings)
    try:
        if connection := transport.attach_or_open(_FIRST_WAIT * (5 if long_running else 1)):
            transport.idle.append(connection)
            remote = RemoteConnection(transport, rights)
            if settings.get("timezone") not in (None, zone := remote.settings().timezone):
                raise StoreError(
                    f"this store was created with the time zone {zone}, "
                    "and cannot be opened otherwise"
                )
            if settings.get("background"):
                remote.take_up_pending()
            yield RemoteDatabase(remote)
        else:
            assert transport.local_db
            yield narrowed(transport.local_db, rights)
    finally:
        transport.close()


class _HostTransport:
    """Sends requests to a store's host, and takes the store over once there is none."""

    def __init__(self, path: Path, settings: dict[str, Any]) -> None:
        self._path, self._settings = path, settings
        self._model = ModelChoice(
            chosen_model(settings.get("llm")), chosen_instructions(settings.get("instructions"))
        )
        self._lock = threading.Lock()
        self._stack = ExitStack()
        self.idle: deque[Connection] = deque()
        self.local_db: database.Database | None = None

    def attach_or_open(self, timeout: float) -> Connection | None:
        """Return a connection to the host; or None, once this process has opened the store."""
        deadline = time.monotonic() + timeout
        with self._lock:
            while self.local_db is None:
                try:
                    self._open_store()
                except StoreLockedError:
                    if connection := attached(self._path, self._model):
                        return connection
                    if time.monotonic() > deadline:
                        raise
                    time.sleep(0.05)
        return None

    def send(self, request: Request) -> bytes:
        """Send a request to the host, or do it here if this process holds the store.

        A request whose host died is sent again. Its receipt tells whether it was done.
        """
        if request.call in ONCE:
            request = replace(request, receipt=secrets.token_hex(8))
        data = encoded(request)
        for _ in range(_TRIES):
            try:
                connection: Connection | None = self.idle.pop()
            except IndexError:
                connection = self.attach_or_open(_TAKEOVER_WAIT)
            if connection is None:
                return self._service.answer(data, UNBOUNDED).data
            try:
                connection.send_bytes(data)
                reply = connection.recv_bytes()
            except BaseException as error:
                connection.close()
                self._close_idle()
                if not isinstance(error, OSError | EOFError):
                    raise
            else:
                self.idle.append(connection)
                return reply
        raise StoreError(
            f"the process that holds {self._path} stopped {_TRIES} times during one call"
        )

    def close(self) -> None:
        """Close the connections, and the store if this process holds it."""
        self._close_idle()
        self._stack.close()

    def _open_store(self) -> None:
        """Open the store in this process, and host it unless it is opened read-only."""
        db = self._stack.enter_context(database.open(self._path, **self._settings))
        self._service = Service(db)
        if not self._settings["read_only"]:
            with suppress(OSError):  # with no room for a socket, it still works alone
                self._stack.callback(Host(db, self._path).close)
        self.local_db = db

    def _close_idle(self) -> None:
        with suppress(IndexError):
            while True:
                self.idle.pop().close()
