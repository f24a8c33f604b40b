"""Filling in an import's report from the claims that it wrote."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping

from hitherto.errors import counted, quoted
from hitherto.graph.reading.entities import Entities
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import Assert, Correct, End, Merge, Rename, Retract, edition_of
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.claims.content import Content, Mention
from hitherto.ontology.fold.belief import Belief
from hitherto.ontology.fold.beliefs import Effect
from hitherto.ontology.names import written_id
from hitherto.ontology.time.instants import LATEST
from hitherto.ontology.time.period import Period
from hitherto.results.tables import ImportReport, add_count, places
from hitherto.spool import ScratchMap

Effects = Mapping[int, Effect]

_COUNTED = Assert, Correct, End, Retract


def text_of(writer: Writer, content: Content, date: Period | None = None) -> str:
    """A statement's text, with the names that its entities had on a date, or else their latest."""
    reader, at = writer.tx.fold_entities(writer.space), date.last if date else LATEST
    return writer.ontology.render(
        content, Entities(reader, writer.space, writer.ontology, at=at).name
    )


def described(writer: Writer, body: Assert, date: Period | None = None) -> str:
    """An assertion's text and timing, with its entities' names on `date`, or else at its start."""
    return f"{text_of(writer, body.content, date or body.timing.start)} {body.timing}".rstrip()


class Tally:
    """Counts what an import's claims did, a part at a time. `finish` adds the notices."""

    def __init__(self, writer: Writer, report: ImportReport) -> None:
        self._writer, self._report = writer, report
        self._first_seq = max(writer.tx.last_seq, writer.tx.stored.head(writer.space).last_seq)
        self._entities, self._renamed, self._closed = ScratchMap(), ScratchMap(), ScratchMap()
        self._spellings: set[str] = set()
        self._twins, self._still_open, self._rivals, self._repeats = (_Noted() for _ in range(4))

    def count_statements(self, claims: list[Claim], effects: Effects) -> None:
        """Count each claim on a statement by what it did. An edition's rows are counted apart."""
        writer, report = self._writer, self._report
        by_kind: dict[str, list[Claim]] = defaultdict(list)
        for claim in claims:
            if isinstance(body := claim.body, _COUNTED) and not edition_of(body):
                by_kind[effect.kind if (effect := effects.get(claim.seq)) else "new"].append(claim)

        def describe(claim: Claim) -> str:
            """A sample for the report: a claim's statement, or its row and why it was skipped."""
            effect = effects.get(claim.seq)
            if effect and effect.reason:
                return f"{places(report.unit, [claim.origin.row or 0])}: {effect.reason}"
            if isinstance(claim.body, Assert):
                return described(writer, claim.body)
            assert effect and effect.statement
            return f"{text_of(writer, effect.statement.content)} {effect.statement.timing}".rstrip()

        for kind, own in by_kind.items():
            add_count(report, kind, own, describe)
        begun = [e.statement for e in effects.values() if e.kind == "new" and e.statement]
        closed = {old.id: old for statement in begun for old in statement.predecessors or ()}
        closed |= {b.id: b for b in begun if b.successor and self._is_own(b.successor.claims[0])}
        add_count(
            report,
            "ended",
            [closed[id] for id in self._closed.unseen(closed)],
            lambda old: f"{text_of(writer, old.content)} {old.validity()}",
        )
        if effects:
            self._note_twins(by_kind["new"], effects)
            self._note_other_ends(claims, effects)
            self._note_repeated_events(by_kind["repeated"], effects)

    def count_entities(self, claims: list[Claim], used: Collection[str]) -> None:
        """Count the entities that have been made, matched and renamed since it last did.

        `used` has the ids of those that the rows named. A spelling that `--fuzzy` merged into
        another entity counts as that entity.
        """
        binder, report, spellings = self._writer.binder, self._report, self._spellings
        entities = binder.entities()
        spellings |= {c.body.entity for c in claims if isinstance(c.body, Merge) and c.body.score}
        made = self._entities.unseen(id for id in binder.made if id not in spellings)
        add_count(report, "made", made, binder.made.__getitem__)
        roots = (entities.ref(id).id if id in spellings else id for id in used)
        add_count(report, "matched", self._entities.unseen(roots), entities.name)

        def describe(body: Rename) -> str:
            [naming] = entities.owners(Mention(id=body.entity))
            old = (name for name, until in naming.former if until == body.on)
            since = f" on {body.on}" if body.on else ""
            return f"{next(old, written_id('@', body.entity))} to {body.name}{since}"

        renames: dict[str, Rename] = {}
        for claim in claims:
            if isinstance(claim.body, Rename):
                renames.setdefault(claim.body.entity, claim.body)
        add_count(
            report, "renamed", [renames[id] for id in self._renamed.unseen(renames)], describe
        )

    def finish(self) -> None:
        """Add the notices of rows that may not have done what was meant."""
        notices, unit = self._report.notices, self._report.unit
        if twins := self._twins.told(unit, "new fact"):
            notices.append(
                f"{twins} said the same as an open one with another start, and both stand, as "
                f"{self._twins.example}; to have a row correct its start, load each issue of the "
                "file with `--id` or `--snapshot`"
            )
        if rows := self._still_open.told(unit):
            notices.append(
                f"{rows} gave no end for a fact that has ended, and it stays ended: "
                f"{self._still_open.example} is one; `correct … until null` reopens it"
            )
        if rows := self._rivals.told(unit):
            notices.append(
                f"{rows} gave one statement different ends, and the last that is stated stands: "
                f"{self._rivals.example} is one; `--keep-all` keeps them all"
            )
        if rows := self._repeats.told(unit):
            notices.append(
                f"{rows} gave the same event as an earlier row, and it is stored once; "
                "`--keep-all` stores one for each row"
            )

    def _is_own(self, claim: Claim) -> bool:
        """Whether a claim is one of this import's."""
        return claim.seq > self._first_seq

    def _quoted(self, claim: Claim) -> str:
        assert isinstance(claim.body, Assert)
        return quoted(described(self._writer, claim.body), 200)

    def _note_twins(self, new: list[Claim], effects: Effects) -> None:
        """Note the rows that may have been meant to correct the start of an open fact."""
        for claim in new:
            twin, body = (effect := effects.get(claim.seq)) and effect.twin, claim.body
            if twin and isinstance(body, Assert) and body.content.kind == "fact" and not body.named:
                if not self._twins.lines:
                    other = twin.timing or "with no date"
                    self._twins.example = f"{self._quoted(claim)} does beside the one {other}"
                self._twins.add(claim)

    def _note_other_ends(self, claims: list[Claim], effects: Effects) -> None:
        """Note the rows with no id whose statement does not end as they say."""
        found = (effect.statement for claim in claims if (effect := effects.get(claim.seq)))
        for statement in dict.fromkeys(one for one in found if one and one.timing.end):
            rows = [
                (claim, body.timing)
                for claim in statement.claims
                if isinstance(body := claim.body, Assert) and self._is_own(claim)
                if body.timing.start and not (body.named or body.edition)
            ]
            if rows and not any(timing.ending for _, timing in rows):
                self._still_open.example = self._still_open.example or self._quoted(rows[0][0])
                self._still_open.add(rows[0][0])
            if len({timing for c, timing in rows if c.learned_at == rows[-1][0].learned_at}) > 1:
                self._rivals.example = self._rivals.example or self._quoted(rows[0][0])
                for claim, _ in rows:
                    self._rivals.add(claim)

    def _note_repeated_events(self, repeats: list[Claim], effects: Effects) -> None:
        """Note the rows that give the same event as another row of the file."""
        firsts: dict[Belief, Claim | None] = {}
        for claim in repeats:
            event, body = effects[claim.seq].statement, claim.body
            if (
                event
                and isinstance(body, Assert)
                and body.content.kind == "event"
                and not body.named
            ):
                if event not in firsts:
                    firsts[event] = next(filter(self._is_own, event.claims), None)
                if firsts[event] != claim:
                    self._repeats.add(claim)


class _Noted:
    """The rows that one notice is about, with the words for the first."""

    def __init__(self) -> None:
        self.lines: dict[int, int] = {}
        """By the `seq` of each of their claims."""
        self.example = ""

    def add(self, claim: Claim) -> None:
        self.lines[claim.seq] = claim.origin.row or 0

    def told(self, unit: str, noun: str = "row") -> str:
        """How many they are, and which; or nothing, if there are none."""
        return _counted_lines(self.lines.values(), unit, noun) if self.lines else ""


def counted_rows(claims: Collection[Claim], unit: str) -> str:
    """How many rows some claims came from, and which: `2 rows (lines 3 and 8)`."""
    return _counted_lines([claim.origin.row or 0 for claim in claims], unit, "row")


def _counted_lines(lines: Collection[int], unit: str, noun: str) -> str:
    return f"{counted(len(lines), noun)} ({places(unit, lines)})"
