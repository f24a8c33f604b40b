"""A handle on a store that another process holds."""

from __future__ import annotations

import math
import os
import secrets
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import wraps
from pathlib import Path
from typing import Any, BinaryIO, Protocol, Self, cast

from msgspec.structs import asdict

from hitherto import database
from hitherto.errors import Error, LimitError, StoreError
from hitherto.exchange.destination import replacing
from hitherto.files import Upload
from hitherto.graph.rights import Limits, Rights
from hitherto.handle.base import FilePath, connection_of
from hitherto.handle.connection import Connection, served_calls
from hitherto.results.memory import Remembered
from hitherto.server.wire import CONNECTION, UNDECODABLE, Request, decode_reply, packed
from hitherto.store.locations import location_of

UNBOUNDED = Rights(limits=Limits(sys.maxsize, math.inf))
"""Rights that restrict nothing, and so leave any that they are combined with as they are."""


class Transport(Protocol):
    """Carries requests to the process that holds a store."""

    def send(self, request: Request) -> bytes:
        """Send a request whose arguments are already packed, and return the reply's bytes."""

    def close(self) -> None:
        """Release the transport's connections."""


class RemoteConnection(Connection):
    """A connection whose `@served` calls are sent to another process."""

    def __init__(self, transport: Transport, rights: Rights = UNBOUNDED) -> None:
        super().__init__(rights, None, transport.close)
        self._transport = transport
        self._thread = threading.local()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Send this thread's calls inside it as part of one transaction."""
        outer = getattr(self._thread, "transaction", None)
        self._thread.transaction = self.send("begin")
        try:
            yield
        except BaseException:
            with suppress(Error):
                self.send("rollback")
            raise
        else:
            self.send("commit")
        finally:
            self._thread.transaction = outer

    def send(self, call: str, /, *args: object, **kwargs: object) -> Any:
        """Make a call in the other process, and give its result or raise its error."""
        self.check_open()
        if callable(kwargs.get("progress")):
            del kwargs["progress"]
        try:
            request = Request(
                call=call,
                args=list(map(packed, args)),
                kwargs={name: packed(value) for name, value in kwargs.items()},
                rights=self.rights,
                transaction=getattr(self._thread, "transaction", None),
            )
        except RecursionError:
            raise LimitError(f"an argument of `{call}` is nested too deeply to be sent") from None
        reply = self._transport.send(request)
        try:
            result = decode_reply(reply)
        except UNDECODABLE:
            message = "the reply is not from this release of Hitherto"
            raise StoreError(message, "if the server is older, upgrade it") from None
        if isinstance(result, Error):
            raise result
        return result


class RemoteDatabase(database.Database):
    """A handle whose `@served` calls are sent. The others are inherited, and end in those."""

    _connection: RemoteConnection

    @contextmanager
    def transaction(self) -> Iterator[Self]:
        """Open a transaction in the other process, for this thread's calls inside it."""
        with self._connection.transaction():
            yield self

    def remember_many(
        self, messages: Iterable[Mapping[str, Any]], **options: Any
    ) -> list[Remembered]:
        """Store and extract several messages in the other process.

        A message with no time and no id gets an id here, so that resending it is safe.
        """
        if isinstance(messages, Iterable) and not isinstance(messages, str | Mapping):
            messages = [
                {**m, "id": f"m{secrets.token_hex(6)}"}
                if isinstance(m, Mapping) and not (m.get("id") or m.get("at"))
                else m
                for m in messages
            ]
        reports: list[Remembered] = self._connection.send("remember_many", messages, **options)
        return reports

    def export(
        self, file: FilePath | BinaryIO, /, format: str | None = None, **clauses: Any
    ) -> int:
        """Have the other process make the export, and write it to a file on this side."""
        from hitherto.exchange.exporting import chosen_format

        data, count = self._connection.exported(chosen_format(format, file, clauses), clauses)
        opened = replacing(Path(file)) if isinstance(file, str | os.PathLike) else nullcontext(file)
        with opened as stream:
            stream.write(data)
        return count

    def backup(self, path: FilePath, /) -> None:
        """Copy the whole store to a new one on this side, by importing its claims."""
        from hitherto.graph.upkeep.copying import unfinished

        destination, settings = location_of(path), asdict(self._connection.settings())
        with ExitStack() as stack:
            if is_folder := isinstance(destination, Path):
                folder = stack.enter_context(unfinished(destination))
            else:
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory()), "store")
            claims, _ = self._connection.root.exported("claims", {})
            copy = stack.enter_context(database.open(str(folder), **settings))
            connection_of(copy).import_claims(Upload("the backup", claims), False)
            if not is_folder:
                copy.backup(path)


def _sent(method: Callable[..., Any], call: str) -> Callable[..., Any]:
    """Make a method that sends the named call, with another method's name and docstring."""

    @wraps(method)
    def send(self: Any, /, *args: object, **kwargs: object) -> Any:
        connection = self if isinstance(self, RemoteConnection) else connection_of(self)
        return cast(RemoteConnection, connection).send(call, *args, **kwargs)

    return send


for _class, _prefix in ((RemoteDatabase, ""), (RemoteConnection, CONNECTION)):
    for _name in served_calls(_class):
        setattr(_class, _name, _sent(getattr(_class, _name), _prefix + _name))
