"""The tools of one handle: listing them, and calling one by its name."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from functools import cached_property, wraps
from typing import Any

from msgspec.structs import replace

from hitherto.errors import Error, InvalidError, listed, quoted, suggestion
from hitherto.graph.rights import Limits
from hitherto.handle.base import connection_of, narrowed
from hitherto.handle.calls import Calls
from hitherto.tools.actions import NAMES, WRITING, ToolActions
from hitherto.tools.arguments import ToolArguments
from hitherto.tools.output import MOST_CHARACTERS, bounded

_LIMITS = Limits(200_000, 20)


class UnknownToolError(InvalidError):
    """A call names a tool that is not offered."""


class Tools:
    """A store as tools for an agent. Get them from `db.tools()`.

    They are `remember`, `recall`, `query`, `write`, `schema`, `ask`, `note`, `profile` and
    `forget`. Each gives text of a bounded length. A failure is text too, which a model can act on.
    """

    def __init__(self, db: Calls, read_only: bool, erase: bool) -> None:
        rights = connection_of(db).rights.confined_to_spaces()
        db = narrowed(db, replace(rights, read_only=read_only, limits=_LIMITS, erases=erase))
        actions, left_out = ToolActions(db), WRITING if connection_of(db).rights.read_only else ()
        self._tools: dict[str, Callable[..., str]] = {
            name: getattr(actions, name) for name in NAMES if name not in left_out
        }

    @property
    def definitions(self) -> list[dict[str, Any]]:
        """The tools' names, descriptions and schemas, as an OpenAI chat completion's `tools`."""
        return [
            {
                "type": "function",
                "function": {
                    "name": name,
                    "description": inspect.getdoc(tool),
                    "parameters": self._arguments[name].schema(),
                },
            }
            for name, tool in self._tools.items()
        ]

    @property
    def functions(self) -> list[Callable[..., str]]:
        """The tools as typed functions, for Pydantic AI, LangGraph and the OpenAI Agents SDK."""
        return list(map(self._function, self._tools))

    def call(self, name: str, arguments: str | Mapping[str, Any]) -> str:
        """Run a tool, with its arguments as a dict or as JSON, and return its text.

        A failure is not raised: it is returned as text that starts with `error:`.
        """
        try:
            return self._call(name, arguments)
        except Error as error:
            return f"error: {error}"[:MOST_CHARACTERS]

    def _call(self, name: str, arguments: str | Mapping[str, Any]) -> str:
        """Check the arguments, run the tool, and cut its text to the limit. Raises on failure."""
        if name not in self._tools:
            hint = suggestion(name, self._tools, f"use {listed(self._tools, 'or')}")
            raise UnknownToolError(f"there is no tool {quoted(name)}", hint)
        return bounded(self._tools[name](**self._arguments[name].checked(arguments)))

    def _function(self, name: str) -> Callable[..., str]:
        """Wrap a tool as a function that has its name and signature, and goes through `call`."""
        tool = self._tools[name]

        @wraps(tool)
        def function(*args: Any, **kwargs: Any) -> str:
            return self.call(name, inspect.signature(tool).bind(*args, **kwargs).arguments)

        function.__qualname__ = name
        return function

    @cached_property
    def _arguments(self) -> dict[str, ToolArguments]:
        return {name: ToolArguments(tool) for name, tool in self._tools.items()}


def call_or_raise(tools: Tools, name: str, arguments: str | Mapping[str, Any]) -> str:
    """Run a tool as `Tools.call` does, but raise its failure, for a protocol that marks those."""
    return tools._call(name, arguments)  # noqa: SLF001
