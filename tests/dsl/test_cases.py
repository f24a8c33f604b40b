"""The model and the language, as the cases in `cases/`.

== title        starts a case, on a new store
> query         must give the table below it, in any order unless the query has one
! script        must fail, with each `| text` below it in the message
anything else   is a script
"""

import json
import re

import pytest

import hitherto
from helpers import BOTH_WAYS, ROOT

STEP = re.compile(r"^([>!]) (.*)\n((?:\|.*\n)*)", re.MULTILINE)
ORDERED = re.compile(r"^(history|timeline|path|why)\b|\border by\b")
CASES = [
    pytest.param(body, id=f"{file.stem}: {title}")
    for file in sorted((ROOT / "tests/cases").glob("*.cases"))
    for case in re.split(r"^== ", file.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]
    for title, _, body in [case.partition("\n")]
]


def steps(body):
    position = 0
    for step in STEP.finditer(body):
        lines = [[cell.strip() for cell in line.split("|")[1:]] for line in step[3].splitlines()]
        yield body[position : step.start()].strip(), step[1], step[2], lines
        position = step.end()


def check(db, mark, text, lines):
    if mark == "!":
        with pytest.raises(hitherto.Error) as refusal:
            db.run(text)
        for [words] in lines:
            assert words.lower() in str(refusal.value).lower()
        return
    header, *expected = lines
    cells = [[row[name] for name in header] for row in db.query(text).to_dicts()]
    actual = [[c if isinstance(c, str) else json.dumps(c) for c in row] for row in cells]
    arrange = list if ORDERED.search(text) else sorted
    assert arrange(actual) == arrange(expected), text


@BOTH_WAYS
@pytest.mark.parametrize("body", CASES)
def test_in_memory(empty, body):
    for script, *expectation in steps(body):
        empty.run(script)
        check(empty, *expectation)


@pytest.mark.parametrize("body", [c for c in CASES if c.id.startswith(("evolution", "ontology"))])
def test_a_changed_ontology_folds_afresh_and_survives_a_claims_file(empty, opening, body, tmp_path):
    for script, *_ in steps(body):
        empty.run(script)
    empty.export(file := tmp_path / "claims.jsonl")
    copy, other = opening(), opening()
    other.space("elsewhere").run('assert "{Zed} was here first"')
    for db in (copy, other):
        assert db.import_claims(file) and not db.import_claims(file)
        for query in ("schema", "entities", "changes return id, text, valid_to, learned_at"):
            assert db.query(query).to_dicts() == empty.query(query).to_dicts()
    assert empty.check() == copy.check() == other.check() == []


@pytest.mark.parametrize("body", [c for c in CASES if c.id.startswith(("core", "identity", "evo"))])
def test_reopened(new_store, body):
    path = new_store()
    db = hitherto.open(path)
    for script, *expectation in steps(body):
        if script:
            db.run(script)
            db.close()
            db = hitherto.open(path)
        check(db, *expectation)
    db.close()
