"""The words that a text is about."""

from __future__ import annotations

import re

from hitherto.nlp.search_terms import terms

_GENERAL = frozenset(
    terms(
        """after again all also always another anything around ask back bad because before best
        better big both bring buy call come day different done down each early enjoy even ever every
        everything favourite feel few find first get give go going good got great happen hate help
        here just keep kind know last late later less let like little long look lot love made make
        many may might month more morning most much must need never new next nice night no not
        nothing now off often old once one only other out over own people please prefer put quite
        rather really remember right said same say see seem set should since small some someone
        something sometimes soon start still such take tell thing think three through time today
        tomorrow too try two under until up use usually very want way week well went while will
        without year yes yesterday yet"""
    )
)


def keywords_of(text: str) -> dict[str, str]:
    """The search terms of a text, but for general words, each with the word as first spelt."""
    found: dict[str, str] = {}
    for word in re.findall(r"\w+", text[:10_000]):
        own = terms(word)
        for term in own:
            if len(term) > 1 and term not in _GENERAL:
                found.setdefault(term, word.lower() if len(own) == 1 else term)
    return found
