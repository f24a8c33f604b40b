"""What the explorer's page is told, checked against the language."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hitherto
from helpers import ROOT, column, served
from hitherto.handle.base import connection_of


def ask(db, request, **arguments):
    return connection_of(db).explore(request, arguments)


@pytest.fixture
def team(empty):
    empty.run('add Person "Dana" as @dana learned 2020' + (ROOT / "examples/team.hto").read_text())
    return empty


YEARS = st.integers(2000, 2006)
JOBS = st.tuples(
    st.sampled_from("AB"),
    st.sampled_from("XYZ"),
    YEARS,
    st.sampled_from(["", "until 2007", "status planned", "status negated"]),
    YEARS,
)


@given(st.lists(JOBS, max_size=8), YEARS, YEARS)
def test_the_counts_are_those_of_the_language(jobs, true_in, known_in):
    with hitherto.open() as db:
        db.run(
            'fact works_at "{p:Person} works at {e}" one e per p add Person "A" as @a learned 1999'
        )
        for who, firm, start, more, learned in jobs:
            db.run(f'assert works_at("{who}", "{firm}") from {start} {more} learned {learned}-03')
        sliders = {"as_of": f"{true_in}-06-15", "known_at": str(known_in)}
        for pattern, reply in (
            ("works_at(@a)", ask(db, "graph", entities=["a"], **sliders)),
            ("works_at()", ask(db, "counts", **sliders)),
        ):
            standings = Counter(reply["standings"])
            query = f"find {pattern} known-at {known_in}"
            certain = Counter(column(db, f"{query} as-of {true_in}-06-15", "certain"))
            assert (standings["true"], standings["possibly"]) == (certain[True], certain[False])
            assert standings.total() == len(db.query(f"{query} status any"))


def test_a_write_or_an_erasure_shows_at_once(team):
    def texts():
        return {one["text"] for one in ask(team, "graph", entities=["dana"])["statements"]}

    before = texts()
    team.run('assert lives_in("Dana", "Rome") as #new')
    assert texts() - before == {"Dana lives in Rome"}
    assert ask(team, "search", text="rome", most=5)["total"] == 1
    team.run('erase "Rome"')
    assert texts() == before
    assert ask(team, "search", text="rome", most=5)["total"] == 0


def test_a_merge_counts_only_once_it_is_known(team):
    team.run('add Person "D" as @d learned 2020 assert lives_in(@d, "Rome") learned 2021')
    team.run("merge @d into @dana learned 2025")
    for known_at, counts in ("2024", [3, 1]), ("2025", [4]):
        opened = ask(team, "graph", entities=["dana", "d"], known_at=known_at)["opened"]
        assert [one["believed"] for one in opened] == counts


def test_the_released_route_still_gives_its_fields(team):
    reply = connection_of(team).around([], as_of="2023-04-01")
    [opened] = reply["opened"]
    assert {"name": "Dana", "believed": 3, "holding": 1, "shown": 3}.items() <= opened.items()
    assert [(one["text"], one["holds"]) for one in reply["statements"]][:2] == [
        ("Dana works at Acme", "certainly"),
        ("Dana works at Globex", "no"),
    ]
    assert {"valid", "learned", "now", "at", "known"} <= reply.keys()


def test_a_search_that_finds_nothing_offers_the_nearest(team):
    reply = ask(team, "search", text="Glbex", most=5)
    assert reply["found"][0]["name"] == "Globex"
    assert ask(team, "search", text="qqqq", most=5)["found"] == []


@pytest.mark.parametrize(
    "query",
    [
        "find works_at(?p, ?e)",
        "find works_at(?p) as ?s, optional lives_in(?p, ?where) return ?s, ?p.name, ?where.id",
        "find works_at(?p) or lives_in(?p) return text, id order by text limit 2",
        "find works_at(?p) continuous",
        "find works_at(?p, ?e) return ?e.name, collect(?p), count(*)",
        "find works_at(?p) return distinct ?p.name",
        "find works_at(?p) as-of each year 2019..2021",
        *("about @dana", "timeline @dana", "history #globex", "why #globex", "changes", "entities"),
        *('path "Dana" to "Oslo"', "schema", "explain find *", "spaces", "history @dana"),
    ],
)
def test_links_change_no_cell(team, query):
    def bare(cell):
        if isinstance(cell, list):
            return list(map(bare, cell))
        return cell["text"].replace("\0", "") if isinstance(cell, dict) else cell

    reply, rows = ask(team, "query", text=query), team.query(query)
    assert (reply["columns"], reply["notices"]) == (rows.columns, rows.notices)
    assert bare(reply["rows"]) == [list(row.values()) for row in rows.to_dicts()] != []


def test_a_link_is_never_to_a_namesake(team):
    team.run('add Person "Dana" as @globex assert lives_in(@globex, "Rome")')

    def links(query):
        [[cell, *_]] = ask(team, "query", text=query)["rows"]
        return cell["links"] if isinstance(cell, dict) else []

    entity, statement = ({kind: "globex", "space": "default"} for kind in ("entity", "statement"))
    assert links('find lives_in(?p, "Rome") return ?p.name') == [entity]
    assert links('find lives_in(?p, "Rome") return ?p.id') == [entity]
    assert links('find works_at(_, "Globex") return id') == [statement]
    assert links('find lives_in(?p, "Rome") return distinct ?p.id') == [entity, statement]
    assert links('find lives_in(?p, "Rome") return distinct ?p.name') == []


def test_changes_in_knowledge_are_those_of_the_language(team):
    team.run("retract #globex learned 2024-06")
    reply = ask(team, "changes", clock="knowledge", after="2022", through="2024")
    rows = team.query("changes learned-after 2022 known-at 2024")
    found = [(one["kind"], one["id"], one["date"]) for one in reply["changes"]]
    assert sorted(found) == sorted((row.change, row.id, str(row.learned_at)) for row in rows)


def test_a_change_with_an_imprecise_date_is_marked(team):
    reply = ask(team, "changes", clock="world", after="2023-05-10", through="2024", entity="dana")
    assert [(one["kind"], one["date"], one["certain"]) for one in reply["changes"]] == [
        ("happened", "2024-05-02", True),
        ("began", "2023-05", False),
        ("ended", "2023-05", False),
    ]


def test_a_derived_fact_with_values_is_found_again_by_its_pattern(empty):
    empty.run(
        """fact owns "{a:Firm} owns {share:number}% of {b:Firm} as {how:text} by {day:date}"
        rule big "{a:Firm} has {share:number}% {how:text} {day:date}"
            if owns(?a, ?share, _, ?how, ?day)
        add Firm "A" as @"a b"
        assert owns("A", 60.5, "B", "x\\"y", 2020) from 2010
        assert owns("A", 7, "C", "z", 2021-03)"""
    )
    facts = ask(empty, "derived", entities=["a b"])["statements"]
    explained = [ask(empty, "explanation", pattern=fact["pattern"]) for fact in facts]
    assert [one["statement"]["text"] for one in explained] == [fact["text"] for fact in facts]
    assert [(one["spell_count"], len(one["premises"])) for one in explained] == [(1, 1)] * 2


@pytest.mark.parametrize(
    "request_name, arguments",
    [
        ("graph", {"entities": "dana"}),
        ("graph", {"entities": [], "order": "sideways"}),
        ("graph", {"unknown": 1}),
        ("period", {"clause": "as_of", "text": "soonish"}),
        ("query", {"text": 'assert "{A} is"'}),
        ("explanation", {"pattern": "works_at()"}),
        ("explanation", {"pattern": "works_at() return count(*)"}),
        ("explanation", {"pattern": "works_at(); spaces"}),
        ("changes", {"clock": "world", "after": "2020", "through": "2021", "entity": "nobody"}),
        ("nothing", {}),
    ],
)
def test_a_bad_request_is_a_plain_error(team, request_name, arguments):
    with pytest.raises(hitherto.Error):
        ask(team, request_name, **arguments)


def test_it_is_answered_through_another_process(team):
    with served(team) as url, hitherto.connect(url) as remote:
        for request, arguments in {
            "counts": {},
            "statement": {"id": "globex"},
            "graph": {"entities": ["dana"], "as_of": "2024"},
            "search": {"text": "Dana", "most": 3},
            "query": {"text": "find works_at() as-of each year 2020..2022 return period, count(*)"},
            "changes": {"clock": "world", "after": "2000", "through": "2024"},
        }.items():
            sent, own = (
                ask(db, request, **arguments) | {"now": 0, "known": 0} for db in (remote, team)
            )
            assert sent == own


def test_renames_merges_and_an_end_through_a_year_are_dated(team):
    team.run(
        """rename @dana to "Dana Roe" on 2021-06 learned 2024-07
        add Person "D" as @d learned 2020
        merge @d into @dana learned 2024-08 unmerge @d learned 2024-09
        assert lives_in(@dana, "Rome") from 2010 through 2020 learned 2020"""
    )

    def listed(clock, after, through, **more):
        found = ask(team, "changes", clock=clock, after=after, through=through, **more)["changes"]
        return [(one["kind"], one["date"][:10], one["sentence"].replace("\0", "")) for one in found]

    assert listed("world", "2020", "2021", entity="dana") == [
        ("renamed", "2021-06", "Dana became Dana Roe"),
        ("ended", "2021-01-01", "Dana Roe lives in Rome"),
    ]
    assert listed("knowledge", "2024-06", "2024") == [
        ("unmerged", "2024-09-01", "D and Dana Roe are two"),
        ("merged", "2024-08-01", "D and Dana Roe are one"),
        ("renamed", "2024-07-01", "Dana became Dana Roe"),
    ]


@pytest.mark.parametrize(
    "clauses, clocks",
    [
        ("", [{}]),
        ("as-of 2021 known-at 2022", [{"as-of": "2021", "known-at": "2022"}]),
        ("valid-during 2021..2022", [{"as-of": "2021-01-01T00:00:00Z"}]),
        ("as-of each year 2020..2021", [{"as-of": "2020"}, {"as-of": "2021"}]),
    ],
)
def test_each_row_has_the_dates_that_gave_it(team, clauses, clocks):
    assert ask(team, "query", text=f'find works_at(@dana, "Acme") {clauses}')["clocks"] == clocks


def test_namesakes_are_separate_lines_of_a_chart(team):
    team.run('add Person "Dana" as @other assert works_at(@other, "Acme") from 2000')
    query = "find works_at(?who) as-of each year 2021..2022 return period, ?who, count(*)"
    lines = ask(team, "query", text=query)["chart"]["lines"]
    assert {line["name"] for line in lines} == {"Alex", "Dana @dana", "Dana @other"}


def test_a_number_that_a_browser_would_round_is_sent_as_text(empty):
    empty.run('fact has "{a} has {n:number}" assert has("A", 9007199254740993)')
    assert ask(empty, "query", text="find has(_, ?n) return ?n")["rows"] == [["9007199254740993"]]
