"""Completion. The parser says what may come next; the store gives the names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from hitherto.cli.output import Format
from hitherto.cli.repl.help import TOPICS
from hitherto.cli.repl.highlighting import TOKEN
from hitherto.cli.repl.shell import DIRECTIVES, PINS, Shell
from hitherto.dsl.parser import expected
from hitherto.dsl.syntax import CLAUSES, VERBS, keyword_text
from hitherto.graph.query_tree import ENTITY_FIELDS, STATEMENT_FIELDS
from hitherto.handle.base import connection_of
from hitherto.ontology.claims.content import STATUSES
from hitherto.ontology.names import written
from hitherto.ontology.schema.declarations import Ontology, Predicate
from hitherto.results.rows import printable

Option = tuple[str, str]
"""What to insert, and a note beside it."""

_MOST = 100
_CLAUSE_WORDS = {keyword_text(name).split()[0] for names in CLAUSES.values() for name in names}
_AFTER: dict[str, Iterable[str]] = {"help": TOPICS, "format": Format, "pin": PINS, "unpin": PINS}


class Completions(Completer):
    """Completes keywords, predicates, roles, variables and entities' names at the prompt."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        """Yield completions of the token before the cursor. A comment, number or id has none."""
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

    def _entities(self, typed: str, words: list[str], ontology: Ontology) -> Iterable[Option]:
        """The quoted names that complete the text, among entities that fit the cursor's role."""
        found = connection_of(self._shell.db).names(typed, _role_type(words, ontology))
        return dict.fromkeys((written(match.name), match.type or "") for match in found)


def _variables(typed: str, words: list[str]) -> Iterator[Option]:
    """The variables used so far; or, after a dot, the fields of that statement or entity."""
    variable, dot, _ = typed.partition(".")
    if not dot:
        yield from ((w, "") for w in dict.fromkeys(words) if w[0] == "?" and "." not in w)
    else:
        statement = ("as", variable) in zip(map(str.lower, words), words[1:], strict=False)
        for field in STATEMENT_FIELDS if statement else ENTITY_FIELDS:
            yield f"{variable}.{field}", ""


def _words(before: str, words: list[str], ontology: Ontology) -> Iterator[Option]:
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
    if previous == "status":
        yield from ((status, "") for status in (*STATUSES, "any"))
    elif previous in ("add", "is", "entity"):
        yield from ((type, "type") for type in sorted(ontology.parents))
    elif "NAME" in allowed and previous not in ("fact", "event", "as", "one", "per", "only"):
        for name, predicate in sorted(ontology.predicates.items()):
            yield f"{name}(", predicate.declared.label or ""
    if "COLUMN" in allowed:
        yield from ((name, "column") for name in STATEMENT_FIELDS)
    verb = next((word.lower() for word in reversed(words) if word.lower() in CLAUSES), None)
    clauses = {keyword_text(name).split()[0] for name in CLAUSES.get(verb or "", ())}
    whole = bool(words) and "$END" in allowed and previous != ";"
    unfit = {*VERBS, *(_CLAUSE_WORDS - clauses), *map(str.lower, words)} if whole else set()
    yield from ((word, "") for word in sorted(allowed - unfit) if word.islower())
    yield from ((word, "") for word in DIRECTIVES if not words)


def _open_call(words: list[str], ontology: Ontology) -> tuple[Predicate, list[str]] | None:
    """The predicate whose brackets the cursor is in, and what stands in them so far."""
    for position in reversed(range(1, len(words))):
        if words[position] in ("(", ")"):
            predicate = ontology.predicates.get(words[position - 1])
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
