"""Snapshots: editions of feeds, in any order, against a plain model of what each one lists."""

import tarfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hitherto
from helpers import ROOT, column, table

DAYS = ["2024-01-01", "2024-01-02", "2024-02-10", "2024-03", "2024-05-05T12:00", "2024-06-01"]
SCRIPT = """
add Person $name as @staff:$key
assert works_at(@staff:$key, $employer) {}
assert likes(@staff:$key, $thing) from $since
"""
ROW = st.fixed_dictionaries(
    {
        "name": st.sampled_from(["Holt", "Verin", "Quill"]),
        "employer": st.sampled_from(["Acme", "Globex"]),
        "thing": st.sampled_from(["tea", "gin", None]),
        "since": st.sampled_from([None, "2020", "2024", "2024-02-01", "2024-05-20"]),
    }
)
ROWS = st.dictionaries(st.sampled_from("abc"), ROW)
LOADS = st.lists(
    st.tuples(st.sampled_from([None, "eu"]), st.sampled_from(DAYS), ROWS), min_size=1, max_size=9
)
LIKES = "find likes(?p) as-of $day return ?p, certain"


def load(db, feed, day, rows, ids=False, own_keys=True):
    """With `own_keys`, each feed has entities of its own."""
    prefix = (feed or "") if own_keys else ""
    rows = [{"key": prefix + key, **row} for key, row in rows.items()]
    script = SCRIPT.format("as #job:$key" if ids else "")
    return db.import_table(rows, script=script, snapshot=day, source=feed, force=True)


def listed(db, feed, day):
    """What holds on a day by one feed's word, and whether for certain."""
    rows = db.query("find * as-of $day return text, certain, sources", day=day)
    return sorted((r.text, r.certain) for r in rows if ("eu" in r.sources) == bool(feed))


def expected(rows):
    texts = [f"{r['name']} works at {r['employer']}" for r in rows.values()]
    texts += [f"{r['name']} likes {r['thing']}" for r in rows.values() if r["thing"]]
    return sorted((text, True) for text in texts)


def snapshot(db, day, names, **options):
    rows = [{"person": name, "thing": "tea"} for name in names]
    return db.import_table(rows, predicate="likes", snapshot=day, **options)


def members(db, day):
    return "".join(sorted(p if certain else p.lower() for p, certain in table(db, LIKES, day=day)))


def claims(db):
    return db.cypher("MATCH (c:Claim) RETURN count(*)")[0][0]


def from_file(db, file, day, names, **options):
    file.write_text("person,thing\n" + "".join(f"{name},tea\n" for name in names))
    return db.import_table(file, predicate="likes", snapshot=day, force=True, **options)


@settings(max_examples=2 * settings().max_examples)
@given(LOADS, st.booleans())
def test_each_edition_is_what_holds_on_its_date(fresh_space, loads, ids):
    db, model = fresh_space(), {}
    for feed, day, rows in loads:
        load(db, feed, day, rows, ids)
        model[feed, day] = rows
        for (feed, day), rows in model.items():
            assert listed(db, feed, day) == expected(rows)


@given(LOADS)
def test_feeds_that_list_the_same_facts_end_only_their_own(fresh_space, loads):
    db, model = fresh_space(), {}
    for feed, day, rows in loads:
        model[feed, day] = {key: row | {"name": key} for key, row in rows.items()}
        load(db, feed, day, model[feed, day], own_keys=False)
    for (feed, day), rows in model.items():
        assert listed(db, feed, day) == expected(rows)


@given(LOADS, st.booleans())
def test_the_order_of_loading_makes_no_difference(fresh_space, loads, ids):
    shuffled, straight = fresh_space(), fresh_space()
    editions = {(day, feed or ""): rows for feed, day, rows in loads}
    for db, order in ((shuffled, editions), (straight, sorted(editions))):
        for day, feed in order:
            load(db, feed or None, day, editions[day, feed], ids)
    queries = ["changes", *(f"find * as-of 2024-04 known-at {day}" for day in DAYS)]
    queries += [f"history @staff:{feed}{key}" for feed in ("", "eu") for key in "abc"]
    for query in queries:
        assert table(shuffled, query) == table(straight, query)


@given(
    st.lists(
        st.tuples(st.sampled_from(DAYS), st.none() | st.sets(st.sampled_from("ABC"))),
        max_size=9,
    )
)
def test_an_edition_that_is_retracted_leaves_the_others_whole(fresh_space, tmp_path_factory, steps):
    db, model, folder = fresh_space(), {}, tmp_path_factory.mktemp("editions")
    for number, (day, names) in enumerate(steps):
        if names is not None:
            from_file(db, folder / f"{number}.csv", day, names)
            model[day] = f"{number}.csv", "".join(sorted(names))
        elif day in model:
            db.run("retract source $name", name=model.pop(day)[0])
        assert {day: members(db, day) for day in model} == {d: m[1] for d, m in model.items()}


def test_a_store_of_editions_is_sound_and_can_be_copied(path):
    with hitherto.open(path) as db:
        db.run('fact likes "{person} likes {thing}"')
        for day, names in zip(DAYS[::-1] + DAYS[:2], ["AB", "BC", "A", "C"] * 2, strict=True):
            snapshot(db, day, names, force=True)
        assert db.check() == []
        db.export(file := path.with_suffix(".jsonl"))
        changes = table(db, "changes")
    with hitherto.open() as copy:
        copy.import_claims(file)
        assert table(copy, "changes") == changes


def test_absence_bounds_a_start_and_an_end(db):
    db.run('assert likes("O", "tea") from 2000')
    snapshot(db, "2020", "ABC")
    assert snapshot(db, "2022", "ABD").ended == 1
    assert [members(db, year) for year in (2020, 2021, 2022)] == ["ABCO", "ABOcd", "ABDO"]
    assert table(db, 'find likes(?p) where ?p in ["C", "D"] return ?p, valid_from, valid_to') == [
        ("C", None, "2021-01-01..2022"),
        ("D", "2021-01-01..2022", None),
    ]


def test_a_row_that_returns_has_two_spells(db):
    for day, names in enumerate(["AB", "B", "AB"], 1):
        snapshot(db, f"2024-01-0{day}", names)
    assert table(db, 'find likes("A") continuous return valid_from, valid_to') == [
        (None, "2024-01-02"),
        ("2024-01-03", None),
    ]
    [*_, last] = column(db, 'find likes("A")', "id")
    assert table(db, "why #$id return claim, text, skipped", id=last) == [
        ("absent", "(not in the edition of 2024-01-02)", None),
        ("assert", "A likes tea (in the edition of 2024-01-03)", None),
    ]


def test_ending_most_of_a_feed_takes_force(db):
    db.import_table([{"person": f"p{n}", "thing": "gin"} for n in range(9)], predicate="likes")
    snapshot(db, "now", "ABC")
    with pytest.raises(hitherto.FileError, match="3 of the 3.*--force.*--source"):
        snapshot(db, "now", "X")
    assert snapshot(db, "now", "X", force=True).ended == 3


def test_an_edition_issued_again_retracts_what_it_drops(db):
    snapshot(db, "2024", "ABC")
    report = snapshot(db, "2024", "AB")
    assert (report.retracted, report.ended, report.repeated) == (1, 0, 2)
    assert column(db, "find likes(?p)", "p") == ["A", "B"]


def test_a_predicate_has_one_feed_whatever_its_files_are_called(db, tmp_path):
    from_file(db, tmp_path / "a.csv", "2023", "AB")
    from_file(db, tmp_path / "b.csv", "2024", "B")
    report = from_file(db, tmp_path / "b.csv", "2025", "C", source="other")
    assert members(db, 2025) == "BC"
    assert report.notices == ["this starts a new feed, which ends nothing of the one with no name"]


@pytest.mark.embedded
def test_an_unchanged_row_adds_nothing_to_the_ledger(db):
    script = """add Person $name as @p:$name; alias $short for @p:$name
        assert likes(@p:$name, "tea") from 2001; assert met(@p:$name) on 2002"""
    rows = [{"name": f"Name {n}", "short": f"N{n}"} for n in range(20)]
    db.import_table(rows, script=script, snapshot="2024-01")
    before = claims(db)
    for month in ("02", "03", "03", "01"):
        assert db.import_table(rows, script=script, snapshot=f"2024-{month}").repeated == 40
    assert claims(db) == before + 2  # one for each new edition


def test_a_column_gives_the_start_unless_an_edition_rules_it_out(db):
    def edition(day, **starts):
        rows = [{"person": p, "thing": "tea", "added": added} for p, added in starts.items()]
        return db.import_table(rows, predicate="likes", valid_from="added", snapshot=day)

    edition("2024-01-01", A="1999", B=None)
    report = edition("2024-03-01", A="1998", B="2005", C="2024-02-12", D="2020", E="2024-04")
    assert (report.new, report.corrected) == (3, 2)
    assert "rule out the start of 2 rows (rows 4 and 5)" in report.notices[0]
    assert dict(table(db, "find likes(?p) return ?p, valid_from")) == {
        "A": "1998",
        "B": "2005",
        "C": "2024-02-12",
        "D": "2024-01-02..2024-03-01",
        "E": "2024-01-02..2024-03-01",
    }


def test_a_changed_value_is_a_new_fact_even_under_one_id(db):
    for month, thing in enumerate(["tea", "gin", "tea"], 1):
        rows = [{"id": "7", "person": "A", "thing": thing}]
        db.import_table(rows, predicate="likes", id="id", snapshot=f"2024-0{month}")
    assert table(db, "find likes() return id, text, valid_to") == [
        ("7", "A likes tea", "2024-02"),
        ("7~2", "A likes gin", "2024-03"),
        ("7~3", "A likes tea", None),
    ]


def test_a_rule_joins_a_feed_to_other_facts(db):
    rows = [{"person": "A", "employer": "Acme"}]
    db.run('assert works_at("A", "Initech") from 2010')
    db.import_table(rows, predicate="works_at", snapshot="2020")
    db.run('assert works_at("A", "Globex") from 2021-03 learned 2021-03')
    assert db.import_table(rows, predicate="works_at", snapshot="2022").new == 1
    for year, employer in ((2020, "Acme"), (2022, "Acme")):
        query = "find works_at(_, ?e) as-of $year return ?e, certain"
        assert table(db, query, year=year) == [(employer, True)]
    assert column(db, "find works_at(_, ?e)", "e") == ["Initech", "Acme", "Globex", "Acme"]


def test_a_later_claim_on_a_listed_fact_stands_until_the_next_edition(db):
    snapshot(db, "2020", "AB")
    db.run('retract likes("A") learned 2022')
    assert "later claims" in snapshot(db, "2021", "AB").notices[0]
    assert members(db, 2021) == "B"
    snapshot(db, "2023", "AB")
    assert members(db, 2023) == "AB"


def test_an_edition_that_a_retraction_would_undo_is_refused(db):
    snapshot(db, "2020", "A", source="eu")
    db.run('retract source "eu"')
    with pytest.raises(hitherto.InvalidError, match='"eu" was retracted'):
        snapshot(db, "2021", "A", source="eu")
    snapshot(db, "now", "A", source="eu")
    assert members(db, "now") == "A"


def test_erasure_leaves_the_rest_of_a_feed_whole(db, tmp_path):
    editions = {"2020": "AB", "2021": "ABCE", "2022": "BCE", "2023": "BC"}
    for day, names in editions.items():
        from_file(db, tmp_path / f"{day}.csv", day, names)
    db.run('erase source "2020.csv"; erase source "2021.csv"; erase "E"')
    assert [members(db, day) for day in (2022, 2023)] == ["BC", "BC"]
    assert from_file(db, tmp_path / "2024.csv", "2024", "C").ended == 1
    assert db.check() == []


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("assert likes($a, $b) until $c", "`snapshot` and `until`"),
        ("assert likes($a, $b) learned $c", "`snapshot` and `learned`"),
        ("end likes($a, $b)", "cannot `end`"),
    ],
)
def test_what_a_snapshot_cannot_say(db, script, message):
    with pytest.raises(hitherto.InvalidError, match=message):
        db.import_table([{"a": "A", "b": "B", "c": 2020}], script=script, snapshot="2024")


@pytest.fixture
def released(tmp_path):
    """A store of format 1, whose one snapshot, of 2024, has Bo in Rome."""
    with tarfile.open(ROOT / "tests/stores/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    with hitherto.open(tmp_path / "store") as db:
        yield db
        assert db.check() == []


@pytest.mark.parametrize(
    ("editions", "homes"),
    [
        ({"2025": "Rome"}, [("Rome", None)]),
        ({"2025": "Pisa"}, [("Rome", "2024-01-02..2025"), ("Pisa", None)]),
        ({"2024": "Pisa"}, [("Pisa", None)]),
        ({"2025": "Rome", "2022": "Pisa"}, [("Pisa", "2023-01-01..2024-01-01"), ("Rome", None)]),
    ],
)
def test_a_feed_goes_on_from_a_released_store(released, editions, homes):
    for day, place in editions.items():
        rows = [{"person": "Bo", "place": place}]
        released.import_table(rows, predicate="lives_in", snapshot=day, force=True)
    assert table(released, 'find lives_in("Bo", ?p) return ?p, valid_to') == homes


def job(db, employer, **options):
    rows = [{"id": 1, "person": "Al", "employer": employer}]
    return db.import_table(rows, predicate="works_at", id="id", **options)


def test_a_row_follows_the_plain_fact_that_has_its_id(db):
    db.run('assert works_at("Al", "Acme") as #1 learned 2020')
    report = job(db, "Globex", snapshot="2024")
    assert (report.new, report.ended) == (1, 1)
    assert column(db, "find works_at() as-of 2024") == ["Al works at Globex"]


def test_claims_that_were_learned_after_an_edition_are_told_of(db):
    job(db, "Acme")
    assert "change or double" in job(db, "Globex", snapshot="2024").notices[0]
    db.run('assert likes("A", "tea") from 2010')
    assert "change or double the facts of 1 row" in snapshot(db, "2024", "AB").notices[0]


def test_starts_that_an_edition_does_not_take_are_told_of(db):
    def load(day, *starts):
        rows = [{"person": p, "thing": "tea", "since": since} for p, since in starts]
        return db.import_table(rows, predicate="likes", valid_from="since", snapshot=day)

    assert "the earliest stands" in load("2024", ("A", 2015), ("A", 2010), ("B", 2010)).notices[0]
    assert "rule out the start of 1 row" in load("2023", ("A", 2010)).notices[0]
    assert load("2025", ("A", None), ("B", 2010)).corrected == 0


def test_an_empty_date_is_told_of(db):
    assert "loaded as a plain table" in snapshot(db, "", "A").notices[0]
