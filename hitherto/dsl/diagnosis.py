"""Saying what is wrong with text that does not parse, and how to mend it."""

from __future__ import annotations

import re

from lark import Token

from hitherto.dsl.foreign import guess_at
from hitherto.dsl.syntax import VERBS
from hitherto.dsl.tree_builder import UnplacedParseError, span_of
from hitherto.errors import listed, quoted, suggestion

_TERMINALS = {
    "NAME": "a name",
    "COLUMN": "a column",
    "TEXT": "text in quotes",
    "DATE": "a period",
    "NUMBER": "a number",
    "VARIABLE": "a ?variable",
    "PARAMETER": "a $parameter",
    "ENTITY_ID": "an @id",
    "STATEMENT_ID": "an #id",
}
_IMPLIED = {"$END", ";", "now", "today", "yesterday", "explain"}
_NEXT_WORD = re.compile(r"[ \t]+(\w+)")
_ENGLISH = {"since": "from", "during": "valid-during", "when": "if"}
"""Words that are often tried, each with what this language says instead."""


def unexpected(
    script: str, last: Token | None, token: Token, acceptable: set[str]
) -> UnplacedParseError:
    """The error for a token that cannot stand here, with a hint at what was meant.

    `last` is the token before it, and `acceptable` is what could have come in its place.
    """
    span, word = span_of(token), token.value.lower()
    if last is not None and f"{last.lower()}-{word}" == "as-of":
        both = span_of(last)[0], span[1]
        return UnplacedParseError(both, "`as of` is one word", "write `as-of`")
    following = _NEXT_WORD.match(script, span[1])
    if following and (joined := f"{word}-{following[1].lower()}") in acceptable:
        both = span[0], following.end()
        return UnplacedParseError(both, f"`{joined}` is one word", f"write `{joined}`")
    message = f"did not expect `{quoted(token.value, 40)[1:-1]}` here"
    if hint := guess_at(script, span[0]):
        return UnplacedParseError(span, message, hint)
    if word == "from" and "where" in acceptable:
        hint = "a pattern names its predicate; for a time, write `valid-during 2020..`"
        return UnplacedParseError(span, message, hint)
    if last is not None and last.type == "NAME" and ":" in acceptable:
        hint = f'write "{last}" for a name, ?{last} for a variable, or `{last}:` for a role'
        return UnplacedParseError(span_of(last), f"`{last}` needs quotes", hint)
    hint = _expectation(acceptable)
    if _ENGLISH.get(word) in acceptable:
        hint = f"did you mean `{_ENGLISH[word]}`?"
    elif word[0].isalpha():
        words = [word for word in acceptable if word.islower()]
        hint = suggestion(word, words, hint) or hint
    return UnplacedParseError(span, message, hint)


def cut_short(last: Token | None, acceptable: set[str]) -> UnplacedParseError:
    """The error for a script that stops in the middle of a statement."""
    end = span_of(last)[1] if last else 0
    hint = _expectation(acceptable)
    return UnplacedParseError((end, end + 1), "the statement is not finished", hint)


def stray(script: str, position: int) -> UnplacedParseError:
    """The error for a character that starts no token, such as a quote that is not closed."""
    character, span = script[position], (position, position + 1)
    if character in "\"'":
        hint = "write a line break as \\n"
        return UnplacedParseError(span, "this quote is not closed on its line", hint)
    hints = {
        **dict.fromkeys("“”\u2018\u2019«»`", 'use straight quotes: "…"'),
        "}": "a label goes in quotes",
        "#": "a comment starts with `--`, and an id follows `#` with no space",
        ".": "a field follows its variable, as in ?p.name; patterns go between commas",
        "%": 'there is no such operator; in a text, write `like "Jo%"`',
        ":": "a time of day follows its date after a `T`: 2024-05-02T14:30",
        "?": "a variable is `?` and a name; `_` matches anything",
    }
    message = f"did not expect {quoted(character)} here"
    return UnplacedParseError(span, message, guess_at(script, position) or hints.get(character))


def _expectation(acceptable: set[str]) -> str:
    """A hint that lists what could come next, or sums it up if the list would be long."""
    options = acceptable - _IMPLIED - VERBS if "find" in acceptable else acceptable - _IMPLIED
    if len(options) > 12:
        return "expected a clause, or another statement"
    named = [_TERMINALS[option] for option in _TERMINALS if option in options]
    named += [f"`{option}`" for option in sorted(options - _TERMINALS.keys())]
    if "find" in acceptable:
        named.append("a statement, which starts with a verb such as `find` or `assert`")
    return f"expected {listed(named, 'or')}"
