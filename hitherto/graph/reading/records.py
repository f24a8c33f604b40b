"""Reading the records of the ledger: messages, chunks, traces and the like."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import chain
from typing import Generic, NamedTuple, TypeVar, cast

from hitherto.ontology.claims.claim import Claim, fold_order
from hitherto.ontology.claims.records import Chunk, Message, Metadata, Passage, RecallWeight, Record
from hitherto.ontology.time.instants import LATEST
from hitherto.store.lookups import CLAIMS, about, record_term
from hitherto.store.port import Filter, Reader

T = TypeVar("T", bound=Record, covariant=True)


class Entry(NamedTuple, Generic[T]):
    """A record, with the claim that carries it."""

    record: T
    claim: Claim

    @property
    def learned_at(self) -> int:
        """When the record was learned."""
        return self.claim.learned_at


def entries(
    reader: Reader,
    spaces: Sequence[str],
    kind: type[T],
    ids: Collection[str] | None = None,
    known: int = LATEST,
) -> list[Entry[T]]:
    """The records of a kind learned by an instant, oldest first: all, or those with these ids."""
    terms = [record_term(kind)] if ids is None else [record_term(kind, id) for id in ids]
    return entries_under(reader, spaces, terms, kind, known)


def entries_under(
    reader: Reader,
    spaces: Sequence[str],
    terms: Collection[str],
    kind: type[T],
    known: int = LATEST,
) -> list[Entry[T]]:
    """The records under some terms, learned by an instant, oldest first.

    The terms must find only records of `kind`, which is not checked.
    """
    where = Filter(learned_by=known)
    claims = [claim for space in spaces for claim in reader.rows(CLAIMS, space, terms, where)]
    return [Entry(cast(T, claim.body), claim) for claim in sorted(claims, key=fold_order)]


def latest(
    reader: Reader,
    spaces: Sequence[str],
    kind: type[T],
    ids: Collection[str] | None = None,
    known: int = LATEST,
) -> dict[str, Entry[T]]:
    """By id, the records of a kind that had not been superseded by an instant."""
    return {entry.record.id: entry for entry in entries(reader, spaces, kind, ids, known)}


def has_claims(reader: Reader, space: str, term: str) -> bool:
    """Whether a space has any claim under a term. It costs less than reading some by id."""
    return bool(reader.count(CLAIMS, space, term, None, 1))


def forgotten_ids(
    reader: Reader, spaces: Sequence[str], ids: Collection[str] | None = None, known: int = LATEST
) -> set[str]:
    """The ids of the items that were hidden from recall at an instant: of all, or of these."""
    weights = latest(reader, spaces, RecallWeight, ids, known)
    return {id for id, entry in weights.items() if entry.record.forgotten}


def stored_metadata(
    reader: Reader, space: str, ids: Collection[str] | None, known: int = LATEST
) -> dict[str, str]:
    """By id, the metadata that items had at an instant, as JSON: of all, or of these."""
    found = latest(reader, [space], Metadata, ids, known)
    return {id: entry.record.json for id, entry in found.items()}


def sources_within(reader: Reader, space: str, source: str) -> list[str]:
    """A source, with its messages if it is a conversation, and its chunks if it is a document."""
    messages = entries_under(reader, [space], [about("conversation", source)], Message)
    chunks = entries_under(reader, [space], [about("document", source)], Chunk)
    passages: list[Entry[Passage]] = [*messages, *chunks]
    return list(dict.fromkeys([source, *(entry.record.id for entry in passages)]))


def passages(
    reader: Reader, spaces: Sequence[str], ids: Collection[str] | None = None, known: int = LATEST
) -> list[Entry[Passage]]:
    """The messages as last revised, and then the chunks: all, or those with these ids."""
    messages = (latest(reader, [space], Message, ids, known).values() for space in spaces)
    return [*chain.from_iterable(messages), *entries(reader, spaces, Chunk, ids, known)]


def said_at(claim: Claim) -> int:
    """When a record was learned; but for a revised message, when it was first said."""
    first = claim.body.said_at if isinstance(claim.body, Message) else None
    return claim.learned_at if first is None else first


def said_order(claim: Claim) -> tuple[int, int]:
    """The sort key that puts records in the order in which they were said."""
    return said_at(claim), claim.seq
