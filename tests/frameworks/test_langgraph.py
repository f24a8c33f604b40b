"""The LangGraph store, beside LangGraph's own in memory."""

import asyncio
from datetime import UTC, datetime
from typing import TypedDict

import pytest

import hitherto
from helpers import BOTH_WAYS, served, stored_bytes
from hitherto.graph.search.indexes import SearchIndex
from models import bag_of_words

pytest.importorskip("langgraph", reason="it needs the [examples] extra")

from langgraph.config import get_store
from langgraph.graph import START, StateGraph
from langgraph.store.base import GetOp, PutOp
from langgraph.store.memory import InMemoryStore

from hitherto.frameworks.langgraph import HithertoStore

DANA, WORK, ALEX = ("users", "dana"), ("users", "dana", "work"), ("users", "alex")
ITEMS = [
    (DANA, "food", {"text": "loves pizza", "kind": "taste", "stars": 5, "by": {"app": "web"}}),
    (DANA, "pet", {"text": "has a grey cat", "kind": "fact", "stars": 2, "tags": ["a", "b"]}),
    (DANA, "many", {"kind": "taste", "stars": 0} | {f"k{n}": "v" for n in range(60)}),
    (WORK, "job", {"text": "works on search", "kind": "fact", "stars": 3.5, "tags": ["a"]}),
    (ALEX, "food", {"text": "hates olives", "kind": "taste", "stars": 1, "by": {"app": "ios"}}),
    (("users2", "work"), "x", {"text": "elsewhere", "stars": "4"}),
]
FILTERS = [
    *({"kind": "taste"}, {"kind": "taste", "stars": 1.0}, {"kind": None}, {"k59": "v"}),
    *({"stars": {name: 2}} for name in ("$eq", "$ne", "$gt", "$gte", "$lt", "$lte")),
    *({"stars": {"$gt": 1, "$lt": 5}}, {"by": {"app": "web"}}, {"tags": ["a"]}, {"no": "such"}),
]


def plain(found):
    if isinstance(found, list):
        return list(map(plain, found))
    return (found.namespace, found.key, found.value) if hasattr(found, "key") else found


class Both:
    """Makes each call on our store and on LangGraph's, which must agree."""

    def __init__(self, ours):
        embed = {"dims": 64, "embed": lambda texts: bag_of_words(texts).tolist()}
        self.ours, self.theirs = ours, InMemoryStore(index=embed | {"fields": ["text"]})

    def __getattr__(self, name):
        def call(*args, **kwargs):
            ours, theirs = (getattr(s, name)(*args, **kwargs) for s in (self.ours, self.theirs))
            if asyncio.iscoroutine(ours):
                ours, theirs = asyncio.run(ours), asyncio.run(theirs)
            assert plain(ours) == plain(theirs), (name, args, kwargs)
            return ours

        return call


@pytest.fixture
def both(opening):
    both = Both(HithertoStore(opening(embedder=False)))
    for item in ITEMS:
        both.put(*item)
    return both


@BOTH_WAYS
@pytest.mark.parametrize("erase", [False, True])
def test_put_get_and_delete(empty, erase):
    both = Both(HithertoStore(empty, erase=erase))
    assert both.get(DANA, "k") is None
    both.delete(DANA, "k")
    for value in ({"text": "quillfern"}, {"n": 2}, {}, None, None, {"text": "bramble"}):
        both.delete(DANA, "k") if value is None else both.put(DANA, "k", value)
        both.get(DANA, "k")
        both.search(())
        assert both.ours.list_namespaces() == [DANA] * (value is not None)
        assert [hit.text for hit in empty.recall("quillfern bramble data").hits] == [
            f"text: {text}" for text in [(value or {}).get("text")] if text
        ]
    both.batch([PutOp(DANA, "k", None), GetOp(DANA, "k"), PutOp(DANA, "j", {"n": 1})])
    both.search(DANA)
    both.list_namespaces()


@BOTH_WAYS
def test_search(both):
    for prefix in ((), ("users",), DANA, WORK, ("user",), ("dana",)):
        both.search(prefix)
    for filter in FILTERS:
        both.search((), filter=filter)
        both.search(("users",), filter=filter, limit=1, offset=1)
    for limit, offset in ((0, 0), (2, 0), (2, 3), (9, 5), (1, 99)):
        both.search((), limit=limit, offset=offset)


@BOTH_WAYS
def test_a_query_ranks_what_the_prefix_and_the_filter_keep(both):
    assert both.search(("users",), query="grey cat", limit=1)[0].score > 0
    both.search(ALEX, query="loves pizza")
    both.search((), query="hates pizza", filter={"stars": {"$lt": 2, "$gt": 0}}, limit=1)
    whole = both.ours.search((), query="olives or a grey cat")
    assert [item.key for item in whole[:2]] == ["pet", "food"] and len(whole) == len(ITEMS)
    pages = [
        both.ours.search((), query="olives or a grey cat", limit=1, offset=n) for n in range(7)
    ]
    assert plain([item for page in pages for item in page]) == plain(whole)


def test_only_what_is_indexed_is_ranked(opening):
    both = Both(HithertoStore(db := opening(embedder=bag_of_words), index=["text"]))
    both.put(DANA, "off", {"text": "grey cat"}, index=False)
    both.put(DANA, "other", {"text": "grey cat", "tags": ["blue whale"]}, index=["tags[*]"])
    both.put(DANA, "on", {"text": "grey cat", "secret": "quillfern"})
    found = both.search(DANA, query="grey cat", limit=1) + both.search(DANA, query="whale", limit=1)
    assert [item.key for item in found] == ["on", "other"]
    scores = {item.key: item.score for item in both.ours.search(DANA, query="grey cat")}
    assert scores["off"] is None and scores["on"] > 0
    assert {hit.text for hit in db.recall("grey whale quillfern").hits} == {
        "grey cat",
        "blue whale",
    }


@BOTH_WAYS
def test_namespaces(both):
    for options in (
        *({}, {"max_depth": 1}, {"max_depth": 2, "offset": 1, "limit": 1}, {"prefix": DANA}),
        *({"prefix": ("*", "work")}, {"prefix": ("users", "*", "work")}, {"suffix": ("work",)}),
        *({"prefix": ("users",), "suffix": ("dana", "*")}, {"prefix": ("nobody",)}),
    ):
        both.list_namespaces(**options)


def test_async(both):
    both.aput(ALEX, "pet", {"text": "has a dog"})
    both.aget(ALEX, "pet")
    both.asearch(ALEX, query="dog", limit=1)
    both.adelete(ALEX, "food")
    both.asearch(ALEX)
    both.alist_namespaces(prefix=("users",))


def test_timestamps(empty):
    store, start = HithertoStore(empty), datetime.now(UTC)
    store.put(DANA, "k", {"n": 1})
    first = store.get(DANA, "k")
    store.put(DANA, "k", {"n": 2})
    [second] = store.search(DANA)
    assert start <= first.created_at == first.updated_at == second.created_at < second.updated_at


@BOTH_WAYS
def test_a_value_comes_back_as_it_was_given(empty):
    store, deep = HithertoStore(empty), {"z": 1.0, "a": 2**80}
    for _ in range(30):
        deep = {"in": [deep]}
    odd = {"": '\0 \\n \n\t\ud800 é 🙂 "', "long": 'é\x01🙂"' * 9000, "deep": deep}
    store.put(("a b", "é" * 600), " k\n" * 300, odd)
    assert repr(store.get(("a b", "é" * 600), " k\n" * 300).value) == repr(odd)


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (lambda s: s.put(DANA, "k", {"at": datetime.now()}), "datetime cannot be stored"),
        (lambda s: s.put(DANA, "k", {1: "x"}), "must be text"),
        (lambda s: s.put(DANA, "k", "text"), "is a dict"),
        (lambda s: s.put(DANA, "k", {}, index=True), "list of paths"),
        (lambda s: s.put(DANA, "k", {}, ttl=5), "TTL"),
        (lambda s: s.batch([PutOp(DANA, "j", {}), PutOp(DANA, "k", {}, ttl=5)]), "TTL"),
        (lambda s: s.search(DANA, filter={"n": {"$in": [1]}}), "no operator"),
        (lambda s: s.search(DANA, filter={"n": {"$gt": "May"}}), "compares numbers"),
        (lambda s: s.search(DANA, limit=-1), "`limit`"),
        (lambda s: HithertoStore("store.hitherto"), "must be a Database"),
    ],
)
def test_what_is_not_supported_is_refused(empty, call, told):
    with pytest.raises((hitherto.Error, NotImplementedError), match=told):
        call(HithertoStore(empty))
    assert not empty.messages()


def test_with_erase_a_deleted_item_leaves_no_bytes(path):
    with hitherto.open(path) as db:
        store = HithertoStore(db, erase=True)
        store.put(("quillfern",), "k", {"text": "quillfern, " * 3000})
        store.put(("quillfern",), "k", {"text": "a quillfern"})
        store.delete(("quillfern",), "k")
        assert not db.messages()
        db.compact()
    assert b"quillfern" not in stored_bytes(path)


def test_erasing_a_person_takes_the_items_that_name_them(db):
    store = HithertoStore(db)
    db.run('assert likes("Zoë Quill", "tea")')
    store.put(DANA, "short", {"text": "Call\nZoë Quill"}, index=False)
    store.put(DANA, "long", {"text": "a, " * 9000 + "Zoë Quill"}, index=False)
    store.put(DANA, "kept", {"text": "Call home"})
    db.run('erase "Zoë Quill"')
    assert [item.key for item in store.search(DANA, limit=1)] == ["kept"]
    assert "Quill" not in repr(db.messages())
    store.put(DANA, "short", {"text": "Again"})
    assert store.get(DANA, "short").value == {"text": "Again"}


@pytest.mark.parametrize("erase", [False, True])
def test_no_operation_indexes_the_space_afresh(empty, monkeypatch, erase):
    monkeypatch.delattr(SearchIndex, "of_reader")
    store = HithertoStore(empty, erase=erase)
    store.batch([PutOp(*item) for item in ITEMS])
    store.batch([PutOp(DANA, "new", {}), *(PutOp(*item[:2], None) for item in ITEMS)])
    assert [item.key for item in store.search((), query="cat")] == ["new"]
    assert store.list_namespaces() == [DANA]


def test_a_token_keeps_to_its_spaces(empty, tmp_path):
    (tokens := tmp_path / "tokens.toml").write_text(
        '[a]\ntoken = "a"\nspaces = ["alice"]\nreads = ["product"]\nerase = false'
    )
    for space in ("bob", "product"):
        HithertoStore(empty.space(space)).put(DANA, "k", {"of": space})
    with served(empty, tokens) as url, hitherto.connect(url, token="a") as db:
        shared, store = HithertoStore(db), HithertoStore(db.space("alice"))
        assert store.search(()) == [] and shared.get(DANA, "k").value == {"of": "product"}
        with pytest.raises(hitherto.NotFoundError):
            shared.delete(DANA, "k")
        shared.put(DANA, "k", {"of": "alice"})
        for one in (shared, store):
            assert [item.value for item in one.search((), query="of")] == [{"of": "alice"}]
        with pytest.raises(hitherto.ForbiddenError):
            HithertoStore(db, erase=True).delete(DANA, "k")
        store.delete(DANA, "k")
        assert store.search(()) == store.list_namespaces() == []
    assert HithertoStore(empty.space("product")).get(DANA, "k").value == {"of": "product"}


def test_a_graph_keeps_what_it_is_told_between_runs(empty):
    class State(TypedDict):
        said: str
        known: list[str]

    def node(state):
        found = get_store().search(DANA, query=state["said"], limit=1)
        get_store().put(DANA, state["said"], {"text": state["said"]})
        return {"known": [item.value["text"] for item in found]}

    graph = StateGraph(State).add_node(node).add_edge(START, "node")
    graph = graph.compile(store=HithertoStore(empty))
    assert graph.invoke({"said": "I have a cat."})["known"] == []
    graph.invoke({"said": "My bike is green."})
    state = asyncio.run(graph.ainvoke({"said": "Which bike?"}))
    assert state["known"] == ["My bike is green."]
