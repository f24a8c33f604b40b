"""Results and errors in JSON, and the types that describe them in the OpenAPI document."""

from __future__ import annotations

import dataclasses
import inspect
import operator
from collections.abc import Callable
from functools import cache, reduce
from types import GenericAlias, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import msgspec
import pydantic

from hitherto.ontology.time.period import Period
from hitherto.results.names import NameMatch
from hitherto.results.rows import Rows

_PERIOD = Annotated[str, pydantic.Field(description="A period's literal, such as 2023-04.")]


class ErrorPlace(pydantic.BaseModel):
    """Where in a script an error is. Lines and columns count from 1."""

    line: int
    column: int
    length: int


class ErrorDetail(pydantic.BaseModel):
    """What went wrong. `type` is the name of the error in Python, such as `NotFoundError`."""

    type: str
    message: str
    place: ErrorPlace | None


class ErrorResponse(pydantic.BaseModel):
    """The body of every response that is not a success."""

    error: ErrorDetail


class Health(pydantic.BaseModel):
    """That the server is up, and its release."""

    status: str
    version: str


def json_value(value: Any) -> Any:
    """A call's result in the shape that it has in JSON."""
    if isinstance(value, Rows):
        return {"columns": value.columns, "rows": value.to_dicts(), "notices": value.notices}
    if isinstance(value, Period):
        return str(value)
    if isinstance(value, NameMatch):
        return dataclasses.astuple(value)
    if dataclasses.is_dataclass(value):
        return {f.name: json_value(getattr(value, f.name)) for f in dataclasses.fields(value)}
    return list(map(json_value, value)) if isinstance(value, list) else value


def result_type(call: Callable[..., Any]) -> Any:
    """The type of what `json_value` makes of a call's result, from its return annotation."""
    return _json_type(eval(call.__annotations__["return"], inspect.unwrap(call).__globals__))


def _json_type(kind: Any) -> Any:
    """A type as it is in JSON, with a Pydantic model in place of each class of ours."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return reduce(operator.or_, map(_json_type, parts))
    if origin is list or (origin is tuple and parts[-1] is ...):
        return GenericAlias(list, _json_type(parts[0]))
    if kind is Period:
        return _PERIOD
    is_struct = origin is None and isinstance(kind, type) and issubclass(kind, msgspec.Struct)
    return _model(kind) if kind is Rows or is_struct or dataclasses.is_dataclass(kind) else kind


@cache
def _model(cls: type) -> type[pydantic.BaseModel]:
    """A class of results as a model. Every field is required, since every one is always sent."""
    kinds = get_type_hints(cls)
    if cls is Rows:
        kinds = {"columns": list[str], "rows": list[dict[str, Any]], "notices": list[str]}
    fields: dict[str, Any] = {name: (_json_type(kind), ...) for name, kind in kinds.items()}
    summary = (cls.__doc__ or "").partition(".")[0].partition(":")[0]
    return pydantic.create_model(cls.__name__, __doc__=f"{summary}.", **fields)
