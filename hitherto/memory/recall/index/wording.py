"""The texts of items, as they are indexed and embedded. Nothing learned later changes one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence

from hitherto.ontology.claims.claim import Claim, fold_order
from hitherto.ontology.claims.records import Annotation, Chunk, Document, Message
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.schema.label import own_label
from hitherto.store.lookups import CLAIMS, NAMINGS, VERSIONS, record_term
from hitherto.store.port import Reader, known_at

_EMBEDDED = 2000  # characters


def texts_to_embed(
    reader: Reader, space: str, ontology: Ontology, rows: Sequence[Version | Claim]
) -> list[str]:
    """The text to embed for each of some items. Entities go by their first names."""
    ids = {id for row in rows if isinstance(row, Version) for _, id in row.content.entities}
    namings = sorted(reader.rows(NAMINGS, space, ids), key=lambda naming: -naming.learned_at)
    name_of = {naming.id: naming.name for naming in namings}.__getitem__
    worded = wordings(reader, space, [row for row in rows if isinstance(row, Claim)])
    return [
        (worded[row] if isinstance(row, Claim) else ontology.render(row.content, name_of))[
            :_EMBEDDED
        ]
        for row in rows
    ]


def wordings(reader: Reader, space: str, claims: Collection[Claim]) -> dict[Claim, str]:
    """The text of each message, chunk or note, with its speaker, headings or keywords."""
    ids = {claim.body.id for claim in claims if isinstance(claim.body, Annotation)}
    notes: dict[str, list[Version]] = defaultdict(list)
    for note in sorted(reader.rows(VERSIONS, space, ids), key=lambda note: note.learned_at):
        notes[note.id].append(note)
    sought = {record_term(Document, c.body.document) for c in claims if isinstance(c.body, Chunk)}
    documents: dict[tuple[str, int], list[Claim]] = defaultdict(list)
    for claim in sorted(reader.rows(CLAIMS, space, sought), key=fold_order):
        assert isinstance(claim.body, Document)
        documents[claim.body.id, claim.body.edition].append(claim)

    def wording(claim: Claim) -> str:
        match record := claim.body:
            case Message():
                return f"{record.speaker}: {record.text}" if record.speaker else record.text
            case Chunk():
                own = documents[record.document, record.edition]
                earlier = [one.body for one in own if fold_order(one) < fold_order(claim)]
                document = earlier[-1] if earlier else None
                title, summary = (
                    (document.title, document.summary)
                    if isinstance(document, Document)
                    else ("", "")
                )
                header = title, record.section, summary
                return "\n".join(filter(None, (*dict.fromkeys(header), record.text)))
            case Annotation():
                versions = notes[record.id]
                then = [v for v in versions if v.learned_at <= claim.learned_at] or versions[:1]
                text = _note_text(reader, then[-1]) if then else ""
                labels = " ".join((*record.keywords, *record.tags))
                return "\n".join(filter(None, (text, labels, record.context)))
        raise AssertionError(record)

    return {claim: wording(claim) for claim in claims}


def _note_text(reader: Reader, note: Version) -> str:
    """A note's text. An entity that it is about has the name that it had then."""
    ids = {id for _, id in note.content.entities}
    namings = reader.rows(NAMINGS, note.space, ids, known_at(note.learned_at)) if ids else []
    names = {naming.id: naming.name for naming in namings}
    return own_label(note.content.label).text(note.content, lambda id: names.get(id, id))
