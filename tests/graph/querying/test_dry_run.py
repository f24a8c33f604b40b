"""What a script would change."""

import pytest

import hitherto
from helpers import BOTH_WAYS, table

HELD = """
assert works_at("Dana", "Acme") from 2019 as #old
assert works_at("Dana", "Globex") from 2023 as #new
assert likes("Bo", "tea") from 2001 as #tea; assert likes("Bo", "gin") from 2002 as #gin
assert "{Bo} plays {chess}"; add Person "B. B." as @bb
fact knows "{a} knows {b}"; assert knows("Bo", "Dana"); assert knows("Dana", "Bo")
link #tea leads_to #gin
"""


@BOTH_WAYS
@pytest.mark.parametrize(
    ("script", "changes"),
    [
        (
            'fact likes "{person:Person} likes {thing}" one thing per person',
            ["redeclared", "closed: Bo likes tea from 2001 until 2002"],
        ),
        (
            'fact works_at "{person:Person} works at {employer:Company}"',
            ["redeclared", "reopened: Dana works at Acme from 2019"],
        ),
        ('fact plays "{a} plays {b}"; adopt plays', ["declared", "declared", "adopted: Bo plays"]),
        ("rename event met to saw", ["renamed: event saw"]),
        ("drop event met", ["dropped"]),
        ('retype "chess" as Game', ["declared: entity Game", 'changed: Game "chess"']),
        ('merge @bb into "Bo"', ["merged"]),
        ('fact knows "{a} knows {b}" symmetric', ["redeclared", "repeated"]),
        ("retract #new", ["reopened: Dana works at Acme", "retracted"]),
        ("correct #new from 2024", ["corrected: Dana works at Acme", "corrected: Dana works at G"]),
        ("end #gin on 2010", ["ended: Bo likes gin from 2002 until 2010"]),
        ('assert likes("Cy", "tea")', ['added: Person "Cy"', "asserted: Cy likes tea"]),
        ("unlink #tea leads_to #gin; link #old causes #gin", ["linked", "unlinked"]),
        ("erase #new", ["erased", "reopened", "erased"]),
        ("correct #gin confidence 0.2", ["corrected: Bo likes gin from 2002 confidence 0.2"]),
        ('assert likes("Bo", "tea") from 2001 source "y"', ['cited: Bo likes tea; sources: "y"']),
        ('assert likes("Bo", "tea") from 2001; find *', []),
        ('assert likes("Bo", "gin") from 1990 as #x; retract #x', []),
    ],
)
def test_it_lists_each_change_and_makes_none(db, script, changes):
    db.run(HELD)
    state = [table(db, query) for query in ("schema", "entities", "changes")]
    rows = [f"{row.change}: {row.text}" for row in db.dry_run(script)]
    assert len(rows) == len(changes) and all(map(str.startswith, rows, changes)), rows
    assert [table(db, query) for query in ("schema", "entities", "changes")] == state


def test_a_shared_rule_closes_facts_in_every_space(db):
    db.space("a").run(HELD)
    rows = db.dry_run('fact likes "{person:Person} likes {thing}" one thing per person')
    assert [(row.change, row.space) for row in rows] == [("redeclared", None), ("closed", "a")]


def test_it_fails_as_the_script_would(db):
    db.run(HELD)
    with pytest.raises(hitherto.InvalidError, match="would not fit"):
        db.dry_run('retype "Bo" as Company')


def test_inside_a_transaction_it_has_only_its_own_changes(db):
    with db.transaction():
        db.run(HELD)
        assert [row.change for row in db.dry_run("end #gin")] == ["ended"]
    assert table(db, 'find likes(_, "gin") return ended') == [(None,)]


def test_the_command_makes_no_store_and_changes_none(cli, stored, tmp_path):
    assert "asserted" in cli("run new - --dry-run", 'assert "{Bo} hums"').out
    assert not (tmp_path / "new").exists()
    claims = cli(f"export {stored}").out
    result = cli(f"run {stored} - --dry-run", 'assert works_at("Dana", "B") from 2020; erase "B"')
    assert "nothing was written" in result.err and cli(f"export {stored}").out == claims
