"""Completion. The parser says what may come next; the store gives the names."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from hitherto.cli.output import Format
from hitherto.cli.repl.help import HELP_WORDS
from hitherto.cli.repl.highlighting import TOKEN
from hitherto.cli.repl.shell import DIRECTIVES, PINS, Shell, statement_in
from hitherto.dsl.parser import expected
from hitherto.dsl.reads.time_clauses import UNITS
from hitherto.dsl.syntax import CLAUSES, GROUP_CLAUSES, VERBS, keyword_text
from hitherto.graph.expression_tree import (
    AGGREGATES,
    ENTITY_FIELDS,
    SHARED_FIELDS,
    STATEMENT_FIELDS,
)
from hitherto.graph.querying.expressions.functions import ARGUMENTS
from hitherto.handle.base import connection_of
from hitherto.ontology.claims.content import STATUSES
from hitherto.ontology.names import written
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.schema.predicate import Predicate
from hitherto.results.rows import printable

_Option = tuple[str, str]
"""What to insert, and a note beside it."""

_MOST = 100
_FILE = re.compile(r"\s*(?:import|export)\s+(\"[^\"]*|[^\s\"]*)", re.IGNORECASE)
_CLAUSE_WORDS = {keyword_text(name).split()[0] for names in CLAUSES.values() for name in names}
_AFTER: dict[str, Iterable[str]] = {
    "help": HELP_WORDS,
    "format": Format,
    "pin": PINS,
    "unpin": PINS,
}


class Completions(Completer):
    """Completes keywords, predicates, roles, functions, variables, names and files."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        """Yield completions of the token before the cursor. A comment, number or id has none."""
        if file := _FILE.fullmatch(document.text_before_cursor):
            yield from _files(file[1], event)
            return
        document = Document(
            statement_in(document.text_before_cursor) or document.text_before_cursor
        )
        tokens = list(TOKEN.finditer(document.text_before_cursor))
        last = tokens[-1] if tokens else None
        kind = last.lastgroup if last else None
        closed = last and kind == "text" and len(last[0]) > 1 and last[0][0] == last[0][-1]
        if closed or kind in ("comment", "number", "id"):
            return
        typed = tokens.pop()[0] if kind in ("word", "text", "variable") else ""
        words = [token[0] for token in tokens if token.lastgroup not in ("space", "comment")]
        ontology = Ontology(connection_of(self._shell.db).declarations())
        if kind == "text":
            options = self._entities(typed[1:], words, ontology)
        else:
            before = document.text_before_cursor.removesuffix(typed)
            found = (
                _variables(typed, words) if kind == "variable" else _words(before, words, ontology)
            )
            options = (o for o in found if o[0].lower().startswith(typed.lower()))
        for text, note in islice(options, _MOST):
            yield Completion(text, -len(typed), printable(text), printable(note))

    def _entities(self, typed: str, words: list[str], ontology: Ontology) -> Iterable[_Option]:
        """The quoted names that complete the text, among entities that fit the cursor's role."""
        found = connection_of(self._shell.db).names(typed, _role_type(words, ontology))
        return dict.fromkeys((written(match.name), match.type or "") for match in found)


def _files(typed: str, event: CompleteEvent) -> Iterator[Completion]:
    """The paths that complete one. Those with spaces go in quotes, which a folder leaves open."""
    path = typed.removeprefix('"')
    for found in PathCompleter(expanduser=True).get_completions(Document(path), event):
        is_folder = found.display_text.endswith("/")
        whole = path + found.text + "/" * is_folder
        if path != typed or " " in whole:
            whole = f'"{whole}' + '"' * (not is_folder)
        yield Completion(whole, -len(typed), printable(found.display_text))


def _variables(typed: str, words: list[str]) -> Iterator[_Option]:
    """The variables used so far; or, after a dot, the fields of that statement or entity."""
    variable, dot, _ = typed.partition(".")
    if not dot:
        yield from ((w, "") for w in dict.fromkeys(words) if w[0] == "?" and "." not in w)
    else:
        statement = ("as", variable) in zip(map(str.lower, words), words[1:], strict=False)
        for field in STATEMENT_FIELDS if statement else ENTITY_FIELDS:
            yield f"{variable}.{field}", ""


def _words(before: str, words: list[str], ontology: Ontology) -> Iterator[_Option]:
    """The words that may come next: keywords, directives, predicates, roles, types or columns."""
    if len(words) == 1 and words[0].lower() in _AFTER:
        yield from ((str(word), "") for word in _AFTER[words[0].lower()])
        return
    allowed = expected(before)
    if call := _open_call(words, ontology):
        roles = call[0].roles.values() if "NAME" in allowed else ()
        yield from (
            (f"{role.name}: ", role.type or "") for role in roles if role.name not in call[1]
        )
        return
    previous = words[-1].lower() if words else ""
    if previous == "status" and "NAME" in allowed:
        yield from ((status, "") for status in (*STATUSES, "any"))
    elif previous == "each":
        yield from ((unit, "") for unit in UNITS)
        return
    elif "NAME" in allowed and (named := _declared(words, ontology)):
        yield from named
    elif previous in ("add", "is", "entity", "entities") and "NAME" in allowed:
        for type in sorted(ontology.types):
            is_keyword = previous == "entities" and type.lower() in allowed
            yield written(type) if is_keyword else type, "type"
    elif "NAME" in allowed and previous not in (
        "fact",
        "event",
        "rule",
        "as",
        "one",
        "per",
        "only",
        "to",
    ):
        yield from _predicates(words, ontology)
    if "COLUMN" in allowed:
        series = ["period"] if "each" in map(str.lower, words) else []
        yield from ((name, "column") for name in (*series, *STATEMENT_FIELDS, *SHARED_FIELDS))
        yield from ((f"{name}(", "function") for name in (*AGGREGATES, *ARGUMENTS))
    clauses = {keyword_text(name).split()[0] for name in CLAUSES.get(_verb(words) or "", ())}
    clauses |= {keyword_text(name) for name in GROUP_CLAUSES} if _verb(words) == "rule" else set()
    whole = bool(words) and "$END" in allowed and previous != ";"
    unfit = {*VERBS, *(_CLAUSE_WORDS - clauses), *map(str.lower, words)} if whole else set()
    unfit -= {"and", "or", "if", "as"}
    yield from ((word, "") for word in sorted(allowed - unfit) if word.islower())
    yield from ((word, "") for word in DIRECTIVES if not words)


def _declared(words: list[str], ontology: Ontology) -> list[_Option]:
    """The names that may come next in `rename`, `drop`, `adopt` or `retype`."""
    predicates = sorted((ontology.predicates | ontology.rules).items())
    match [word.lower() for word in words]:
        case [*_, "rename" | "drop", "fact" | "event" | "rule" as kind]:
            return [(n, p.declared.label or "") for n, p in predicates if p.declared.kind == kind]
        case [*_, "adopt"]:
            return [(n, p.declared.label or "") for n, p in predicates if n in ontology.predicates]
        case [*_, "rename", "role"]:
            return [(role, "role") for role in sorted({r for _, p in predicates for r in p.roles})]
        case [*_, "rename", "role", _, "of"]:
            return [(n, p.declared.label or "") for n, p in predicates if words[-2] in p.roles]
        case [*_, "retype", _, "as"]:
            return [(type, "type") for type in sorted(ontology.types)]
    return []


def _predicates(words: list[str], ontology: Ontology) -> Iterator[_Option]:
    """The predicates that may come next. A rule is offered only where it can be read."""
    verb = _verb(words)
    rules = ontology.rules if verb in ("find", "rule", "why", "path") else {}
    for name, predicate in sorted((ontology.predicates | rules).items()):
        yield name if verb == "path" else f"{name}(", predicate.declared.label or ""


def _verb(words: list[str]) -> str | None:
    return next((word.lower() for word in reversed(words) if word.lower() in CLAUSES), None)


def _open_call(words: list[str], ontology: Ontology) -> tuple[Predicate, list[str]] | None:
    """The predicate whose brackets the cursor is in, and what stands in them so far."""
    for position in reversed(range(1, len(words))):
        if words[position] in ("(", ")"):
            predicate = ontology.named(words[position - 1])
            is_open = words[position] == "("
            return (predicate, words[position + 1 :]) if predicate and is_open else None
    return None


def _role_type(words: list[str], ontology: Ontology) -> str | None:
    """The type of the role that the cursor is filling, by its name or else by its position."""
    if (call := _open_call(words, ontology)) is None:
        return None
    predicate, inside = call
    if inside.count("[") > inside.count("]"):
        inside = inside[: len(inside) - inside[::-1].index("[") - 1]
    if inside[-1:] == [":"] and len(inside) > 1:
        role = predicate.roles.get(inside[-2])
    else:
        outside = [
            w for i, w in enumerate(inside) if inside[:i].count("[") == inside[:i].count("]")
        ]
        role = next(islice(predicate.roles.values(), outside.count(","), None), None)
    return role.type if role else None
