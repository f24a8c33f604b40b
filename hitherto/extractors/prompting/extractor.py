"""Extraction by a model: one call for each piece of a text that fits its context."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from hitherto.extractors.checks.combining import checked
from hitherto.extractors.completions import TooLong
from hitherto.extractors.llm import LLM, Usage
from hitherto.extractors.prompting.focusing import focused
from hitherto.extractors.prompting.prompt import MOST_TOKENS, prompt_for
from hitherto.extractors.prompting.replies import read_reply
from hitherto.extractors.proposals import Extraction, Reading
from hitherto.extractors.sentences import SENTENCE_END, pieces
from hitherto.extractors.tokens import tokens_in

_REPLY_PER_TOKEN = 3  # a reply may be this many times as long as its text
_CARRIED_OVER = 200  # characters of the piece before, to say who "she" is


class LLMExtractor:
    def __init__(self, llm: LLM, instructions: str) -> None:
        self._llm = llm
        self._instructions = instructions

    @property
    def name(self) -> str:
        return self._llm.model

    def extract(self, reading: Reading, usage: Usage) -> list[tuple[Reading, Extraction]]:
        text = reading.turn.text
        room = (self._llm.context_tokens - MOST_TOKENS) // (1 + _REPLY_PER_TOKEN)
        size, longest = (
            tokens * len(text) // tokens_in(text) + 1
            for tokens in (min(self._llm.piece_tokens, room), room)
        )
        return self._in_pieces(reading, pieces(text, size, longest), usage)

    def _in_pieces(
        self, reading: Reading, texts: Iterable[str], usage: Usage
    ) -> list[tuple[Reading, Extraction]]:
        found, earlier, preceding = [], reading.earlier, reading.preceding
        for text in texts:
            turn = reading.turn._replace(text=text)
            piece = replace(reading, turn=turn, earlier=earlier, preceding=preceding)
            found += self._piece(focused(piece) if reading.document else piece, usage)
            heading = reading.earlier[:1] if reading.document else ()
            earlier = (*heading, turn._replace(text=text[-_CARRIED_OVER:]))
            preceding = text
        return found

    def _piece(self, reading: Reading, usage: Usage) -> list[tuple[Reading, Extraction]]:
        """One whose reply does not fit is asked about again in halves."""
        sentences = SENTENCE_END.split(text := reading.turn.text)
        halves = list(pieces(text, max(len(text) * 2 // 3, *map(len, sentences))))
        divisible = len(halves) > 1
        prompt = prompt_for(reading, self._instructions)
        try:
            found = self._llm._ask_for(
                "extract", *prompt, lambda reply: read_reply(reply, reading), usage, divisible
            )
        except TooLong:
            if not divisible:
                raise
            return self._in_pieces(reading, halves, usage)
        # The patterns cannot follow a user's instructions, so they then add nothing.
        return [(reading, checked(found, reading, complete=not self._instructions))]
