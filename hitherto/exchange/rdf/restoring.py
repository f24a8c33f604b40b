"""Writing the statements and links of our own export back, with their ids, dates and sources."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from hitherto.errors import InvalidError, NotFoundError, quoted
from hitherto.exchange.rdf.owl.individuals import Individuals
from hitherto.exchange.rdf.own_drafts import draft_of
from hitherto.exchange.rdf.own_export import OwnStatement
from hitherto.exchange.rdf.triples import Triples
from hitherto.exchange.rdf.vocabulary import (
    ENTITY,
    LABEL,
    MODEL,
    PREDICATE,
    STATEMENT,
    A,
    RdfLiteral,
    space_and_id,
)
from hitherto.graph.expression_tree import StatementId
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing import linking
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import Assert, Correct, LinkKind, stem
from hitherto.ontology.claims.claim import Origin
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import name_key
from hitherto.ontology.time.instants import FOREVER, LATEST
from hitherto.ontology.time.validity import Timing
from hitherto.store.lookups import LINKAGES, NAMINGS, VERSIONS
from hitherto.store.port import known_at

_GENERATED = re.compile("s[0-9a-f]{12}")
_OPEN = None, "superseded"
_ELSEWHERE = "import it into another space"


class Restorer:
    """Writes an export's statements a part at a time. One that the store has already is left."""

    def __init__(self, writer: Writer, triples: Triples, individuals: Individuals) -> None:
        self._writer, self._triples, self._individuals = writer, triples, individuals
        self._open: dict[str, bool] = {}
        """By the id of each statement with no stated end that the store has, if it was written."""

    def check_entities(self, nodes: Sequence[str]) -> None:
        """Refuse the file if an entity of its own has the id of one here that shares no name."""
        own = [self._individuals.by_node[node] for node in nodes if node.startswith(ENTITY)]
        reader, space = self._writer.tx.fold_entities(self._writer.space), self._writer.space
        namings = reader.rows(NAMINGS, space, [one.id for one in own], known_at(LATEST))
        stored = {naming.id: naming for naming in namings}
        for id, names, is_named in own:
            old = stored.get(id) if is_named else None
            if old and {*map(name_key, old.names)}.isdisjoint(map(name_key, names)):
                message = (
                    f"its {quoted(names[0])} has the id {id}, which is {quoted(old.name)} here"
                )
                raise InvalidError(message, f"{_ELSEWHERE}; or if they are one, `alias` it first")

    def write(self, statements: Sequence[OwnStatement]) -> None:
        """Assert some statements. One whose id is that of an unrelated one refuses the file."""
        stored, report = self._latest(statements), self._triples.report
        repeated: list[tuple[Version, OwnStatement]] = []
        for statement in statements:
            try:
                body = self._assertion(statement)
            except InvalidError as error:
                triple = statement.node, A, PREDICATE + statement.predicate
                self._triples.count(
                    "statements that do not fit the store's ontology", triple, error
                )
                continue
            if (old := stored.get(statement.id)) is None:
                report.new += 1
            elif old.replaced_at == FOREVER and self._is_same(old, body, statement):
                report.repeated += 1
                repeated.append((old, statement))
                self._note_if_open(statement, is_written=False)
                continue
            elif self.learned(statement) <= _last_changed(old):
                self._count("statements that are no newer than those with their ids", statement)
                continue
            elif not self._is_related(old, body):
                message = (
                    f"its statement {statement.id} has the id of another, which it would replace"
                )
                raise InvalidError(message, _ELSEWHERE)
            else:
                report.corrected += 1
            self._claim(statement, body, old)
            self._note_if_open(statement, is_written=True)
        self._count_other_sources(repeated)

    def settle_ends(self, statements: Sequence[OwnStatement]) -> None:
        """State the end of each new fact that was superseded, unless its successor has come too.

        Any other fact that the store's rules close otherwise than the file has it is counted.
        """
        open = [statement for statement in statements if statement.id in self._open]
        stored = self._latest(open)
        for statement in open:
            version, timing = stored.get(statement.id), statement.timing
            if version is None or _has_dates(version, timing):
                continue
            if statement.is_superseded and self._open[statement.id]:
                correction = Correct(statement.id, end=timing.end, ending=timing.ending)
                learned = max(self.learned(statement), version.learned_at)
                self._writer.append(correction, Stamp(learned))
            else:
                self._count("facts that the store's rules close otherwise", statement)

    def link(self, links: Iterable[tuple[str, LinkKind, str]]) -> None:
        """Link the statements that were linked, unless they have been unlinked here."""
        writer = self._writer
        for triple in links:
            tail, head = (space_and_id(node, STATEMENT)[1] for node in triple[::2])
            stored = writer.tx.fold_pending().rows(LINKAGES, writer.space, [tail])
            own = [
                row for row in stored if (row.tail, row.kind, row.head) == (tail, triple[1], head)
            ]
            if any(row.replaced_at == FOREVER for row in own):
                continue
            try:
                if own:
                    raise InvalidError("they have been unlinked")
                linking.link(
                    writer, StatementId(tail), triple[1], StatementId(head), writer.tx.stamp()
                )
            except (InvalidError, NotFoundError) as error:
                said = triple[0], MODEL + triple[1], triple[2]
                self._triples.count("links that cannot be made", said, error)

    def learned(self, statement: OwnStatement, first: bool = False) -> int:
        """When a statement was learned as it now is, or else `first`; and never in the future."""
        times = statement.learned, statement.started_by if first else None, self._writer.tx.now
        return min(time for time in times if time is not None)

    def _claim(self, statement: OwnStatement, body: Assert, old: Version | None) -> None:
        """Claim a statement for each of its sources, and before that as it was first learned."""
        first, learned = self.learned(statement, first=True), self.learned(statement)
        sources: Sequence[str | None] = statement.sources or [None]
        still_open = replace(body, timing=Timing(body.timing.start))
        if old is None and statement.is_superseded:
            learned = first
        elif old is None and first < learned:
            self._writer.append(still_open, Stamp(first, Origin(sources[0])))
        for source in sources:
            said = still_open if statement.is_superseded else body
            self._writer.append(said, Stamp(learned, Origin(source)))

    def _assertion(self, statement: OwnStatement) -> Assert:
        stamp = Stamp(self.learned(statement, first=True))
        draft = draft_of(statement, self._writer, self._individuals)
        timing = statement.timing
        if timing.ending == "unknown":  # it is checked against when it was learned
            timing = Timing(timing.start)
        body = self._writer.assertion(draft, stamp, timing, statement.id, **statement.qualities)
        return replace(body, timing=statement.timing)

    def _is_same(self, old: Version, body: Assert, statement: OwnStatement) -> bool:
        view, content = self._writer.view(), body.content
        qualities = (old.confidence, old.importance) == (body.confidence, body.importance)
        is_alike = view.content_key(old) == view.content_key(replace(old, content=content))
        timing, validity = statement.timing, old.validity
        both_open = (statement.is_superseded or not timing.ending) and validity.ended in _OPEN
        same_start = validity.valid_from == (timing.start and timing.start.text)
        return qualities and is_alike and (_has_dates(old, timing) or (both_open and same_start))

    def _is_related(self, old: Version, body: Assert) -> bool:
        """Whether an assertion is of the statement that has its id, and not of a namesake.

        Two stores generate an id only for the same claim. People choose the same ones by chance.
        """
        if _GENERATED.fullmatch(stem(old.id)):
            return True
        ref = self._writer.binder.entities().ref
        ours, theirs = ({ref(id) for _, id in one.content.entities} for one in (old, body))
        return old.content.predicate in (body.content.predicate, "") and bool(
            ours & theirs or not ours
        )

    def _note_if_open(self, statement: OwnStatement, is_written: bool) -> None:
        if statement.is_superseded or not statement.timing.ending:
            self._open[statement.id] = is_written

    def _count_other_sources(self, repeated: list[tuple[Version, OwnStatement]]) -> None:
        view = self._writer.view()
        view.prefetch_supports([old for old, statement in repeated if statement.sources])
        for old, statement in repeated:
            if statement.sources and not {*statement.sources} <= {*view.sources(old)}:
                self._count("other sources of statements that the store has", statement)

    def _count(self, kind: str, statement: OwnStatement) -> None:
        self._triples.count(kind, (statement.node, LABEL, RdfLiteral(statement.text)))

    def _latest(self, statements: Iterable[OwnStatement]) -> dict[str, Version]:
        """By id, the last version that the store has of each, even if that has been retracted."""
        ids, reader = [statement.id for statement in statements], self._writer.tx.fold_pending()
        versions = reader.rows(VERSIONS, self._writer.space, ids)
        return {one.id: one for one in sorted(versions, key=lambda one: one.learned_at)}


def _last_changed(latest: Version) -> int:
    return latest.learned_at if latest.replaced_at == FOREVER else latest.replaced_at


def _has_dates(version: Version, timing: Timing) -> bool:
    validity = version.validity
    end = timing.start if timing.ending == "on" else timing.end
    texts = (period and period.text for period in (timing.start, end))
    is_over = timing.ending not in (None, "on")
    return (validity.valid_from, validity.valid_to, bool(validity.ended)) == (*texts, is_over)
