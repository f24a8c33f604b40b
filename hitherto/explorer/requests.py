"""The requests of the explorer's page, by name. They are its own, and may change with it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from hitherto.errors import InvalidError, NotFoundError, quoted
from hitherto.explorer.changes import changes
from hitherto.explorer.clocks import period
from hitherto.explorer.context import ExplorerContext, Json
from hitherto.explorer.derived import derived, explanation
from hitherto.explorer.names import search
from hitherto.explorer.neighbourhood import graph
from hitherto.explorer.overview import counts, spaces, store
from hitherto.explorer.queries import download, query
from hitherto.explorer.statements import statement

_FUNCTIONS: list[Callable[..., Json]] = [
    *(spaces, store, counts, period, search, graph, statement),
    *(derived, explanation, query, download, changes),
]
_REQUESTS = {one.__name__: (one, inspect.signature(one, eval_str=True)) for one in _FUNCTIONS}


def answer(context: ExplorerContext, name: str, arguments: Mapping[str, Any]) -> Json:
    """Answer a request, once its arguments fit the function of its name. Null leaves one out."""
    if name not in _REQUESTS:
        raise NotFoundError(f"the explorer has no request {quoted(name)}", "reload the page")
    function, signature = _REQUESTS[name]
    given = {key: value for key, value in arguments.items() if value is not None}
    try:
        signature.bind(context, **given)
        checked = {
            k: msgspec.convert(v, signature.parameters[k].annotation) for k, v in given.items()
        }
    except (TypeError, ValueError, msgspec.ValidationError) as error:
        raise InvalidError(f"the request for `{name}` is not valid: {error}") from None
    return function(context, **checked)
