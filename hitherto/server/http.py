"""The HTTP routes: JSON for anyone, one typed route for `connect`, and the explorer."""

from __future__ import annotations

import asyncio
import inspect
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal

import anyio
import msgspec
import pydantic
from fastapi import FastAPI, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from msgspec.structs import replace

import hitherto
from hitherto import errors
from hitherto.cancellation import cancelled_by
from hitherto.database import Database
from hitherto.handle.base import connection_of, narrowed
from hitherto.handle.connection import Connection, served_calls
from hitherto.ontology.claims.records import Phase
from hitherto.ontology.time.clauses import TIME_CLAUSES
from hitherto.server import metrics
from hitherto.server.json_results import ErrorResponse, Health, json_value, result_type
from hitherto.server.remote import UNBOUNDED
from hitherto.server.service import Service, logged_fault
from hitherto.server.threads import allow_many_threads
from hitherto.server.wire import MEDIA_TYPE, public_name, sendable

_STATIC = Path(__file__).with_name("static")
_ROUTES = {
    **{f"/api/{name}": (Database, name) for name in sorted([*served_calls(Database), "remember"])},
    **{f"/explorer/{name}": (Connection, name) for name in ("names", "around")},
}
_NOT_SENT = ("self", "progress", "tools")
_TIME = str | int | None
_AS_JSON = {
    "Time": _TIME,
    "Window": _TIME,
    "Sequence": list,
    "Iterable": list,
    "Mapping": dict,
    "Literal": Literal,
    "Phase": Phase,
    "Any": Any,
}
"""What the names in the handle's own annotations stand for in a JSON body."""
_STATUS = {
    errors.NotFoundError: 404,
    errors.AmbiguousError: 409,
    errors.ReadOnlyError: 403,
    errors.ForbiddenError: 403,
    errors.LimitError: 422,
    errors.ModelError: 502,
    errors.StoreError: 503,
}
_FAILURES: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorResponse, "description": description}
    for status, description in {
        400: "The body, a script or a value is at fault.",
        401: "The token is missing or unknown.",
        403: "This client may not do that.",
        404: "A name or an id means nothing.",
        409: "A name means more than one thing.",
        413: "The body is too large.",
        422: "A limit is passed.",
        500: "A fault of the server's own.",
        502: "The model failed.",
        503: "The store cannot be used. With `Retry-After`, it is only busy.",
    }.items()
}
_BEARER = HTTPBearer(
    scheme_name="bearer", description="Needed only if the server has tokens.", auto_error=False
)
"""It only describes the scheme. The guard checks the token."""


def application(db: Database) -> FastAPI:
    """Build the FastAPI application that serves a store.

    It must run behind the guard, which gives each request its rights. A call's docstring is the
    description of its route in `/openapi.json`.
    """
    service = Service(db)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        allow_many_threads()
        yield
        service.close()

    app = FastAPI(
        title="Hitherto",
        version=hitherto.__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
    )

    @app.post("/call", include_in_schema=False)
    async def call(request: Request) -> Response:
        reply = await anyio.to_thread.run_sync(
            service.answer, await request.body(), request.scope["rights"]
        )
        return Response(reply.data, 500 if reply.is_fault else 200, media_type=MEDIA_TYPE)

    @app.get("/health", operation_id="health")
    async def health() -> Health:
        """Whether the server is up. It needs no token."""
        return Health(status="ok", version=hitherto.__version__)

    metrics.registry()
    app.get(
        "/metrics",
        operation_id="metrics",
        response_class=PlainTextResponse,
        dependencies=[Security(_BEARER)],
    )(metrics.metrics)
    for path, (owner, name) in _ROUTES.items():
        app.post(
            path,
            name=name,
            operation_id=name,
            description=inspect.getdoc(getattr(owner, name)),
            include_in_schema=owner is Database,
            responses={200: _success(getattr(owner, name)), **_FAILURES},
            dependencies=[Security(_BEARER)],
        )(_route(db, owner, name))
    app.post("/_explorer/{name}", include_in_schema=False)(_explorer_route(db))
    app.get("/", include_in_schema=False)(lambda: FileResponse(_STATIC / "index.html"))
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.add_exception_handler(errors.Error, _failure)
    app.add_exception_handler(RequestValidationError, _failure)
    return app


def _success(call: Callable[..., Any]) -> dict[str, Any]:
    """The description of a route's response when its call succeeds."""
    if (kind := result_type(call)) is None:
        return {"content": {"application/json": {"schema": {"type": "null"}}}}
    return {"model": kind}


def _route(db: Database, owner: type, name: str) -> Callable[..., Response]:
    """Make the route for one call. Its body has the arguments by name, with `space` and `reads`."""
    signature = inspect.signature(getattr(owner, name))
    parameters = [p for p in signature.parameters.values() if p.name not in _NOT_SENT]

    def route(body: Any, request: Request) -> Response:
        given = dict(body)
        space, reads = given.pop("space"), given.pop("reads")
        args = [given.pop(p.name) for p in parameters if p.kind is p.POSITIONAL_ONLY]
        args += given.pop("ids", [])
        given |= given.pop("parameters", {})
        handle = _handle(db, request, space, reads)
        target = handle if owner is Database else connection_of(handle)
        return _respond(partial(getattr(target, name), *args, **given))

    fields = dict(_fields(parameters))
    fields |= {"space": (str | None, None), "reads": (list[str], [])}
    title = f"{name.title().replace('_', '')}Request"
    model = pydantic.create_model(title, __config__={"extra": "forbid"}, **fields)
    route.__annotations__ = {"body": model, "request": Request, "return": Response}
    return route


def _explorer_route(db: Database) -> Callable[..., Awaitable[Response]]:
    """Make the route of the explorer's page. A read stops once the page no longer wants it."""

    async def explore(name: str, arguments: dict[str, Any], request: Request) -> Response:
        def answer() -> Response:
            connection = connection_of(_handle(db, request, arguments.pop("space", None), []))
            return _respond(partial(connection.explore, name, arguments))

        async def watch() -> None:
            await request.receive()  # after the body, there is only the disconnection
            gone.set()

        watcher = asyncio.create_task(watch())
        try:
            with cancelled_by(gone := threading.Event()):
                return await anyio.to_thread.run_sync(answer)
        finally:
            watcher.cancel()

    return explore


def _handle(db: Database, request: Request, space: str | None, reads: list[str]) -> Database:
    """A handle on the spaces that a request asks for, within the rights of its token."""
    granted = request.scope["rights"].within(connection_of(db).rights)
    spaces = (granted.spaces[0] if space is None else space, *reads)
    asked = replace(UNBOUNDED, spaces=spaces, whole=space is None and not reads)
    return narrowed(db, asked.within(granted))


def _respond(call: Callable[[], object]) -> Response:
    """A call's result in JSON. An exception that no call should raise is logged, and is a 500."""
    try:
        return _json(call())
    except errors.Error:
        raise
    except Exception as error:
        return _error_response(logged_fault(error), 500)


def _fields(parameters: list[inspect.Parameter]) -> Iterable[tuple[str, Any]]:
    """A call's parameters as Pydantic fields: each name, with its type and default."""
    for p in parameters:
        if p.name == "clauses":
            yield from ((clause, (_TIME, None)) for clause in TIME_CLAUSES)
        elif p.kind in (p.VAR_KEYWORD, p.VAR_POSITIONAL):
            yield p.name, (dict[str, Any], {}) if p.kind is p.VAR_KEYWORD else (list[str], [])
        else:
            kind = eval(p.annotation, dict(_AS_JSON))
            yield p.name, (kind, ... if p.default is p.empty else p.default)


def _json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(json_value(value)), status, media_type="application/json")


def _failure(_: Request, error: Exception) -> Response:
    """The JSON response for an error, with the HTTP status of its class."""
    if isinstance(error, RequestValidationError):
        problems = (f"{'.'.join(map(str, e['loc'][:2]))}: {e['msg']}" for e in error.errors()[:5])
        error = errors.InvalidError(
            "; ".join(problems), "send a JSON object; /openapi.json describes it"
        )
    assert isinstance(error, errors.Error)
    status = next((status for kind, status in _STATUS.items() if isinstance(error, kind)), 400)
    return _error_response(error, status)


def _error_response(error: errors.Error, status: int) -> Response:
    place = error.place and {n: getattr(error.place, n) for n in ("line", "column", "length")}
    body = {"type": public_name(error), "message": sendable(str(error)), "place": place}
    response = _json({"error": body}, status)
    if isinstance(error, errors.BusyError):
        response.headers["Retry-After"] = "1"
    return response
