"""Hand-written psycopg on a plain bitemporal table: one connection, with prepared statements."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

import psycopg

from workload import Fact

_TABLE = """
CREATE TABLE plain (person text, predicate text, sentence text, valid tstzrange, known tstzrange);
CREATE INDEX ON plain (person)"""
_LOOK_UP = "SELECT sentence FROM plain WHERE person = %s AND valid @> %s AND upper_inf(known)"
_REPLACE = """UPDATE plain SET known = tstzrange(lower(known), %s)
    WHERE person = %s AND sentence = %s AND upper_inf(known)"""
_INSERT = "INSERT INTO plain VALUES (%s, %s, %s, tstzrange(%s, %s), tstzrange(%s, NULL))"


class Adapter:
    def __init__(self, url: str) -> None:
        self._connection = psycopg.connect(url, autocommit=True)
        self._connection.execute(_TABLE)

    def load(self, facts: Sequence[Fact]) -> None:
        with self._connection.transaction():
            self._connection.cursor().executemany(_INSERT, map(_cells, facts))
        self._connection.execute("ANALYZE plain")

    def write(self, fact: Fact) -> None:
        with self._connection.transaction():
            self._connection.execute(_REPLACE, (fact.learned_at, fact.person, fact.sentence))
            self._connection.execute(_INSERT, _cells(fact))

    def lookup(self, person: str, date: datetime) -> list[str]:
        return [sentence for (sentence,) in self._connection.execute(_LOOK_UP, (person, date))]

    def close(self) -> None:
        self._connection.close()


def _cells(f: Fact) -> tuple[object, ...]:
    return f.person, f.predicate, f.sentence, f.valid_from, f.valid_to, f.learned_at
