"""The commands that serve a store."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import hitherto
from hitherto.cli import options, output
from hitherto.cli.opening import opened
from hitherto.extras import require
from hitherto.handle.base import connection_of, narrowed
from hitherto.store.locations import location_of

if TYPE_CHECKING:
    from socket import socket

    from hitherto.server.guard import ServerSettings

_MAX_BODY = 64
_Host = Annotated[str, typer.Option(metavar="ADDRESS", help="Any but loopback needs a token.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")]
_Token = Annotated[
    str | None,
    typer.Option(
        "--token", envvar="HITHERTO_TOKEN", metavar="TEXT", help="A token with every right."
    ),
]
_Tokens = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Tokens with their rights, in TOML.")
]
_Names = Annotated[
    list[str] | None,
    typer.Option(
        "--allow-host", metavar="NAME", help="A name that it is reached by. May be repeated."
    ),
]


def serve(
    store: options.StoreName,
    host: _Host = "127.0.0.1",
    port: Port = 8420,
    token: _Token = None,
    tokens: _Tokens = None,
    names: _Names = None,
    read_only: options.ReadOnly = False,
    max_body: Annotated[
        int, typer.Option(min=1, metavar="MIB", help="The largest request.")
    ] = _MAX_BODY,
    max_rows: options.MaxRows = None,
    max_seconds: options.MaxSeconds = None,
    space: options.Space = None,
    reads: options.Reads = None,
    own_ontology: options.OwnOntology = False,
    timezone: options.Timezone = None,
    strict: options.Strict = False,
) -> None:
    """Serve a store over HTTP, with the explorer. `--space` confines every client.

    \b
    Example:
      hitherto serve team.hitherto
    """
    settings = http_settings(host, port, token, tokens, names, max_body)
    from hitherto.server.guard import url_of

    with (
        settings.open() as listener,
        opened(
            store,
            space,
            reads,
            long_running=True,
            own_ontology=own_ontology,
            read_only=read_only,
            background=not read_only,
            timezone=timezone,
            strict=strict,
            max_rows=max_rows,
            max_seconds=max_seconds,
        ) as db,
    ):
        serve_http(db, settings, listener, f"{location_of(store)} at {url_of(listener)}")


def mcp(
    store: options.StoreName,
    read_only: options.ReadOnly = False,
    erase: Annotated[
        bool, typer.Option("--allow-erase", help="Let `write` erase for good.")
    ] = False,
    http: Annotated[
        bool, typer.Option("--http", help="Streamable HTTP, and not standard input.")
    ] = False,
    host: _Host = "127.0.0.1",
    port: Port = 8421,
    token: _Token = None,
    tokens: _Tokens = None,
    names: _Names = None,
    space: options.Space = None,
    reads: options.Reads = None,
    own_ontology: options.OwnOntology = False,
    timezone: options.Timezone = None,
    strict: options.Strict = False,
) -> None:
    """Serve a store to agents, over the Model Context Protocol.

    \b
    Example:
      hitherto mcp team.hitherto --space dana
    """
    require("mcp", "server")
    from hitherto.server.guard import url_of
    from hitherto.server.mcp import mcp_server, over_http, over_stdio

    with (
        opened(
            store,
            space,
            reads,
            long_running=True,
            own_ontology=own_ontology,
            read_only=read_only,
            background=not read_only,
            timezone=timezone,
            strict=strict,
        ) as db,
        suppress(KeyboardInterrupt),
    ):
        server = mcp_server(_confined(db), erase)
        if not http:
            over_stdio(server)
            return
        settings = http_settings(host, port, token, tokens, names, 4)
        with settings.open() as listener:
            output.note(f"serving {location_of(store)} at {url_of(listener)}/mcp")
            settings.server(over_http(server)).run([listener])


def serve_http(
    db: hitherto.Database, settings: ServerSettings, listener: socket, what: str
) -> None:
    """Say what is served, and serve it with the explorer until Ctrl-C."""
    require("prometheus_client", "server")
    from hitherto.server.http import application

    with suppress(KeyboardInterrupt):
        server = settings.server(application(_confined(db)))
        output.note(f"serving {what}")
        server.run([listener])


def _confined(db: hitherto.Database) -> hitherto.Database:
    """The handle, unable to leave its spaces if the command chose any."""
    return narrowed(db, connection_of(db).rights.confined_to_spaces())


def http_settings(
    host: str,
    port: int,
    token: str | None = None,
    tokens: Path | None = None,
    names: list[str] | None = None,
    max_body: int = _MAX_BODY,
) -> ServerSettings:
    """A server's settings from a command's options. `max_body` is in MiB."""
    require("fastapi", "server")
    from hitherto.server.guard import ServerSettings
    from hitherto.server.tokens import Tokens

    return ServerSettings(host, port, Tokens(token, tokens), names or (), max_body << 20)
