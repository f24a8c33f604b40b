"""The keys, names and ids of a table, and the report of what became of its rows."""

import pytest

import hitherto
from helpers import column, table

IN_UNIT = {"predicate": "in_unit", "key": {"person": "no", "unit": "unit_no"}}
UNITS = [
    {"person": "Ana", "no": 1, "unit": "Sales", "unit_no": 1},
    {"person": "Bo", "no": 2, "unit": "Sales", "unit_no": 1},
]
HISTORY = [
    {"no": 1, "person": "Ana Holt", "thing": "tea", "start": 2010, "end": 2015},
    {"no": 1, "person": "Ana Verin", "thing": "gin", "start": 2015, "end": 2020},
    {"no": 1, "person": "Ana Holt", "thing": "tea", "start": 2020, "end": "9999-12-31"},
]
DATED = {"predicate": "likes", "valid_from": "start", "until": "end"}


def likes(db, *names, **options):
    rows = [{"no": no, "person": name, "thing": "tea"} for no, name in enumerate(names, 1)]
    return db.import_table(rows, predicate="likes", key={"person": "no"}, **options)


def names(db, id="1"):
    return table(db, "history @$id", id=id)


@pytest.mark.parametrize("label", ["{person} is in {unit}", "{person:Person} is in {unit:Unit}"])
def test_two_key_columns_need_prefixes(db, label):
    with pytest.raises(hitherto.FileError, match='"1" stands for "Ana".*"Sales".*--prefix'):
        db.import_table(UNITS, **IN_UNIT, label=label)
    db.import_table(UNITS, **IN_UNIT, label=label, prefix={"person": "p", "unit": "u:"})
    assert table(db, "find in_unit(?p, ?u) return ?p.id, ?u.id, text order by text") == [
        ("p:1", "u:1", "Ana is in Sales"),
        ("p:2", "u:1", "Bo is in Sales"),
    ]


def test_two_columns_may_share_their_keys(db):
    rows = [{"person": "Ana", "no": 1, "unit": "Bo", "unit_no": 2}, UNITS[1] | {"unit": "Ana"}]
    assert db.import_table(rows, **IN_UNIT, label="{person} met {unit}").made == 2


def test_another_tables_keys_do_not_rename_what_has_them(db):
    likes(db, "Ana")
    options = {"predicate": "open", "label": "{unit} is open", "key": {"unit": "unit_no"}}
    with pytest.raises(hitherto.FileError, match='@1 is "Ana" in the store, and "Sales" here'):
        db.import_table(UNITS, **options)
    assert db.import_table(UNITS, **options, force=True).renamed == 1


def test_a_second_list_that_counts_from_one_is_refused(db):
    likes(db, "Ana", "Bo", "Cy")
    with pytest.raises(hitherto.FileError, match="3 of the keys"):
        likes(db, "Di", "Ed", "Flo")
    assert likes(db, "Ana", "Bo", "Flo").samples["renamed"][0].startswith("Cy to Flo on 20")


def test_one_key_with_two_names_at_once(db):
    options = {"predicate": "likes", "key": {"person": "unit_no"}, "column": {"thing": "unit"}}
    with pytest.raises(hitherto.FileError, match=r'"1" is "Ana" and "Bo" \(rows 1 and 2\)'):
        db.import_table(UNITS, **options)
    report = db.import_table([UNITS[0], UNITS[0] | {"person": "Ana Holt"}], **options)
    assert "one became an alias" in report.notices[0]
    assert column(db, 'about "Ana Holt"') == ["Ana likes Sales"]


def test_a_history_table_dates_its_names(db):
    for renamed in (1, 0):
        report = db.import_table(HISTORY[::-1], **DATED, key={"person": "no"})
        assert (report.renamed, report.notices) == (renamed, ['took "9999-12-31" to mean no end'])
    assert names(db) == [
        ("Ana Holt", None, "2015"),
        ("Ana Verin", "2015", "2020"),
        ("Ana Holt", "2020", None),
    ]
    assert column(db, "find * as-of 2017") == ["Ana Verin likes gin"]


def test_old_rows_leave_the_present_name_alone(db):
    for row in (HISTORY[2], HISTORY[1]):
        db.import_table([row], **DATED, key={"person": "no"})
    assert names(db)[-2:] == [("Ana Verin", "2015", "2020"), ("Ana Holt", "2020", None)]


def test_a_file_does_not_undo_a_correction_of_a_name(db):
    likes(db, "Ana Hlot")
    db.run('rename @1 to "Ana Holt"')
    assert not likes(db, "Ana Hlot").renamed
    assert names(db) == [("Ana Holt", None, None)]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("snapshots", [False, True])
def test_an_entity_with_only_an_id_takes_its_name(db, order, snapshots):
    bare = {"predicate": "works_at", "column": {"person": "no", "employer": "unit"}}
    loads = [(bare, "2020"), ({"predicate": "likes", "column": {"thing": "unit"}}, "2021")]
    for options, year in loads[::order]:
        db.import_table(UNITS, **options, key={"person": "no"}, snapshot=snapshots and year)
    assert names(db) == [("Ana", None, None)]


def test_a_key_that_was_loaded_as_a_name_is_pointed_out(db):
    db.import_table(UNITS, predicate="works_at", column={"person": "no", "employer": "unit"})
    assert "loaded with no key" in likes(db, "Ana").notices[0]


def test_rows_that_share_an_id(db):
    report = db.import_table(HISTORY, **DATED, id="no")
    assert (report.new, report.corrected) == (1, 2)
    assert '"1" (rows 1, 2 and 3); `--keep-all`' in report.notices[-1]
    for new in (2, 0):
        assert db.import_table(HISTORY, **DATED, id="no", keep_all=True).new == new
    assert column(db, "find *", "id") == ["1~2010", "1~2015", "1"]


def test_an_id_never_moves_to_another_predicate(db):
    options = {"id": "no", "column": {"employer": "unit"}, "predicate": "works_at"}
    db.import_table(UNITS, predicate="likes", id="no", column={"thing": "unit"})
    for snapshot in (None, "2020"):
        with pytest.raises(hitherto.Error, match="#[12] is the id of a statement of `likes`"):
            db.import_table(UNITS, **options, snapshot=snapshot)
    assert db.import_table(UNITS, **options, prefix={"id": "job"}).new == 2
    assert len(db.query("find *")) == 4


def test_identical_rows_of_an_event(db):
    rows = [{"people": "Ana", "day": "2020-05-05"}] * 2
    report = db.import_table(rows, predicate="met", on="day")
    assert (report.new, report.repeated) == (1, 1)
    assert "(row 2)" in report.notices[-1] and "--keep-all" in report.notices[-1]
    for new in (1, 0):
        assert db.import_table(rows, predicate="met", on="day", keep_all=True).new == new
    assert len(db.query("find met()")) == 2


def test_a_corrected_start_with_no_id_is_pointed_out(db):
    db.import_table([HISTORY[2]], **DATED)
    report = db.import_table([HISTORY[2] | {"start": 2021}], **DATED)
    assert "both stand" in report.notices[-1] and "--id" in report.notices[-1]


def test_what_ends_a_fact_is_counted(db):
    db.run('assert works_at("Ana", "Acme") from 2010; assert works_at("Bo", "Acme") from 2010')
    rows = [("Ana", "Globex", 2020, None), ("Bo", "Acme", 2010, 2019)]
    rows = [dict(zip(("person", "employer", "start", "end"), row, strict=True)) for row in rows]
    report = db.import_table(rows, **DATED | {"predicate": "works_at"})
    assert (report.new, report.made, report.matched) == (1, 1, 3)
    assert report.samples["ended"] == [
        "Bo works at Acme from 2010 until 2019",
        "Ana works at Acme from 2010 until 2020",
    ]


def test_a_retraction_of_nothing_is_counted(db):
    report = db.import_table([HISTORY[0] | {"op": "retract"}], **DATED, id="no", op="op")
    assert report.samples == {"skipped": ["row 1: there was no such statement at that time"]}


def firms(db, *pairs):
    rows = [{"key": key, "firm": name} for key, name in pairs]
    return db.import_table(rows, predicate="listed", label="{firm} is listed", key={"firm": "key"})


def test_a_word_that_most_names_have_hides_no_clash(db):
    firms(db, *enumerate(["Acme Ltd", "Bolt Ltd", "Crux Ltd"]))
    with pytest.raises(hitherto.FileError, match="belong to something else"):
        firms(db, *enumerate(["Dyne Ltd", "Ekko Ltd", "Fog Ltd"]))


def test_a_row_with_no_key_is_told_of(db):
    assert 'took "Acme" for any entity' in firms(db, (1, "Acme"), ("", "Acme")).notices[0]


def spells(db, *ends, **options):
    rows = [{"person": "Al", "thing": "tea", "from": 2020, "to": end} for end in ends]
    return db.import_table(rows, predicate="likes", valid_from="from", until="to", **options)


def test_a_row_with_no_end_does_not_reopen_in_silence(db):
    spells(db, 2021)
    assert "it stays ended" in spells(db, "9999-12-31").notices[1]


def test_rows_that_differ_only_in_their_ends(fresh_space):
    assert "different ends" in spells(fresh_space(), 2021, 2022).notices[0]
    db = fresh_space()
    assert [spells(db, 2021, 2022, keep_all=True).new for _ in range(2)] == [2, 0]
