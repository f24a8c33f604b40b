"""Trimming the briefing for a piece of a document, since a small model copies what it is shown.

A piece is the text that one call to the model is asked about.
"""

from __future__ import annotations

from dataclasses import replace

from hitherto.extractors.proposals import Briefing, KnownStatement
from hitherto.nlp.english import cues
from hitherto.nlp.english.relevance import stems_of


def focused(briefing: Briefing) -> Briefing:
    """The briefing with only the known statements that its piece of text could change.

    The text before it stays only if the piece depends on it. A rule closes an exclusive fact
    whether or not it was shown.
    """
    text = briefing.turn.text
    if not cues.is_english(text):
        return briefing
    heading = briefing.earlier[:1]
    title, before = (
        " ".join(turn.text for turn in part) for part in (heading, briefing.earlier[1:])
    )
    words = {stem for stem in stems_of(text) - stems_of(title) if not stem.isdecimal()}
    ends = any(cue.search(text) for cue in (cues.STOPS, cues.CALLS_OFF, cues.CORRECTS))

    def could_change(known: KnownStatement) -> bool:
        related = stems_of(known.text) & words
        return bool((related or known.predicate) if ends else (related and known.planned))

    # While the text keeps to its title's subject, the heading says who "she" is.
    on_topic = stems_of(before) & stems_of(title) or cues.HE_OR_SHE.search(before)
    refers_back = ends or cues.POINTS_BACK.search(text) or not on_topic
    return replace(
        briefing,
        known=tuple(filter(could_change, briefing.known)),
        earlier=briefing.earlier if refers_back else heading,
    )
