"""What SQL, Cypher and SPARQL would have had a user write, each with this language's own form."""

from __future__ import annotations

import re

_FIND = "did you mean `find`? as in: find works_at(?person, ?employer) where … return …"
_NOT = 'put `not` before a pattern: find works_at(?p, _), not lives_in(?p, "Oslo")'
_LIKE = 'write `like`, as in `?x like "Jo%"`, or `~` for any part of the text'
_JOIN = "patterns join on their variables: find works_at(?p, ?c), lives_in(?p, ?place)"
_OPTIONAL = "write `, optional` before a pattern: find works_at(?p, _), optional lives_in(?p, ?c)"

_FORMS = {
    r"(left|outer)\s+(outer\s+)?join|optional\s+match|optional\s*\{": _OPTIONAL,
    r"((inner|cross|natural)\s+)?join": _JOIN,
    r"with\s+recursive": "write a chain, such as owns+(?a, ?b); or declare a `rule`",
    r"match|select|ask|construct|prefix": _FIND,
    r"(show|describe|list)\s+(tables|labels|schema|predicates)|\\d": "write `schema`",
    r"describe": 'write `about "name"`, or `schema`',
    r"group\s+by": "leave it out: the columns of `return` that are not aggregates are the groups",
    r"partition\s+by|over\s*\(": "for each group's first rows, write `order by … limit 1 per ?x`",
    r"(not\s+)?between": "write `?x >= 1 and ?x <= 9`; for a time, `valid-during 2020..2022`",
    r"(filter\s+)?not\s+exists|minus|except": _NOT,
    r"exists": "add the pattern after a comma, and write `return distinct`",
    r"union(\s+all)?": "write `or` between patterns: find senator(?p) or deputy(?p)",
    r"filter": "write `where`",
    r"(sort|ordered)(\s+by)?": "did you mean `order by`?",
    r"skip": "write `offset`",
    r"top|fetch\s+first": "write `limit`, after the other clauses",
    r"ilike|starts\s+with|ends\s+with|contains|regexp?|=~": _LIKE,
    r"bind|with|unwind": "name an expression in `return`, with `as`; or declare a `rule`",
    r"for\s+system_time": "write `known-at` for what was known, and `as-of` for what was true",
    r"insert|create": "did you mean `assert`?",
    r"update|set": "did you mean `correct`?",
    r"delete": "did you mean `retract`?",
    r"//|/\*": "a comment starts with `--`",
    r"<>": "write `!=`",
    r"==": "write `=`",
    r"&&": "write `and`",
    r"\|\|": "write `or`",
    r"<?-\[|-->|->": f"a relation is a pattern; {_JOIN}",
    r"\*\s*\d*\.\.|\*\s*\(": "for one or more steps, write `+`: owns+(?a, ?b)",
    r"\{": "a label goes in quotes, and a group of patterns in parentheses",
}
_GUESSES = [
    (re.compile(rf"(?:{form})(?:(?<!\w)|(?!\w))", re.IGNORECASE), hint)
    for form, hint in _FORMS.items()
]

FUNCTIONS = {
    **dict.fromkeys(("tolower", "lcase"), "write `lower`"),
    **dict.fromkeys(("toupper", "ucase"), "write `upper`"),
    **dict.fromkeys(("len", "size", "strlen", "char_length"), "write `length`"),
    **dict.fromkeys(("ifnull", "nvl", "isnull"), "write `coalesce`, or test with `= null`"),
    **dict.fromkeys(("array_agg", "group_concat", "string_agg", "list"), "write `collect`"),
    **dict.fromkeys(
        ("datediff", "date_diff", "age", "julianday"), "write `days(a, b)` or `years(a, b)`"
    ),
    **dict.fromkeys(
        ("extract", "date_part", "date_trunc", "strftime"),
        "write `year`, `quarter`, `month` or `day`",
    ),
    **dict.fromkeys(("date", "datetime", "to_date"), "write a date as it is, such as 2019-03"),
    **dict.fromkeys(("regex", "contains", "strstarts", "strends", "startswith"), _LIKE),
    **dict.fromkeys(("row_number", "rank", "first"), "write `order by … limit 1 per ?x`"),
    **dict.fromkeys(("labels", "type"), "write `?x.type`, or test with `?x is Company`"),
    **dict.fromkeys(("mean", "average"), "write `avg`"),
    "bound": "write `?x != null`",
    "exists": "add the pattern after a comma; put `not` before it for the opposite",
    "id": "write `?x.id`",
}
"""By another language's name for a function, the hint."""


def guess_at(script: str, position: int) -> str | None:
    """The hint for another language's form that starts at a position, if one does."""
    return next((hint for form, hint in _GUESSES if form.match(script, position)), None)
