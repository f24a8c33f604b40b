"""A score for a pair of names, with its reason, and the bands that scores fall into."""

from __future__ import annotations

from typing import NamedTuple

ACCEPT = 0.78
SUGGEST = 0.6


class Likeness(NamedTuple):
    """How alike two names are, from 0 to 1, and why."""

    score: float
    reason: str
    conflict: bool = False
    """The names cannot both be right for one entity: "Oak Ltd." and "Oak GmbH"."""


UNLIKE = Likeness(0.0, "")
CONFLICT = Likeness(0.0, "", conflict=True)
PART = Likeness(0.7, "one name is part of the other")
DOUBTED = 0.75
"""Under `ACCEPT`, so a score that is multiplied by it is at best suggested."""


def leads(score: float, runner_up: float) -> bool:
    """Whether a score is clearly ahead. The further it is from 1, the more lead it needs."""
    return score - runner_up > 0.01 + (1 - score)
