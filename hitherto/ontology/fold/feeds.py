"""Feeds: what the editions that list a row, and those that lack it, say of its fact's dates.

A row is claimed only where it changes, and there on both sides: the last edition that lacks it
and the first that lists it, or the reverse. So the claims on one row date its facts by
themselves, and stay true whatever editions are loaded between them.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable
from datetime import UTC

from msgspec import Struct

from hitherto.ontology.claims.bodies import (
    Assert,
    Edition,
    End,
    StatementBody,
    Withdraw,
    edition_of,
)
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.claims.content import Content
from hitherto.ontology.names import digest
from hitherto.ontology.time.instants import BEGINNING, DAY, day_text
from hitherto.ontology.time.period import Period, parse_period


class EditionRun(Struct, gc=False):
    """A run of editions that list a row. They are given by their dates."""

    row: str
    before: Period | None
    """The last edition before it, if there is one."""
    first: Period
    last: Period

    def appeared(self) -> Period | None:
        """When the fact began, as far as the editions tell."""
        return self.before and between(self.before, self.first)

    def start(self, stated: Period | None) -> Period | None:
        """As much of a stated start as the editions allow, or None if they rule it out."""
        if stated is None:
            return None
        first = max(stated.first, self.before.last + 1 if self.before else BEGINNING)
        last = min(stated.last, self.first.last)
        return Period(first, last, stated.text) if first <= last else None


def row_id(edition: Edition, content: Content, given: str | None) -> str:
    """The id of a row in every edition of its feed. `given` is the id that the file gives it."""
    values = sorted([(role, repr(value)) for role, value in content.values])
    key = digest(edition.feed, content.predicate, content.status, sorted(content.entities), values)
    return f"{given}~{key}" if given else f"s{key}"


def first_id(row: str) -> str:
    """The id of a row's first fact: the file's, if it gave one. Later ones are numbered."""
    return row.rpartition("~")[0] or row


def withdrawal_key(claim: Claim, body: StatementBody) -> Hashable:
    """What a `Withdraw` has in common with the claims that it withdraws."""
    return body.id, claim.learned_at, claim.origin.source


def is_withdrawn(claim: Claim, body: StatementBody, keys: Collection[Hashable]) -> bool:
    """Whether a claim is a `Withdraw` with one of these keys, or is withdrawn by such a one."""
    if withdrawal_key(claim, body) not in keys:
        return False
    return isinstance(body, Assert | End | Withdraw) and not edition_of(body)


def between(earlier: Period, later: Period) -> Period:
    """The period of a change that two editions disagree on: after one, and by the other."""
    first = min(earlier.last + 1, later.first)
    if first == later.first:
        return Period(first, first, later.text)
    opening = earlier.text
    if earlier.first < earlier.last:  # a calendar period, whose last day is the same in any zone
        opening = day_text(parse_period(earlier.text, UTC).last // DAY + 1)
    return Period(first, later.first, f"{opening}..{later.text}")
