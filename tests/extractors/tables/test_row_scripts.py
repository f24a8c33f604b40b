"""Row scripts: the language's writes, for each row of a table."""

import pytest

import hitherto
from helpers import BOTH_WAYS, column, table

STAFF = """\
Staff list
No.,Full name,Employer,Start-Date,Boss,Likes
1,Ana,Acme,3 May 2021,2,tea
2,Bo,Globex,,,N/A
"""
SCRIPT = """
fact boss "{person:Person} reports to {boss:Person}"
add Person $full_name as @staff:$no
assert works_at(@staff:$no, $employer) from $start_date as #job:$no
assert boss(@staff:$no, @staff:$boss)
assert likes(@staff:$no, $likes) confidence 0.5 because "asked"
"""


@BOTH_WAYS
def test_a_wide_file_loads_under_its_own_headers(db, tmp_path):
    (file := tmp_path / "staff.csv").write_text(STAFF)
    tried = db.import_table(file, script=SCRIPT, dry_run=True)
    assert not db.query("find *")
    assert (report := db.import_table(file, script=SCRIPT)) == tried
    assert (report.rows, report.new, report.skipped, report.made) == (2, 4, 2, 5)
    assert report.samples["skipped"][0] == 'line 4: in the column "Boss", it is empty'
    assert sorted(table(db, "find * return text, valid_from, confidence")) == [
        ("Ana likes tea", None, 0.5),
        ("Ana reports to Bo", None, 1),
        ("Ana works at Acme", "2021-05-03", 1),
        ("Bo works at Globex", None, 1),
    ]
    assert table(db, "why #job:1 return source, row") == [("staff.csv", 3)]


def test_the_command_takes_a_script(cli, tmp_path):
    (tmp_path / "staff.csv").write_text(STAFF)
    script = '-- people\rfact likes "{p} likes {thing}"\rassert likes($full_name, $likes)\r'
    (tmp_path / "map.hto").write_bytes(script.encode())
    assert cli("import s staff.csv --script map.hto").err.splitlines()[:5] == [
        "imported 2 rows",
        "statements: 1 new, 1 skipped",
        "  new        Ana likes tea",
        '  skipped    line 4: in the column "Likes", it is empty',
        "entities: 2 made",
    ]


def test_cells_are_read_by_their_roles_and_clauses(db):
    script = """event paid "{who+} paid {sum:number} for {day:date}[, {cash:boolean}]"
        assert paid([$a, $others], $sum, $day, $cash) on $at status $status importance $rank"""
    row = {"a": "Ann", "others": "Bo; Ann", "sum": "$1,200.50", "day": "Q2 2019", "cash": "yes"}
    db.import_table([row | {"at": "25/3/2020", "status": "Planned", "rank": "7"}], script=script)
    assert table(db, "find * status any return text, valid_from, importance") == [
        ("Ann and Bo paid 1200.5 for 2019-Q2, true (planned)", "2020-03-25", 7)
    ]


def test_other_writes_run_for_each_row(db):
    db.run('assert works_at("Ana", "Acme") from 2010; assert works_at("Bo", "Acme") from 2010')
    script = 'end works_at($name, "Acme") on $left; alias $short for $name'
    rows = [{"name": "Ana", "left": "March 2020", "short": ""}, {"name": "Bo", "short": "B"}]
    report = db.import_table(rows, script=script)
    assert (report.ended, report.skipped) == (1, 2)
    assert table(db, "find works_at(?p) return ?p, valid_to, ended order by ?p") == [
        ("Ana", "2020-03", "until"),
        ("Bo", None, None),
    ]
    assert db.query('about "B"')


def test_a_bad_row_writes_none_of_its_statements(db):
    script = """add Person $name as @p:$name; assert likes(@p:$name, "tea")
        assert likes(@p:$name, @p:$friend) from $since"""
    rows = [("A", "A", 2020), ("B", "nobody", 2020), ("C", "B", 2020), ("D", "A", "soon")]
    rows = [dict(zip(("name", "friend", "since"), row, strict=True)) for row in rows]
    with pytest.raises(hitherto.FileError, match="row 2: there is no entity @p:nobody.*row 4"):
        db.import_table(rows, script=script)
    report = db.import_table(rows, script=script, skip_bad=True)
    assert ([row.line for row in report.bad], report.rows, report.made) == ([2, 3, 4], 1, 2)
    assert sorted(column(db, "find *")) == ["A likes A", "A likes tea"]
    assert not db.query("history @p:B")


def test_cells_stay_text(db):
    name = '"); erase "Ana" -- $x @y'
    db.import_table([{"a": name}], script='add $a as @p:$a; alias "x" for @p:$a')
    assert column(db, "history @p:$a", "name", a=name) == [name]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("assert likes($nmae, $b)", r"no column for \$nmae; did you mean `\$name`"),
        ("assert likes($name)", "line 1, column 8: `likes` needs its `thing`"),
        ("\nassert liks($name, $b)", "(?s)line 2.*did you mean `likes`"),
        ("assert likes($name, $b) on $b", "only an event"),
        ("assert likes($name, $b) until $b through $b", "cannot both"),
        ("assert likes($name, ?b)", "only a question"),
        ("find likes($name)", "cannot `find`"),
        ("erase $name", "cannot `erase`"),
        ('fact new "{a} is new"', "writes nothing from the table"),
        ("", "writes nothing from the table"),
        ("end likes($name, $b)", "row 1: at line 1 of the script, there is no Person"),
    ],
)
def test_a_bad_script_names_its_cause_and_writes_nothing(db, script, message):
    schema = table(db, "schema")
    with pytest.raises(hitherto.Error, match=message):
        db.import_table([{"Name": "Ana", "b": "tea"}], script=script)
    assert (table(db, "schema"), table(db, "find *")) == (schema, [])


def test_a_script_takes_no_flags_for_what_it_says_itself(db):
    with pytest.raises(hitherto.InvalidError, match="`script` and `from`"):
        db.import_table([], script="assert likes($a, $b)", valid_from="c")


@pytest.mark.parametrize("command", ["run s -", "repl s"])
def test_lines_may_end_in_cr_alone(cli, command):
    script = '-- first\rassert "{Ana} hums" -- then\rfind * return text\r'
    assert "text\nAna hums" in cli(command, script).out
    assert "line 2, column 1" in cli(command, "-- first\rfnid *\r", status=1).err


def test_an_end_needs_its_date(db):
    ends = {"A": "2021", "B": "", "C": "present", "D": "9999-12-31", "E": "unknown"}
    rows = [{"name": name, "left": left} for name, left in ends.items()]
    script = 'assert likes($name, "tea") from 2019  end likes($name) on $left'
    assert db.import_table(rows, script=script).skipped == 3
    assert sorted(column(db, "find likes(?p) as-of now", "p")) == ["B", "C", "D"]
    db.run('end likes("C") on 2022  end likes("D") on 2022')
    report = db.import_table(rows, script="correct likes($name) until $left")
    assert (report.skipped, report.corrected) == (1, 2)
    assert sorted(column(db, "find likes(?p) as-of now", "p")) == ["B", "C", "D"]


def test_a_script_that_renames_can_be_loaded_twice(db):
    script = "add Person $name as @s:$no  rename @s:$no to $new on $day"
    for _ in range(2):
        db.import_table([{"no": 1, "name": "Ann", "new": "Zed", "day": 2020}], script=script)
    assert db.import_table(
        [{"no": 1, "name": "Ann", "new": "Jo", "day": ""}], script=script
    ).skipped
    assert column(db, "history @s:1", "name") == ["Ann", "Zed"]


@pytest.mark.parametrize("end", ["", "until $end"])
def test_a_history_tables_names_go_by_the_rows_own_period(db, end):
    script = f"""add Person $name as @s:$no
        assert likes(@s:$no, "tea") from $hired
        assert works_at(@s:$no, $firm) from $start {end}"""
    rows = [
        {"no": 1, "name": "Ann Ray", "hired": 2010, "firm": "B", "start": 2021, "end": ""},
        {"no": 1, "name": "Ann Lee", "hired": 2010, "firm": "A", "start": 2020, "end": 2021},
    ]
    for _ in range(2):
        assert db.import_table(rows, script=script).notices == []
    assert table(db, "history @s:1")[1] == ("Ann Ray", "2021", None)


def test_an_entity_that_was_not_added_names_the_empty_cell(db):
    script = 'add Person $name as @s:$no  assert likes(@s:$no, "tea")'
    with pytest.raises(hitherto.FileError, match='no Person @s:1.*"name" or "no", it is empty'):
        db.import_table([{"no": 1, "name": ""}], script=script)
