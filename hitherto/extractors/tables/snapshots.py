"""Snapshots: a file that lists everything that holds on a date also says what no longer does."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial

from msgspec.structs import replace

from hitherto.errors import FileError, InvalidError, counted, listed, quoted
from hitherto.extractors.tables import statement_ids
from hitherto.extractors.tables.counting import Effects, described, text_of
from hitherto.extractors.tables.report import ImportReport, places
from hitherto.graph.editions import Feed, ListedRow, StoredEdition, latest_retractions, same_details
from hitherto.graph.old_snapshots import OldSnapshots
from hitherto.graph.templates import AssertTemplate, Template, WriteTemplate
from hitherto.graph.transaction import Stamp
from hitherto.graph.writer import Writer
from hitherto.ontology.beliefs import Effect
from hitherto.ontology.claims import Assert, Claim, Edition, Origin
from hitherto.ontology.feeds import first_id, row_id
from hitherto.ontology.period import Period, instant_period
from hitherto.store import lookups
from hitherto.store.port import Filter, known_at

_Said = list[tuple[Claim, Assert]]


def listed_predicates(templates: Iterable[Template]) -> list[str]:
    """The predicates whose facts a snapshot lists. It refuses what a snapshot cannot say."""
    found: dict[str, None] = {}
    for template in templates:
        if isinstance(template, WriteTemplate):
            if template.columns and template.verb != "alias":
                message = f"a snapshot lists what holds, so its script cannot `{template.verb}` so"
                raise InvalidError(message, "it takes `add`, `alias`, and `assert` of a predicate")
            continue
        is_fact = isinstance(template, AssertTemplate) and template.predicate.kind == "fact"
        for clause in ("learned", "source", *(("until", "through") if is_fact else ())):
            if clause in template.clauses:
                hint = "a snapshot's own date and feed say that"
                raise InvalidError(f"`snapshot` and `{clause}` cannot be given together", hint)
        if is_fact:
            assert isinstance(template, AssertTemplate)
            found[template.predicate.name] = None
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
        self._parts = {p: _Part(writer, Edition(p, date, feed)) for p in predicates or [""]}
        self._events: dict[str, set[tuple[object, ...]]] = {}
        self._repeated_events: list[Assert] = []
        retraction = latest_retractions(writer.tx, writer.space).get(source)
        if retraction and retraction.learned_at > date.first:
            raise InvalidError(
                f"the source {quoted(source)} was retracted at "
                f"{instant_period(retraction.learned_at)}, which would undo an edition of {date}",
                "name the feed, or the file, anew",
            )

    def add(self, act: Assert, origin: Origin) -> None:
        """Take a row's fact; or claim its event, unless that was known by this date."""
        if act.content.kind == "fact":
            self._parts[act.content.predicate].add(act, origin)
        elif self._is_known(act):
            self._repeated_events.append(act)
        else:
            self._writer.append(act, Stamp(self.date.first, origin))

    def _is_known(self, event: Assert) -> bool:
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
        """The next edition with a fact about an entity; or any next one, if this lists no facts."""
        found = [e for part in self._parts.values() if (e := part.next_with(entity))]
        if stored := min(found, key=lambda e: e.instant, default=None):
            return stored.edition.date, Stamp(stored.instant, Origin(stored.source))
        return None

    def publish(self, force: bool, report: ImportReport) -> None:
        """Write what differs from the editions on either side."""
        parts = self._parts.values()
        for part in parts:
            part.compare()
        lost, before = sum(part.lost() for part in parts), sum(len(part.base) for part in parts)
        if 2 * lost > before and not force:
            names = listed(f"`{name}`" for name in self._parts)
            hint = (
                "if the file really is complete, give `--force`; "
                "if it is another list, name its feed with `--source`"
            )
            raise FileError(
                f"this snapshot would end {lost:,} of the {before:,} open {names} facts", hint
            )
        report.notices += dict.fromkeys(notice for part in parts for notice in part.notices())
        for part in parts:
            part.feed.publish(part.edition, self._source, part.rows)

    def count(self, claims: Iterable[Claim], effects: Effects, report: ImportReport) -> None:
        """Add what the edition did to the report."""
        said = [(c, c.act) for c in claims if isinstance(c.act, Assert) and c.act.edition]
        kinds = {
            act.id: effect.kind if (effect := effects.get(claim.seq)) else "new"
            for claim, act in said
            if claim.learned_at == self.date.first
        }
        for part in self._parts.values():
            part.count(kinds, report)
        report._count("repeated", self._repeated_events, partial(described, self._writer))
        report.notices += self._overruled_starts(said, effects, report.unit)
        own = [(claim, act) for claim, act in said if claim.learned_at == self.date.first]
        report.notices += self._later_claims(own, effects, report.unit)

    def _overruled_starts(self, said: _Said, effects: Effects, unit: str) -> Iterator[str]:
        claimed = [(claim, act) for claim, act in said if _overruled(claim, act, effects)]
        rows = {act.id: act for _, act in claimed}
        rows |= {act.id: act for part in self._parts.values() for act in part.begun_but_lacked()}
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
        met = [(claim, act) for claim, act in said if _met_later(act, effects.get(claim.seq))]
        if met:
            lines = places(unit, (claim.origin.row or 0 for claim, _ in met))
            yield (
                f"claims that were learned after the start of {self.date} change or double the "
                f"facts of {counted(len(met), 'row')} ({lines}), and they stand: "
                f"{quoted(described(self._writer, met[0][1]), 200)} is one"
            )


class _Part:
    """What an edition lists of one predicate."""

    def __init__(self, writer: Writer, edition: Edition) -> None:
        self.edition = edition
        self.rows: dict[str, ListedRow] = {}
        self.feed = Feed(writer.tx, writer.space, edition.predicate, edition.feed)
        self._writer = writer
        self._repeats: list[Assert] = []
        self._other_starts: list[Assert] = []

    def add(self, act: Assert, origin: Origin) -> None:
        id = row_id(self.edition, act.content, act.id if act.named else None)
        row = ListedRow(replace(act, id=id, edition=self.edition), origin)
        if (first := self.rows.setdefault(id, row)) is not row:
            self._repeats.append(act)
            start, other = act.timing.start, first.act.timing.start
            self._other_starts += [act] if start and other and start != other else []
            if start and (other is None or start < other):
                self.rows[id] = row

    def next_with(self, entity: str) -> StoredEdition | None:
        if not self.edition.predicate:
            return self.feed.around(self.edition.date.first)[2]
        return self._next_editions.get(entity)

    @cached_property
    def _next_editions(self) -> dict[str, StoredEdition]:
        """By entity, the first later edition that lists a fact about it."""
        instant = self.edition.date.first
        found: dict[str, StoredEdition] = {}
        if self.feed.around(instant)[2]:
            term = lookups.feed_term(self.edition.predicate, self.edition.feed)
            listings = self._writer.tx.overlay.rows(
                lookups.LISTINGS_BY_FEED, self._writer.space, [term], Filter(replaced_after=instant)
            )
            for listing in sorted(listings, key=lambda listing: -listing.learned_at):
                stored = self.feed.around(max(instant, listing.learned_at - 1))[2]
                if stored and stored.instant < listing.replaced_at:
                    found.update((id, stored) for _, id in listing.row.content.entities)
        return found

    def compare(self) -> None:
        """Read the editions that this one is counted against. Call it once all rows are listed."""
        writer, edition = self._writer, self.edition
        old_snapshots = OldSnapshots(writer.tx, writer.space, edition.predicate)
        self._rewrote = old_snapshots.take_up(edition, self.rows)
        self.feed = Feed(writer.tx, writer.space, edition.predicate, edition.feed)
        earlier, old, later = self._neighbours = self.feed.around(edition.date.first)
        self.base = self.feed.rows(old or earlier)
        self._earlier, self._later = self.feed.rows(earlier), self.feed.rows(later)
        given = {
            first_id(id) for id, row in self.rows.items() if row.act.named and id not in self.base
        }
        stored = statement_ids.stored_statements(writer, given)
        for id, version in stored.items():
            statement_ids.check_predicate(id, edition.predicate, version.content.predicate)
        listed_ids = {*map(first_id, (*self.base, *self._later))} if stored else set()
        self._unlisted = {id for id, v in stored.items() if not v.validity.ended} - listed_ids

    def lost(self) -> int:
        """How many rows are gone. One that keeps its id has only changed."""
        gone = self.base.keys() - self.rows.keys()
        ids = {first_id(id) for id in self.rows} if gone else set()
        return sum(first_id(id) not in ids for id in gone)

    def notices(self) -> Iterator[str]:
        edition, writer, (earlier, old, later) = self.edition, self._writer, self._neighbours
        date = edition.date
        if self._rewrote:
            yield (
                f"the snapshots of `{edition.predicate}` from format 1 are editions now, "
                "and date their facts as editions do"
            )
        if old:
            yield f"this replaces the facts of the edition of {old.edition.date}, loaded before"
        if self._other_starts:
            yield (
                f"{counted(len(self._other_starts), 'row')} gave the same fact as another with a "
                "different start, and the earliest stands: "
                f"{quoted(text_of(writer, self._other_starts[0].content), 200)} is one"
            )
        for other in filter(None, (earlier, later)):
            if other.edition.date.first <= date.last and date.first <= other.edition.date.last:
                yield (
                    f"{date} overlaps the edition of {other.edition.date}, "
                    "and the one that starts later holds from its start"
                )
        if not self.feed.editions:
            claims = writer.tx.overlay.rows(lookups.CLAIMS, writer.space, [lookups.EDITIONS])
            editions = (c.act for c in claims if isinstance(c.act, Edition))
            if feeds := sorted({e.feed for e in editions if e.predicate == edition.predicate}):
                names = listed((quoted(f) if f else "the one with no name" for f in feeds), limit=5)
                yield f"this starts a new feed, which ends nothing of {names}"
        overtaken = [
            x.row
            for id, x in self.base.items()
            if not x.standing and id in self.rows and (old or x.learned_at > date.first)
        ]
        if overtaken:
            yield (
                f"it lists {counted(len(overtaken), 'fact')} that later claims have ended, changed "
                f"or retracted, such as {quoted(described(writer, overtaken[0]), 200)}"
            )

    def begun_but_lacked(self) -> list[Assert]:
        """The rows of the next edition that had started by this one's date, and are not in it."""
        has_earlier = self._neighbours[0] is not None
        return [
            listing.row
            for id, listing in self._later.items()
            if id not in self.rows and (id in self._earlier or not has_earlier)
            if (start := listing.row.timing.start) and start.last <= self.edition.date.last
        ]

    def count(self, kinds: Mapping[str, str], report: ImportReport) -> None:
        """`kinds` gives what the fold made of the rows that were claimed, by id."""
        writer, reissued = self._writer, self._neighbours[1] is not None
        found: dict[str, list[Assert]] = {"new": [], "repeated": [], "corrected": []}
        for id, (act, _) in self.rows.items():
            if id in self.base and _corrects(act, self.base[id].row):
                found["corrected"].append(act)
            elif reissued:
                found["repeated" if id in self.base else "new"].append(act)
            else:
                is_new = kinds.get(id) == "new" and (id in self.base or id not in self._later)
                found["new" if is_new else "repeated"].append(act)
        found["repeated"] += self._repeats
        for kind, acts in found.items():
            report._count(kind, acts, partial(described, writer, date=self.edition.date))
        followed = statement_ids.stored_statements(writer, self._unlisted).values()
        ended = [version.content for version in followed if version.validity.ended]
        report._count("ended", ended, partial(text_of, writer))
        was = self._neighbours[1] or self._neighbours[0]
        for id in sorted(self.base.keys() - self.rows.keys()):
            kind = "ended" if id in self._earlier else "retracted"
            report._count(
                kind,
                [self.base[id].row],
                lambda act: text_of(writer, act.content, was and was.edition.date),
            )


def _corrects(row: Assert, before: Assert) -> bool:
    """A row that leaves out its start leaves it as it was."""
    return not same_details(row if row.timing.start else replace(row, timing=before.timing), before)


def _met_later(row: Assert, effect: Effect | None) -> bool:
    """Whether a claim of no feed has replaced a new row's fact, or says the same beside it."""
    if not (effect and effect.kind == "new" and effect.statement):
        return False
    return effect.statement.content != row.content or bool(effect.twin and not effect.twin.spell)


def _overruled(claim: Claim, act: Assert, effects: Effects) -> bool:
    """Whether a row's start is after an edition that lists it, or before one that lacks it."""
    if not act.timing.start or not act.edition:
        return False
    if (effect := effects.get(claim.seq)) and effect.statement and effect.statement.spell:
        return effect.statement.spell.start(act.timing.start) is None
    return act.timing.start.first > act.edition.date.last
