"""Editions that are loaded after, among and over the snapshots that format 1 wrote.

Format 1's release wrote the claims file: `OLD` for each of four predicates, and then an `end` by
hand on `plain("D")` and on `#mendedA`, in 2021.
"""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hitherto
from helpers import ROOT, column, table

OLD = {"2020-02-01": "AX BX CX", "2020-04-01": "AY BX", "2020-06-01": "AX BX CX DX"}
DAYS = st.sampled_from([f"2020-0{month}-01" for month in range(1, 9)])
ROWS = st.dictionaries(st.sampled_from("ABC"), st.sampled_from("XY")).map(
    lambda firms: " ".join(map("".join, sorted(firms.items())))
)


def released():
    db = hitherto.open()
    db.import_claims(ROOT / "tests/stores/format-1-snapshots.jsonl")
    return db


def load(db, predicate, day, rows):
    records = [{"person": p, "firm": f, "id": predicate + p} for p, f in rows.split()]
    id = "id" if predicate in ("keyed", "mended") else None
    return db.import_table(records, predicate=predicate, snapshot=day, id=id, force=True)


def held(db, predicate, day, known="2020-12"):
    rows = table(
        db, f"find {predicate}(?p, ?f) as-of {day} known-at {known} return ?p, ?f, certain"
    )
    return " ".join(sorted(p + f + "?" * (not certain) for p, f, certain in rows))


@given(st.lists(st.tuples(st.sampled_from(["plain", "keyed", "ruled"]), DAYS, ROWS), max_size=6))
def test_each_edition_is_what_holds_on_its_date(loads):
    with released() as db:
        model = {(p, day): held(db, p, day) for p in ("plain", "keyed", "ruled") for day in OLD}
        for predicate, day, rows in loads:
            if "are editions now" in " ".join(load(db, predicate, day, rows).notices):
                model |= {(predicate, old): rows for old, rows in OLD.items()}
            model[predicate, day] = rows
            assert {key: held(db, *key) for key in model} == model
        assert db.check() == []


@pytest.mark.parametrize("predicate", ["plain", "keyed", "ruled"])
def test_the_last_snapshot_again_changes_no_answer(predicate):
    with released() as db:
        before = [held(db, predicate, day) for day in OLD]
        assert load(db, predicate, "2020-06-01", OLD["2020-06-01"]).repeated == 4
        assert [held(db, predicate, day) for day in OLD] == before


@pytest.mark.parametrize(("day", "rows"), [("2020-03-01", "AX"), ("2020-05-01", "DX")])
def test_a_claim_by_hand_still_finds_its_fact(day, rows):
    with released() as db:
        ids = column(db, 'find plain("C") as-of 2020-06-01', "id")
        load(db, "plain", day, rows)
        assert held(db, "plain", "2022", "now") == "AX BX CX"
        assert column(db, 'find plain("C") as-of 2020-06-01', "id") == ids


def test_a_claim_by_hand_on_a_row_that_changed_under_its_id_is_not_put_at_risk():
    with released() as db, pytest.raises(hitherto.InvalidError, match="#mendedA.*--source"):
        load(db, "mended", "2020-03-01", "AX")


def test_a_later_snapshot_keeps_its_names():
    with released() as db:
        [(id,)] = table(db, 'find plain(?p) as-of 2020-04-01 where ?p = "B" return ?p.id')
        rows = [{"key": id, "person": "Holt", "firm": "X"}]
        options = {"predicate": "plain", "key": {"person": "key"}, "force": True}
        db.import_table(rows, snapshot="2020-03-01", **options)
        assert [held(db, "plain", day) for day in ("2020-03-01", "2020-04-01")] == [
            "HoltX",
            "AY BX",
        ]


def test_erasing_and_copying_keep_the_editions(tmp_path):
    with released() as db:
        load(db, "keyed", "2020-03-01", "AX")
        db.run('erase "Y"')
        db.export(tmp_path / "claims.jsonl")
        assert db.check() == []
    with hitherto.open() as db:
        db.import_claims(tmp_path / "claims.jsonl")
        assert [held(db, "keyed", day) for day in OLD] == ["AX BX CX", "BX", "AX BX CX DX"]
