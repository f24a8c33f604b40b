"""What an erasure tells its caller: the counts, what goes, and what a person must decide."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import astuple

from hitherto.errors import counted, listed, quoted
from hitherto.graph.reading.entities import Entities
from hitherto.graph.upkeep.erasure import texts
from hitherto.graph.upkeep.erasure.histories import statements_of
from hitherto.graph.upkeep.erasure.names import Sureness
from hitherto.graph.upkeep.erasure.orphans import is_automatic
from hitherto.graph.upkeep.rewriting import Rewrites
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims import bodies, records
from hitherto.ontology.claims.bodies import Erased
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.names import written_id
from hitherto.ontology.schema.declarations import declaration_text
from hitherto.spool import ScratchMap, in_parts
from hitherto.store.lookups import VERSIONS

_WHY_KEPT = {
    Sureness.IN_PART: "it has only part of the name",
    Sureness.IN_A_LONGER_NAME: "the name is part of a longer one",
    Sureness.AS_A_WORD: "the name is also an ordinary word",
    Sureness.AS_A_NAMESAKE: "another entity has the same name",
    Sureness.SURELY: "the name is in an id, another name or a declaration",
}
_SHOWN = 5
_LISTED = bodies.Assert | bodies.Add | bodies.Declare | records.Record


class ErasedItem(NamedTuple):
    """One row of `erase … list`."""

    action: str
    """`erase`; `change` for what only loses a part; or `keep` for what may mention them."""
    kind: str
    id: str
    text: str
    why: str | None = None


@dataclass
class ErasureReport:
    """An erasure's counts and items, to which each space adds."""

    counts: Erased = field(default_factory=Erased)
    items: dict[tuple[str, str, str, str], ErasedItem] = field(default_factory=dict)
    stranded: list[str] = field(default_factory=list)
    """In words, each claim from elsewhere that goes with the statement that it is about."""

    @property
    def doubts(self) -> list[ErasedItem]:
        """What is kept, though it may mention what is erased."""
        return [item for item in self.items.values() if item.action == "keep"]

    def notices(self) -> list[str]:
        """The notices of what other sources lose, and of what may still mention what is erased."""
        notices = []
        if self.stranded:
            notices.append(
                f"with the statements that only an erased source had asserted, this takes "
                f"{counted(len(self.stranded), 'claim')} from elsewhere: "
                f"{listed(self.stranded, limit=_SHOWN)}"
            )
        if doubts := self.doubts:
            shown = (f"{d.kind} {_written(d)} {quoted(d.text, 80)}" for d in doubts)
            notices.append(
                f"kept {counted(len(doubts), 'item')} that may still mention them: "
                f"{listed(shown, limit=_SHOWN)}. `erase … dry-run list` lists all, and `erase` "
                "takes one by its id"
            )
        return notices

    def count(
        self, writer: Writer, space: str, claims: Iterable[Claim], rewrites: Rewrites
    ) -> None:
        """Add what some rewrites take from the claims of a space that were looked at."""
        before = list(claims)
        after = list(filter(None, (rewrites.get(claim, claim) for claim in before)))
        old, new = (_counts(writer, space, own, ScratchMap()) for own in (before, after))
        self._add([a - b for a, b in zip(old, new, strict=True)])

    def count_all(self, writer: Writer, space: str) -> None:
        """Add all that a space has."""
        seen = ScratchMap()
        for claims in in_parts(writer.tx.fold_pending().ledger(space)):
            self._add(_counts(writer, space, claims, seen))

    def _add(self, counts: Iterable[int]) -> None:
        self.counts = Erased(*map(sum, zip(astuple(self.counts), counts, strict=True)))

    def list_erased(
        self, writer: Writer, space: str, claims: Iterable[Claim], rewrites: Rewrites
    ) -> None:
        """Add an item for each thing that goes, and for each that stays but is changed.

        `claims` are those that were looked at, which have the whole history of each statement.
        """
        reader = writer.tx.fold_pending()
        after = filter(None, (rewrites.get(claim, claim) for claim in claims))
        asserted = (claim for claim in after if isinstance(claim.body, bodies.Assert))
        standing = set(statements_of(reader, space, asserted).values())
        notes = {c.body.id for c in rewrites if isinstance(c.body, records.Annotation)}
        standing |= notes - {c.body.id for c in rewrites if isinstance(c.body, bodies.Assert)}
        touched = (c for c in rewrites if rewrites[c] is None or not is_automatic(c.body))
        for claim, item in _items(writer, space, sorted(touched, key=lambda claim: claim.seq)):
            is_part = isinstance(claim.body, bodies.StatementBody | records.Annotation)
            if (is_part and item.id in standing) or rewrites[claim]:
                item = item._replace(action="change", why=_why_changed(claim, rewrites[claim]))
            elif not isinstance(claim.body, _LISTED):
                continue
            key = item.action, space, item.kind, item.id
            if key not in self.items or isinstance(claim.body, records.Message):  # its last text
                self.items[key] = item

    def list_elsewhere(self, writer: Writer, space: str, claims: Iterable[Claim]) -> None:
        """Add an item for each trace or lesson that another space loses. Its text is not shown."""
        for _, item in _items(writer, space, sorted(claims, key=lambda claim: claim.seq)):
            hidden = item._replace(text="", why="it is in a space that could read this one")
            self.items.setdefault(("erase", space, item.kind, item.id), hidden)

    def list_stranded(self, writer: Writer, claims: list[Claim]) -> None:
        """Add an item for each claim from elsewhere that goes with an erased source's statement."""
        claims = sorted(claims, key=lambda claim: claim.seq)
        for claim, item in _items(writer, writer.space, claims):
            id = claim.body.tail if isinstance(claim.body, bodies.Link) else item.id
            whose = (
                f"from {quoted(claim.origin.source)}" if claim.origin.source else "with no source"
            )
            self.stranded.append(f"`{claim.op} {written_id('#', id)}` {whose}")
            why = f"it is a claim {whose}, on a statement that only an erased source had asserted"
            item = item._replace(kind=claim.op, id=id, why=why)
            self.items["erase", writer.space, claim.op, str(claim.seq)] = item

    def list_doubts(self, writer: Writer, doubts: Mapping[Claim, Sureness]) -> None:
        """Add an item for each thing that is kept and may have a name, the likeliest first."""
        claims = sorted(doubts, key=lambda claim: (-doubts[claim], claim.seq))
        for claim, item in _items(writer, writer.space, claims):
            item = item._replace(action="keep", why=_WHY_KEPT[doubts[claim]])
            self.items.setdefault(("keep", writer.space, item.kind, item.id), item)


def _why_changed(claim: Claim, new: Claim | None) -> str:
    if new is None:
        return f"it loses one claim, `{claim.op}`"
    if isinstance(new.body, bodies.Retract) and new.op != claim.op:
        return "it was corrected to have the name, and is left retracted"
    if isinstance(claim.body, bodies.Correct) and isinstance(new.body, bodies.Assert):
        return "what it first said goes, and its correction stands alone"
    if isinstance(claim.body, bodies.StatementBody) and new.origin == claim.origin:
        return "a claim on it now gives its id, so that it stays the same statement"
    if isinstance(new.body, records.Metadata):
        return "it loses the fields that have the name"
    return "it loses a source's or a conversation's name, a quote, a reason, a tag or a summary"


def _counts(
    writer: Writer, space: str, claims: list[Claim], seen: ScratchMap
) -> tuple[int, int, int, int]:
    """How many entities, statements, messages and claims some claims have, besides those `seen`."""
    entities = seen.unseen(f"@{c.body.entity}" for c in claims if isinstance(c.body, bodies.Add))
    asserted = (claim for claim in claims if isinstance(claim.body, bodies.Assert))
    ids = statements_of(writer.tx.fold_pending(), space, asserted).values()
    statements = seen.unseen(f"#{id}" for id in ids)
    messages = sum(isinstance(c.body, records.Message) and c.body.said_at is None for c in claims)
    return len(entities), len(statements), messages, len(claims)


def _items(writer: Writer, space: str, claims: list[Claim]) -> Iterator[tuple[Claim, ErasedItem]]:
    """Each claim with the thing that it is about. Bookkeeping that has no text is left out."""
    reader = writer.tx.fold_pending()
    entities = Entities(reader, space, writer.tx.ontology(space))
    statement_of = statements_of(reader, space, claims)
    for claim in claims:
        kind, id = claim.op, claim.origin.source or ""
        text = " ".join(filter(None, texts.remarks(claim)[:2])) or id
        match body := claim.body:
            case bodies.Assert() | bodies.Correct() if body.content:
                kind, id = body.content.kind, statement_of.get(claim.seq, body.id)
                text = writer.tx.ontology(space).render(body.content, entities.name)
            case bodies.Correct() | bodies.End() | bodies.Retract():
                id = statement_of.get(claim.seq, body.id)
                for version in reader.rows(VERSIONS, space, [id])[:1]:
                    kind = version.content.kind
                    text = writer.tx.ontology(space).render(version.content, entities.name)
            case bodies.Add() | bodies.Alias() | bodies.Unalias() | bodies.Rename():
                kind, id, text = "entity", body.entity, body.name
            case bodies.Retype():
                kind, id, text = "entity", body.entity, entities.name(body.entity)
            case bodies.Declare() | bodies.RenameDeclared():
                kind, id, text = "declaration", body.name, declaration_text(body)
            case bodies.Adopt():
                kind, id, text = "declaration", body.predicate, declaration_text(body)
            case records.Message() | records.Chunk() | records.Lesson():
                id, text = body.id, body.text
            case records.Document():
                id, text = body.id, body.title
            case records.Metadata():
                id, text = body.id, body.json
            case records.Trace():
                id, text = body.id, body.question
            case records.Annotation():
                kind, id = "note", body.id
                text = " ".join((*body.keywords, *body.tags, body.context)).strip()
            case records.Feedback():
                id, text = body.id, body.comment
            case (
                records.Extracted() | records.Failure() | records.RecallWeight() | records.Receipt()
            ):
                continue
        yield claim, ErasedItem("erase", kind, id, text)


def _written(item: ErasedItem) -> str:
    return written_id("@" if item.kind == "entity" else "#", item.id)
