"""Writing what a revised message states: learned now, but as if it had been said so at first.

So a job that is put right in an old message does not end a later one, and one that a later
message ended stays ended.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from hitherto.graph.reading.records import Entry, entries
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims import bodies
from hitherto.ontology.claims.bodies import Assert, ClaimBody
from hitherto.ontology.claims.claim import NO_SPACE, Claim
from hitherto.ontology.claims.content import Content
from hitherto.ontology.claims.records import Message, Passage
from hitherto.results.memory import Remembered
from hitherto.store.lookups import SUPPORTS_BY_SOURCE
from hitherto.store.port import Reader

_ON_TRIAL = " on trial"
"""The source of a trial's claims, which no retraction reaches: no real one starts with a space."""


class _TrialOver(Exception):
    """Raised to undo the trial."""


def as_first_said(reader: Reader, passage: Entry[Passage]) -> Entry[Passage]:
    """A passage with the claim of the version that was learned when it was said."""
    record, claim = passage
    if not isinstance(record, Message) or record.said_at is None:
        return passage
    versions = entries(reader, [claim.space], Message, [record.id])
    firsts = [version.claim for version in versions if version.learned_at == record.said_at]
    return Entry(record, firsts[0]) if firsts else passage


def restate(
    writer: Writer,
    revision: Entry[Passage],
    report: Remembered,
    write: Callable[[Entry[Passage]], None],
) -> None:
    """Claim, at the time of a revision, what `write` would have when the message was said.

    That is found by a trial, in which the old text's claims are taken back from the start.
    """
    tx, id = writer.tx, revision.record.id
    first = as_first_said(tx.fold_pending(), revision)
    supports = tx.overlay.rows(SUPPORTS_BY_SOURCE, writer.space, [id])
    earlier = tx.overlay.claims(writer.space, {support.seq for support in supports})
    claims: list[Claim] = []
    with suppress(_TrialOver), tx.trial():
        writer.append(bodies.RetractSource(id), Stamp(first.learned_at))
        mark = tx.last_seq
        write(Entry(replace(first.record, id=_ON_TRIAL), first.claim))
        claims = [c for space in (NO_SPACE, writer.space) for c in tx.added_claims(space, mark)]
        raise _TrialOver
    writer.binder.forget()
    ids = _ids_to_keep(claims, earlier)
    for claim in sorted(claims, key=lambda claim: claim.seq):
        origin = replace(claim.origin, source=id) if claim.origin.source else claim.origin
        if isinstance(claim.body, bodies.StatementBody):
            origin = replace(origin, said_at=first.learned_at)
        tx.append(claim.space, _with_ids(claim.body, ids), Stamp(revision.learned_at, origin))
    report.statements = [replace(one, id=ids.get(one.id, one.id)) for one in report.statements]


def _ids_to_keep(new: list[Claim], earlier: list[Claim]) -> dict[str, str]:
    """For each new assertion that restates an earlier one, that one's id. Later claims name it."""
    said, were_said = (
        {
            c.body.id: c.body.content
            for c in claims
            if isinstance(c.body, Assert) and not c.body.confirms
        }
        for claims in (new, sorted(earlier, key=lambda claim: -claim.seq))
    )
    free = {id: content for id, content in were_said.items() if id not in said}
    ids = {}
    for id, content in said.items():
        alike = (old for old, was in free.items() if _differ_in_detail(content, was))
        if id not in were_said and (old := next(alike, None)):
            ids[id] = old
            del free[old]
    return ids


def _differ_in_detail(one: Content, other: Content) -> bool:
    """Whether two statements say the same, but for a detail, such as a job's title."""
    own, others = ({*content.entities, *content.values} for content in (one, other))
    bare = {replace(content, entities=(), values=()) for content in (one, other)}
    return len(bare) == 1 and (
        own <= others or others <= own or _subject_and_object(one) == _subject_and_object(other)
    )


def _subject_and_object(content: Content) -> tuple[object, ...]:
    return (*content.entities, *content.values)[:2]


def _with_ids(body: ClaimBody, ids: dict[str, str]) -> ClaimBody:
    if isinstance(body, bodies.Link):
        return replace(body, tail=ids.get(body.tail, body.tail), head=ids.get(body.head, body.head))
    if isinstance(body, bodies.StatementBody):
        return replace(body, id=ids.get(body.id, body.id))
    return body
