"""What a new edition lists of one predicate, beside the editions on either side of it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property, partial

from msgspec.structs import replace

from hitherto.errors import counted, listed, quoted
from hitherto.extractors.tables import statement_ids
from hitherto.extractors.tables.counting import described, text_of
from hitherto.graph.writing.editions import Feed, ListedRow, StoredEdition, same_details
from hitherto.graph.writing.old_snapshots import OldSnapshots
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import Assert, Edition
from hitherto.ontology.claims.claim import Origin
from hitherto.ontology.fold.feeds import first_id, row_id
from hitherto.ontology.schema.predicate import Predicate
from hitherto.results.tables import ImportReport, add_count
from hitherto.store import lookups
from hitherto.store.port import Filter


class EditionPart:
    """One predicate's rows in a new edition, and how they differ from the stored editions.

    Call `add` for each row, then `compare`, and only then ask what differs.
    """

    def __init__(self, writer: Writer, edition: Edition) -> None:
        self.edition = edition
        self.rows: dict[str, ListedRow] = {}
        self._old = OldSnapshots(writer.tx, writer.space, edition.predicate)
        # Later ones must be editions before this one renames anything, to keep their own names.
        self._rewrote = self._old.any_later_than(edition) and self._old.convert_for(edition, ())
        self.feed = Feed(writer.tx, writer.space, edition.predicate, edition.feed)
        self._writer = writer
        self._predicate = writer.ontology.predicates.get(edition.predicate)
        self._repeats: list[Assert] = []
        self._other_starts: list[Assert] = []

    def add(self, body: Assert, origin: Origin) -> None:
        """Take a row.

        Of several rows that are one fact, the one with the earliest start is kept.
        """
        if self._predicate and self._predicate.pair:
            body = self._as_listed_before(body, self._predicate)
        id = self._row_id(body)
        row = ListedRow(replace(body, id=id, edition=self.edition), origin)
        if (first := self.rows.setdefault(id, row)) is not row:
            self._repeats.append(body)
            start, other = body.timing.start, first.body.timing.start
            self._other_starts += [body] if start and other and start != other else []
            if start and (other is None or start < other):
                self.rows[id] = row

    def _row_id(self, body: Assert) -> str:
        return row_id(self.edition, body.content, body.id if body.named else None)

    def _as_listed_before(self, body: Assert, predicate: Predicate) -> Assert:
        """A row of a symmetric predicate, the way round that its feed has it, if it has."""
        order = list(predicate.roles)
        turned = sorted(predicate.turned(body.content.entities), key=lambda f: order.index(f[0]))
        other = replace(body, content=replace(body.content, entities=tuple(turned)))
        ways = {self._row_id(way): way for way in (other, body)}
        known = (id for ids in (*self._listed_ids, self.rows) for id in reversed(ways) if id in ids)
        return ways.get(next(known, ""), body)

    @cached_property
    def _listed_ids(self) -> tuple[set[str], set[str]]:
        """The ids of the rows in the editions round this one, and in any edition of its feed."""
        feed, term = self.feed, lookups.feed_term(self.edition.predicate, self.edition.feed)
        beside = {id for one in feed.around(self.edition.date.first) for id in feed.rows(one)}
        ever = self._writer.tx.overlay.rows(lookups.LISTINGS_BY_FEED, self._writer.space, [term])
        return beside, {listing.row.id for listing in ever}

    def next_with(self, entity: str) -> StoredEdition | None:
        """The first later edition that lists a fact about an entity.

        For an edition of no predicate, which only names entities, it is the next one of its feed.
        """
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
        if not self._old.any_later_than(edition):
            self._rewrote = self._old.convert_for(edition, self.rows)
        self.feed = Feed(writer.tx, writer.space, edition.predicate, edition.feed)
        earlier, old, later = self._neighbours = self.feed.around(edition.date.first)
        self.base = self.feed.rows(old or earlier)
        self._earlier, self._later = self.feed.rows(earlier), self.feed.rows(later)
        given = {
            first_id(id) for id, row in self.rows.items() if row.body.named and id not in self.base
        }
        stored = statement_ids.stored_statements(writer, given)
        for id, version in stored.items():
            statement_ids.check_predicate(
                self._writer.ontology, id, edition.predicate, version.content.predicate
            )
        listed_ids = {*map(first_id, (*self.base, *self._later))} if stored else set()
        self._unlisted = {id for id, v in stored.items() if not v.validity.ended} - listed_ids

    def lost(self) -> int:
        """How many rows of the edition that this one replaces or follows are gone.

        A row that keeps its id has only changed, and is not counted.
        """
        gone = self.base.keys() - self.rows.keys()
        ids = {first_id(id) for id in self.rows} if gone else set()
        return sum(first_id(id) not in ids for id in gone)

    def notices(self) -> Iterator[str]:
        """Notices of what a user may not expect, such as an edition replaced or a feed begun."""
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
            editions = (c.body for c in claims if isinstance(c.body, Edition))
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
        """Count the rows as new, repeated, corrected, ended or retracted, in the report.

        `kinds` gives what the fold made of the rows that were claimed, by id.
        """
        writer, reissued = self._writer, self._neighbours[1] is not None
        found: dict[str, list[Assert]] = {"new": [], "repeated": [], "corrected": []}
        for id, (body, _) in self.rows.items():
            if id in self.base and _corrects(body, self.base[id].row):
                found["corrected"].append(body)
            elif reissued:
                found["repeated" if id in self.base else "new"].append(body)
            else:
                is_new = kinds.get(id) == "new" and (id in self.base or id not in self._later)
                found["new" if is_new else "repeated"].append(body)
        found["repeated"] += self._repeats
        for kind, bodies in found.items():
            add_count(report, kind, bodies, partial(described, writer, date=self.edition.date))
        followed = statement_ids.stored_statements(writer, self._unlisted).values()
        ended = [version.content for version in followed if version.validity.ended]
        add_count(report, "ended", ended, partial(text_of, writer))
        base = self._neighbours[1] or self._neighbours[0]
        describe = partial(text_of, writer, date=base.edition.date if base else None)
        for id in sorted(self.base.keys() - self.rows.keys()):
            kind = "ended" if id in self._earlier else "retracted"
            add_count(report, kind, [self.base[id].row.content], describe)


def _corrects(row: Assert, before: Assert) -> bool:
    """Whether a row changes the start, confidence or importance that it was listed with.

    A row that leaves out its start leaves it as it was.
    """
    return not same_details(row if row.timing.start else replace(row, timing=before.timing), before)
