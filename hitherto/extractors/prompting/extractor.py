"""Extraction by a model: one call for each piece of a text that fits its context."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from threading import Semaphore

from hitherto.extractors.checks.combining import checked
from hitherto.extractors.prompting.focusing import focused
from hitherto.extractors.prompting.prompt import MOST_TOKENS, prompt_for
from hitherto.extractors.prompting.replies import read_reply
from hitherto.extractors.proposals import Briefing, Extraction
from hitherto.nlp.sentences import SENTENCE_END, pieces
from hitherto.providers.completions import TooLong
from hitherto.providers.llm import LLM, request_and_read
from hitherto.providers.token_count import tokens_in
from hitherto.results.memory import Usage

_REPLY_PER_TOKEN = 3  # a reply may be this many times as long as its text
_CARRIED_OVER = 200  # characters of the piece before, to say who "she" is


class LLMExtractor:
    """The `Extractor` that asks a model, and checks its reply against the text."""

    def __init__(self, llm: LLM, instructions: str, slots: Semaphore | None = None) -> None:
        """Each call to the model takes one of the `slots`, if there are any."""
        self._llm = llm
        self._slots = slots or nullcontext()
        self._instructions = instructions

    @property
    def name(self) -> str:
        """The model's name."""
        return self._llm.model

    def extract(self, briefing: Briefing, usage: Usage) -> list[tuple[Briefing, Extraction]]:
        """What the model finds in each piece of the text. Its calls are added to `usage`."""
        text = briefing.turn.text
        room = (self._llm.context_tokens - MOST_TOKENS) // (1 + _REPLY_PER_TOKEN)
        size, longest = (
            tokens * len(text) // tokens_in(text) + 1
            for tokens in (min(self._llm.piece_tokens, room), room)
        )
        return self._in_pieces(briefing, pieces(text, size, longest), usage)

    def _in_pieces(
        self, briefing: Briefing, texts: Iterable[str], usage: Usage
    ) -> list[tuple[Briefing, Extraction]]:
        """Ask about each piece in turn, with the end of the piece before as its context."""
        found, earlier, preceding = [], briefing.earlier, briefing.preceding
        for text in texts:
            turn = briefing.turn._replace(text=text)
            own = replace(briefing, turn=turn, earlier=earlier, preceding=preceding)
            found += self._ask(focused(own) if briefing.document else own, usage)
            heading = briefing.earlier[:1] if briefing.document else ()
            earlier = (*heading, turn._replace(text=text[-_CARRIED_OVER:]))
            preceding = text
        return found

    def _ask(self, briefing: Briefing, usage: Usage) -> list[tuple[Briefing, Extraction]]:
        """Ask about one piece. If the reply does not fit, ask again about smaller ones."""
        sentences = SENTENCE_END.split(text := briefing.turn.text)
        halves = list(pieces(text, max(len(text) * 2 // 3, *map(len, sentences))))
        divisible = len(halves) > 1
        prompt = prompt_for(briefing, self._instructions)
        read = partial(read_reply, briefing=briefing)
        try:
            with self._slots:
                found = request_and_read(self._llm, "extract", *prompt, read, usage, divisible)
        except TooLong:
            if not divisible:
                raise
            return self._in_pieces(briefing, halves, usage)
        # The patterns cannot follow a user's instructions, so they then add nothing.
        return [(briefing, checked(found, briefing, complete=not self._instructions))]
