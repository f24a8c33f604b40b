"""A clock that was wrong for one write does not set the store's for good."""

import io
import time
from datetime import UTC, datetime

import pytest

import hitherto
from helpers import WORK, column

YEAR = 365 * 86400 * 10**9


def write_at(db, monkeypatch, offset, script):
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda now=time.time_ns: now() + offset)
        db.run(script)


@pytest.mark.parametrize("on_disk", [False, True])
@pytest.mark.embedded
def test_now_follows_the_clock_with_a_notice_until_it_is_mended(path, monkeypatch, on_disk):
    with hitherto.open(path if on_disk else None) as db:
        db.run('assert "{Ann} is here"')
        write_at(db, monkeypatch, 10 * YEAR, WORK + 'assert likes("Ann", "tea") as #fast')
        [written] = rows = db.run('assert likes("Ann", "gin") from 1 day ago')
        assert (datetime.now(UTC) - written.valid_from.start).days in (1, 2)
        for notices in (
            rows.notices,
            db.query("find *").notices,
            db.recall("tea").notices,
            db.check(),
        ):
            assert "--mend-clock" in notices[0]
        assert len(db.query("find * recorded-at now")) == 3
        db.check(repair=True)
        assert db.check(mend_clock=True) and db.check() == []
        rows = db.query("find likes() known-at now")
        assert not rows.notices and len(rows) == 2
        db.run("retract #fast")
        db.export(path.with_name("claims.jsonl"))
    with hitherto.open() as copy:
        copy.import_claims(path.with_name("claims.jsonl"))
        assert column(copy, "find likes()") == ["Ann likes gin"]


def test_a_clock_that_is_set_back_a_little_changes_no_order(db, monkeypatch):
    write_at(db, monkeypatch, 60 * 10**9, 'assert likes("Ann", "tea") as #one')
    assert not db.run("retract #one").notices and not db.query("find *")
    assert db.export(io.BytesIO()) and db.check() == []
