"""Turns each rule that the parser reduces into a node of the syntax tree."""

from __future__ import annotations

import json
import re
from typing import Any

from lark import Token

from hitherto.dsl.syntax import CLAUSES, GROUP_CLAUSES, Command, Node, Span, keyword_text
from hitherto.errors import ParseError, listed

_VERBATIM = ("NAME", "COLUMN", "NUMBER", "DATE")
_PREFIX = re.compile(r"(?:[\w-]+:)?")
_LEAVES = {
    *("name", "column", "text", "number", "variable", "parameter", "entity_id", "statement_id"),
    *("date", "unit", "link_kind", "operator", "boolean", "direction", "kind", "null", "always"),
    *("unknown", "distinct", "anything", "star", "plus", "adding", "multiplying"),
}
_QUOTES = re.compile(r"""\\.|\"""")
_INSTEAD = {
    ("end", "until"): "write `on`",
    ("end", "through"): "write `on`, or use `correct … through`",
}


class UnplacedParseError(ParseError):
    """A parse error that knows its span, but not yet its script."""

    def __init__(self, span: Span, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint)
        self.span = span


def build(rule: str, parts: list[Any]) -> Any:
    """The node, command or list of them for a rule that the parser has reduced.

    `parts` are the rule's tokens, keywords included, and what has been built from the rest.
    """
    if rule in _LEAVES:
        return _leaf(rule, parts[0])
    built = [part for part in parts if not isinstance(part, Token)]
    if rule in ("start", "writing", "reading", "deriving"):
        return built
    if rule == "rule":
        name, label, given = built
        derivations = [node for node in given if node.kind == "if"]
        clauses = [node for node in given if node.kind != "if"]
        return _command(rule, span_of(parts[0]), [name, label, *derivations], clauses)
    if rule in CLAUSES:
        return _command(rule, span_of(parts[0]), built[:-1], built[-1])
    if rule == "explain":
        [read] = built
        return Command(read.verb, read.operands, read.clauses, True, read.span)
    if rule == "bracketed":
        return built[0]
    if rule in ("group", "if"):
        _by_name([node for node in built if node.kind in GROUP_CLAUSES])
    return Node(rule, "", tuple(built), (span_of(parts[0])[0], span_of(parts[-1])[1]))


def span_of(part: Token | Node) -> Span:
    """The offsets in the script at which a token or a node starts and ends."""
    return part.span if isinstance(part, Node) else (part.start_pos or 0, part.end_pos or 0)


def _leaf(kind: str, token: Token) -> Node:
    text = token.value
    if token.type in ("ENTITY_ID", "STATEMENT_ID"):
        return _id(kind, token)
    if token.type in ("VARIABLE", "PARAMETER"):
        text = text[1:]
    elif token.type not in _VERBATIM and token.type != "TEXT":
        text = text.lower()
    return Node(kind, _unquoted(text, token) if text[0] in "\"'" else text, (), span_of(token))


def _id(kind: str, token: Token) -> Node:
    """The node for an `@id` or an `#id`.

    Where a parameter gives the id, that is the node's child, and its text is any prefix.
    """
    prefix = "".join(_PREFIX.findall(token.value[1:])[:1])
    rest, span = token.value[1 + len(prefix) :], span_of(token)
    if rest[0] == "$":
        return Node(kind, prefix, (Node("parameter", rest[1:], (), span),), span)
    return Node(kind, prefix + (_unquoted(rest, token) if rest[0] in "\"'" else rest), (), span)


def _unquoted(literal: str, token: Token) -> str:
    """The text of a literal in quotes, with its escapes resolved as in JSON."""
    inside = literal[1:-1]
    if "\\" not in inside:
        return inside
    as_json = _QUOTES.sub(lambda found: {'"': '\\"', "\\'": "'"}.get(found[0], found[0]), inside)
    try:
        return str(json.loads(f'"{as_json}"', strict=False))
    except json.JSONDecodeError:
        hint = r"the escapes are JSON's, so a backslash is written \\"
        raise UnplacedParseError(span_of(token), "this text has a bad escape", hint) from None


def _command(verb: str, span: Span, operands: list[Node], given: list[Node]) -> Command:
    """Build a command. A clause that its verb does not take, or that comes twice, is refused."""
    for clause in given:
        name = keyword_text(clause.kind)
        if clause.kind not in CLAUSES[verb]:
            takes = f"it takes {listed(f'`{keyword_text(kind)}`' for kind in CLAUSES[verb])}"
            hint = _INSTEAD.get((verb, clause.kind), takes)
            message = f"`{name}` does not go with `{keyword_text(verb)}`"
            raise UnplacedParseError(clause.span, message, hint)
    end = max(node.span[1] for node in (*operands, *given)) if operands or given else span[1]
    return Command(verb, tuple(operands), _by_name(given), False, (span[0], end))


def _by_name(given: list[Node]) -> dict[str, Node]:
    """Some clauses by name. One that comes twice is refused."""
    clauses: dict[str, Node] = {}
    for clause in given:
        if clause.kind in clauses:
            message = f"`{keyword_text(clause.kind)}` is given twice"
            raise UnplacedParseError(clause.span, message, "each clause may come once")
        clauses[clause.kind] = clause
    return clauses
