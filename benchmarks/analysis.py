"""Analytical queries, beside hand-written SQL on SQLite over the same rows."""

from __future__ import annotations

import argparse
import random
import sqlite3
import statistics
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import hitherto
from hitherto.ontology.time.instants import FOREVER
from report import print_table, seconds

Measure = dict[str, object]

_ONTOLOGY = """
fact works_at "{person} works at {employer}"
fact lives_in "{person} lives in {place}"
fact knows "{person} knows {other}"
fact owns "{owner} owns {share:number}% of {owned}"
rule controls "{a} controls {b}"
  if owns(?a, ?share, ?b) where ?share > 50
  if controls(?a, ?m), controls(?m, ?b)
"""
# A bound that is written as a year lies somewhere in it, so each has a first and a last instant.
_SCHEMA = """
CREATE TABLE entity (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE fact (id TEXT, predicate TEXT, subject INTEGER, object INTEGER, share INTEGER,
    valid_from TEXT, valid_to TEXT, start_min, start_max, end_min, end_max, learned_at);
CREATE INDEX by_name ON entity (name);
CREATE INDEX by_subject ON fact (predicate, subject);
CREATE INDEX by_object ON fact (object);
"""
_JOIN = """
SELECT p.name, f.name, c.name, o.name, {certain}
FROM fact w
JOIN fact l ON l.predicate = 'lives_in' AND l.subject = w.subject AND {wl}
JOIN fact k ON k.predicate = 'knows' AND k.subject = w.subject AND {wk} AND {lk}
JOIN entity p ON p.id = w.subject JOIN entity f ON f.id = w.object
JOIN entity c ON c.id = l.object JOIN entity o ON o.id = k.object
WHERE w.predicate = 'works_at'
""".format(
    certain=" AND ".join(f"{a}.start_max < {b}.end_min" for a in "wlk" for b in "wlk" if a != b),
    **{
        a + b: f"{a}.start_min < {b}.end_max AND {b}.start_min < {a}.end_max"
        f" AND {a}.valid_to != {b}.valid_from AND {b}.valid_to != {a}.valid_from"
        for a, b in ("wl", "wk", "lk")
    },
)
_HUB = """
SELECT fact.id, p.name || ' works at ' || hub.name AS text, valid_from, valid_to, learned_at
FROM entity hub JOIN fact ON object = hub.id JOIN entity p ON p.id = subject
WHERE hub.name = 'Hub' ORDER BY start_min, text
"""
_MONTHS = """
SELECT month.text, (SELECT count(*) FROM (SELECT DISTINCT subject, object FROM fact
    WHERE start_min <= month.last AND month.last < end_max)) FROM month
"""
_CONTROLS = """
WITH RECURSIVE controls (b, start, end) AS (
    SELECT object, start_min, end_max FROM entity CROSS JOIN fact ON subject = entity.id
    WHERE name = ? AND predicate = 'owns' AND share > 50
    UNION
    SELECT object, max(start, start_min), min(end, end_max)
    FROM controls CROSS JOIN fact ON subject = b
    WHERE predicate = 'owns' AND share > 50 AND start < end_max AND start_min < end
)
SELECT name, start, end FROM controls CROSS JOIN entity ON id = b
"""
_CONGRESS: dict[str, Any] = {
    "predicate": "holds_office",
    "label": "{name:Person} is {office:text}[ for {state:text}][-{district:number}]"
    "[ ({party:text})]",
    "key": {"name": "bioguide"},
    "valid_from": "start",
    "until": "end",
    "id": "term_id",
    "learned": "learned",
    "op": "op",
    "skip_bad": True,
}


@contextmanager
def stores() -> Iterator[tuple[hitherto.Database, sqlite3.Connection]]:
    with (
        tempfile.TemporaryDirectory() as folder,
        hitherto.open(Path(folder, "store"), max_seconds=600) as db,
        closing(sqlite3.connect(Path(folder, "peer.sqlite"))) as peer,
    ):
        db.run(_ONTOLOGY)
        peer.executescript(_SCHEMA)
        yield db, peer


def copy(db: hitherto.Database, peer: sqlite3.Connection, predicate: str, roles: str) -> None:
    """Put a predicate's statements in SQLite. `roles` binds ?s, ?o and perhaps ?share."""
    share = "?share" if "?share" in roles else "null"
    columns = f"id, ?s, ?o, {share} as share, valid_from, valid_to, learned_at"
    rows = db.query(f"find {predicate}({roles}) return {columns}")
    ids = {name: id for id, name in peer.execute("SELECT id, name FROM entity")}
    known = len(ids)
    facts = []
    for id, subject, object, value, start, end, learned in rows:
        ends = [ids.setdefault(str(one), len(ids)) for one in (subject, object)]
        bounds: tuple[int, ...] = (start.first, start.last) if start else (-FOREVER, learned.first)
        bounds += (end.first, end.last) if end else (FOREVER, FOREVER)
        texts = start and str(start), end and str(end)
        facts.append((id, predicate, *ends, value, *texts, *bounds, str(learned)))
    peer.executemany("INSERT INTO entity VALUES (?2, ?1)", list(ids.items())[known:])
    peer.executemany(f"INSERT INTO fact VALUES ({', '.join('?' * 12)})", facts)
    peer.commit()


def measured(
    name: str,
    ours: Callable[[], hitherto.Rows],
    theirs: Callable[[], Sequence[Any]],
    same: Callable[[Any], object],
    times: int = 3,
) -> Measure:
    """Time both in turn. `same` gives what must agree of a row of either."""
    rows = [tuple(row.values()) for row in ours().to_dicts()]
    assert Counter(map(same, rows)) == Counter(map(same, theirs())), name
    pairs = [(seconds(ours), seconds(theirs)) for _ in range(times)]
    own, peer = (1000 * statistics.median(column) for column in zip(*pairs, strict=True))
    return {"query": name, "rows": len(rows), "ms": own, "SQLite, ms": peer, "ratio": own / peer}


def joins(size: int) -> Iterator[Measure]:
    draw = random.Random(0).randrange
    roles = {"works_at": ("employer", "f"), "lives_in": ("place", "c"), "knows": ("other", "p")}
    with stores() as (db, peer):
        for predicate, (role, prefix) in roles.items():
            rows = [
                {"person": f"p{n // 2}", role: f"{prefix}{draw(size // 2)}", "a": a, "b": a + 9}
                for n in range(size)
                for a in [1990 + draw(20)]
            ]
            db.import_table(rows, predicate=predicate, valid_from="a", until="b")
            copy(db, peer, predicate, "?s, ?o")
        peer.execute("ANALYZE")  # only here: it makes the recursive query read the whole table
        query = "find works_at(?p, ?f), lives_in(?p, ?c), knows(?p, ?o) together"
        name = f"three patterns `together`, {size:,} statements each"
        yield measured(name, lambda: db.query(query), lambda: peer.execute(_JOIN).fetchall(), tuple)


def hub(size: int) -> Iterator[Measure]:
    with stores() as (db, peer):
        rows = ({"person": f"p{n}", "employer": "Hub"} for n in range(size))
        db.import_table(rows, predicate="works_at")
        copy(db, peer, "works_at", "?s, ?o")
        yield measured(
            f"all of a hub's {size:,} statements",
            lambda: db.query('about "Hub"'),
            lambda: peer.execute(_HUB).fetchall(),
            lambda row: row[:4],
        )


def series(folder: Path) -> Iterator[Measure]:
    with stores() as (db, peer):
        db.import_table(folder / "changes.csv", **_CONGRESS)
        # The peer counts the same content once too: its subject is the person, its object the text.
        terms = db.query("find holds_office(?s) return ?s.id, text, valid_from, valid_to")
        peer.executemany(
            "INSERT INTO fact (subject, object, start_min, end_max) VALUES (?, ?, ?, ?)",
            [(id, text, start.first, end.last) for id, text, start, end in terms],
        )
        monthly = "find holds_office(?p) as-of each month 2005..2024 return period, count(?p)"
        peer.execute("CREATE TABLE month (text, last)")
        months = [(str(row.period), row.period.last) for row in db.query(monthly)]
        peer.executemany("INSERT INTO month VALUES (?, ?)", months)
        for name, query, sql in (
            (
                "one pass over Congress's terms",
                "find holds_office(?p) return count(?p)",
                "SELECT count(subject) FROM fact",
            ),
            ("a count of them for each of 240 months", monthly, _MONTHS),
        ):
            yield measured(name, partial(db.query, query), partial(fetched, peer, sql), tuple, 15)


def fetched(peer: sqlite3.Connection, sql: str, *parameters: object) -> list[Any]:
    return peer.execute(sql, parameters).fetchall()


def holdings(size: int) -> Iterable[dict[str, object]]:
    """Trees of companies that own three each: of 100, 1,000 and 10,000, then many of 100."""
    draw, made = random.Random(0).randrange, 0
    for tree, count in enumerate([100, 1000, 10_000, *[100] * (size // 100)]):
        for n in range(1, min(count, size - made) + 1):
            names = {"owner": f"t{tree}.{(n - 1) // 3}", "owned": f"t{tree}.{n}"}
            yield names | {"share": 51 + draw(49), "a": f"{1990 + draw(20)}-06-01"}
        made = min(size, made + count)


def recursion(size: int) -> Iterator[Measure]:
    with stores() as (db, peer):
        db.import_table(holdings(size), predicate="owns", valid_from="a")
        copy(db, peer, "owns", "?s, ?share, ?o")
        query = "find controls($top, ?b) return ?b, valid_from"
        for top in ("t0.0", "t1.0", "t2.0"):
            yield measured(
                f"a recursive rule from one entity, among {size:,} statements",
                partial(db.query, query, top=top),
                partial(fetched, peer, _CONTROLS, top),
                lambda row: row[0],
                5,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--congress", type=Path, help="a folder with Congress's changes.csv")
    parser.add_argument("--size", type=int, default=100_000)
    arguments = parser.parse_args()
    rows = [*joins(arguments.size), *hub(arguments.size)]
    rows += series(arguments.congress) if arguments.congress else []
    rows += [*recursion(arguments.size), *recursion(10 * arguments.size)]
    print_table(rows)


if __name__ == "__main__":
    main()
