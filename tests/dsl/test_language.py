"""The parser and the printer."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hitherto
from helpers import column
from hitherto.dsl.parser import MAX_SCRIPT, expected, parse
from hitherto.dsl.printer import printed
from hitherto.dsl.syntax import CLAUSES, VERBS, keyword_text
from hitherto.handle.base import connection_of
from hitherto.ontology.names import written

SAMPLES = {
    "NAME": ["works_at", "met", "person", "Person", "Ünï"],
    "COLUMN": ["count", "valid_from", "staff", "text", "max"],
    "TEXT": ['"Dana"', "'O\\'Dell'", '"\\u00e9\\n\\""', '"{a} b"', '""'],
    "DATE": ["2019-03", "1990s", "2019-Q2", "-0043-03-15", "2019-03-05T14:30:15.25+02:00"],
    "NUMBER": ["2019", "0.5", "-3", "1e3", "3"],
    "VARIABLE": ["?a", "?b", "?a.name"],
    "PARAMETER": ["$p"],
    "ENTITY_ID": ["@e1", '@"any text"', "@$p"],
    "STATEMENT_ID": ["#s1", '#"S1#6"', "#$p"],
}
CLAUSE_WORDS = {keyword_text(name).split()[0] for names in CLAUSES.values() for name in names}


@st.composite
def statements(draw):
    """A random walk through the grammar, so that no form is left out by oversight."""
    verb = draw(st.sampled_from(sorted(VERBS)))
    text = whole = verb
    for _ in range(draw(st.integers(3, 25))):
        options = sorted(expected(text) - {"$END", ";"} - (VERBS if text != "explain" else set()))
        for option in draw(st.permutations(options))[:6]:
            longer = f"{text} {draw(st.sampled_from(SAMPLES.get(option, [option])))}"
            try:
                parse(longer)
                text = whole = longer
                break
            except hitherto.ParseError as error:
                if "not finished" in str(error):
                    text = longer
                    break
    return whole


@given(statements())
def test_parse_print_parse(text):
    try:
        commands = parse(text)
    except hitherto.ParseError:
        return
    assert parse("\n;".join(map(printed, commands))) == commands


@pytest.mark.parametrize(
    "text",
    [
        "find p(?a) where not (?a = 1 or ?a = 2) and (?a > 3 or not not ?a.id ~ 'x')",
        "find p(?a) where ?a = 1 or (?a = 2 or ?a not in [3, $p])",
        "find p([?a, _], end: null) as ?s, not ?s contains+ #x valid-during ..3 days ago",
        "explain find p(?a) continuous within 7 days return distinct ?a, count(distinct ?a) as n",
        "find (p(?a) anytime) or not q+(?a, _), optional (r(?b) where 1 - (2 - ?b) * - 3 > 0)",
        "find p(?a) as-of each day 2020.. where (?a = 1) = (?a is not T) limit 1 per ?a, year(now)",
        'rule r "{a}" description "d" if (q() valid-during ?a..) together if not(p(?a))',
        'correct event "{a} b" to p(1) until null from always; unalias "a" for @b',
    ],
)
def test_hard_forms_print_back(text):
    assert parse(";".join(map(printed, parse(text)))) == parse(text)


@given(statements())
def test_any_statement_runs_or_is_refused_in_words(fresh_space, text):
    db = fresh_space()
    db.run('assert works_at("Dana", "Acme") as #s1; add Person "Bo" as @e1')
    with suppress(hitherto.Error), connection_of(db).access.dry_running():
        db.run(text, p="2019")


@settings(max_examples=5 * settings().max_examples)
@given(
    st.lists(
        st.one_of(
            st.text(max_size=4), st.sampled_from([*VERBS, *CLAUSE_WORDS, *"()[]\"'\\?$#@,.: "])
        )
    )
)
def test_no_text_crashes_the_parser(pieces):
    with suppress(hitherto.Error):
        parse("".join(pieces))


@given(st.text(st.characters(exclude_categories=["Cs"])))
def test_text_stays_text(fresh_space, text):
    db = fresh_space()
    db.run('fact says "{who} says {what:text}"')
    db.run(f'assert says("literal", {written(text)}); assert says("parameter", $text)', text=text)
    assert column(db, "find says(_, ?what)", "what") == [text, text]


@pytest.mark.parametrize(
    "text",
    [
        "find * where " + "(" * 100_000,
        "find * where " + "not " * 100_000 + "certain",
        "find " + ", ".join(["*"] * 1000),
        " " * (MAX_SCRIPT + 1),
        f'add "{"x" * 501}"',
    ],
    ids=["brackets", "negations", "patterns", "script", "name"],
)
def test_limits(empty, text):
    with pytest.raises(hitherto.LimitError):
        empty.run(text)


def test_an_error_knows_its_place(db):
    with pytest.raises(hitherto.InvalidError) as refusal:
        db.run('-- a comment\r\nassert works_at("Dana", "Acme")\r\n  from 2023-02-30')
    assert refusal.value.place[:3] == (3, 8, 10)


def test_a_query_refuses_writes(db):
    with pytest.raises(hitherto.ReadOnlyError):
        db.query('find *; assert likes("Dana", "tea")')
    assert not db.query("find *")


def test_a_schema_declares_itself(db):
    declarations = column(db, "schema", "declaration")
    with hitherto.open() as other:
        other.run("\n".join(declarations))
        assert column(other, "schema", "declaration") == declarations
