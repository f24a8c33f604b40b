"""Keeping each claim that survives an erasure with the statement that it was about.

Which fact an undated assertion repeats or ends depends on which are open. So once the fact that
closed another is erased, a fold of the same claims could join two statements, or move an end.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping

from msgspec.structs import replace

from hitherto.graph.transactions.workspace import Declared, replayed
from hitherto.graph.upkeep.erasure.histories import last_statements
from hitherto.ontology.claims.bodies import Assert, ClaimBody, Correct, End, Retract
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import Support


def pinned(
    kept: list[Claim],
    statement_of: Mapping[int, str],
    others: Collection[Claim],
    declared: Declared,
) -> list[Claim]:
    """The claims, where each that would fold into another statement now names its own by id.

    Args:
        kept: the claims on statements that survive, each statement's in fold order.
        statement_of: by sequence number, the statement that each stood behind.
        others: the merges and other claims that they are folded with.
    """
    if not any(_is_loose(claim.body) for claim in kept):
        return kept
    claims = {claim.seq: claim for claim in kept}
    asserted = [claim.seq for claim in kept if isinstance(claim.body, Assert)]
    firsts = {*{statement_of[seq]: seq for seq in reversed(asserted)}.values()}
    while True:
        in_order = sorted([*claims.values(), *others], key=lambda claim: claim.seq)
        rows = replayed(in_order, declared).overlay.changes.added
        now = last_statements(row for row in rows if isinstance(row, Support))
        moved = {
            seq: replace(claim, body=body)
            for seq, claim in claims.items()
            if now.get(seq, id := statement_of[seq]) != id
            and (body := _naming(claim.body, id, seq in firsts)) != claim.body
        }
        if not moved:
            return list(claims.values())
        # Most claims move only because the first of their statement did, and follow it back.
        claims |= {seq: claim for seq, claim in moved.items() if seq in firsts} or moved


def _is_loose(body: ClaimBody) -> bool:
    """Whether it asserts a fact with no id and no start, so that what is open decides which."""
    if not isinstance(body, Assert) or body.named or body.edition:
        return False
    return body.content.kind == "fact" and body.timing.start is None


def _naming(body: ClaimBody, id: str, is_first: bool) -> ClaimBody:
    """A body that does the same to the statement with this id, whichever others are open."""
    if isinstance(body, Correct | End | Retract):
        return replace(body, id=id)
    if not isinstance(body, Assert) or not _is_loose(body):
        return body
    if is_first:
        return replace(body, id=id, named=True, confirms=False)
    if body.timing.ending == "through":
        return Correct(id, end=body.timing.end, ending="through")
    return End(id, body.timing.end) if body.timing.ending else replace(body, id=id, confirms=True)
