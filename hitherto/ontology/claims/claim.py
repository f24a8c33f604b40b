"""Claims: the entries of the ledger, from which everything else is derived."""

from __future__ import annotations

from typing import ClassVar

from msgspec import Struct

from hitherto.ontology.claims.bodies import ClaimBody
from hitherto.ontology.time.instants import FOREVER

NO_SPACE = ""
"""The space of what the whole store shares: the ontology and the record of erasures."""


class Origin(Struct, frozen=True, omit_defaults=True, gc=False):
    """Where a claim came from, and why it was made."""

    source: str | None = None
    row: int | None = None
    quote: str | None = None
    because: str | None = None


NO_ORIGIN = Origin()


class Claim(Struct, frozen=True, array_like=True, gc=False):
    seq: int
    space: str
    learned_at: int
    recorded_at: int
    body: ClaimBody
    origin: Origin = NO_ORIGIN
    replaced_at: ClassVar[int] = FOREVER

    @property
    def op(self) -> str:
        return str(self.body.__struct_config__.tag)


def fold_order(claim: Claim) -> tuple[int, int]:
    """Claims are folded in order of `learned`, and then of arrival."""
    return claim.learned_at, claim.seq
