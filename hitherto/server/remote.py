"""A handle on a store that another process holds."""

from __future__ import annotations

import math
import os
import secrets
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Protocol, Self

import msgspec

from hitherto import database
from hitherto.errors import Error, StoreError
from hitherto.files import Upload, replacing
from hitherto.graph.rights import Limits, Rights
from hitherto.handle.base import SERVED, FilePath
from hitherto.server.service import Request
from hitherto.server.wire import packed, unpacked

if TYPE_CHECKING:
    from hitherto.results.memory import Remembered

UNBOUNDED = Rights(limits=Limits(sys.maxsize, math.inf))


class Transport(Protocol):
    def send(self, request: Request) -> bytes:
        """The request's arguments are packed."""

    def close(self) -> None: ...


class RemoteDatabase(database.Database):
    """Each `served` call is sent. The others are inherited, and end in those."""

    def __init__(self, link: Transport, rights: Rights = UNBOUNDED) -> None:
        super().__init__(rights, None, link.close)
        self._link = link
        self._thread = threading.local()

    @contextmanager
    def transaction(self) -> Iterator[Self]:
        thread = self._root._thread
        outer = getattr(thread, "transaction", None)
        thread.transaction = self._send("begin")
        try:
            yield self
        except BaseException:
            with suppress(Error):
                self._send("rollback")
            raise
        else:
            self._send("commit")
        finally:
            thread.transaction = outer

    def remember_many(
        self, messages: Iterable[Mapping[str, Any]], **options: Any
    ) -> list[Remembered]:
        """A message with no time and no id gets an id here, so that resending it is safe."""
        if isinstance(messages, Iterable) and not isinstance(messages, str | Mapping):
            messages = [
                {**m, "id": f"m{secrets.token_hex(6)}"}
                if isinstance(m, Mapping) and not (m.get("id") or m.get("at"))
                else m
                for m in messages
            ]
        reports: list[Remembered] = self._send("remember_many", messages, **options)
        return reports

    def export(
        self, file: FilePath | BinaryIO, /, format: str | None = None, **clauses: Any
    ) -> int:
        from hitherto.exchange.exporting import chosen_format

        data, count = self._exported(chosen_format(format, file, clauses), clauses)
        with (
            replacing(Path(file))
            if isinstance(file, str | os.PathLike)
            else nullcontext(file) as stream
        ):
            stream.write(data)
        return count

    def backup(self, path: FilePath, /) -> None:
        """The copy is made on this side, from the claims."""
        path = Path(path).expanduser()
        if path.exists() and not (path.is_dir() and not any(path.iterdir())):
            raise StoreError(
                f"there is already a store, or something else, at {path}", "name a new directory"
            )
        settings, (claims, _) = self._settings(), self._root._exported("claims", {})
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            with database.open(draft := Path(scratch, "store"), **settings._asdict()) as copy:
                copy._import_claims(Upload("the backup", claims), False)
            draft.replace(path)

    def _send(self, call: str, /, *args: object, **kwargs: object) -> Any:
        self._check_open()
        if callable(kwargs.get("progress")):
            del kwargs["progress"]
        named = {name: packed(value) for name, value in kwargs.items()}
        transaction = getattr(self._root._thread, "transaction", None)
        reply = self._root._link.send(
            Request(call, packed(list(args)), named, self._rights, transaction)
        )
        try:
            result = unpacked(msgspec.msgpack.decode(reply))
        except (msgspec.DecodeError, LookupError, TypeError, ValueError):
            raise StoreError("the reply is not from this release of Hitherto") from None
        if isinstance(result, Error):
            raise result
        return result


def _sent(name: str) -> Callable[..., Any]:
    @wraps(getattr(database.Database, name))
    def call(self: RemoteDatabase, /, *args: object, **kwargs: object) -> Any:
        return self._send(name, *args, **kwargs)

    return call


for _name in SERVED - vars(RemoteDatabase).keys():
    setattr(RemoteDatabase, _name, _sent(_name))
