"""The sample stores of each format, and what each must still do."""

import json
import tarfile

from helpers import ROOT

STORES = ROOT / "tests/stores"


def unpacked(sample, folder):
    """The path of an embedded sample's store, once it is in a folder beside its answers."""
    with tarfile.open(sample) as archive:
        archive.extractall(folder, filter="data")
    return folder / "store"


def assert_same_answers(db, folder):
    """Check a store against the answers of the sample that is unpacked in a folder."""
    for query, rows in json.loads((folder / "answers.json").read_text()).items():
        assert db.query(query).to_dicts() == rows, query


def assert_opens_whole(db, folder):
    assert_same_answers(db, folder)
    assert db.check() == []
    db.run('assert works_at("Dana", "Initech") from 2025')
    assert "Initech" in db.recall("Where does Dana work?").context and db.check() == []
