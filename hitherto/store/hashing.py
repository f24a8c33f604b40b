"""Texts as 64-bit numbers, by which the stored indexes file things. They never change."""

from __future__ import annotations

from collections.abc import Collection
from functools import lru_cache

from xxhash import xxh3_64_intdigest

TEXT_BITS = 24
"""The last bits of a vector's key, which tell apart the texts of one item."""
KEYS_PER_ITEM = 2**TEXT_BITS


def hashed(text: str, seed: int = 0) -> int:
    """A text's hash, which is not negative, and fits a signed 64-bit integer."""
    return xxh3_64_intdigest(text.encode("utf-8", "surrogatepass"), seed) >> 1


_seed = lru_cache(maxsize=4096)(hashed)


def hashed_in(space: str, texts: Collection[str]) -> list[int]:
    """The hashes of some ids or terms of a space. Another space gives them others."""
    seed = _seed(space)
    try:
        return [xxh3_64_intdigest(text.encode(), seed) >> 1 for text in texts]
    except UnicodeEncodeError:
        return [hashed(text, seed) for text in texts]


def vector_keys(space: str, item: str) -> range:
    """The keys that the embeddings of an item's texts can have. Erasure finds them by this."""
    first = hashed(item, _seed(space)) >> TEXT_BITS << TEXT_BITS
    return range(first, first + KEYS_PER_ITEM)


def vector_key(space: str, item: str, text: str) -> int:
    """The key of the embedding of one text of an item."""
    return vector_keys(space, item).start | hashed(text) & (1 << TEXT_BITS) - 1
