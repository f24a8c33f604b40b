"""The names, wordings and descriptions that classes and properties get."""

from __future__ import annotations

import re
from collections.abc import Callable
from copy import copy
from itertools import count

from hitherto.exchange.rdf.triples import Triples
from hitherto.exchange.rdf.vocabulary import COMMENT, LABEL, SKOS, RdfLiteral, local_name
from hitherto.ontology.schema.declarations import LONGEST_DESCRIPTION

_OPAQUE = re.compile(r"[A-Za-z]{0,10}[_-]?[0-9]{2,}|[PQ][0-9]|[0-9a-fA-F_-]{32,}")
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_+")
_LONGEST = 100


class Described:
    """What a class or a property is called and how it is described. It takes those triples."""

    def __init__(self, triples: Triples, iri: str) -> None:
        self.iri, self._triples = iri, triples
        label = triples.take_text(iri, LABEL) or triples.take_text(iri, SKOS + "prefLabel")
        self.label = " ".join((label or "").split())[:_LONGEST]
        comment = triples.take_text(iri, COMMENT) or triples.take_text(iri, SKOS + "definition")
        self.description = " ".join((comment or "").split()) or None
        if self.description and len(self.description) > LONGEST_DESCRIPTION:
            triples.count(
                "the ends of long descriptions", (iri, COMMENT, RdfLiteral(self.description))
            )
            self.description = self.description[: LONGEST_DESCRIPTION - 1] + "…"

    def unlabelled(self) -> Described:
        """The same, as it would be if it had no label."""
        (other := copy(self)).label = ""
        return other

    def count_other(self, property: str, text: str | None) -> None:
        """Count a label or a comment that the declaration does not get."""
        kind = "labels and comments that declarations do not have"
        self._triples.count(kind, (self.iri, property, RdfLiteral(text or "")))

    def identifier(self) -> str:
        """Its local name as an identifier; or its label, if the name is only a code, like P31."""
        name = local_name(self.iri)
        if self.label and _OPAQUE.fullmatch(name):
            name = self.label
        name = re.sub(r"\W+", "_", name[:_LONGEST]).strip("_") or "unnamed"
        return name if re.match(r"[^\W\d]", name) else f"_{name}"

    def wording(self) -> str:
        """Its label, or else its name, as words that can stand in a predicate's label."""
        words = self.label or local_name(self.iri)[:_LONGEST]
        if " " not in words:
            parts = filter(None, _WORD_BREAK.split(words))
            words = " ".join(part if part.isupper() else part.lower() for part in parts)
        return re.sub(r"[{}\[\]]", lambda mark: mark[0] * 2, words)


def free_name(wanted: str, is_taken: Callable[[str], object]) -> str:
    """A name; or, if that is taken, the same with the first number that is free."""
    if not is_taken(wanted):
        return wanted
    return next(name for number in count(2) if not is_taken(name := f"{wanted}_{number}"))
