"""Work in parts gives what work on the whole does: imports, exports, checks and erasures."""

import io
import json
import re
from collections import Counter
from dataclasses import asdict
from operator import itemgetter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet
from rdflib import Graph, compare

import hitherto
from helpers import ROOT, WORK, table
from hitherto import spool
from hitherto.exchange import exported_graph
from hitherto.spool import ScratchMap, Spool, in_parts

EVERYTHING = "find * status any return text, valid_from, valid_to, ended, sources"


@given(st.lists(st.tuples(st.integers(0, 5), st.text(max_size=2))))
def test_a_spool_is_a_list_and_a_scratch_map_is_a_counter(small_parts, items):
    assert list(Spool(in_parts(items))) == items
    ordered = Spool(in_parts(items), key=itemgetter(0))
    for parts in (ordered.parts(), ordered.groups(itemgetter(0))):
        assert [item for part in parts for item in part] == sorted(items, key=itemgetter(0))
    counts, seen, texts = ScratchMap(), ScratchMap(), [repr(item) for item in items]
    assert {text: counts.increment(text) for text in texts} == Counter(texts)
    assert [text for part in in_parts(texts) for text in seen.unseen(part)] == [
        *dict.fromkeys(texts)
    ]


def outcome(rows, options, part):
    with pytest.MonkeyPatch.context() as patch, hitherto.open() as db:
        patch.setattr(spool, "PART", part)
        db.run(WORK + 'fact earns "{person:Person} earns {pay:number}"')
        try:
            report = asdict(db.import_table(rows, **options))
        except hitherto.FileError as error:
            return error.message.split(",")[0]
        assert db.check() == []
        counts = {name: value for name, value in report.items() if isinstance(value, int)}
        notices = sorted(
            re.sub(r"^.*?\) |\d", "", notice)[:25]
            for notice in report["notices"]
            if "an open one" not in notice
        )
        return counts, report["bad"], notices, sorted(map(str, table(db, EVERYTHING)))


days = st.sampled_from(["2019", "2020-03", "2021-01-01", "2022"])
rows = st.fixed_dictionaries(
    {
        "person": st.sampled_from(["Ann", "ann", "Bo", "Cy", ""]),
        "key": st.sampled_from("123"),
        "employer": st.sampled_from(["Acme", "Globex"]),
        "start": days,
        "seen": days,
        "id": st.sampled_from("xyz"),
        "op": st.sampled_from(["assert", "assert", "correct", "retract"]),
    }
)
JOBS = {"predicate": "works_at", "valid_from": "start", "skip_bad": True}
SCRIPT = """assert works_at(@$key, $employer) from $start
    add Person $person as @$key"""


@given(
    st.lists(rows, min_size=4, max_size=12),
    st.sampled_from(
        [
            JOBS,
            JOBS | {"learned": "seen"},
            JOBS | {"id": "id"},
            JOBS | {"id": "id", "keep_all": True},
            JOBS | {"id": "id", "op": "op", "learned": "seen"},
            JOBS | {"key": {"person": "key"}, "force": True},
            {"script": SCRIPT, "skip_bad": True, "force": True},
            {"predicate": "works_at", "snapshot": "2023"},
        ]
    ),
)
def test_a_table_loads_in_parts_as_it_does_whole(rows, options):
    whole, parts = outcome(rows, options, 1000), outcome(rows, options, 2)
    if isinstance(whole, tuple):  # what a row did may be undone by a later part
        for one in (whole, parts):
            del one[0]["ended"]
    assert parts == whole


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["01/02/2020"] * 5 + ["13/02/2020"], "2020-02-01"),
        (["01/02/2020"] * 5 + ["02/13/2020"], "2020-01-02"),
        (["2020-02-01 00:00"] * 5 + ["2020-02-03 09:30"], "2020-02-01T00:00"),
        (["2020-02-01 00:00"] * 6, "2020-02-01"),
    ],
)
def test_a_date_in_the_last_part_decides_how_the_first_is_read(small_parts, db, cells, first):
    rows = [{"person": f"p{n}", "employer": "Acme", "start": cell} for n, cell in enumerate(cells)]
    db.import_table(rows, predicate="works_at", valid_from="start")
    assert str(db.query('about "p0"')[0].valid_from).startswith(first)
    assert ("T" in str(db.query('about "p0"')[0].valid_from)) == ("T" in first)


def test_a_number_in_the_last_part_decides_the_mark_or_refuses_all(small_parts, empty):
    def load(*cells):
        rows = [{"a": f"p{n}", "pay": cell} for n, cell in enumerate(cells)]
        empty.import_table(rows, predicate="earns", label="{a} earns {pay:number}")

    with pytest.raises(hitherto.FileError, match="mixes decimal marks"):
        load("1.5", *["7"] * 5, "2,5")
    load(*["1,234"] * 5, "2,5")
    assert empty.query('find earns("p0", ?pay)')[0].pay == 1.234


@pytest.mark.parametrize("indent", [None, 1])
def test_json_values_may_span_parts(small_parts, empty, tmp_path, indent):
    text = "\n".join(json.dumps({"a": f"p{n}", "b": n}, indent=indent) for n in range(9))
    (file := tmp_path / "rows.jsonl").write_text(f"{text}\n{{oops")
    with pytest.raises(
        hitherto.FileError, match=f"line {text.count(chr(10)) + 2}: this is not JSON"
    ):
        empty.import_table(file, predicate="p", label="{a} is")
    file.write_text(text)
    assert empty.import_table(file, predicate="p", label="{a} is").new == 9


def test_bad_bytes_far_into_a_file_are_placed(empty, tmp_path):
    (file := tmp_path / "rows.csv").write_bytes(b"a\n" + b"Ann\n" * 9000 + b"Ren\xe9\n")
    with pytest.raises(hitherto.FileError, match="line 9002: this is not utf-8"):
        empty.import_table(file, predicate="p", label="{a} is")


@pytest.fixture
def team(path):
    with hitherto.open(path) as db:
        db.run((ROOT / "examples/team.hto").read_text())
        db.run('fact has "{a} has {n:number}"; fact is "{a} is {n:text}"')
        db.run(
            'assert has("Bo", 1) from 1990; assert has("Bo", 1.5) from 2031; assert is("Bo", "x")'
        )
        yield db


def exported(db, format):
    db.export(file := io.BytesIO(), format)
    if format == "turtle":
        return compare.to_isomorphic(Graph().parse(data=file.getvalue()))
    return parquet.read_table(file).to_pylist() if format == "parquet" else file.getvalue()


@pytest.mark.parametrize("format", ["claims", "csv", "parquet", "graphml", "turtle"])
def test_an_export_in_parts_is_the_same(team, request, monkeypatch, format):
    whole = exported(team, format)
    request.getfixturevalue("small_parts")
    monkeypatch.setattr(exported_graph, "_AT_ONCE", 2)
    assert exported(team, format) == whole


def test_claims_are_imported_checked_and_erased_in_parts(team, request, tmp_path):
    count = team.export(file := tmp_path / "claims.jsonl")
    erased = team.run('erase space "default" dry-run').to_dicts()
    request.getfixturevalue("small_parts")
    with hitherto.open(tmp_path / "copy") as db:
        assert (db.import_claims(file), db.import_claims(file)) == (count, 0)
        assert (exported(db, "claims"), db.check()) == (file.read_bytes(), [])
        assert db.run('erase space "default"').to_dicts() == erased
        assert (table(db, "find *"), db.check()) == ([], [])
