"""The contract of the storage port, kept alike by the Kùzu backend and by the overlay."""

import pytest
from msgspec.structs import replace

from hitherto.ontology.claims.bodies import Add, Assert
from hitherto.ontology.claims.claim import Claim, Origin
from hitherto.ontology.claims.content import Content
from hitherto.ontology.fold.rows import Changes, Linkage, Merger, Naming, Support, Version
from hitherto.ontology.time.instants import FOREVER
from hitherto.ontology.time.period import Period
from hitherto.ontology.time.validity import Validity
from hitherto.store import lookups
from hitherto.store.kuzu.backend import KuzuStore
from hitherto.store.lookups import ALL, CLAIMS, NAMINGS, VERSIONS, VERSIONS_BY_ENTITY, about
from hitherto.store.overlay import Overlay
from hitherto.store.port import Filter, Head, Settings, known_at

ODD = 'O\'Dell \\ "Sons" `x` ☃\n'
VALUES = (("n", 5), ("f", 0.5), ("b", True), ("t", "a\0b"), ("d", Period(1, 2, "2019")))


def version(id, entity="e1", learned=10, space="s", predicate="p", start=0, end=FOREVER):
    content = Content(predicate, (("who", entity),), VALUES)
    validity = Validity.between((start, start), (end, end), None, None, None)
    return Version(space, learned, FOREVER, id, content, validity, 1.0, 5, learned, "asserted")


def naming(id, space="s"):
    return Naming(space, 1, FOREVER, id, ODD, None, ("Alias",))


class Subject:
    """A reader, and a way to write to it."""

    def __init__(self, kind, path):
        self.kind, self.path, self.seq = kind, path, 0
        self.store = KuzuStore(path if kind in ("disk", "rebuilt") else None, Settings())
        self.reader = Overlay(self.store) if kind == "overlay" else self.store

    def write(self, *added, removed=()):
        changes = Changes()
        changes.remove_all(removed)
        self.seq += 1
        for row in (Claim(self.seq, "s", 1, self.seq, Add(f"e{self.seq}", "x")), *added):
            changes.add(row)
        if self.kind == "overlay" and self.seq > 1:
            self.reader.apply(changes)
        else:
            self.store.commit(changes, Head(self.seq, self.seq))
        if self.kind == "overlay" and self.seq == 1:
            self.reader = Overlay(self.store)
        if self.kind == "rebuilt":
            self.store.close()
            next(self.path.rglob("index.sqlite")).unlink()
            self.reader = self.store = KuzuStore(self.path, Settings())


@pytest.fixture(params=["memory", "disk", "rebuilt", "overlay"])
def subject(request, path):
    subject = Subject(request.param, path)
    subject.write(naming("e1"), naming("e2"), naming("e1", "other"), version("old"))
    yield subject
    subject.store.close()


def test_every_kind_of_row_comes_back_whole(subject):
    rows = {
        VERSIONS: (version("a"), "a"),
        NAMINGS: (naming(ODD), ODD),
        lookups.MERGERS: (Merger("s", 1, 5, "e1", "e2"), "e2"),
        lookups.LINKAGES: (Linkage("s", 1, FOREVER, "a", "causes", "b"), "b"),
        lookups.SUPPORTS_BY_SOURCE: (
            Support("s", 1, FOREVER, 7, "a", None, ODD, "u", ("e1",)),
            ODD,
        ),
    }
    subject.write(*(row for row, _ in rows.values()))
    for lookup, (row, term) in rows.items():
        assert subject.reader.rows(lookup, "s", [term]) == [row]
        assert subject.reader.rows(lookup, "other", [term]) == []


def test_filters(subject):
    early, late, other = (
        version("e", end=5),
        version("l", learned=20, start=5),
        version("o", predicate="q"),
    )
    subject.write(early, late, other, version("elsewhere", space="other"))

    def ids(where):
        return {row.id for row in subject.reader.rows(VERSIONS_BY_ENTITY, "s", ["e1", "e2"], where)}

    assert ids(Filter()) == {"old", "e", "l", "o"}
    assert ids(known_at(19)) == {"old", "e", "o"}
    assert ids(known_at(9)) == set()
    assert ids(Filter(learned_from=20)) == {"l"}
    assert ids(Filter(predicate="q")) == {"o"}
    assert ids(Filter(start_by=4)) == {"old", "e", "o"}
    assert ids(Filter(reach_after=5)) == {"old", "l", "o"}
    assert subject.reader.count(VERSIONS, "s", ALL, "p", cap=100) >= 3
    assert subject.reader.count(VERSIONS, "s", ALL, None, cap=2) == 2


@pytest.mark.parametrize("size", [3, 1200], ids=["row by row", "in bulk"])
def test_replacing_and_removing(subject, size):
    rows = [version(f"v{number}") for number in range(size)]
    subject.write(*rows)
    closed = [replace(row, replaced_at=30) for row in rows[1:]]
    subject.write(*closed, removed=[*rows, version("old")])
    assert set(subject.reader.rows(VERSIONS, "s", [ALL])) == set(closed)
    assert subject.reader.rows(VERSIONS_BY_ENTITY, "s", ["e1"], known_at(30)) == []


def test_a_row_under_two_terms_comes_once(subject):
    assert subject.reader.rows(VERSIONS, "s", [ALL, "old"]) == [version("old")]


@pytest.mark.parametrize("size", [2, 300])
def test_the_ledger(subject, size):
    body = Assert("a", version("a").content)
    claims = [Claim(2 + n, "s", 5, 2, body, Origin(ODD, n, ODD, ODD)) for n in range(size)]
    changes = Changes()
    for claim in claims:
        changes.add(claim)
    if subject.kind == "overlay":
        subject.reader.apply(changes)
    else:
        subject.store.commit(changes, Head(size + 1, 2))
    assert subject.reader.head == Head(size + 1, 2)
    assert list(subject.reader.ledger(after=1)) == claims
    assert set(subject.reader.claims([claim.seq for claim in claims])) == set(claims)
    assert [c.seq for c in subject.reader.rows(CLAIMS, "s", [about("entity", "e1")])] == [1]
