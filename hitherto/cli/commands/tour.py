"""The command that shows the product."""

from __future__ import annotations

import sys
import threading
from contextlib import ExitStack
from typing import Annotated

import typer

import hitherto
from hitherto.cli import output
from hitherto.cli.commands import serving
from hitherto.cli.commands.at_the_prompt import run_at_the_prompt
from hitherto.cli.opening import exists, opened
from hitherto.errors import InvalidError
from hitherto.store.locations import location_of


def demo(
    store: Annotated[
        str | None, typer.Argument(metavar="[DB]", help="Where to keep its store. It must be new.")
    ] = None,
    repl: Annotated[bool, typer.Option(help="At a terminal, stay in the REPL afterwards.")] = True,
    serve: Annotated[
        bool, typer.Option("--serve", help="Afterwards, open its store in a browser.")
    ] = False,
    port: serving.Port = 0,
) -> None:
    """Take a guided run of the main job, with no key and no server.

    \b
    Examples:
      hitherto demo
      hitherto demo demo.hitherto --serve
    """
    from hitherto.cli.demo import tour

    if store is not None and exists(store):
        hint = "name a new place for the demo's store, or open this one with `serve` or `repl`"
        raise InvalidError(f"there is something at {location_of(store)} already", hint)
    settings = serving.http_settings("127.0.0.1", port) if serve else None
    interactive = repl and not serve and sys.stdin.isatty() and sys.stdout.isatty()
    with ExitStack() as stack:
        listener = settings and stack.enter_context(settings.open())
        db = stack.enter_context(opened(store, llm=False))
        tour(db, interactive)
        if store is not None:
            output.note(f"the store is kept at {location_of(store)}")
        if settings and listener:
            import webbrowser

            from hitherto.server.guard import url_of

            url = f"{url_of(listener)}/{_first_view(db)}"
            # The socket already listens, and some browsers' commands wait until they are closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
            serving.serve_http(db, settings, listener, f"the demo at {url}; Ctrl-C stops it")
        elif interactive:
            from hitherto.cli.repl.loop import start

            start(db, "demo", run_at_the_prompt)


def _first_view(db: hitherto.Database) -> str:
    """The explorer's view of the person whom the tour follows, on the day that it asks about."""
    from hitherto.cli.demo import DAY, PERSON

    return f"#entity={db.resolve(PERSON)[0].entity.id}&as-of={DAY}"
