"""Choosing the claims of one space that an erasure removes or rewrites.

It follows lookups outwards from what is erased. Only finding a name takes a read of the ledger.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import islice
from typing import get_args

import msgspec

from hitherto.errors import StoreError
from hitherto.fair_share import give_way
from hitherto.graph.transactions.refold import Refolder, statements_touching
from hitherto.graph.transactions.snapshot import declarations
from hitherto.graph.transactions.units import Units
from hitherto.graph.upkeep.erasure import texts
from hitherto.graph.upkeep.erasure.histories import HistoryMender, statements_of, without_loose_ends
from hitherto.graph.upkeep.erasure.names import Sureness
from hitherto.graph.upkeep.erasure.orphans import in_use, is_automatic
from hitherto.graph.upkeep.erasure.pinning import pinned
from hitherto.graph.upkeep.erasure.scrubbing import Scrubber
from hitherto.graph.upkeep.erasure.targets import Targets
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims import bodies
from hitherto.ontology.claims.bodies import entities_in
from hitherto.ontology.claims.claim import NO_SPACE, Claim, fold_order
from hitherto.ontology.claims.records import (
    ANYTHING,
    Annotation,
    Document,
    Message,
    Passage,
    Record,
)
from hitherto.ontology.time.instants import FOREVER
from hitherto.progress import Stage
from hitherto.store import lookups
from hitherto.store.lookups import CLAIMS, about, record_term
from hitherto.store.port import Reader

_HUB = 1000  # versions
_json = msgspec.json.Encoder().encode


def records_with(reader: Reader, space: str, ids: Iterable[str]) -> list[Claim]:
    """A space's records, of any kind, that have these ids."""
    terms = [record_term(kind, id) for id in ids for kind in get_args(Record)]
    return reader.rows(CLAIMS, space, terms)


def passages_in(reader: Reader, space: str, sources: Iterable[str]) -> set[str]:
    """The ids of the messages of some conversations, and of the chunks of some documents."""
    terms = [about(kind, source) for source in sources for kind in ("conversation", "document")]
    return {c.body.id for c in reader.rows(CLAIMS, space, terms) if isinstance(c.body, Passage)}


class Selection:
    """What the erasure of some entities, sources and statements does to a writer's space."""

    def __init__(
        self,
        writer: Writer,
        targets: Targets,
        sources: Collection[str],
        statements: Collection[str],
    ) -> None:
        self._writer, self._space = writer, writer.space
        self._reader = reader = writer.tx.fold_pending()
        self._entities, self._names = targets.entities, targets.names
        self._sources = {*sources, *passages_in(reader, self._space, sources), *targets.messages}
        self._statements = set(statements)
        self._families = Refolder(reader, self._space).merges.families
        self._units = Units(writer.ontology, self._families)
        self._on_entities: set[int] = set()
        """The sequence numbers of the claims that the ledger has on the erased entities."""
        self._named = self._claims_with_names() if self._names or self._entities else {}
        self._tainted: set[str] = set()
        """The ids of what is erased or changed. A record that was drawn from one goes."""
        self.claims: set[Claim] = set()
        """The claims that it has looked at. No other is changed."""
        self.stranded: list[Claim] = []
        """The claims from elsewhere that go, with a statement that only an erased source made."""
        survivors = self._survivors()
        if self._on_entities - {claim.seq for claim in self.claims}:
            cause = "the index does not find all that is to be erased, so nothing was"
            raise StoreError(cause, "run `hitherto check --repair` first")
        messages = {claim.body.id for claim in survivors if isinstance(claim.body, Message)}
        scrubber = Scrubber(self._names, self._sources, self._tainted, messages, writer.tx.now)
        kept = {claim.seq: scrubber.scrubbed(claim) for claim in survivors}
        self.rewrites = {c: kept.get(c.seq) for c in self.claims if kept.get(c.seq) != c}
        """Each claim that changes, with what takes its place, if anything does."""

    def doubts(self) -> dict[Claim, Sureness]:
        """The claims that are kept though they may name what is erased, and how far they may."""
        left = filter(None, (self.rewrites.get(claim, claim) for claim in self._named))
        shared = declarations(self._reader, NO_SPACE) if self._names else []
        found = {claim: self._sureness(claim) for claim in (*left, *shared)}
        return {claim: sureness for claim, sureness in found.items() if sureness}

    def _claims_with_names(self) -> dict[Claim, bool]:
        """The claims that may name what is erased, each with whether its own texts surely do."""
        found = {}
        with Stage("looking for the name", 0) as stage:
            for claim in self._reader.ledger(self._space):
                give_way()
                stage.advance(1)
                if not self._entities.isdisjoint(entities_in(claim.body)):
                    self._on_entities.add(claim.seq)
                if self._names.may_be_in(_json(claim).decode()) and self._sureness(claim):
                    sureness = self._names.sureness_in(*texts.own_texts(claim))
                    found[claim] = sureness == Sureness.SURELY
        return found

    def _sureness(self, claim: Claim) -> Sureness:
        every = (*texts.own_texts(claim), *texts.remarks(claim), *texts.labels(claim))
        return self._names.sureness_in(*every)

    def _survivors(self) -> list[Claim]:
        """Those of the claims looked at that are kept, with their histories mended."""
        while True:
            kept, gone = self._mended_histories()
            drawn = self._claims_under("drawn from", self._tainted)
            annotations = (claim.body for claim in drawn if isinstance(claim.body, Annotation))
            notes = {note.id for note in annotations if not self._tainted.isdisjoint(note.gathers)}
            if notes <= self._sources:
                break
            self._sources |= notes  # a note made of erased statements is its own source
        on_statements = {claim.seq for claim in self.claims}
        lost = self._lost_records()
        terms = [lookups.MERGES, lookups.MATCHES, lookups.RETRACTIONS]
        terms += [about("source", source) for source in self._sources]
        terms += [about("linked", id) for id in gone]
        self.claims.update(lost, self._named, self._reader.rows(CLAIMS, self._space, terms))
        self.claims.update(self._claims_under("entity", self._entities))
        others = [c for c in self.claims if c.seq not in on_statements and c not in lost]
        kept += [claim for claim in others if self._keeps(claim, gone)]
        if not (self._entities or self._names or self._statements):
            links = (claim for claim in others if isinstance(claim.body, bodies.Link))
            self.stranded += (
                c for c in links if self._keeps(c, set()) and not self._keeps(c, gone)
            )
        return self._without_orphans(without_loose_ends(kept))

    def _mended_histories(self) -> tuple[list[Claim], set[str]]:
        """What is left of the claims on the statements touched, and the ids of those that go."""
        reader, space = self._reader, self._space
        named = (c.body.id for c in self._named if isinstance(c.body, bodies.StatementBody))
        touched = statements_touching(reader, space, self._entities, self._sources)
        self._units.widen(reader, space, {*named, *touched, *self._statements})
        claims = sorted(self._units.stored.values(), key=fold_order)
        statement_of = statements_of(reader, space, claims)
        histories: dict[str, list[Claim]] = defaultdict(list)
        for claim in claims:
            if claim.seq in statement_of:
                histories[statement_of[claim.seq]].append(claim)
        self.claims = {claim for history in histories.values() for claim in history}
        about_them = self._claims_under("entity", self._entities)
        about_them += reader.rows(CLAIMS, space, [lookups.MERGES, lookups.MATCHES])
        tied = (c.origin.source for c in (*claims, *about_them) if self._mentions_erased(c))
        self._tainted = {ANYTHING, *self._sources, *filter(None, tied)}
        in_force = {s.seq for s in self._units.supports if s.statement and s.replaced_at == FOREVER}
        mender = HistoryMender(self._writer, self._sources, self._mentions_erased, in_force)
        kept: list[Claim] = []
        gone: set[str] = set()
        for id, history in histories.items():
            give_way()
            repaired = [] if id in self._statements else list(mender.repaired(id, history))
            kept += repaired
            ids = {id, *(c.body.id for c in history if isinstance(c.body, bodies.StatementBody))}
            gone |= set() if repaired else ids
            self._tainted |= set() if repaired == history else ids
        self.stranded = mender.stranded
        others = [claim for claim in claims if claim.seq not in statement_of]
        others += reader.rows(CLAIMS, space, [lookups.MERGES, lookups.RETRACTIONS])
        return pinned(kept, statement_of, others, self._writer.tx.declared_in), gone

    def _lost_records(self) -> set[Claim]:
        """The records that name what is erased or were drawn from it, and what was from those."""
        lost = {
            claim for claim, sure in self._named.items() if sure and isinstance(claim.body, Record)
        }
        followed: set[str] = set()
        found: Iterable[Claim] = lost
        while True:
            records = [claim.body for claim in found if isinstance(claim.body, Record)]
            self._tainted |= {record.id for record in records if not isinstance(record, Annotation)}
            documents = {record.id for record in records if isinstance(record, Document)}
            self._tainted |= passages_in(self._reader, self._space, documents)
            if not (ids := self._tainted - followed):
                return lost
            followed |= ids
            found = records_with(self._reader, self._space, ids)
            found += self._claims_under("drawn from", ids)
            lost.update(found)

    def _without_orphans(self, kept: list[Claim]) -> list[Claim]:
        """The claims, less those on an entity that only erased claims brought in."""
        reader, space = self._reader, self._space
        kept += [
            c for c in self._units.stored.values() if c not in self.claims and self._keeps(c, set())
        ]
        self.claims.update(self._units.stored.values())
        # An `add` from an erased source stays only if something else speaks of its entity.
        asked_for = (claim for claim in kept if not is_automatic(claim.body))
        unsourced = {claim for claim in asked_for if claim.origin.source in self._sources}
        gone = (self.claims - {*kept}) | unsourced
        exposed = {entity for claim in gone for entity in entities_in(claim.body)}
        families = {self._families.get(entity) for entity in exposed}
        exposed |= {entity for entity, family in self._families.items() if family in families}
        namings = {*self._claims_under("entity", exposed)} - self.claims
        self.claims |= namings
        kept += namings
        ids = {support.statement for support in self._units.supports}
        by_entity = lookups.VERSIONS_BY_ENTITY
        hubs = {id for id in exposed if reader.count(by_entity, space, id, None, _HUB) == _HUB}
        versions = reader.rows(by_entity, space, exposed - self._entities - hubs)
        for hub in hubs - self._entities:  # one other statement is enough
            own = (v for page in reader.pages(by_entity, space, hub) for v in page.values())
            versions += islice((version for version in own if version.id not in ids), 1)
        supports = reader.rows(lookups.SUPPORTS_BY_UNSEEN, space, exposed - self._entities)
        elsewhere = {id for v in versions if v.id not in ids for _, id in v.content.entities}
        elsewhere |= {id for s in supports if s not in self._units.supports for id in s.unseen}
        still_used = in_use((claim for claim in kept if claim not in unsourced), elsewhere)
        orphans = exposed & (in_use(self.claims, elsewhere) - still_used)
        return [claim for claim in kept if orphans.isdisjoint(entities_in(claim.body))]

    def _claims_under(self, kind: str, ids: Iterable[str]) -> list[Claim]:
        return self._reader.rows(CLAIMS, self._space, [about(kind, id) for id in ids])

    def _mentions_erased(self, claim: Claim) -> bool:
        """Whether a claim has an erased entity, or surely has its name in a label or a value."""
        if not self._entities.isdisjoint(entities_in(claim.body)):
            return True
        return isinstance(claim.body, bodies.StatementBody) and self._named.get(claim, False)

    def _keeps(self, claim: Claim, gone: set[str]) -> bool:
        """Whether a claim outside any statement's history survives. `gone` has the lost ids."""
        if self._mentions_erased(claim):
            return False
        match body := claim.body:
            case bodies.RetractSource(source):
                return source not in self._sources
            case bodies.Link() | bodies.Unlink() if body.tail in gone or body.head in gone:
                return False
        sourced = claim.origin.source in self._sources
        return not sourced or isinstance(body, bodies.Add) or is_automatic(body)
