"""A relay to a server on loopback, which counts round trips and can cut one off."""

from __future__ import annotations

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

Cut = Literal["before", "after", "held"]
"""The connection breaks before the server has a request, or after it has done it. With `held`,
only the client's side breaks, and the server goes on waiting."""


class Relay:
    """Listens on `port`. A round trip is all that a client sends before the server next answers."""

    def __init__(self, server_port: int) -> None:
        self.round_trips = 0
        self.on_cut: Callable[[], object] = lambda: None
        self._server_port = server_port
        self._cut: tuple[bytes, Cut, int] | None = None
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = [self._listener]
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def round_trips_of(self, call: Callable[[], object]) -> int:
        """How many round trips a call makes."""
        before = self.round_trips
        call()
        return self.round_trips - before

    def cut_at(self, request: bytes, how: Cut, after: int = 0) -> None:
        """Break the next connection that sends these bytes, after so many more round trips."""
        self._cut = request, how, self.round_trips + after

    def spare(self) -> None:
        """Make no cut after all."""
        self._cut = None

    @property
    def has_cut(self) -> bool:
        """Whether the cut that was last asked for has been made."""
        return self._cut is None

    def close(self) -> None:
        """Stop listening, and break every connection."""
        _break(*self._sockets)

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                with suppress(OSError):
                    server = socket.create_connection(("127.0.0.1", self._server_port))
                    self._sockets += client, server
                    self._join(client, server)

    def _join(self, client: socket.socket, server: socket.socket) -> None:
        is_answered, is_cut = threading.Event(), threading.Event()
        is_answered.set()

        def requests() -> None:
            while data := client.recv(2**20):
                self.round_trips += is_answered.is_set()
                is_answered.clear()
                if (cut := self._cut) and cut[0] in data and self.round_trips > cut[2]:
                    self._cut = None
                    if cut[1] != "after":
                        self.on_cut()
                        _break(client) if cut[1] == "held" else _break(client, server)
                        return
                    is_cut.set()
                server.sendall(data)
            _break(client, server)

        def answers() -> None:
            while (data := server.recv(2**20)) and not is_cut.is_set():
                is_answered.set()
                client.sendall(data)
            if is_cut.is_set():
                self.on_cut()
            _break(client, server)

        for end, pump in ((client, requests), (server, answers)):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=_until_closed, args=[pump], daemon=True).start()


def _until_closed(pump: Callable[[], None]) -> None:
    """Run one direction of a connection, until either end has gone."""
    with suppress(OSError):
        pump()


def _break(*sockets: socket.socket) -> None:
    for one in sockets:
        with suppress(OSError):
            one.shutdown(socket.SHUT_RDWR)
        one.close()
