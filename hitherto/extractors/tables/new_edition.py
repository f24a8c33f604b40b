"""Loading an edition: a file that lists all that holds on a date, and so ends what it lacks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

from msgspec.structs import replace

from hitherto.errors import FileError, InvalidError, counted, listed, quoted
from hitherto.extractors.tables.counting import Effects, counted_rows, described
from hitherto.extractors.tables.edition_parts import EditionPart
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing.editions import latest_retractions
from hitherto.graph.writing.templates import AssertTemplate, Template, WriteTemplate
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import Assert, Edition
from hitherto.ontology.claims.claim import Claim, Origin
from hitherto.ontology.fold.beliefs import Effect
from hitherto.ontology.time.period import Period, instant_period
from hitherto.results.tables import ImportReport, add_count, places
from hitherto.store import lookups
from hitherto.store.port import known_at

_Said = list[tuple[Claim, Assert]]


def listed_predicates(templates: Iterable[Template]) -> list[str]:
    """The predicates whose facts an edition lists. It refuses what an edition cannot say."""
    found: dict[str, None] = {}
    for template in templates:
        if isinstance(template, WriteTemplate):
            if template.columns and template.verb != "alias":
                message = f"a snapshot lists what holds, so its script cannot `{template.verb}` so"
                raise InvalidError(message, "it takes `add`, `alias`, and `assert` of a predicate")
            continue
        refused = ["learned", "source"]
        if isinstance(template, AssertTemplate) and template.predicate.kind == "fact":
            found[template.predicate.id] = None
            refused += ["until", "through"]
        for clause in refused:
            if clause in template.clauses:
                hint = "a snapshot's own date and feed say that"
                raise InvalidError(f"`snapshot` and `{clause}` cannot be given together", hint)
    return list(found)


class NewEdition:
    """One file, as an edition of a feed for each predicate that it lists."""

    def __init__(
        self, writer: Writer, predicates: list[str], date: Period, feed: str, source: str | None
    ) -> None:
        """A file that only names entities is an edition of no predicate."""
        self.date = date
        self._writer = writer
        self._source = source
        self._parts = {p: EditionPart(writer, Edition(p, date, feed)) for p in predicates or [""]}
        self._events: dict[str, set[tuple[object, ...]]] = {}
        self._repeated_events: list[Assert] = []
        retraction = latest_retractions(writer.tx, writer.space).get(source)
        if retraction and retraction.learned_at > date.first:
            raise InvalidError(
                f"the source {quoted(source)} was retracted at "
                f"{instant_period(retraction.learned_at)}, which would undo an edition of {date}",
                "name the feed, or the file, anew",
            )

    def add(self, body: Assert, origin: Origin) -> None:
        """Take a row's fact for the edition; or claim its event, unless that was known by then."""
        if body.content.kind == "fact":
            self._parts[body.content.predicate].add(body, origin)
        elif self._is_known(body):
            self._repeated_events.append(body)
        else:
            self._writer.append(body, Stamp(self.date.first, origin))

    def _is_known(self, event: Assert) -> bool:
        """Whether the store knew the same event, with the same dates, by this edition's date."""
        writer, predicate, timing = self._writer, event.content.predicate, event.timing
        if predicate not in self._events:
            where = replace(known_at(self.date.first), predicate=predicate)
            versions = writer.tx.overlay.rows(lookups.VERSIONS, writer.space, [lookups.ALL], where)
            self._events[predicate] = {
                (id, v.content, v.validity.valid_from, v.validity.ended and v.validity.valid_to)
                for v in versions
                for id in (v.id, None)
            }
        dates = timing.start and timing.start.text, timing.end and timing.end.text
        return (event.id if event.named else None, event.content, *dates) in self._events[predicate]

    def next_naming(self, entity: str) -> tuple[Period, Stamp] | None:
        """The date and the stamp of the next edition that has a fact about an entity.

        If this edition lists no facts, they are those of the next one of its feed.
        """
        found = [e for part in self._parts.values() if (e := part.next_with(entity))]
        if stored := min(found, key=lambda e: e.instant, default=None):
            return stored.edition.date, Stamp(stored.instant, Origin(stored.source))
        return None

    def publish(self, force: bool, report: ImportReport) -> None:
        """Write what differs from the editions on either side.

        Without `force`, an edition that would end more than half of the rows is refused.
        """
        parts = self._parts.values()
        for part in parts:
            part.compare()
        lost, before = sum(part.lost() for part in parts), sum(len(part.base) for part in parts)
        if 2 * lost > before and not force:
            names = listed(f"`{self._writer.ontology.predicate_name(id)}`" for id in self._parts)
            hint = (
                "if the file really is complete, give `--force`; "
                "if it is another list, name its feed with `--source`"
            )
            message = f"this snapshot would end {lost:,} of the {before:,} open {names} facts"
            raise FileError(message, hint)
        report.notices += dict.fromkeys(notice for part in parts for notice in part.notices())
        for part in parts:
            part.feed.publish(part.edition, self._source, part.rows)

    def count(self, claims: Iterable[Claim], effects: Effects, report: ImportReport) -> None:
        """Add what the edition did to the report."""
        said = [(c, c.body) for c in claims if isinstance(c.body, Assert) and c.body.edition]
        own = [(claim, body) for claim, body in said if claim.learned_at == self.date.first]
        kinds = {body.id: effects[c.seq].kind if c.seq in effects else "new" for c, body in own}
        for part in self._parts.values():
            part.count(kinds, report)
        add_count(report, "repeated", self._repeated_events, partial(described, self._writer))
        report.notices += self._overruled_starts(said, effects, report.unit)
        report.notices += self._later_claims(own, effects, report.unit)

    def _overruled_starts(self, said: _Said, effects: Effects, unit: str) -> Iterator[str]:
        """A notice of the rows whose stated start the editions rule out."""
        claimed = [(claim, body) for claim, body in said if _overruled(claim, body, effects)]
        rows = {body.id: body for _, body in claimed}
        rows |= {body.id: body for part in self._parts.values() for body in part.begun_but_lacked()}
        if rows:
            lines = [claim.origin.row for claim, _ in claimed if claim.origin.row]
            where = f" ({places(unit, lines)})" if lines else ""
            first = described(self._writer, next(iter(rows.values())))
            yield (
                f"the editions rule out the start of {counted(len(rows), 'row')}{where}, and "
                f"date those themselves: {quoted(first, 200)} is one"
            )

    def _later_claims(self, said: _Said, effects: Effects, unit: str) -> Iterator[str]:
        """A notice of new rows that meet what the store learned after the edition's date."""
        met = [(claim, body) for claim, body in said if _met_later(body, effects.get(claim.seq))]
        if met:
            yield (
                f"claims that were learned after the start of {self.date} change or double the "
                f"facts of {counted_rows([claim for claim, _ in met], unit)}, and they stand: "
                f"{quoted(described(self._writer, met[0][1]), 200)} is one"
            )


def _met_later(row: Assert, effect: Effect | None) -> bool:
    """Whether a claim of no feed has replaced a new row's fact, or says the same beside it."""
    if not (effect and effect.kind == "new" and effect.statement):
        return False
    return effect.statement.content != row.content or bool(effect.twin and not effect.twin.editions)


def _overruled(claim: Claim, body: Assert, effects: Effects) -> bool:
    """Whether a row's start is after an edition that lists it, or before one that lacks it."""
    if not body.timing.start or not body.edition:
        return False
    if (effect := effects.get(claim.seq)) and effect.statement and effect.statement.editions:
        return effect.statement.editions.start(body.timing.start) is None
    return body.timing.start.first > body.edition.date.last
