"""The tools' arguments: their types, their schemas, and checking what a model sends.

More is accepted than a schema offers: null or "" for an optional argument, a year as a number, and
an object or a list as JSON text.
"""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

import pydantic

from hitherto.errors import InvalidError, listed
from hitherto.ontology.claims.content import DEFAULT_IMPORTANCE

_OBJECT_AS_TEXT = {"type": "string", "description": "A JSON object, written as text."}


def _parsed(value: object) -> object:
    """An object or a list that may have come as JSON text. Other text is left to be refused."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value.strip() or "null")
    except (ValueError, RecursionError):
        return value


_OR_AS_TEXT = pydantic.BeforeValidator(_parsed)


class StatementArgument(pydantic.BaseModel):
    """One fact or event of a message."""

    model_config = pydantic.ConfigDict(
        title="Statement", extra="forbid", coerce_numbers_to_str=True
    )

    subject: str = pydantic.Field(description='A name; "I" for the speaker, or "my sister".')
    predicate: str = pydantic.Field(description="One that `schema` lists, or else a verb.")
    object: str | None = pydantic.Field("", description="The name or value in its second role.")
    more: list[str] = pydantic.Field([], description='Any further role, as "title: engineer".')
    start: str = pydantic.Field("", description="When it began: the message's words, or a date.")
    end: str = pydantic.Field("", description="When it ended, or is to end.")
    status: Literal[
        "current", "ended", "happened", "planned", "cancelled", "denied", "alongside", "mistaken"
    ] = pydantic.Field(
        "current",
        description="`happened` is for an event, `alongside` for what must not replace another "
        "fact, such as a side job, and `mistaken` for what was said before and was never true.",
    )
    importance: int = pydantic.Field(DEFAULT_IMPORTANCE, description="From 1 (trivia) to 10.")


TimeArgument = str | int | None
Statements = Annotated[list[StatementArgument] | None, _OR_AS_TEXT] | None
Strings = Annotated[list[str] | None, _OR_AS_TEXT] | None
JsonObject = (
    Annotated[dict[str, Any] | None, _OR_AS_TEXT, pydantic.WithJsonSchema(_OBJECT_AS_TEXT)] | None
)
"""A strict schema has no object with free keys, so a framework that reads this offers text."""


class ToolArguments:
    """The arguments of one tool, as its signature gives them."""

    def __init__(self, tool: Callable[..., str]) -> None:
        parameters = inspect.signature(tool, eval_str=True).parameters.values()
        fields: dict[str, Any] = {
            p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters
        }
        self._model = pydantic.create_model(tool.__name__, __config__={"extra": "forbid"}, **fields)

    def schema(self) -> dict[str, Any]:
        """Their JSON Schema, with one `type` for each and no references, as any client reads it."""
        whole = self._model.model_json_schema()
        return _simplified(whole, whole.pop("$defs", {}))

    def checked(self, arguments: str | Mapping[str, Any]) -> dict[str, Any]:
        """Every argument by name, from a dict or JSON. An error says which is at fault."""
        model = self._model
        try:
            given = (
                model.model_validate_json(arguments or "{}")
                if isinstance(arguments, str)
                else model.model_validate(arguments)
            )
        except pydantic.ValidationError as error:
            problems = (f"`{_error_path(e['loc'])}`: {e['msg']}" for e in error.errors()[:5])
            hint = f"`{model.__name__}` takes {listed(model.model_fields) or 'nothing'}"
            raise InvalidError("; ".join(problems), hint) from None
        optional = {name for name, field in model.model_fields.items() if field.default is None}
        return {name: None if name in optional and value == "" else value for name, value in given}


def _simplified(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """A schema with each reference inlined, each union as its first member, and no titles."""
    if schema == _OBJECT_AS_TEXT:
        return {"type": "object"}
    own = {key: part for key, part in schema.items() if key != "title" and part is not None}
    if "$ref" in own:
        return _simplified(definitions[own.pop("$ref").rpartition("/")[2]], definitions) | own
    if "anyOf" in own:
        return _simplified(own.pop("anyOf")[0], definitions) | own
    if "items" in own:
        own["items"] = _simplified(own["items"], definitions)
    for name, part in own.get("properties", {}).items():
        own["properties"][name] = _simplified(part, definitions)
    return own


def _error_path(path: tuple[int | str, ...]) -> str:
    """Where an argument is at fault, such as `statements[0].predicate`."""
    if len(path) > 1 and isinstance(path[1], int):
        return f"{path[0]}[{path[1]}]" + "".join(f".{name}" for name in path[2:3])
    return str(next(iter(path), "arguments"))
