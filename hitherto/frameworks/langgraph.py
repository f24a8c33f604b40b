"""A LangGraph store, whose items can also be recalled."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import takewhile
from typing import TYPE_CHECKING, Any, Literal

from hitherto.database import Database
from hitherto.errors import InvalidError
from hitherto.extras import require
from hitherto.frameworks.json_text import decoded, encoded
from hitherto.frameworks.langgraph_filters import namespace_test, value_test
from hitherto.frameworks.values import KeptValue, NewValue, Values, label
from hitherto.ontology.claims.content import checked_count
from hitherto.ontology.claims.records import MEMORY
from hitherto.ontology.names import several

if TYPE_CHECKING:
    from langgraph.store import base
else:
    base = require("langgraph.store.base", "langgraph")

__all__ = ["HithertoStore"]

_MOST_FIELDS = 50
_ANY_FIELD = "any"
"""Stands for the fields of an item that has too many to label."""


class HithertoStore(base.BaseStore):
    """Long-term memory for `graph.compile(store=…)`. A search with a query is ranked by recall."""

    def __init__(
        self, db: Database, *, index: Sequence[str] | Literal[False] = ("$",), erase: bool = False
    ) -> None:
        """Keep a graph's items in a handle's space.

        Args:
            index: the paths in a value that a query searches, where `put` names none.
            erase: whether `delete` destroys an item, with all that it has been.
        """
        self._db, self._values, self._index = db, Values(db, "langgraph", erase), _paths(index)

    def batch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        """Answer the reads, and then make the writes: all of them, or none."""
        ops = list(ops)
        results = [None if isinstance(op, base.PutOp) else self._answer(op) for op in ops]
        writes = {_item_id(op.namespace, op.key): op for op in ops if isinstance(op, base.PutOp)}
        if writes:
            with self._db.transaction():
                self._delete({id: op.namespace for id, op in writes.items() if op.value is None})
                for op in writes.values():
                    if op.value is not None:
                        self._put(op)
        return results

    async def abatch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        """As `batch`, in a worker thread."""
        return await asyncio.to_thread(self.batch, ops)

    def _answer(self, op: object) -> base.Result:
        if isinstance(op, base.GetOp):
            kept = self._values.get(_item_id(op.namespace, op.key))
            return base.Item(**kept.value) if kept else None
        if isinstance(op, base.SearchOp):
            return self._search(op)
        if isinstance(op, base.ListNamespacesOp):
            return self._namespaces(op)
        raise InvalidError(f"a store has no operation of the type {type(op).__name__}")

    def _search(self, op: base.SearchOp) -> list[base.SearchItem]:
        """The items that a query finds, the best first, and then the rest as they were put."""
        page, matches = _page(op), value_test(op.filter or {})
        labels: dict[str, Any] = {"under": label(*op.namespace_prefix)}
        if fields := _field_labels(op.filter or {}):
            labels["fields"] = [fields[0], _ANY_FIELD]

        def keep(kept: KeptValue) -> bool:
            return kept.id not in seen and matches(kept.value["value"])

        seen: set[str] = set()
        found = self._values.recalled(op.query, labels, page.stop, keep) if op.query else []
        seen.update(kept.id for kept in found)
        found += self._values.listed(labels, page.stop - len(found), keep)
        return [base.SearchItem(**kept.value, score=kept.score) for kept in found[page]]

    def _namespaces(self, op: base.ListNamespacesOp) -> list[tuple[str, ...]]:
        """The namespaces that have items. Each has a value of its own, so no item is read."""
        page, conditions = _page(op), op.match_conditions or ()
        tests = [namespace_test(*condition) for condition in conditions]
        prefix = next((path for end, path in conditions if end == "prefix"), ())
        labels = {"namespace_under": label(*takewhile(lambda part: part != "*", prefix))}
        names = (tuple(kept.value) for kept in self._values.listed(labels))
        return sorted({n[: op.max_depth] for n in names if all(test(n) for test in tests)})[page]

    def _put(self, op: base.PutOp) -> None:
        if op.ttl is not None:
            raise NotImplementedError("TTL is not supported by HithertoStore: set ttl=None")
        if not isinstance(op.value, Mapping):
            raise InvalidError(f"an item's value is a dict, not {type(op.value).__name__}")
        id, value = _item_id(op.namespace, op.key), decoded(encoded(op.value))
        old, now = self._values.get(id), datetime.now(UTC).isoformat()
        times = {"created_at": old.value["created_at"] if old else now, "updated_at": now}
        item = {"namespace": op.namespace, "key": op.key, "value": value, **times}
        prefixes = [label(*op.namespace[:size]) for size in range(len(op.namespace) + 1)]
        fields = _field_labels(value)
        fields = fields if len(fields) <= _MOST_FIELDS else [_ANY_FIELD]
        labels = {"in": prefixes[-1], "under": prefixes, "fields": fields}
        words = _words(value, self._index if op.index is None else _paths(op.index))
        # In a conversation of its own, an item is not ranked by the words of those put beside it.
        self._values.put(NewValue(id, item, labels, id, words, role=MEMORY))
        id = _namespace_id(op.namespace)
        self._values.put(NewValue(id, op.namespace, {"namespace_under": prefixes}, id))

    def _delete(self, namespaces: dict[str, tuple[str, ...]]) -> None:
        """Remove items, given as a namespace for each id, and the namespaces that they empty."""
        ids = list(namespaces)
        for namespace in dict.fromkeys(namespaces.values()):
            if set(self._values.ids({"in": label(*namespace)}, len(ids) + 1)) <= namespaces.keys():
                ids.append(_namespace_id(namespace))
        self._values.remove(list(filter(self._values.can_remove, ids)))


def _item_id(namespace: Sequence[str], key: str) -> str:
    return f"item-{label(*namespace, key)}"


def _namespace_id(namespace: Sequence[str]) -> str:
    return f"namespace-{label(*namespace)}"


def _page(op: base.SearchOp | base.ListNamespacesOp) -> slice:
    start = checked_count(op.offset, "`offset`")
    return slice(start, start + checked_count(op.limit, "`limit`"))


def _field_labels(fields: Mapping[str, Any]) -> list[str]:
    """A label for each field that is text, by which a filter finds its items in the index."""
    return [label(key, text)[:12] for key, text in fields.items() if isinstance(text, str)]


def _paths(index: object) -> list[str]:
    paths = [] if index is False else several(index)
    if isinstance(index, Mapping) or not all(isinstance(path, str) for path in paths):
        hint = "the embedder is the one given to `hitherto.open`"
        raise InvalidError('`index` is a list of paths, such as ["text"], or False', hint)
    return paths


def _words(value: dict[str, Any], paths: list[str]) -> str:
    """What a query searches of a value: the text at some paths, where `$` is all of it."""
    found = (_lines(value) if path == "$" else base.get_text_at_path(value, path) for path in paths)
    return "\n".join(line for lines in found for line in lines)


def _lines(value: object, key: str = "") -> Iterator[str]:
    """Each innermost value, after its key."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _lines(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _lines(inner, key)
    elif value is not None:
        yield f"{key}: {value}"
