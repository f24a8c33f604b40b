"""What SQL, Cypher and SPARQL would have had a user write, each with this language's own form."""

from __future__ import annotations

import re
from functools import cache

_FIND = "did you mean `find`? as in: find works_at(?person, ?employer) where … return …"
_NOT = 'put `not` before a pattern: find works_at(?p, _), not lives_in(?p, "Oslo")'
_LIKE = 'write `like`, as in `?x like "Jo%"`, or `~` for any part of the text'
_JOIN = "patterns join on their variables: find works_at(?p, ?c), lives_in(?p, ?place)"
_OPTIONAL = "write `, optional` before a pattern: find works_at(?p, _), optional lives_in(?p, ?c)"
_SERIES = "write `as-of each year 2010..2020`, or quarter, month, week or day"
_RULE = 'write a rule as: rule controls "{a} controls {b}" if owns(?a, ?s, ?b) where ?s > 50'
_CHAIN = "for one or more steps, write `+`: owns+(?a, ?b)"
_PER = "for each group's first rows, write `order by … limit 1 per ?x`"
_PARTS = "write `year(d)`, `quarter(d)`, `month(d)` or `day(d)`"
_DATE = "write a date as it is: 2019-03, `today` or `3 days ago`"
_CONCAT = "texts cannot be joined: return each as a column"
_WORD = r"[\w?.]+"

_GUESSES = (
    # What comes just before the token that cannot stand; what starts with it; and the hint.
    (r"\b(each|valid-throughout|as-of\s+\S+)", r"\.\.|each|from", _SERIES),
    (r"\beach(\s+\w+){0,2}", r"\w+", _SERIES),
    (r"\beach", r"\w+|\W", _SERIES),
    ("", r"each|every|generate_series", _SERIES),
    (r"\breturn", r"\*", "leave `return` out for every column"),
    (r"\bin", r"\(\s*(find|select)", _JOIN),
    (r"\bin", r"\(", 'a list goes in square brackets: in ["a", "b"]'),
    (r"\bin", r"\d+\S*\.\.", "write `?d >= 2010 and ?d <= 2020`"),
    (r"\brule\s+\w+", r"\(", _RULE),
    ("", r"create\s+(view|rule)|:-", _RULE),
    ("", r"if", "an `if` is a part of its rule: declare the rule again, with all of them"),
    ("", r"drop\s+rule", "a rule cannot be dropped; declaring it again replaces it"),
    (r"\bfind\s+distinct", r"\w+|\W", "write `return distinct`"),
    (r"\b(select|find)\s+top", r"\d+", "write `limit`, after the other clauses"),
    (r"\bexplain", r"analy[sz]e", "write `explain` alone"),
    (r"\blimit\s+\d+", r"by", _PER),
    (r"\+\([^()]*\)", r"as", "a chain is no one statement; `path … through` lists the steps"),
    (r"[(,]\s*\?\w+", r":", "test a type with `where ?p is Person`"),
    (r"\bas", r"\?\w+", "a column's name has no `?`"),
    (r"\b(asc|desc)\s*\([^()]*", r"\w+|\W", "write `order by ?x desc`"),
    (r"\bnow", r"\(", "write `now`"),
    (r"\b(date|timestamp|interval)", r"['\"]", _DATE),
    (r"\bcase", r"\w+|\W", "there is no `case`: return a condition as a column, or use `coalesce`"),
    (
        rf"\bcast\s*\(\s*{_WORD}",
        r"as",
        "there is no `cast`: a role's type is declared in its label",
    ),
    (r"\bextract\s*\(\s*\w+", r"from", _PARTS),
    ("", r"\.(year|quarter|month|day)", _PARTS),
    (rf"\b(return|by)\s+([^()]*,\s*)?{_WORD}", r"\?\w+", "put a comma between columns"),
    (rf"\breturn\s+([^()]*,\s*)?{_WORD}", r"\|\|", _CONCAT),
    (r"\)", r"and", "put a comma between patterns"),
    (
        r"\boptional\b[^,]*(,[^,]*\))?",
        r"or",
        "put both sides in parentheses: optional (a(?x) or b(?x))",
    ),
    (r"(\bfind|,)\s+\?\w+", r"\w+", "write a pattern, such as works_at(?person, ?employer)"),
    ("", r"(left|outer)\s+(outer\s+)?join|optional\s+match|optional\s*\{", _OPTIONAL),
    (r"\boptional", r"\{", _OPTIONAL),
    ("", r"((inner|cross|natural)\s+)?join|<?-\[|->", _JOIN),
    ("", r"with\s+recursive", f"{_CHAIN}; or declare a `rule`"),
    ("", r"match|select|ask|construct|prefix", _FIND),
    ("", r"(show|describe|list)\s+(tables|labels|schema|predicates)|\\d", "write `schema`"),
    ("", r"describe", 'write `about "name"`, or `schema`'),
    (
        "",
        r"group\s+by",
        "leave it out: in `return`, the columns beside an aggregate are the groups",
    ),
    ("", r"partition\s+by|over\s*\(", _PER),
    (r"(\bnot)?", r"between", "write `?x >= 1 and ?x <= 9`; for a time, `valid-during 2020..2022`"),
    ("", r"(filter\s+)?not\s+exists|minus|except", _NOT),
    (r"\bnot(\s+exists\s*\(?)?", r"exists|\{|select|find", _NOT),
    ("", r"exists", "add the pattern after a comma, and write `return distinct`"),
    (r"\)", r"optional|not", "put a comma before it"),
    ("", r"union", "write `or` between patterns: find senator(?p) or deputy(?p)"),
    ("", r"filter", "write `where`"),
    ("", r"sort|ordered", "did you mean `order by`?"),
    ("", r"nulls\s+(first|last)", "nulls always come last"),
    ("", r"skip", "write `offset`"),
    ("", r"top|fetch\s+first", "write `limit`, after the other clauses"),
    ("", r"ilike|starts\s+with|ends\s+with|contains|regexp?", _LIKE),
    ("=", r"~", _LIKE),
    ("", r"bind|with|unwind", "name an expression in `return`, with `as`; or declare a `rule`"),
    ("", r"for\s+system_time", "write `known-at` for what was known, or `as-of` for what was true"),
    ("", r"insert|create", "did you mean `assert`?"),
    ("", r"update|set", "did you mean `correct`?"),
    ("", r"delete", "did you mean `retract`?"),
    ("", r"//|/\*", "a comment starts with `--`"),
    ("/", r"[/*]", "a comment starts with `--`"),
    ("<", r">", "write `!=`"),
    ("=", r"=", "write `=`"),
    ("", r"!\s*bound", "write `?x = null`"),
    ("", r"!", "write `not`"),
    ("", r"&&?", "write `and`"),
    ("", r"\|\|?", "write `or`"),
    ("", r"\*\s*\d*\.\.|\*\s*\(|\{\d*,\d*\}", _CHAIN),
    (r"[\w)]", r"-\d+", "to subtract, put spaces round `-`"),
    ("", r"\{", "a label goes in quotes, and a group of patterns in parentheses"),
)
_LOOK_BACK = 200

FUNCTIONS = {
    **dict.fromkeys(("tolower", "lcase"), "write `lower`"),
    **dict.fromkeys(("toupper", "ucase"), "write `upper`"),
    **dict.fromkeys(("len", "size", "strlen", "char_length"), "write `length`"),
    **dict.fromkeys(("ifnull", "nvl", "isnull"), "write `coalesce`, or test with `= null`"),
    **dict.fromkeys(("array_agg", "group_concat", "string_agg", "list"), "write `collect`"),
    **dict.fromkeys(("datediff", "date_diff", "age"), "write `days(a, b)` or `years(a, b)`"),
    **dict.fromkeys(("extract", "date_part", "date_trunc", "strftime"), _PARTS),
    **dict.fromkeys(("date", "datetime", "to_date", "getdate"), _DATE),
    **dict.fromkeys(("regex", "contains", "strstarts", "strends", "startswith"), _LIKE),
    **dict.fromkeys(("row_number", "rank", "first"), _PER),
    **dict.fromkeys(("labels", "type"), "write `?x.type`, or test with `?x is Company`"),
    **dict.fromkeys(("mean", "average"), "write `avg`"),
    **dict.fromkeys(("asc", "desc"), "write `order by ?x desc`"),
    "bound": "write `?x != null`",
    "concat": _CONCAT,
    "exists": "add the pattern after a comma; put `not` before it for the opposite",
    "id": "write `?x.id`",
}
"""By another language's name for a function, the hint."""
COLUMNS = {
    **dict.fromkeys(("current_date", "current_timestamp", "sysdate"), "write `today` or `now`"),
    **dict.fromkeys(("year", "quarter", "month", "day"), f"{_PARTS}; a series has `period`"),
}
"""By a bare name that is no column here, the hint."""


def guess_at(script: str, position: int) -> str | None:
    """The hint for a form that is not this language's, if the text that cannot stand is in one."""
    before = script[max(0, position - _LOOK_BACK) : position].rstrip()
    for opening, form, hint in _compiled():
        if form.match(script, position) and opening.search(before):
            return hint
    return None


@cache
def _compiled() -> list[tuple[re.Pattern[str], re.Pattern[str], str]]:
    return [
        (
            re.compile(rf"(?i)(?:{opening})\Z"),
            re.compile(rf"(?i)(?:{form})(?:(?<!\w)|(?!\w))"),
            hint,
        )
        for opening, form, hint in _GUESSES
    ]
