"""The free texts in a claim, in which a name may stand."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from hitherto.ontology.claims import bodies, metadata
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.claims.records import (
    Annotation,
    Document,
    Extracted,
    Failure,
    Message,
    Metadata,
    RecallWeight,
    Record,
)
from hitherto.ontology.schema.declarations import declaration_text

_NOT_FREE = ("role", "phase", "extractor", "digest", "folder", "above")
_REMOVABLE: dict[type, tuple[str, ...]] = {
    Annotation: ("keywords", "tags", "context", "significance", "emotions", "reflection"),
    Document: ("summary",),
    Message: ("conversation",),
}
"""The fields that a record can do without."""
_ID_IS_A_LABEL = Message, Annotation, Extracted, Failure, RecallWeight
"""The records whose id was chosen for a message or a statement."""


def own_texts(claim: Claim) -> list[str]:
    """The texts that a claim cannot do without: a record's, or a statement's label and values."""
    body = claim.body
    if isinstance(body, Record) and not isinstance(body, Metadata):
        skipped = (*_REMOVABLE.get(type(body), ()), "id" * isinstance(body, _ID_IS_A_LABEL))
        return list(_texts_in(tuple(v for name, v in _free(body).items() if name not in skipped)))
    if isinstance(body, bodies.StatementBody) and body.content:
        values = (value for _, value in body.content.values if isinstance(value, str))
        return [body.content.label or "", *values]
    return []


def removable(body: bodies.ClaimBody) -> dict[str, Any]:
    """By name, the texts and lists of texts that a record can do without."""
    return {name: getattr(body, name) for name in _REMOVABLE.get(type(body), ())}


def remarks(claim: Claim) -> list[str | None]:
    """The texts that can be taken out of a claim: its quote and reason, sources, tags and so on."""
    body, origin = claim.body, claim.origin
    edition = body if isinstance(body, bodies.Edition) else bodies.edition_of(body)
    retracted = body.source if isinstance(body, bodies.RetractSource) else None
    return [
        origin.quote,
        origin.because,
        origin.source,
        retracted,
        edition.feed if edition else None,
        *_texts_in(tuple(removable(body).values())),
        *(metadata.texts_in(body.json) if isinstance(body, Metadata) else ()),
    ]


def labels(claim: Claim) -> list[str | None]:
    """The texts that erasure leaves to a person: ids that were chosen, and declarations."""
    body = claim.body
    if isinstance(body, bodies.Declare):
        return [body.name, body.label, body.description, body.where, body.iri, *body.derivations]
    if isinstance(body, bodies.RenameDeclared | bodies.Adopt):
        return [declaration_text(body)]
    if isinstance(body, bodies.Add | bodies.Alias | bodies.Unalias | bodies.Rename):
        return [body.name, body.entity]
    if isinstance(body, Message) or (isinstance(body, bodies.Assert) and body.named):
        return [body.id]
    return []


def _free(record: Struct) -> dict[str, object]:
    return {name: part for name, part in asdict(record).items() if name not in _NOT_FREE}


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, Struct):
        value = tuple(_free(value).values())
    if isinstance(value, tuple):
        for part in value:
            yield from _texts_in(part)
    elif isinstance(value, str):
        yield value
