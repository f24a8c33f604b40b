"""What each tool does. A method's docstring is the description that the model reads."""

from __future__ import annotations

from contextlib import suppress
from typing import Literal

from hitherto.errors import InvalidError, NotFoundError, ReadOnlyError, counted, listed
from hitherto.handle.base import connection_of
from hitherto.handle.calls import Calls
from hitherto.ontology.claims.content import DEFAULT_IMPORTANCE
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.schema.starter import ontology_for
from hitherto.results.memory import Recalled
from hitherto.results.rows import StatementRef
from hitherto.tools.arguments import JsonObject, Statements, Strings, TimeArgument
from hitherto.tools.output import MOST_ROWS, as_json, json_lines, with_notices

NAMES = ("remember", "recall", "query", "write", "schema", "ask", "note", "profile", "forget")
WRITING = ("remember", "write", "note", "forget")
"""Those that a handle which only reads does not offer."""
_TOKENS, _PROFILE_TOKENS = 2000, 1000
_PREDICATES = 30


class ToolActions:
    """A method for each tool, on one handle."""

    def __init__(self, db: Calls) -> None:
        self._db, self._connection = db, connection_of(db)

    def remember(
        self,
        text: str,
        speaker: str | None = None,
        at: TimeArgument = None,
        conversation: str | None = None,
        id: str | None = None,
        role: str = "user",
        statements: Statements = None,
        metadata: JsonObject = None,
    ) -> str:
        """Store a message word for word, and draw its facts and events into the graph.

        "I" in it is the `speaker`. `at` is when it was said, such as 2024-06-01T09:00Z; now by
        default. In `statements`, give each fact and event that the message states, such as
        {"subject": "I", "predicate": "works_at", "object": "Globex", "start": "last March"}.
        They are checked against the text. To end or cancel a fact, give it with that `status`.
        `metadata`, such as {"app": "web"}, is for the `where` of `recall`.
        """
        own = [statement.model_dump(exclude_none=True) for statement in statements or ()]
        report = self._db.remember(
            text,
            speaker=speaker,
            at=at,
            conversation=conversation,
            id=id,
            role=role,
            metadata=metadata,
            statements=own or None,
        )
        drawn = counted(len(report.statements), "statement")
        lines = [f"Stored as {as_json(report.id)}, with {drawn}."]
        lines += map(self._with_its_dates, report.statements)
        lines += [*report.notices, *(f"dropped: {reason}" for reason in report.dropped)]
        if not (report.statements or report.pending) and (own or role == "user"):
            lines.append(self._how_to_state(report.id))
        return "\n".join(lines)

    def _with_its_dates(self, statement: StatementRef) -> str:
        row = self._db.query("history #$id", id=statement.id)[-1]
        start = [f"from {row.valid_from}"] if row.valid_from else []
        end = [f"until {row.valid_to}" if row.valid_to else "(ended)"] if row.ended else []
        return " ".join([f"#{statement.id}", as_json(statement.text), *start, *end])

    def _how_to_state(self, id: str) -> str:
        """The advice for a model whose message gave no statements: how to give its own."""
        declared = Ontology(self._connection.declarations())
        predicates = ontology_for(declared, self._connection.rights.spaces[0]).predicates
        names = listed(predicates, "or", _PREDICATES)
        return (
            "Nothing was extracted. If it states a fact, call `remember` again with the same "
            f"arguments, the `id` {as_json(id)}, and `statements`, each with a `subject`, a "
            f"`predicate` and an `object`. The predicate may be {names}"
            + ("." if self._connection.rights.strict else ", or a verb of your own.")
        )

    def recall(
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
        where: JsonObject = None,
        conversation: str | None = None,
        asked_by: str | None = None,
    ) -> str:
        """Search memory, for dated and cited facts, messages, notes and passages.

        `as_of` keeps what was true then, and `known_at` what was known then. Write times as 2023,
        2023-04, 2023-04-15 or "last month", and `valid_during` as one of those or as 2020..2022.
        `where` keeps what has that metadata, such as {"app": "web"}, and `conversation` what was
        said in that one. "I" in the question is `asked_by`.
        """
        found = self._db.recall(
            question,
            min(k, MOST_ROWS),
            only=only,
            max_tokens=min(max_tokens or _TOKENS, _TOKENS),
            as_of=as_of,
            valid_during=valid_during,
            known_at=known_at,
            learned_after=learned_after,
            recorded_at=recorded_at,
            where=where,
            conversation=conversation,
            asked_by=asked_by,
            with_ids=True,
        )
        return _context(found)

    def query(self, query: str, parameters: JsonObject = None) -> str:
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
        try:
            return json_lines(self._db.query(query, **parameters or {}))
        except ReadOnlyError as error:
            error.hint = None if self._connection.rights.read_only else "use the tool `write`"
            raise

    def write(self, script: str, parameters: JsonObject = None) -> str:
        """Change the graph: all of the script, or none. Nothing is overwritten.

        fact works_at "{person:Person} works at {employer:Company}" one employer per person
        assert works_at("Dana", "Acme") from 2019-03 source "hr"
        assert "{Alex} plays {chess}"                -- needs no declaration
        end works_at("Dana", "Acme") on 2024-01-31   -- the world changed
        correct #id from 2019-05                     -- a detail was wrong
        retract #id because "a different Dana"       -- it was never true; history keeps it
        erase #id                                    -- destroyed for good; only if allowed
        rule colleague "{a} works with {b}" if works_at(?a, ?c), works_at(?b, ?c) where ?a != ?b
        """
        rows = self._db.run(script, **parameters or {})
        return json_lines(rows) if rows.columns or rows.notices else "Done."

    def schema(self) -> str:
        """The entity types, the predicates with their roles in order, and the rules."""
        declarations = "\n".join(row.declaration for row in self._db.query("schema"))
        return declarations or "Nothing is declared yet."

    def ask(
        self,
        question: str,
        as_of: TimeArgument = None,
        valid_during: TimeArgument = None,
        known_at: TimeArgument = None,
        where: JsonObject = None,
        conversation: str | None = None,
        asked_by: str | None = None,
    ) -> str:
        """Have a question researched in memory, and answered with citations.

        Its other arguments are as for `recall`.
        """
        answer = self._db.ask(
            question,
            as_of=as_of,
            valid_during=valid_during,
            known_at=known_at,
            where=where,
            conversation=conversation,
            asked_by=asked_by,
        )
        lines = [answer.text]
        for number, hit in enumerate(answer.citations if answer.answered else (), 1):
            lines.append(f"[{number}] {as_json(hit.text[:300])} ({as_json(hit.id)})")
        if answer.trace_id:
            lines.append(f"trace: {answer.trace_id}")
        return "\n".join(lines)

    def note(
        self,
        text: str,
        tags: Strings = None,
        importance: int = DEFAULT_IMPORTANCE,
        metadata: JsonObject = None,
    ) -> str:
        """Keep a thought, a summary or an instruction in your own words, for `recall` to find.

        No facts are drawn from it: for what someone said, use `remember`. `importance` is from 1
        (trivia) to 10, and `metadata`, such as {"app": "web"}, is for the `where` of `recall`.
        """
        note = self._db.note(text, tags=tags or (), importance=importance, metadata=metadata)
        return with_notices([f"Stored as {as_json(note.id)}."], note.notices)

    def profile(self, name: str, max_tokens: int | None = None, where: JsonObject = None) -> str:
        """What holds now about a person or a thing, the most important first, and notes on them.

        It needs no question, so call it when a conversation starts. `where` is as for `recall`.
        """
        budget = min(max_tokens or _PROFILE_TOKENS, _TOKENS)
        return _context(self._db.profile(name, max_tokens=budget, where=where, with_ids=True))

    def forget(self, ids: list[str]) -> str:
        """Take facts, notes or messages out of `recall` and `profile`, as when asked to forget.

        Give the `id` on a fact's or a note's line, or a `source`, which is a message's id. A
        message takes with it the facts that came only from it. A fact leaves its message, so give
        both, and `remember` again any part of the message that is to stay. What is forgotten is
        still in the store, `query` sees it, and the application can restore it. If it was never
        true, `retract` it with `write` instead: history keeps it. Only `erase`, in `write`,
        destroys it for good, and only if that is allowed.
        """
        if not ids:
            raise InvalidError("`ids` is empty", "`recall` and `profile` show the ids")
        rows = self._db.forget(*map(self._without_sigil, ids), with_statements=True)
        done = "Forgotten, though still in the store:"
        lines = [done, json_lines(rows)] if rows else ["That was already forgotten."]
        sources = (s for row in rows if row.kind != "message" for s in self._db.get(row.id).sources)
        if left := [as_json(id) for id in dict.fromkeys(sources) if self._is_recalled_message(id)]:
            lines.append(f"Its words are still recalled, in the message {listed(left, limit=10)}.")
        return "\n".join(lines)

    def _is_recalled_message(self, id: str) -> bool:
        with suppress(NotFoundError):
            return (item := self._db.get(id)).kind == "message" and not item.forgotten
        return False

    def _without_sigil(self, id: str) -> str:
        """An id less the `#` that the language puts before one, unless that is a part of it."""
        try:
            return self._db.get(id).id if id.startswith("#") else id
        except NotFoundError:
            return id[1:]


def _context(found: Recalled) -> str:
    return with_notices([found.context or "Nothing was found."], found.notices)
