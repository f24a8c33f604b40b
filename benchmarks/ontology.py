"""Changing an ontology, beside plain SQLite; and RDF in and out, beside rdflib."""

from __future__ import annotations

import argparse
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import pyoxigraph
import rdflib

import hitherto
from report import median_ms, peak_mb, print_table, seconds

Timings = Iterator[tuple[str, float]]
_LABEL = "{person:Person} works at {employer:Company}"
_TRIES = range(21)


def jobs(size: int) -> list[dict[str, str]]:
    return [
        {"person": f"Person{n // 4}", "employer": f"Firm{n % 997}", "start": str(2000 + n % 4)}
        for n in range(size)
    ]


def loaded(store: Path, size: int) -> None:
    with hitherto.open(store, embedder=False) as db:
        db.import_table(jobs(size), predicate="works_at", label=_LABEL, valid_from="start")


def changes(folder: Path, size: int) -> Timings:
    loaded(folder / "store", size)
    with hitherto.open(folder / "store", embedder=False, max_seconds=600) as db:
        for name, script in (
            ("`rename fact`", "rename fact works_at to job{}"),
            ("`rename role`", "rename role employer of works_at to firm{}"),
            ("`rename entity`", "rename entity Company to Firm{}"),
        ):
            yield name, median_ms(db.run, map(script.format, _TRIES))
        look_up = 'find works_at("Person1", employer: ?e) return predicate, ?e.type as type'
        assert {tuple(row) for row in db.query(look_up)} == {("job20", "Firm20")}
        yield "a look-up by the old names", median_ms(db.query, [look_up] * 201)
        db.run("entity Clerk is Person")
        yield "`retype`", median_ms(db.run, [f'retype "Person{n}" as Clerk' for n in range(3)])
        counts = partial(db.query, "schema return declaration, statements")
        yield "`schema`, with its counts", 1000 * seconds(counts)


def in_sqlite(folder: Path, size: int) -> Timings:
    with closing(sqlite3.connect(folder / "plain.sqlite", isolation_level=None)) as db:
        db.executescript("CREATE TABLE fact (predicate, person, employer); BEGIN")
        db.executemany("INSERT INTO fact VALUES ('works_at', :person, :employer)", jobs(size))
        db.execute("COMMIT")
        update = partial(db.execute, "UPDATE fact SET predicate = ?")
        yield "plain SQLite: an `UPDATE` of each row", median_ms(update, [["a"], ["b"], ["c"]])


def export(folder: Path) -> float:
    with hitherto.open(folder / "store", embedder=False) as db:
        return seconds(partial(db.export, folder / "own.ttl"))


def import_(file: str, folder: Path) -> float:
    with hitherto.open(folder / f"{file}.hitherto", embedder=False) as db:
        took = seconds(partial(db.import_rdf, folder / file))
        assert db.query("find * return count(*)")[0][0] > 0
        return took


def parse_with_pyoxigraph(folder: Path) -> float:
    return seconds(lambda: list(pyoxigraph.parse(path=folder / "own.ttl")))


def parse_with_rdflib(folder: Path) -> float:
    return seconds(partial(rdflib.Graph().parse, folder / "own.ttl"))


def write_with_pyoxigraph(folder: Path) -> float:
    triples = [quad.triple for quad in pyoxigraph.parse(path=folder / "own.ttl")]
    return seconds(partial(pyoxigraph.serialize, triples, folder / "pyoxigraph.ttl"))


def write_with_rdflib(folder: Path) -> float:
    graph = rdflib.Graph().parse(folder / "own.ttl")
    return seconds(partial(graph.serialize, folder / "rdflib.ttl", "turtle"))


def measured(work: Callable[[Path], float], folder: Path) -> dict[str, float]:
    return {"s": work(folder), "Peak MB": peak_mb()}


def rdf(folder: Path, size: int) -> Iterator[dict[str, object]]:
    """Each step is in a process of its own, so that the peak is its own."""
    loaded(folder / "store", size)
    triples = (f"<urn:{j['person']}> <urn:worksAt> <urn:{j['employer']}> .\n" for j in jobs(size))
    (folder / "plain.nt").write_text("".join(triples))
    steps: dict[str, Callable[[Path], float]] = {
        "`export` as Turtle": export,
        "writing those triples alone, with pyoxigraph": write_with_pyoxigraph,
        "the same, with rdflib": write_with_rdflib,
        "`import` of that export": partial(import_, "own.ttl"),
        "parsing it alone, with pyoxigraph": parse_with_pyoxigraph,
        "parsing it with rdflib": parse_with_rdflib,
        "`import` of a plain triple for each statement": partial(import_, "plain.nt"),
    }
    for name, work in steps.items():
        with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
            yield {
                f"With {size:,} statements": name,
                **pool.submit(measured, work, folder).result(),
            }
    print(f"The export has {sum(1 for _ in pyoxigraph.parse(path=folder / 'own.ttl')):,} triples.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[10, 1_000_000])
    parser.add_argument("--rdf", type=int, default=50_000, help="how many statements go out and in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print_table(list(rdf(Path(folder), arguments.rdf)))
    rows: dict[str, dict[str, object]] = {}
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as folder:
            for name, ms in (*changes(Path(folder), size), *in_sqlite(Path(folder), size)):
                rows.setdefault(name, {"Call": name})[f"ms, among {size:,} statements"] = ms
    print_table(list(rows.values()))


if __name__ == "__main__":
    main()
