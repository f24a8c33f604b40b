"""The store as tools for an agent. The MCP server gives these same ones.

The docstring of each tool's method is the description that the model reads.
"""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Mapping
from functools import cached_property, wraps
from typing import Any, Literal

import pydantic
from msgspec.structs import replace

from hitherto.errors import Error, InvalidError, counted, listed, quoted, suggestion
from hitherto.graph.rights import Limits
from hitherto.handle.base import connection_of, narrowed
from hitherto.handle.calls import Calls
from hitherto.ontology.claims.content import DEFAULT_IMPORTANCE
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.schema.starter import ontology_for
from hitherto.results.rows import Rows, StatementRef

TimeArgument = str | int | None

_LIMITS = Limits(200_000, 20)
_ROWS, _CHARACTERS, _CELL = 50, 12_000, 2000
_TOKENS = 2000
_WRITING = ("remember", "write")
_PREDICATES = 30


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


class Tools:
    """A store as tools for an agent. Get them from `db.tools()`.

    They are `remember`, `recall`, `query`, `write`, `schema` and `ask`. Each gives text of a
    bounded length. A failure is text too, which a model can act on.
    """

    def __init__(self, db: Calls, read_only: bool, erase: bool) -> None:
        rights = connection_of(db).rights.confined_to_spaces()
        self._db = narrowed(db, replace(rights, read_only=read_only, limits=_LIMITS, erases=erase))
        self._connection = connection_of(self._db)
        tools = self._remember, self._recall, self._query, self._write, self._schema, self._ask
        self._tools: dict[str, Callable[..., str]] = {tool.__name__[1:]: tool for tool in tools}
        for name in _WRITING if self._connection.rights.read_only else ():
            del self._tools[name]

    @property
    def definitions(self) -> list[dict[str, Any]]:
        """The tools' names, descriptions and schemas, as an OpenAI chat completion's `tools`."""
        return [
            {
                "type": "function",
                "function": {
                    "name": name,
                    "description": inspect.getdoc(tool),
                    "parameters": _inlined(self._models[name].model_json_schema()),
                },
            }
            for name, tool in self._tools.items()
        ]

    @property
    def functions(self) -> list[Callable[..., str]]:
        """The tools as typed functions with docstrings, as Pydantic AI and LangGraph take them."""
        return list(map(self._function, self._tools))

    def call(self, name: str, arguments: str | Mapping[str, Any]) -> str:
        """Run a tool, with its arguments as a dict or as JSON, and return its text.

        A failure is not raised: it is returned as text that starts with `error:`.
        """
        try:
            return self._call(name, arguments)
        except Error as error:
            return f"error: {error}"[:_CHARACTERS]

    def _call(self, name: str, arguments: str | Mapping[str, Any]) -> str:
        """Check the arguments, run the tool, and cut its text to the limit. Raises on failure."""
        if name not in self._tools:
            hint = suggestion(name, self._tools, f"use {listed(self._tools, 'or')}")
            raise InvalidError(f"there is no tool {quoted(name)}", hint)
        model = self._models[name]
        try:
            given = (
                model.model_validate_json(arguments or "{}")
                if isinstance(arguments, str)
                else model.model_validate(arguments)
            )
        except pydantic.ValidationError as error:
            problems = (f"`{_error_path(e['loc'])}`: {e['msg']}" for e in error.errors()[:5])
            hint = f"`{name}` takes {listed(model.model_fields) or 'nothing'}"
            raise InvalidError("; ".join(problems), hint) from None
        text = self._tools[name](**dict(given))
        return text if len(text) <= _CHARACTERS else f"{text[:_CHARACTERS]}\n(cut off)"

    def _function(self, name: str) -> Callable[..., str]:
        """Wrap a tool as a function that has its name and signature, and goes through `call`."""
        tool = self._tools[name]

        @wraps(tool)
        def function(*args: Any, **kwargs: Any) -> str:
            return self.call(name, inspect.signature(tool).bind(*args, **kwargs).arguments)

        function.__name__ = function.__qualname__ = name
        return function

    @cached_property
    def _models(self) -> dict[str, type[pydantic.BaseModel]]:
        """For each tool, a Pydantic model of its arguments, made from its signature."""
        models = {}
        for name, tool in self._tools.items():
            parameters = inspect.signature(tool, eval_str=True).parameters.values()
            fields: dict[str, Any] = {
                p.name: (p.annotation, ... if p.default is p.empty else p.default)
                for p in parameters
            }
            models[name] = pydantic.create_model(name, __config__={"extra": "forbid"}, **fields)
        return models

    def _remember(
        self,
        text: str,
        speaker: str | None = None,
        at: TimeArgument = None,
        conversation: str | None = None,
        id: str | None = None,
        role: str = "user",
        statements: list[StatementArgument] | None = None,
    ) -> str:
        """Store a message word for word, and draw its facts and events into the graph.

        "I" in it is the `speaker`. `at` is when it was said, such as 2024-06-01T09:00Z; now by
        default. In `statements`, give each fact and event that the message states, such as
        {"subject": "I", "predicate": "works_at", "object": "Globex", "start": "last March"}.
        They are checked against the text. To end or cancel a fact, give it with that `status`.
        """
        own = [statement.model_dump(exclude_none=True) for statement in statements or ()]
        report = self._db.remember(
            text,
            speaker=speaker,
            at=at,
            conversation=conversation,
            id=id,
            role=role,
            statements=own or None,
        )
        drawn = counted(len(report.statements), "statement")
        lines = [f"Stored as {_json(report.id)}, with {drawn}."]
        lines += map(self._with_its_dates, report.statements)
        lines += [*report.notices, *(f"dropped: {reason}" for reason in report.dropped)]
        if not (report.statements or report.pending) and (own or role == "user"):
            lines.append(self._how_to_state(report.id))
        return "\n".join(lines)

    def _with_its_dates(self, statement: StatementRef) -> str:
        row = self._db.query("history #$id", id=statement.id)[-1]
        start = [f"from {row.valid_from}"] if row.valid_from else []
        end = [f"until {row.valid_to}" if row.valid_to else "(ended)"] if row.ended else []
        return " ".join([f"#{statement.id}", _json(statement.text), *start, *end])

    def _how_to_state(self, id: str) -> str:
        """The advice for a model whose message gave no statements: how to give its own."""
        declared = Ontology(self._connection.declarations())
        predicates = ontology_for(declared, self._connection.rights.spaces[0]).predicates
        names = listed(predicates, "or", _PREDICATES)
        return (
            "Nothing was extracted. If it states a fact, call `remember` again with the same "
            f"arguments, the `id` {_json(id)}, and `statements`, each with a `subject`, a "
            f"`predicate` and an `object`. The predicate may be {names}"
            + ("." if self._connection.rights.strict else ", or a verb of your own.")
        )

    def _recall(
        self,
        question: str,
        k: int = 10,
        only: Literal["statements", "messages", "notes", "chunks"] | None = None,
        max_tokens: int | None = None,
        as_of: TimeArgument = None,
        valid_during: TimeArgument = None,
        known_at: TimeArgument = None,
        learned_after: TimeArgument = None,
        recorded_at: TimeArgument = None,
    ) -> str:
        """Search memory, for dated and cited facts, messages, notes and passages.

        `as_of` keeps what was true then, and `known_at` what was known then. Write times as 2023,
        2023-04, 2023-04-15 or "last month", and `valid_during` as one of those or as 2020..2022.
        """
        found = self._db.recall(
            question,
            min(k, _ROWS),
            only=only,
            max_tokens=min(max_tokens or _TOKENS, _TOKENS),
            as_of=as_of,
            valid_during=valid_during,
            known_at=known_at,
            learned_after=learned_after,
            recorded_at=recorded_at,
        )
        return _with_notices([found.context or "Nothing was found."], found.notices)

    def _query(self, query: str, parameters: dict[str, Any] | None = None) -> str:
        """Read the graph exactly. Call `schema` first, for the predicates and their roles.

        find works_at("Dana", ?employer) as-of 2023-04-01     -- what was true then
        find works_at("Dana", ?employer) known-at 2023-04-15  -- what was known then
        find works_at(?a, ?c), works_at(?b, ?c) together where ?a < ?b valid-during 2020..2022
        find works_at(?p, $firm) as-of now return count(?p)   -- $firm is one of the `parameters`
        find works_at(?p, "Acme") as-of each year 2015..2024 return period, count(?p)
        find (works_at(?p, ?old) as-of 2015), (works_at(?p, ?new) as-of now) where ?old != ?new
        find works_at(?p, _), not lives_in(?p, "Oslo"), optional likes(?p, ?thing)
        find works_at(?p, ?c) return ?p, ?c, valid_from order by valid_from desc limit 1 per ?p
        find owns+("Acme", ?company) or owns+(?company, "Acme")  -- `+` is one or more steps
        about "Dana"; timeline "Dana"; history #id; why #id; changes learned-after 2023-05
        entities Person; conflicts; why controls("A", "C")    -- each is a query of its own
        `_` matches anything. With no time clause, facts that have ended match too. `where` and
        `return` take + - * /, like "Jo%", year(d), days(a, b), sum, avg, min, max and collect.
        """
        return _json_lines(self._db.query(query, **parameters or {}))

    def _write(self, script: str, parameters: dict[str, Any] | None = None) -> str:
        """Change the graph: all of the script, or none. Nothing is overwritten.

        fact works_at "{person:Person} works at {employer:Company}" one employer per person
        assert works_at("Dana", "Acme") from 2019-03 source "hr"
        assert "{Alex} plays {chess}"                -- needs no declaration
        end works_at("Dana", "Acme") on 2024-01-31   -- the world changed
        correct #id from 2019-05                     -- a detail was wrong
        retract #id because "a different Dana"       -- it was never true
        rule colleague "{a} works with {b}" if works_at(?a, ?c), works_at(?b, ?c) where ?a != ?b
        """
        rows = self._db.run(script, **parameters or {})
        return _json_lines(rows) if rows.columns or rows.notices else "Done."

    def _schema(self) -> str:
        """The entity types, the predicates with their roles in order, and the rules."""
        declarations = "\n".join(row.declaration for row in self._db.query("schema"))
        return declarations or "Nothing is declared yet."

    def _ask(
        self,
        question: str,
        as_of: TimeArgument = None,
        valid_during: TimeArgument = None,
        known_at: TimeArgument = None,
    ) -> str:
        """Have a question researched in memory, and answered with citations."""
        answer = self._db.ask(question, as_of=as_of, valid_during=valid_during, known_at=known_at)
        lines = [answer.text]
        for number, hit in enumerate(answer.citations if answer.answered else (), 1):
            lines.append(f"[{number}] {_json(hit.text[:300])} ({_json(hit.id)})")
        if answer.trace_id:
            lines.append(f"trace: {answer.trace_id}")
        return "\n".join(lines)


def call_or_raise(tools: Tools, name: str, arguments: str | Mapping[str, Any]) -> str:
    """Run a tool as `Tools.call` does, but raise its failure, for a protocol that marks those."""
    return tools._call(name, arguments)  # noqa: SLF001


def _inlined(schema: dict[str, Any]) -> dict[str, Any]:
    """A tool's schema with its references inlined, since some clients cannot follow them."""
    text = json.dumps({name: part for name, part in schema.items() if name != "$defs"})
    for name, definition in schema.get("$defs", {}).items():
        text = text.replace(json.dumps({"$ref": f"#/$defs/{name}"}), json.dumps(definition))
    whole: dict[str, Any] = json.loads(text)
    return whole


def _error_path(path: tuple[int | str, ...]) -> str:
    """Where an argument is at fault, such as `statements[0].predicate`."""
    if len(path) > 1 and isinstance(path[1], int):
        return f"{path[0]}[{path[1]}]" + "".join(f".{name}" for name in path[2:3])
    return str(next(iter(path), "arguments"))


def _json_lines(rows: Rows) -> str:
    """The first rows that fit, as a JSON object on each line, and then the notices."""
    lines, room = [], _CHARACTERS - 1000
    for row in rows[:_ROWS].to_dicts():
        line = _json({name: _shortened(cell) for name, cell in row.items()})
        if (room := room - len(line) - 1) < 0:
            break
        lines.append(line)
    if len(lines) < len(rows):
        lines.append(
            f"(the first {len(lines)} of {len(rows):,} rows: narrow it, "
            "or use `return`, `limit` and `offset`)"
        )
    return _with_notices(lines or ["No rows."], rows.notices)


def _shortened(cell: object) -> object:
    return f"{cell[:_CELL]}…" if isinstance(cell, str) and len(cell) > _CELL else cell


def _with_notices(lines: list[str], notices: list[str]) -> str:
    return "\n".join([*lines, *(f"notice: {notice}" for notice in notices)])


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
