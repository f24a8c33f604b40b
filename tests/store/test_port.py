"""The contract of the storage port, kept by each engine and, for reads, by what is uncommitted."""

from contextlib import closing, suppress

import pytest
from msgspec.structs import replace

from hitherto.ontology.claims.bodies import Add, Assert
from hitherto.ontology.claims.claim import NO_SPACE, Claim, Origin
from hitherto.ontology.claims.content import Content
from hitherto.ontology.claims.records import Message, Trace
from hitherto.ontology.fold.rows import Changes, Linkage, Merger, Naming, Support, Version
from hitherto.ontology.time.instants import BEGINNING, FOREVER
from hitherto.ontology.time.period import Period
from hitherto.ontology.time.validity import Validity
from hitherto.store import lookups
from hitherto.store.disk.index import layout, reader
from hitherto.store.hashing import vector_key
from hitherto.store.locations import location_of
from hitherto.store.lookups import ALL, CLAIMS, NAMINGS, VERSIONS, VERSIONS_BY_ENTITY, about
from hitherto.store.opening import open_store
from hitherto.store.overlay import Overlay
from hitherto.store.port import Erasure, Filter, Head, Prefetch, SearchIndexId, Settings, known_at
from hitherto.store.postgres import layout as postgres_layout

FOLLOWED = lookups.MERGERS, VERSIONS_BY_ENTITY, VERSIONS, lookups.SUPPORTS_BY_STEM, NAMINGS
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

    def __init__(self, kind, location):
        self.kind, self.path, self.seq, self.transaction = kind, location, 0, None
        self.store = open_store(location, Settings(), False)
        self.reader = self.store.snapshot()

    def claim(self, space="s"):
        self.seq += 1
        return Claim(self.seq, space, 1, self.seq, Add(f"e{self.seq}", "x"))

    def write(self, *added, removed=(), spaces="s", erasure=None):
        changes = Changes()
        changes.remove_all(removed)
        for row in (*added, *map(self.claim, spaces.split())):
            changes.add(row)
        if isinstance(self.reader, Overlay):
            self.reader.apply(changes)
            return
        if self.transaction:
            self.reader.add(changes)
            return
        self.reader.close()
        with closing(self.store.transaction()) as transaction:
            transaction.lock_all()
            if self.kind == "staged, and committed":
                transaction.staging().add(changes)
                changes = Changes()
            transaction.commit(changes, erasure)
        if self.kind == "rebuilt":
            self.store.close()
            next(self.path.rglob("index.sqlite")).unlink()
            self.store = open_store(self.path, Settings(), False)
        self.reader = self.store.snapshot()
        if self.kind == "overlay":
            self.reader = Overlay(self.reader)
        if self.kind == "staged":
            self.transaction = self.store.transaction()
            self.transaction.lock_all()
            self.reader = self.transaction.staging()


def prepared(kind, path):
    subject = Subject(kind, path)
    rows = naming("e1"), naming("e2"), naming("e1", "other"), version("old")
    subject.write(*rows, spaces="s other")
    yield subject
    if subject.transaction:
        subject.transaction.close()
    with suppress(AttributeError):
        getattr(subject.reader, "base", subject.reader).close()
    subject.store.close()


def subjects(*kinds):
    """A fixture of an engine and a way to write to it, for each of these in `ENGINES`."""
    pairs = [pair for pair in ENGINES if pair[1] in kinds]
    marks = {"postgres": pytest.mark.postgres, "pgvector": pytest.mark.postgres}

    @pytest.fixture(
        params=[pytest.param(p, id=", ".join(p), marks=marks.get(p[0], ())) for p in pairs]
    )
    def fixture(request, path):
        engine, kind = request.param
        location = None if engine == "memory" else path
        if engine in marks:
            database = "vectors" if engine == "pgvector" else "app"
            location = location_of(request.getfixturevalue("postgres").url(database=database))
        yield from prepared(kind, location)

    return fixture


ENGINES = [
    *(("memory", kind) for kind in ("committed", "overlay")),
    *(("disk", kind) for kind in ("committed", "rebuilt", "staged", "staged, and committed")),
    *(("postgres", kind) for kind in ("committed", "overlay", "staged", "staged, and committed")),
    ("pgvector", "committed"),
]
subject = subjects("committed", "rebuilt", "overlay", "staged", "staged, and committed")
engine = subjects("committed", "staged, and committed")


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
def test_replacing_and_removing(subject, size, monkeypatch):
    monkeypatch.setattr(layout, "ALL_PACKED_FROM", 0)
    rows = [version(f"v{number}") for number in range(size)]
    subject.write(*rows)
    closed = [replace(row, replaced_at=30) for row in rows[1:]]
    subject.write(*closed, removed=[*rows, version("old")])
    assert set(subject.reader.rows(VERSIONS, "s", [ALL])) == set(closed)
    assert subject.reader.rows(VERSIONS_BY_ENTITY, "s", ["e1"], known_at(30)) == []


def test_a_row_under_two_terms_comes_once(subject):
    assert subject.reader.rows(VERSIONS, "s", [ALL, "old"]) == [version("old")]


@pytest.mark.parametrize("size", [2, 600])
def test_a_space_has_its_own_ledger(subject, size):
    body = Assert("a", version("a").content)
    claims = [Claim(3 + n, "s", 5, 2, body, Origin(ODD, n, ODD, ODD)) for n in range(size)]
    subject.write(*claims, spaces="")
    reader = subject.reader
    assert list(reader.ledger("s"))[1:] == claims
    assert list(reader.ledger("s", newest_first=True))[:-1] == claims[::-1]
    assert set(reader.claims("s", range(2, size + 9))) == set(claims)
    assert [claim.seq for claim in reader.ledger("other")] == [2]
    assert [c.seq for c in reader.rows(CLAIMS, "s", [about("entity", "e1")])] == [1]
    assert set(reader.derived("s")) == {naming("e1"), naming("e2"), version("old")}
    assert reader.spaces() == ["other", "s"]


def test_claims_can_be_removed_and_rewritten(subject):
    said = [Claim(3 + n, "s", 1, 2, Message(f"m{n}", "hi", conversation="c")) for n in range(4)]
    subject.write(*said, spaces="")
    reworded = replace(said[0], origin=Origin("x"))
    subject.write(reworded, removed=[said[0], said[2]], spaces="", erasure=Erasure())
    reader = subject.reader
    assert list(reader.ledger("s"))[1:] == [reworded, said[1], said[3]]
    assert reader.claims("s", [3, 5]) == [reworded]
    assert set(reader.latest_claims("s", about("conversation", "c"), said[3], 5)) == {
        said[1],
        reworded,
    }


def test_a_shared_lookup_finds_the_rows_of_every_space(subject):
    trace = Claim(3, "other", 1, 2, Trace("t", "q", "a", reads=("s",)))
    subject.write(trace, spaces="")
    assert subject.reader.rows(lookups.READERS, NO_SPACE, ["s"]) == [trace]


def test_a_snapshot_outlasts_commits_erasure_and_compaction(engine):
    with closing(engine.store.snapshot()) as early:
        everything = [*early.ledger("s"), *early.derived("s")]
        head = early.head("s")
        engine.write(version("new"))
        gone = [*engine.reader.ledger("s"), *engine.reader.derived("s")]
        engine.write(removed=gone, spaces="", erasure=Erasure())
        engine.store.compact_after_erasure()
        assert ([*early.ledger("s"), *early.derived("s")], early.head("s")) == (everything, head)
        assert early.rows(VERSIONS, "s", [ALL]) == [version("old")]
    with closing(engine.store.snapshot()) as late:
        assert (late.spaces(), late.head("s"), late.rows(VERSIONS, "s", [ALL])) == (
            ["other"],
            Head(),
            [],
        )


def test_a_head_moves_only_with_its_own_space(engine):
    first, other = engine.reader.head("s"), engine.reader.head("other")
    engine.write(version("new"))
    second = engine.reader.head("s")
    assert second.version > first.version and second.epoch == first.epoch
    engine.write(removed=engine.reader.claims("s", [1]), spaces="", erasure=Erasure())
    engine.store.compact_after_erasure()
    engine.write()
    assert engine.reader.head("s").epoch > second.epoch
    assert engine.reader.head("other") == other


def since(reader, head, lookup=VERSIONS, term=ALL):
    return {key: row for page in reader.pages(lookup, "s", term, head) for key, row in page.items()}


def test_what_has_happened_since_a_head(engine):
    engine.write(version("leaves"), version("stays", predicate="q"))
    first = engine.reader.head("s")
    rows = since(engine.reader, None)
    closed = replace(version("old"), replaced_at=30)
    engine.write(closed, version("new", predicate="r"), removed=[version("old"), version("leaves")])
    reader = engine.reader
    revised = reader.revisions("s", first)
    rows = {key: replace(row, replaced_at=revised.get(key, FOREVER)) for key, row in rows.items()}
    rows = {k: row for k, row in rows.items() if row.replaced_at != BEGINNING} | since(
        reader, first
    )
    assert set(rows.values()) == set(reader.rows(VERSIONS, "s", [ALL])) and len(rows) == 3
    assert reader.by_key(Version, "s", rows) == rows and reader.by_key(Version, "other", rows) == {}
    assert list(since(reader, first, CLAIMS, about("entity", "e4"))) == [-4]
    assert since(reader, first, CLAIMS, about("entity", "e3")) == {}
    latest = reader.head("s")
    assert (since(reader, latest), reader.revisions("s", latest)) == ({}, {})


def test_packed_rows_can_be_changed_and_removed(subject):
    rows = [Support("s", 1, FOREVER, n, f"s{n}", None, "src", "u", ()) for n in range(100)]
    said = [Claim(3 + n, "s", 1, 2 + n, Message(f"m{n}", "hi")) for n in range(100)]
    subject.write(*rows, *said, spaces="")
    closed = replace(rows[40], replaced_at=5)
    subject.write(closed, removed=[rows[40], rows[70], said[50]], spaces="", erasure=Erasure())
    left = {*rows, closed} - {rows[40], rows[70]}
    assert set(subject.reader.rows(lookups.SUPPORTS_BY_UNIT, "s", ["u"])) == left
    assert set(
        subject.reader.rows(lookups.SUPPORTS_BY_SOURCE, "s", ["src"], known_at(5))
    ) == left - {closed}
    assert set(since(subject.reader, None, lookups.SUPPORTS).values()) == left
    assert list(subject.reader.ledger("s"))[1:] == [*said[:50], *said[51:]]


@pytest.fixture
def one_hash(monkeypatch):
    for module in (layout, reader, postgres_layout):
        monkeypatch.setattr(module, "hashed_in", lambda space, terms: [7] * len(terms))


def test_terms_with_one_hash_are_told_apart(one_hash, engine):
    engine.write(version("a", entity="e2"), version("a", space="other"))
    assert engine.reader.rows(VERSIONS, "s", ["a"]) == [version("a", entity="e2")]
    assert engine.reader.rows(VERSIONS_BY_ENTITY, "s", ["e1"]) == [version("old")]


@pytest.mark.parametrize(("then", "crowd"), [((Claim, *FOLLOWED), 2), (FOLLOWED[::-1], 300)])
def test_a_hint_changes_no_answer(subject, then, crowd):
    rows = [version(f"v{n}", "e2", learned=10 + n % 2, predicate="pq"[n % 2]) for n in range(crowd)]
    subject.write(*rows, Merger("s", 1, FOREVER, "e1", "e2"))
    narrow, terms = Filter(learned_by=10, predicate="p"), {NAMINGS: ["e1", "absent"]}
    subject.reader.prefetch("s", Prefetch(terms, then, narrow, keys=[-1]))
    assert set(subject.reader.rows(VERSIONS_BY_ENTITY, "s", ["e2"], narrow)) == set(rows[::2])
    assert set(subject.reader.rows(VERSIONS_BY_ENTITY, "s", ["e2"])) == set(rows)
    assert subject.reader.count(VERSIONS_BY_ENTITY, "s", "e2", None, 500) >= crowd
    assert subject.reader.rows(NAMINGS, "s", ["e2", "absent"]) == [naming("e2")]


def test_a_claim_is_leased_to_one_holder_at_a_time(engine):
    lease = engine.store.lease
    assert (lease("s", 1, [1, 2], 60), lease("s", 2, [2, 3], 60)) == ({1, 2}, {3})
    assert (lease("s", 1, [], 60), lease("s", 2, [1, 2], 60)) == (set(), set())
    lease("s", 1, [], 0)
    assert (lease("s", 2, [1], 60), lease("s", 3, [1, 2, 3], 60)) == ({1}, {2})


def test_an_erasure_drops_only_its_own_vectors_and_none_come_back(engine):
    store, epoch = engine.store, engine.reader.head("s").epoch
    kept, gone, others = (
        vector_key(*of, "text") for of in (("s", "a"), ("s", "b"), ("other", "b"))
    )
    store.keep_vectors("m", "s", epoch, {kept: b"x", gone: b"y"})
    store.keep_vectors("m", "other", epoch, {others: b"y"})
    erasure = Erasure(frozenset([("s", "b")]))
    engine.write(removed=engine.reader.claims("s", [1]), erasure=erasure)
    store.keep_vectors("m", "s", epoch, {gone: b"y"})
    store.compact_after_erasure()
    with closing(store.snapshot()) as reader:
        assert reader.vectors("m", "s", [kept, gone]) == {kept: b"x"}
        assert reader.vectors("m", "other", [others]) == {others: b"y"}
        assert reader.vectors("another model", "s", [kept]) == {}
        assert reader.all_vectors("s", ["a", "b"]) == {"m": {kept: b"x"}}


def test_a_search_index_is_replaced_only_from_its_last_manifest_and_goes_with_an_erasure(engine):
    if engine.store.indexed_every is None:
        assert not engine.store.keep_arrays(SearchIndexId("k", "s", 1), "1", {}, wait=True)
        return
    store, index = engine.store, SearchIndexId("k", "s", engine.reader.head("s").epoch)
    assert all(store.keep_arrays(index, id, {"a": id.encode()}, wait=True) for id in "12")
    assert store.keep_manifest(index, None, b"first", ["1"])
    assert not store.keep_manifest(index, None, b"rival", ["1"])
    assert not store.keep_manifest(index, b"first", b"of a dropped segment", ["2"])
    engine.write()
    assert engine.reader.manifest(index) == b"first"
    assert [engine.reader.arrays(index, id, ["a", "b"]) for id in "12"] == [{"a": b"1"}, {}]
    engine.write(removed=engine.reader.claims("s", [1]), erasure=Erasure())
    assert (engine.reader.manifest(index), engine.reader.arrays(index, "1", ["a"])) == (
        None,
        {},
    )
    assert not store.keep_arrays(index, "3", {"a": b"3"}, wait=True)


def test_a_transaction_sees_the_latest_commit_once_it_has_a_lock(engine):
    def is_locked(space):
        snapshot, _, may_be_written = engine.store.observe([space])
        snapshot.close()
        return may_be_written

    with closing(engine.store.transaction()) as transaction:
        snapshot = transaction.snapshot
        assert snapshot.rows(VERSIONS, "s", ["old"])
        engine.write(version("new"))
        assert not snapshot.rows(VERSIONS, "s", ["new"]) and not is_locked("s")
        transaction.lock("s")
        assert snapshot.rows(VERSIONS, "s", ["new"]) and is_locked("s") and not is_locked("other")
