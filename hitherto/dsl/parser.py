"""Text to syntax tree, by Lark's LALR parser."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken
from lark.parsers.lalr_interactive_parser import InteractiveParser

from hitherto.dsl import diagnosis
from hitherto.dsl.syntax import Command, place
from hitherto.dsl.tree_builder import UnplacedParseError, build, span_of
from hitherto.errors import Error, LimitError, ParseError
from hitherto.ontology.names import checked_text

MAX_SCRIPT = 20_000_000
_MAX_NESTING = 50
_SHORT = 2000
_GAP = r"(?:\s|--[^\r\n]*+)*+"
_BRACKET = re.compile(rf"{_GAP}\(")
_WORD = r"[^\W\d][\w-]*+"
_GROUP = re.compile(
    rf"""{_GAP} \( {_GAP} (?: \Z | [(*] | {_WORD} {_GAP} (?: [(+] | \Z )
    | (?i: not | optional ) \b {_GAP} [^:]
    | (?: [?$]\w++ | _ | \#(?: "[^"]*+" | [^\s,)] )++ ) {_GAP} [a-zA-Z] )""",
    re.VERBOSE,
)
"""Parentheses that open with a pattern, and not with the arguments of one."""
_BEFORE_A_SPACED_CALL = (
    *("NOT", "OPTIONAL", "RULE", "ENTITIES", "SOURCE", "ANYTIME"),
    *("DROP", "ADOPT", "RETYPE", "LABELS"),
)
"""The keywords that name a predicate even where a space comes before the bracket."""


class Incomplete(ParseError):
    """The text stops in the middle of a statement."""


def parse(script: str) -> tuple[Command, ...]:
    """Parse a script into its commands. Short scripts are cached, so their trees are shared."""
    checked_text(script, "the script", MAX_SCRIPT)
    return _parse_cached(script) if len(script) <= _SHORT else _parse(script)


def expected(script: str) -> set[str]:
    """What may follow a script's text; or nothing, if the text is already wrong.

    Keywords and marks are given as they are spelt, and other terminals by their names.
    """
    parser = _lark().parse_interactive(script)
    try:
        for token in _tokens(script, parser):
            parser.feed_token(token)
    except (UnexpectedToken, UnexpectedCharacters, Error):
        return set()
    return _acceptable(parser)


@cache
def keywords() -> dict[str, str]:
    """The spelling of each terminal that has just one, by its name."""
    return {t.name: t.pattern.value for t in _lark().terminals if t.pattern.type == "str"}


def _parse(script: str) -> tuple[Command, ...]:
    """Parse with no cache. Any failure becomes an error with its place and a hint."""
    parser = _lark().parse_interactive(script)
    last = None
    try:
        for token in _tokens(script, parser):
            try:
                parser.feed_token(token)
            except UnexpectedToken:
                raise diagnosis.unexpected(script, last, token, _acceptable(parser)) from None
            last = token
        try:
            return tuple(parser.feed_eof(last))
        except UnexpectedToken:
            unplaced = diagnosis.cut_short(last, _acceptable(parser))
            raise _placed(script, unplaced, Incomplete) from None
    except UnexpectedCharacters as error:
        raise _placed(script, diagnosis.stray(script, error.pos_in_stream or 0)) from None
    except UnplacedParseError as unplaced:
        raise _placed(script, unplaced) from None


_parse_cached = lru_cache(maxsize=512)(_parse)


def _tokens(script: str, parser: InteractiveParser) -> Iterator[Token]:
    """The script's tokens.

    No keyword is reserved, so a word is retyped as a name or a column where it stands for one.
    Nesting deeper than `_MAX_NESTING` is refused.
    """
    depth = [0]  # for each open bracket, how many `not`s are waiting inside it
    for token in parser.lexer_thread.lex(parser.parser_state):
        if token.value[0].isalpha() or token.value[0] == "_":
            choices = parser.choices()
            if "NAME" in choices and (token.type not in choices or _is_a_name(script, token)):
                token.type = "NAME"
            elif "COLUMN" in choices and token.type not in choices:
                token.type = "COLUMN"
        if token.type == "LPAR":
            depth.append(0)
        elif token.type == "RPAR" and len(depth) > 1:
            depth.pop()
        depth[-1] = depth[-1] + 1 if token.type == "NOT" else 0
        if token.type in ("LPAR", "NOT") and len(depth) + sum(depth) > _MAX_NESTING:
            message = f"this is nested more than {_MAX_NESTING} deep"
            raise _placed(script, UnplacedParseError(span_of(token), message), LimitError)
        yield token


def _is_a_name(script: str, word: Token) -> bool:
    """Whether a keyword stands for a predicate or a role, where it could be either."""
    end = word.end_pos or 0
    if word.type in ("NOT", "OPTIONAL") and _GROUP.match(script, end):
        return False
    may_be_spaced = word.type in _BEFORE_A_SPACED_CALL
    return script.startswith(("(", ":", "+"), end) or (
        may_be_spaced and _BRACKET.match(script, end) is not None
    )


def _acceptable(parser: InteractiveParser) -> set[str]:
    return {keywords().get(name, name) for name in parser.accepts()}


def _placed(script: str, unplaced: UnplacedParseError, kind: type[Error] = ParseError) -> Error:
    """An error of this kind, with the line and the column that its span has in the script."""
    error = kind(unplaced.message, unplaced.hint)
    error.place = place(script, unplaced.span)
    return error


class _Builder:
    """Builds the syntax tree while parsing: Lark calls it as it reduces each rule."""

    def __default__(self, rule: str, parts: list[Any], _meta: object) -> Any:
        return Tree(rule, parts) if rule.startswith("_") else build(str(rule), parts)


@cache
def _lark() -> Lark:
    """The parser for `grammar.lark`.

    Lark's tables take a third of a command's start, so they are kept beside the bytecode.
    """
    grammar = Path(__file__).with_name("grammar.lark")
    tables = grammar.with_name("__pycache__") / f"grammar.{sys.implementation.cache_tag}.lark"
    with suppress(OSError):
        tables.parent.mkdir(exist_ok=True)
    builder: Any = _Builder()
    return Lark(
        grammar.read_text(encoding="utf-8"),
        cache=str(tables),
        parser="lalr",
        lexer="basic",
        transformer=builder,
        keep_all_tokens=True,
        maybe_placeholders=False,
    )
