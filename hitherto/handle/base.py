"""What every handle has: a connection, a lifetime and a space."""

from __future__ import annotations

import os
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Self, TypeVar

from msgspec.structs import replace

from hitherto.ontology.names import several
from hitherto.ontology.time.period import Period

if TYPE_CHECKING:  # the commands import this, and their help must not wait for the store
    from hitherto.graph.rights import Rights
    from hitherto.handle.connection import Connection
    from hitherto.memory.context import ModelChoice

H = TypeVar("H", bound="Handle")
Time = str | int | date | Period | None
Window = Time | tuple[Time, Time]
FilePath = str | os.PathLike[str]


class Handle:
    """The base of the public calls. It keeps its connection private, so that little is public."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close this handle, which then refuses further calls.

        Closing the one from `open` or `connect` releases the store, and closes all the handles that
        `space` made from it.
        """
        self._connection.close()

    def space(self, name: str, reads: Sequence[str] = (), *, own_ontology: bool = False) -> Self:
        """Return a handle that writes to one space, and reads that and those in `reads`.

        A space holds one user's or agent's data, and exists once something is written to it.

        Args:
            reads: further spaces to read, such as one of shared knowledge.
            own_ontology: make what the handle declares belong to its space, on top of the shared
                ontology.
        """
        rights = replace(self._connection.rights, spaces=(name, *several(reads)), whole=False)
        return narrowed(self, replace(rights, own_ontology=bool(own_ontology)))


def connection_of(handle: Handle) -> Connection:
    """A handle's connection. This is how a front end reaches what is not public."""
    return handle._connection  # noqa: SLF001


def narrowed(
    handle: H, rights: Rights, receipt: str | None = None, model: ModelChoice | None = None
) -> H:
    """A handle that may do no more than this one, by `Connection.within`."""
    return type(handle)(connection_of(handle).within(rights, receipt, model))
