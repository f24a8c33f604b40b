"""A program against release 1's `connect`, which makes every kind of call. It takes a URL."""

import io
import sys
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import hitherto


class Person(hitherto.Entity): ...


class Paid(hitherto.Event, label="{person} paid {amount} on {day}"):
    person: Person
    amount: float
    day: date


def language(db):
    at = datetime(2020, 3, 1, 9, tzinfo=timezone(timedelta(hours=2)))
    with db.transaction():
        db.run('assert works_at("Dana", "Acme") from $at', at=at)
    [row] = db.query("find works_at(?p, ?e) as ?s as-of $day", day=date(2021, 1, 1))
    assert (row.p.name, row.s.text) == ("Dana", "Dana works at Acme")
    assert str(row.valid_from) == "2020-03-01T09:00:00+02:00"
    again = "find works_at($p, _) as ?s where ?s = $s and valid_from = $t and 1 in $n"
    assert db.query(again, p=row.p, s=row.s, t=row.valid_from, n=(Decimal(1), 2))
    assert db.cypher("RETURN date('2020-01-02') AS d")[0].d == date(2020, 1, 2)
    try:
        db.query("find works_ta()")
    except hitherto.InvalidError as error:
        assert error.place.column == 6 and "works_at" in error.hint
    else:
        raise AssertionError


def classes(db):
    db.define(Paid)
    db.add(Person(name="Bo"))
    db.add(Paid(person=Person(name="Bo"), amount=2.5, day=date(2020, 1, 2)), on=2020)
    [paid] = db.find(Paid, person=Person(name="Bo"), valid_during=(2019, 2021))
    assert (paid.amount, paid.day, str(paid.valid_from)) == (2.5, date(2020, 1, 2), "2020")
    assert db.resolve("dana")[0].entity.name == "Dana"


def files(db):
    db.backup("copy")
    with hitherto.open("copy") as copy:
        assert copy.query("find *").to_dicts() == db.query("find *").to_dicts()
    Path("likes.csv").write_text("person,thing\nCy,tea\nDi,\n")
    report = db.import_table("likes.csv", predicate="likes", skip_bad=True)
    assert (report.rows, report.bad[0].line, report.sample) == (1, 3, ["Cy likes tea"])
    Path("rules.md").write_text("# Rules\n\nBoats must be back by dusk.\n")
    assert db.ingest("rules.md", at=2021, dry_run=True).chunks == 1
    assert db.ingest("rules.md", at=2021).chunks == 1
    assert db.export("claims.jsonl") and db.import_claims("claims.jsonl") == 0
    assert db.export(io.BytesIO(), "csv", as_of=2021) >= 2 and db.check() == []


def memory(db):
    remembered = db.remember("I like jazz.", speaker="Eve")
    assert [str(statement) for statement in remembered.statements] == ["Eve likes jazz"]
    recalled = db.recall("jazz", only="statements")
    assert recalled.hits[0].text == "Eve likes jazz" and recalled.hits[0].why
    assert db.recall("jazz", recorded_at=recalled.recorded_at).hits
    assert db.note("Jazz is on Fridays.", tags=["music"]).tags == ("music",)
    answer = db.ask("Who likes jazz?")
    assert answer.citations and answer.usage.calls == 0
    assert "works_at" in db.tools().call("schema", {})
    assert not db.space("other").query("find *")


with hitherto.connect(sys.argv[1]) as connected:
    for part in (language, classes, files, memory):
        part(connected)
print(Path(hitherto.__file__).parent.parent)
