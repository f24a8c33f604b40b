"""Tables, as people and spreadsheets really save them."""

import json
import random
from datetime import date, datetime

import openpyxl
import pandas
import pytest
import xlwt

import hitherto
from helpers import ROOT, column, table

JOBS = {
    "predicate": "job",
    "label": "{person:Person} works at {employer:Company}[ for {pay:number}]",
    "valid_from": "start",
    "until": "end",
}
CLEAN = """\
person,employer,pay,start,end
Zoë,"Acme, Inc",1200.5,2019-03-25,2021-04-02
Bo,Globex,,2020-06-01,
"""
EXPECTED = [
    ("Zoë works at Acme, Inc for 1200.5", "2019-03-25", "2021-04-02"),
    ("Bo works at Globex", "2020-06-01", None),
]
HEADER = ["person", "employer", "pay", "start", "end"]
CELLS = [
    ["Zoë", "Acme, Inc", 1200.5, date(2019, 3, 25), date(2021, 4, 2)],
    ["Bo", "Globex", None, date(2020, 6, 1), None],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in CELLS]
TERMS = {
    "predicate": "holds_office",
    "label": "{name:Person} is {office:text}[ for {state:text}][-{district:number}]",
    "key": {"name": "bioguide"},
    "valid_from": "start",
    "until": "end",
    "id": "term_id",
    "learned": "learned",
    "op": "op",
    "source": "commit",
}


@pytest.fixture
def load(fresh_space, tmp_path):
    def load(content, name="jobs.csv", **options):
        if isinstance(content, str | bytes):
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
            content = tmp_path / name
        load.report = load.db.import_table(content, **JOBS | options)
        return table(load.db, "find * return text, valid_from, valid_to")

    load.db = fresh_space()
    return load


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Staff list\nprinted today,,\n\n" + CLEAN.replace("\nBo", "\n,,,,\n\nBo") + "\n\n",
        CLEAN.replace("person,employer", " Person , EMPLOYER"),
        "person;employer;pay;start;end\n"
        "Zoë;Acme, Inc;1.200,50;25.03.2019;02.04.2021\nBo;Globex;;01.06.2020;",
        "person\temployer\tpay\tstart\tend\n"
        "Zoë\tAcme, Inc\t$1,200.50\t3/25/2019\t4/2/2021\nBo\tGlobex\tN/A\t6/1/2020\tpresent",
        CLEAN.replace("2019-03-25", '"March 25, 2019"').replace("2021-04-02", "2-Apr-2021"),
        CLEAN.replace("-25", "-25 00:00:00").replace("-01,", "-01 00:00:00,####-##-##"),
    ],
)
def test_delimited_text(load, text):
    assert load(text) == EXPECTED


def test_json(load):
    assert load(json.dumps({"jobs": RECORDS}, default=str, indent=2), "jobs.json") == EXPECTED


def test_json_lines(load):
    assert load("\n\n".join(json.dumps(r, default=str) for r in RECORDS), "jobs.jsonl") == EXPECTED


def test_excel(load, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Jobs")
    for row in (["Staff list"], [], HEADER, *CELLS):
        sheet.append([None, *row])
    book.save(tmp_path / "jobs.xlsx")
    assert load(tmp_path / "jobs.xlsx") == EXPECTED


def test_opendocument(load, tmp_path):
    pandas.DataFrame(RECORDS).to_excel(tmp_path / "jobs.ods", index=False)
    assert load(tmp_path / "jobs.ods") == EXPECTED


def test_parquet(load, tmp_path):
    pandas.DataFrame(RECORDS).to_parquet(tmp_path / "jobs.parquet")
    assert load(tmp_path / "jobs.parquet") == EXPECTED


def test_a_data_frame(load):
    frame = pandas.DataFrame(RECORDS).astype({"start": "datetime64[ns]", "end": "datetime64[ns]"})
    assert load(frame.set_index("person")) == EXPECTED


def test_another_encoding(load):
    with pytest.raises(hitherto.FileError, match="line 2.*--encoding"):
        load(CLEAN.encode("cp1252"))
    assert load(CLEAN.encode("cp1252"), encoding="cp1252") == EXPECTED


@pytest.mark.parametrize(
    ("cell", "literal"),
    [
        ("March 2019", "2019-03"),
        ("1972-##-##", "1972"),
        ("1972-05-##", "1972-05"),
        ("197#-##-##", "1970s"),
        ("19##-##-##", "19XX"),
        ("-44-##-##", "-0044"),
        ("Q2 2019", "2019-Q2"),
        ("2019/3/5", "2019-03-05"),
        ("Tuesday, 5th of March 2019", "2019-03-05"),
        ("2019-03-05 2:30 PM", "2019-03-05T14:30"),
        (2019.0, "2019"),
        (datetime(2019, 3, 5, 14, 30), "2019-03-05T14:30:00"),
    ],
)
def test_dates_keep_their_precision(load, cell, literal):
    assert load([{"person": "Bo", "employer": "Acme", "start": cell, "end": None}])[0][1] == literal


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (CLEAN.replace("2019-03-25", "03/04/2019"), "a.csv", "--dayfirst"),
        (CLEAN.replace("1200.5", '"1,200"'), "a.csv", "--decimal"),
        (CLEAN.replace("2020-06-01", "2020-02-30"), "a.csv", "line 3.*February 2020 has 29 days"),
        (CLEAN.replace("2020-06-01", "1/6/20"), "a.csv", "line 3.*four digits"),
        (CLEAN.replace("2021-04-02", "2018"), "a.csv", "line 2.*ends before it starts"),
        (CLEAN.replace("Globex", ""), "a.csv", 'line 3.*"employer", it is empty'),
        (CLEAN.replace('"', ""), "a.csv", "line 2.*6 cells"),
        (CLEAN.replace('Inc"', "Inc"), "a.csv", "line 2.*quotes"),
        (CLEAN.replace("employer", "employr"), "a.csv", "did you mean `employr`"),
        ("", "a.csv", "empty"),
        ('[{"person": ', "a.json", "line 1.*not JSON"),
        ("[1]", "a.json", "item 1"),
        (CLEAN, "a.xlsx", "cannot be read as a spreadsheet"),
        (CLEAN, "a.parquet", "cannot be read as Parquet"),
    ],
)
def test_a_bad_file_names_its_cause_and_writes_nothing(load, content, name, message):
    with pytest.raises(hitherto.FileError, match=message):
        load(content, name)
    assert not load.db.query("find *")
    assert load.db.query('about "Bo"').notices


def test_day_order_can_be_given(load):
    assert load(CLEAN.replace("2019-03-25", "03/04/2019"), dayfirst=True)[0][1] == "2019-04-03"


def test_skipping_bad_rows(load):
    assert load(CLEAN + "Cy,Acme,lots,2020,\n", skip_bad=True) == EXPECTED
    assert load.report.bad == [(4, 'in the column "pay", "lots" is not a number')]


def test_a_dry_run(load):
    assert load(CLEAN, dry_run=True) == []
    assert (load.report.rows, load.report.sample[1]) == (2, "Bo works at Globex from 2020-06-01")


def test_keys_keep_namesakes_apart(load):
    rows = [
        {"person": "Bo", "no": no, "employer": "Acme", "start": 2020, "end": ""} for no in (1, 2)
    ]
    load(rows, key={"person": "no"})
    assert column(load.db, "find job(?p) return ?p.id as id order by id", "id") == ["1", "2"]


def test_events_with_several_fillers(db):
    db.import_table([{"people": "Ann; Bo", "day": "May 2024"}], predicate="met", on="day")
    assert table(db, "find met() return text, valid_to") == [("Ann and Bo met", "2024-05")]


def test_corrections_in_any_order_and_twice(fresh_space):
    file = ROOT / "examples/terms.csv"
    rows = pandas.read_csv(file, dtype=str).to_dict("records")
    straight, shuffled = fresh_space(), fresh_space()
    straight.import_table(file, **TERMS)
    random.Random(1).shuffle(rows)
    for part in (rows[::2], rows[1::2], rows):
        shuffled.import_table(part, **TERMS)
    assert table(shuffled, "changes") == table(straight, "changes")
    assert {"corrected", "retracted"} < set(column(straight, "changes", "change"))


@pytest.mark.parametrize(
    "end",
    ["9999-12-31", "31.12.9999 23:59:59", "2999-12-31", "4712-12-31", "infinity", date.max, 9999],
)
def test_an_end_that_never_comes_is_no_end(load, end):
    assert load([RECORDS[1] | {"end": end}]) == EXPECTED[1:]


@pytest.mark.parametrize(
    ("cell", "century", "literal"),
    [
        ("1/20/17", 2000, "2017-01-20"),
        ("1/20/17", 1900, "1917-01-20"),
        ("20-Jan-89", 1950, "1989-01-20"),
        ("Mar-17", 1950, "2017-03"),
        ("1/20/17 2:30 PM", 2000, "2017-01-20T14:30"),
        ("2001?", None, "2001"),
    ],
)
def test_dates_that_lack_something(load, cell, century, literal):
    assert load([RECORDS[1] | {"start": cell}], century=century)[0][1] == literal


def test_merged_cells_and_failed_formulas(load, tmp_path):
    book = openpyxl.Workbook()
    for row in (["Staff"], HEADER, CELLS[1], ["Cy", "Acme"], ["Di", "Acme", None, "#REF!"]):
        book.active.append(row)
    book.active.merge_cells("A1:E1")
    book.active.merge_cells("D3:D4")
    book.save(tmp_path / "jobs.xlsx")
    assert [start for _, start, _ in load(tmp_path / "jobs.xlsx", skip_bad=True)] == [
        "2020-06-01"
    ] * 2
    assert [(row.line, "#REF!" in row.cause) for row in load.report.bad] == [(5, True)]


def test_merged_cells_and_failed_formulas_in_the_older_excel_format(load, tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Jobs")
    rows = [
        ["person", "employer", "start", "end"],
        *([name, "Acme"] for name in ("Bo", "Cy", "Di")),
    ]
    for number, row in enumerate(rows):
        for place, cell in enumerate(row):
            sheet.write(number, place, cell)
    sheet.write_merge(1, 2, 2, 2, "2020-06-01")
    sheet.row(3).set_cell_error(2, "#REF!")
    book.save(tmp_path / "jobs.xls")
    starts = [start for _, start, _ in load(tmp_path / "jobs.xls", skip_bad=True)]
    assert starts == ["2020-06-01"] * 2
    assert [(row.line, "#REF!" in row.cause) for row in load.report.bad] == [(4, True)]


def test_a_long_cell(load):
    notes = "x" * 200_000
    assert load(CLEAN.replace("end", "end,notes").replace("04-02", f"04-02,{notes}")) == EXPECTED


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        (['"Weird Al" Yankovic', "Bo"], None),
        (['"Al', 'Bo"'], None),
        (['"Al ""Y"", Jr"', '"B\no"'], ['Al "Y", Jr', "B\no"]),
    ],
)
def test_quotes_in_tsv(load, cells, names):
    text = "person\temployer\tstart\tend\n" + "".join(f"{c}\tAcme\t2020\t\n" for c in cells)
    load(text, "jobs.tsv")
    assert sorted(column(load.db, "find job(?p)", "p")) == (names or cells)
