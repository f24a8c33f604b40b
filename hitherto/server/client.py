"""`hitherto.connect`: the handle's interface over HTTP."""

from __future__ import annotations

import http.client
import json
import os
import select
from collections import deque
from urllib.parse import urlsplit

from hitherto.database import Database
from hitherto.errors import Error, ForbiddenError, InvalidError, LimitError, StoreError, quoted
from hitherto.server.remote import RemoteConnection, RemoteDatabase
from hitherto.server.wire import MEDIA_TYPE, Request, encoded

_CONNECTIONS: dict[str, type[http.client.HTTPConnection]] = {
    "http": http.client.HTTPConnection,
    "https": http.client.HTTPSConnection,
}
_REFUSALS: dict[int, type[Error]] = {401: ForbiddenError, 403: ForbiddenError, 413: LimitError}


def connect(url: str, *, token: str | None = None, timeout: float | None = 600) -> Database:
    """Return a handle on the store that `hitherto serve` is serving at a URL.

    It has the same calls as one from `open`. Files are read and written on this side, the models
    are the server's, and `progress` is ignored.

    Args:
        url: the server's address, such as `http://127.0.0.1:8420`.
        token: the token to send. By default, `HITHERTO_TOKEN`.
        timeout: how many seconds to wait for the server, or None for no limit.
    """
    token = token or os.environ.get("HITHERTO_TOKEN")
    connection = RemoteConnection(_HttpTransport(url, token, timeout))
    connection.settings()  # so that a wrong address or token is told at once
    return RemoteDatabase(connection)


class _HttpTransport:
    """Sends requests to a server's `/call` route, over a pool of open connections."""

    def __init__(self, url: str, token: str | None, timeout: float | None) -> None:
        try:
            parts = urlsplit(url)
            self._kind = _CONNECTIONS[parts.scheme]
            self._address = parts.hostname or "", parts.port
        except (KeyError, ValueError, AttributeError):
            raise InvalidError(
                f"{quoted(url)} is not a server's address", "write it like http://127.0.0.1:8420"
            ) from None
        if token and not (token.isascii() and token.isprintable()):
            raise InvalidError("a token is printable ASCII")
        self._url, self._path, self._timeout = url, f"{parts.path.rstrip('/')}/call", timeout
        self._headers = {"Content-Type": MEDIA_TYPE}
        if token:
            self._headers["Authorization"] = f"Bearer {token}"
        self._idle: deque[http.client.HTTPConnection] = deque()

    def send(self, request: Request) -> bytes:
        """Post a request, and return the reply's bytes.

        Nothing is sent twice, so a write whose reply is lost may have been stored.
        """
        body, connection = encoded(request), self._connection()
        try:
            connection.request("POST", self._path, body, self._headers)
            response = connection.getresponse()
            reply = response.read()
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            raise StoreError(
                f"no answer from {self._url}: {error}", "is `hitherto serve` running?"
            ) from None
        self._idle.append(connection)
        if response.getheader("Content-Type") == MEDIA_TYPE:
            return reply
        try:
            message = json.loads(reply)["error"]["message"]
        except (ValueError, LookupError, TypeError):
            message = f"{self._url} answered {response.status}, and not as Hitherto does"
        raise _REFUSALS.get(response.status, StoreError)(message)

    def close(self) -> None:
        """Close the idle connections."""
        while self._idle:
            self._idle.pop().close()

    def _connection(self) -> http.client.HTTPConnection:
        """An idle connection from the pool, or else a new one."""
        try:
            connection = self._idle.pop()
        except IndexError:
            return self._kind(*self._address, timeout=self._timeout)
        if connection.sock and select.select([connection.sock], [], [], 0)[0]:
            connection.close()  # the server has hung up; it opens again by itself
        return connection
