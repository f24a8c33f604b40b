"""Claims: the entries of the ledger, from which everything else is derived."""

from __future__ import annotations

from typing import ClassVar

from msgspec import Struct

from hitherto.errors import quoted
from hitherto.ontology.claims.bodies import ClaimBody
from hitherto.ontology.time.instants import FOREVER

NO_SPACE = ""
"""The space of what the whole store shares: the ontology and the counts of erasures."""


def space_in_words(space: str) -> str:
    """A space, or `NO_SPACE`, as a message names it."""
    return "the ontology" if space == NO_SPACE else f"the space {quoted(space)}"


class Origin(Struct, frozen=True, omit_defaults=True, gc=False):
    """Where a claim came from, and why it was made."""

    source: str | None = None
    row: int | None = None
    quote: str | None = None
    because: str | None = None
    said_at: int | None = None
    """For a claim drawn from a revised message, when that was first said. It is folded there."""


NO_ORIGIN = Origin()


class Claim(Struct, frozen=True, array_like=True, gc=False):
    """One entry of the ledger: a body, with its space, its times and its origin.

    `seq` is its place in the order of arrival. The writer may backdate `learned_at`, but the store
    sets `recorded_at`. A claim is never replaced.
    """

    seq: int
    space: str
    learned_at: int
    recorded_at: int
    body: ClaimBody
    origin: Origin = NO_ORIGIN
    replaced_at: ClassVar[int] = FOREVER

    @property
    def op(self) -> str:
        """The kind of its body as the ledger spells it, such as `assert` or `retract_source`."""
        return str(self.body.__struct_config__.tag)


def fold_order(claim: Claim) -> tuple[int, int]:
    """The sort key that puts claims in order of `learned`, and then of arrival."""
    return claim.learned_at, claim.seq
