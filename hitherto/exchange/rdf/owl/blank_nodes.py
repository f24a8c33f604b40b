"""Ids for blank nodes, which stay the same when other parts of their file change."""

from __future__ import annotations

from collections import Counter, defaultdict

from xxhash import xxh3_128_hexdigest

from hitherto.exchange.rdf.triples import Triples
from hitherto.exchange.rdf.vocabulary import RdfTerm, is_blank

_REACH = 3


def blank_ids(triples: Triples, source: str) -> dict[str, str]:
    """By blank node, an id from its source and from the triples within a few steps of it.

    Nodes that those do not tell apart are numbered.
    """
    edges: dict[RdfTerm, list[tuple[bool, str, RdfTerm]]] = defaultdict(list)
    for subject, property, object in triples:
        if is_blank(subject):
            edges[subject].append((True, property, object))
        if is_blank(object):
            edges[object].append((False, property, subject))
    keys: dict[RdfTerm, str] = dict.fromkeys(edges, "")
    for _ in range(_REACH):
        keys = {
            node: _digest(sorted(repr((out, name, keys.get(end, end))) for out, name, end in own))
            for node, own in edges.items()
        }
    ids, seen = {}, Counter[str]()
    for node, key in keys.items():
        seen[key] += 1
        ids[str(node)] = f"b{_digest((source, key, seen[key]))[:20]}"
    return ids


def _digest(value: object) -> str:
    return xxh3_128_hexdigest(ascii(value).encode())
