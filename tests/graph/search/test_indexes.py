"""The stored search indexes give what one made afresh does, and a new process only reads them."""

import sqlite3
import zlib
from contextlib import closing, suppress
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hitherto
from helpers import WORK, file, stored_bytes
from hitherto.extractors.names import index as names
from hitherto.graph.search import array_cache, indexes
from hitherto.graph.search.indexes import SearchIndexes
from hitherto.graph.search.tables import among
from hitherto.memory.recall import signals
from hitherto.memory.recall.index import embedding, segments
from hitherto.nlp.search_terms import terms


class Embedder:
    name = "by words"

    def __init__(self):
        self.texts = []

    def __call__(self, texts):
        self.texts += texts
        directions = [
            [np.random.default_rng(zlib.crc32(w.encode())) for w in terms(t)] for t in texts
        ]
        return [sum(one.normal(size=32) for one in own) + np.full(32, 0.01) for own in directions]


def opened(path, **settings):
    return hitherto.open(path, llm=False, embedder=settings.pop("embedder", Embedder()), **settings)


def answers(db, **clauses):
    questions = "Where does Ann work?", "why did Bo leave Acme", "tea in Oslo", "Annie"
    hits = [[(h.id, h.score) for h in db.recall(q, 6, **clauses).hits] for q in questions]
    return hits, [] if clauses else [db.resolve(name) for name in ("Ann Le", "Acme Inc", "Annie")]


people = st.sampled_from(["Ann Lee", "Bo Berg", "Anne Lee"])
firms = st.sampled_from(["Acme", "Globex", "Oslo Tea"])
days = st.integers(1, 28).map("2020-01-{:02}".format)
scripts = st.one_of(
    st.builds(template.format, people, firms, people, days)
    for template in (
        *['assert works_at("{0}", "{1}") from {3} learned {3}'] * 3,
        'assert likes("{0}", "tea") importance 8 learned {3}',
        'end works_at("{0}", "{1}") because "the tea was bad" learned {3}',
        'retract works_at("{0}", "{1}") learned {3}',
        'merge "{0}" into "{2}" learned {3}',
        'unmerge "{0}" learned {3}',
        'alias "Annie" for "{0}" learned {3}',
        'add Person "{0} Jr" as @boss learned {3}; assert works_at(@boss, "{1}")',
        'erase "{1}" deferred',
        "remember {0}|I drink tea at {1} with {2}.|{3}",
        "note {0} takes tea in Oslo.",
    )
)


def write(db, script):
    verb, _, rest = script.partition(" ")
    with suppress(hitherto.InvalidError, hitherto.NotFoundError, hitherto.AmbiguousError):
        if verb == "remember":
            speaker, text, day = rest.split("|")
            db.remember(text, speaker=speaker, at=day, conversation="c", extract=False)
        else:
            db.note(rest) if verb == "note" else db.run(script)


@given(st.lists(st.tuples(scripts, st.booleans()), min_size=4, max_size=14))
@pytest.mark.slow
def test_an_index_that_was_kept_up_gives_what_a_new_one_does(
    small_parts, monkeypatch, fresh_space, steps
):
    monkeypatch.setattr(signals, "_ALL_COMPARED", 3)
    db = fresh_space(Embedder())
    for script, asks in steps:
        write(db, script)
        if asks:
            answers(db)
    kept_up = answers(db), answers(db, known_at="2020-01-15")
    with monkeypatch.context() as patch:
        patch.setattr(
            SearchIndexes, "of", lambda graph, kind: SearchIndexes(graph, kind._replace(name="new"))
        )
        patch.setattr(SearchIndexes, "_is_ready", lambda *_: True)
        assert (answers(db), answers(db, known_at="2020-01-15")) == kept_up


@pytest.fixture(scope="module")
def fresh_space(tmp_path_factory):
    handles = []

    def fresh_space(embedder):
        handles.append(db := opened(path, embedder=embedder))
        return db.space(f"space {len(handles)}")

    with opened(path := tmp_path_factory.mktemp("spaces") / "store") as db:
        db.run(WORK)
        yield fresh_space
    for handle in handles:
        handle.close()


@pytest.fixture
def indexed(small_parts, path):
    """A closed store with many segments, all embedded, and its answers."""
    with opened(path) as db:
        db.run(WORK)
        rows = [
            {"person": f"Ann {n}", "employer": f"Acme {n % 5}", "day": 2000 + n} for n in range(20)
        ]
        db.import_table(rows * 2, predicate="works_at", learned="day")
        db.import_table([{"person": "Quillfern", "thing": "tea"}] * 30, predicate="likes")
        return answers(db)


def test_later_writes_change_no_earlier_hit_or_score(indexed, path, monkeypatch):
    monkeypatch.setattr(signals, "_ALL_COMPARED", 3)
    monkeypatch.setattr(signals, "_SHORTLIST", 2)
    with opened(path) as db:
        before = answers(db, known_at="2010")
        for number in range(20):
            db.run(f'assert works_at("Ann {number}", "Oslo Tea"); alias "Annie" for "Ann {number}"')
        db.run('merge "Acme 1" into "Acme 2"')
        assert before[0][0] and answers(db, known_at="2010") == before
    with opened(path, read_only=True) as db:
        assert answers(db, known_at="2010") == before


def test_a_new_process_reads_no_row_to_index_and_embeds_only_its_questions(
    indexed, path, monkeypatch
):
    monkeypatch.setattr(segments, "_statements", None)
    monkeypatch.setattr(names, "_segment_of", None)
    monkeypatch.setattr(embedding, "texts_to_embed", None)
    with opened(path, read_only=True, embedder=(embedder := Embedder())) as db:
        assert answers(db) == indexed
    assert not any("works at" in text for text in embedder.texts)


@pytest.mark.parametrize("read_only", [False, True])
@pytest.mark.parametrize(
    "hurt",
    [
        "DELETE FROM search",
        "DELETE FROM search WHERE name = 'items.key'",
        "UPDATE search SET body = substr(body, 2) WHERE name != ''",
        "UPDATE search SET body = 'junk' WHERE name IN ('', 'items.vectors')",
    ],
)
def test_a_lost_or_damaged_index_is_made_again_with_no_call_of_the_model(
    indexed, path, hurt, read_only
):
    with closing(sqlite3.connect(file(path, "index.sqlite"))) as index, index:
        assert index.execute(hurt).rowcount
    with opened(path, read_only=read_only, embedder=(embedder := Embedder())) as db:
        assert answers(db) == indexed
    assert not any("works at" in text for text in embedder.texts)


def test_lost_vectors_are_missed_once_and_then_made_again(indexed, path):
    with closing(sqlite3.connect(file(path, "index.sqlite"))) as index, index:
        index.execute("DELETE FROM vector")
    with opened(path) as db:
        assert "no vector for 21" in db.recall("Ann").notices[0]
        assert answers(db) == indexed


def test_an_erasure_leaves_an_index_without_the_name(indexed, path, monkeypatch):
    with opened(path) as db:
        db.run('erase "Quillfern"')
    monkeypatch.setattr(names, "_segment_of", None)
    with opened(path, read_only=True) as db:
        assert db.resolve("Quilfern") == [] and db.resolve("Ann 3")
    assert b"Quillfern" not in stored_bytes(path)


def test_a_reader_does_not_embed_a_backlog_that_it_cannot_keep(path, monkeypatch, cli):
    monkeypatch.setattr(embedding, "MOST_UNSAVED", 5)
    with opened(path) as db:
        db.import_table([{"a": f"Ann {n}"} for n in range(9)], predicate="p", label="{a} is here")
    with opened(path, read_only=True) as db:
        found = db.recall("Ann 4")
        assert found.hits[0].text == "Ann 4 is here" and "hitherto embed" in found.notices[0]
    monkeypatch.setattr("hitherto.database.chosen_embedder", lambda _: Embedder())
    assert "embedded 9 texts" in cli(f"embed {path}").err
    with opened(path, read_only=True) as db:
        assert "meaning" in db.recall("Ann 4").ranked_by


def test_of_a_large_segment_only_the_arrays_in_use_are_unpacked(path, small_parts, monkeypatch):
    monkeypatch.setattr(array_cache, "MOST_BYTES", 2**20)
    with opened(path, embedder=None) as db:
        db.import_table([{"a": f"Ann {n}"} for n in range(60)], predicate="p", label="{a} is here")

    def arrays_unpacked(most_rows):
        monkeypatch.setattr(indexes, "_MOST_UNPACKED_AHEAD", most_rows)
        monkeypatch.setattr(indexes, "unpacked", unpack := Mock(wraps=array_cache.unpacked))
        with opened(path, embedder=None, read_only=True) as db:
            assert db.recall("Ann 4").hits[0].text == "Ann 4 is here"
        return unpack.call_count

    assert 0 < arrays_unpacked(most_rows=0) < arrays_unpacked(most_rows=1000)


CROWDED = st.lists(
    st.builds(lambda high, low: high << 20 | low, st.integers(-9, 9), st.integers(0, 3))
)


@given(CROWDED, CROWDED)
def test_among_agrees_with_numpy(values, wanted):
    values, wanted = np.array(values, np.int64), np.array(wanted, np.int64)
    assert among(values, wanted).tolist() == np.isin(values, wanted).tolist()
