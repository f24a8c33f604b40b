"""What every HTTP request passes first: its host, its origin, its token and its size."""

from __future__ import annotations

import ipaddress
import socket
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlsplit

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hitherto.errors import Error, InvalidError, quoted
from hitherto.server.tokens import Tokens

_PUBLIC_PATHS = ("/", "/health", "/openapi.json")
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-cache"),  # or a browser would mix the page's files of two releases
]


@dataclass(frozen=True)
class ServerSettings:
    """Where a server listens, and which requests it lets in."""

    host: str
    port: int
    tokens: Tokens
    names: Collection[str] = ()
    """What else it may be called in a `Host` header."""
    max_body: int = 64 * 2**20
    """The largest request body, in bytes."""

    def open(self) -> socket.socket:
        """Open the listening socket. With no token, any address but loopback is refused."""
        if not (self.tokens or _is_loopback(self.host)):
            raise InvalidError(
                f"listening on {quoted(self.host)} needs a token",
                "set HITHERTO_TOKEN, or give `--tokens`",
            )
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            listener = socket.create_server((self.host, self.port), family=family)
        except OSError as error:
            raise Error(
                f"cannot listen on {self.host}, port {self.port}: {error.strerror}"
            ) from None
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener

    def server(self, app: ASGIApp) -> uvicorn.Server:
        """A Uvicorn server that puts every request through the guard before the application."""
        config = uvicorn.Config(
            _Guard(app, self),
            log_level="warning",
            ws="none",
            timeout_keep_alive=75,
            timeout_graceful_shutdown=10,
        )
        return uvicorn.Server(config)

    def answers_to(self, header: str) -> bool:
        """Whether a `Host` header names this server.

        Any other name may have been pointed here by a page on another site, which is DNS rebinding.
        Any IP address will do if the server listens beyond loopback.
        """
        name = _hostname(f"//{header}")
        named = name in (self.host.lower(), *map(str.lower, self.names))
        by_address = not _is_loopback(self.host) and _address(name) is not None
        return named or _is_loopback(name) or by_address


def url_of(listener: socket.socket) -> str:
    """The URL at which a listening socket is reached."""
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Guard:
    """ASGI middleware that refuses bad requests, and adds security headers to every response."""

    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
        self._app, self._settings = app, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        refusal = self._refusal(scope)
        body = await self._body(receive, keep=refusal is None)
        if refusal is None and body is None:
            limit = self._settings.max_body >> 20
            refusal = 413, f"the request is larger than the limit of {limit} MiB"
        if refusal:
            status, message = refusal
            kind = "LimitError" if status == 413 else "ForbiddenError"
            error = {"type": kind, "message": message, "place": None}
            headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
            await JSONResponse({"error": error}, status, headers)(scope, receive, send_safely)
            return
        unread = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, replay, send_safely)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        """The status and message that refuse a request, if any. It also sets `scope["rights"]`."""
        headers, path = Headers(scope=scope), scope["path"]
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._settings.answers_to(host):
            fix = "`--allow-host` adds one"
            return 403, f"this server does not answer to the name {quoted(host)}; {fix}"
        if origin is not None and origin.lower().partition("://")[2] != host.lower():
            return 403, f"requests from pages of {quoted(origin)} are refused"
        scope["rights"] = self._settings.tokens.rights_of(headers.get("authorization", ""))
        if scope["rights"] is None and not (path in _PUBLIC_PATHS or path.startswith("/static/")):
            return 401, "this server needs a token that it knows, as `Authorization: Bearer TOKEN`"
        return None

    async def _body(self, receive: Receive, keep: bool) -> bytes | None:
        """Read the request's body, or give None if it is over the limit.

        Up to four times the limit is read and dropped, so that the client gets to hear why.
        """
        parts, size, more = [], 0, True
        while more and size <= 4 * self._settings.max_body:
            message = await receive()
            size += len(part := message.get("body", b""))
            if keep and size <= self._settings.max_body:
                parts.append(part)
            more = message.get("more_body", False)
        return b"".join(parts) if size <= self._settings.max_body else None


def _hostname(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    return name == "localhost" or bool((address := _address(name)) and address.is_loopback)
