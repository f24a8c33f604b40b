"""A user's own guidance for the model that extracts."""

from __future__ import annotations

import os

from hitherto.errors import LimitError
from hitherto.ontology.names import checked_text
from hitherto.providers.token_count import tokens_in

_MOST_TOKENS = 500


def chosen_instructions(given: object) -> str:
    """The instructions given to `open`, checked for length. None means `HITHERTO_INSTRUCTIONS`."""
    given = os.environ.get("HITHERTO_INSTRUCTIONS", "") if given is None else given
    text = checked_text(given, "`instructions`").strip()
    if (tokens := tokens_in(text)) > _MOST_TOKENS:
        message = f"the instructions have about {tokens:,} tokens; the limit is {_MOST_TOKENS}"
        raise LimitError(message, "what concerns one predicate can go in its `description`")
    return text
