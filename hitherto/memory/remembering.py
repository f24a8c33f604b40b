"""Remembering: the message is stored first, so that it is never lost, and extracted after."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from hitherto.errors import Error, ExtractionError, InvalidError, quoted, suggestion
from hitherto.extractors.accepting import Acceptance, Remembered
from hitherto.extractors.proposals import Extractor, Reading, message_of
from hitherto.extractors.starter import STARTER
from hitherto.graph.access import Access
from hitherto.graph.transaction import Stamp
from hitherto.graph.writer import Writer
from hitherto.ontology.claims import Claim, Extracted, Message, fold_order
from hitherto.ontology.names import checked_name, checked_text, digest
from hitherto.ontology.schema import Ontology
from hitherto.store.lookups import CLAIMS, MESSAGES, about
from hitherto.store.port import Filter, Reader

_FIELDS = ("text", "speaker", "at", "conversation", "id", "role", "extract")
_EARLIER_TURNS = 4


class Rememberer:
    def __init__(self, access: Access, extractor: Extractor) -> None:
        self._access = access
        self._extractor = extractor

    def remember(self, messages: Iterable[Mapping[str, Any]]) -> list[Remembered]:
        """All are stored, or none. One stored before is extracted only if it is pending."""
        given = list(messages)
        stored = []
        with self._access.writing() as writer:
            for number, fields in enumerate(given, 1):
                try:
                    stored.append(_store(writer, fields))
                except Error as error:
                    error.message = f"message {number}: " * (len(given) > 1) + error.message
                    raise
        reports = {said: self._extract(said) for said in sorted(set(stored), key=fold_order)}
        return [reports[said] for said in stored]

    def pending(self) -> list[Claim]:
        with self._access.graph.reading() as snapshot:
            said = snapshot.view.rows(CLAIMS, self._access.space, [MESSAGES])
            return sorted(
                (claim for claim in said if _is_pending(snapshot.view, claim)), key=fold_order
            )

    def flush(self) -> list[Remembered]:
        return [self._extract(said) for said in self.pending()]

    def _extract(self, said: Claim) -> Remembered:
        """The extractor runs between transactions, so a slow model holds up no other writer."""
        report = Remembered(message_of(said).id)
        with self._access.graph.reading() as snapshot:
            if not _is_pending(snapshot.view, said):
                return report
            ontology = snapshot.ontology if snapshot.ontology.predicates else Ontology(STARTER)
            reading = Reading(
                message_of(said), _earlier(snapshot.view, said), ontology, self._access.strict
            )
        try:
            found = self._extractor.extract(reading)
        except ExtractionError as error:
            report.error = f"the message {quoted(report.id)} is stored but not extracted: {error}"
            return report
        report.dropped = found.dropped
        with self._access.writing() as writer:
            if _is_pending(
                writer.tx.settled(), said
            ):  # another thread may have extracted or erased it
                stamp = Stamp(said.learned_at)
                if any(p.predicate for p in found.proposals) and not writer.tx.ontology.predicates:
                    for declared in STARTER:
                        writer.declare(declared, stamp)
                acceptance = Acceptance(writer, said, report)
                for proposal in found.proposals:
                    acceptance.accept(proposal)
                writer.append(Extracted(report.id, self._extractor.name), stamp)
        return report


def _store(writer: Writer, fields: Mapping[str, Any]) -> Claim:
    if not isinstance(fields, Mapping):
        raise InvalidError('a message is a dict, such as {"text": "…", "speaker": "Dana"}')
    for name in fields.keys() - set(_FIELDS):
        raise InvalidError(f"a message has no field {quoted(name)}", suggestion(str(name), _FIELDS))
    text = checked_text(fields.get("text"), "a message's text")
    speaker, conversation, id, role = (
        None if fields.get(name) is None else checked_name(fields[name], f"a message's {name}")
        for name in ("speaker", "conversation", "id", "role")
    )
    role = role or "user"
    stamp = writer.tx.stamp(fields.get("at"))
    id = id or f"m{digest(text, speaker, role, conversation, stamp.learned)}"
    extract = role == "user" if fields.get("extract") is None else bool(fields["extract"])
    for old in writer.tx.overlay.rows(CLAIMS, writer.space, [about("message", id)]):
        same = message_of(old)
        if (same.text, same.speaker, same.conversation) != (text, speaker, conversation):
            raise InvalidError(f"another message already has the id {quoted(id)}")
        return old
    return writer.tx.append(
        writer.space, Message(id, text, speaker, role, conversation, extract), stamp
    )


def _is_pending(view: Reader, said: Claim) -> bool:
    message = message_of(said)
    terms = about("message", message.id), about("extraction", message.id)
    return message.extract and view.rows(CLAIMS, said.space, terms) == [said]


def _earlier(view: Reader, said: Claim) -> list[Message]:
    if (conversation := message_of(said).conversation) is None:
        return []
    turns = view.rows(
        CLAIMS,
        said.space,
        [about("conversation", conversation)],
        Filter(learned_by=said.learned_at),
    )
    before = sorted((turn for turn in turns if fold_order(turn) < fold_order(said)), key=fold_order)
    return list(map(message_of, before[-_EARLIER_TURNS:]))
