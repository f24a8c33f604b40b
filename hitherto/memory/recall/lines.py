"""An item as one line for a prompt: quoted, dated, marked and cited.

Stored text appears only inside JSON strings on one line, so it cannot pose as a heading or an item.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from hitherto.graph.reading.links import LinkReader, with_status
from hitherto.graph.reading.records import entries, forgotten_ids, has_claims, said_at
from hitherto.graph.reading.view import View
from hitherto.memory.recall.outdating import is_over, outdated
from hitherto.memory.recall.overtaking import Overtaken
from hitherto.ontology.claims.bodies import Correct, End
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.claims.records import Chunk, Document, Message
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import written
from hitherto.ontology.time.instants import DAY, day_text, to_wall_clock
from hitherto.ontology.time.validity import Truth
from hitherto.results.rows import printable
from hitherto.store.lookups import REASONED

_UNCERTAIN = "uncertain at the time asked"
_MOST_LISTED = 3  # sources, reasons or changed statements
_LONGEST_QUOTE = 200  # characters, inside a mark
_REASONS: dict[type, str] = {End: "ended because", Correct: "corrected because"}


class Lines:
    """Writes the lines for some hits. A line's marks are the remarks in parentheses at its end."""

    def __init__(
        self,
        view: View,
        rows: Sequence[Version | Claim],
        overtaken: Overtaken,
        longest: int | None = None,
        with_ids: bool = False,
    ) -> None:
        """`longest` cuts an item's text, and never its marks. `with_ids` marks a statement's id."""
        self._view, self._overtaken, self._longest = view, overtaken, longest
        self._with_ids = with_ids
        self._outdated = outdated(view, rows)
        spaces = {row.space for row in rows if isinstance(row, Version)}
        self._reasoned = {s for s in spaces if has_claims(view.reader, s, REASONED)}
        self.links = LinkReader(view, hides=self._is_forgotten)

    def of(
        self, row: Version | Claim, parts: Sequence[Version] = (), uncertain: bool = False
    ) -> str:
        """The line for an item. A statement is told with those that it contains or that clarify it.

        `parts` are those of them that were recalled, whose reasons and doubts are added to its
        marks.
        """
        if isinstance(row, Version):
            text = self.links.story(row, for_a_prompt=True)
            marks = list(self._of_statement(row, parts, uncertain))
        else:
            assert isinstance(row.body, Message | Chunk)
            text, marks = row.body.text, list(self._of_passage(row, row.body))
        return printable(f"{_quoted(text, self._longest)} ({'; '.join(filter(None, marks))})")

    def _is_forgotten(self, version: Version) -> bool:
        reader, known = self._view.reader, self._view.when.known
        return bool(forgotten_ids(reader, [version.space], [version.id], known))

    def _of_statement(
        self, version: Version, parts: Sequence[Version], uncertain: bool
    ) -> Iterator[str]:
        """A statement's marks: its dates, changes, uncertainty, reasons and sources."""
        view, content = self._view, version.content
        dated = content.kind != "note"
        earlier = view.statements(version.id, ever=True) if version.change != "asserted" else []
        if dated:
            yield str(version.validity)
        if is_over(content.kind == "fact", version.validity.end_max, view):
            yield "ended"
        if any(one.change == "corrected" for one in earlier):
            yield "corrected"
        if uncertain or (dated and view.judge(version) is Truth.POSSIBLY):
            yield _UNCERTAIN
        if version.confidence < 1:
            yield f"confidence {version.confidence:g}"
        for one in dict.fromkeys((version, *parts)):
            whose = "" if one == version else f"{self._statement(one)} "
            id = [f"id {written(one.id)}"] if self._with_ids else []
            yield from (whose + mark for mark in (*id, *self._reasons(one), *self._doubts(one)))
        yield f"learned {self._day(version.learned_at)}"
        if sources := [source for source in view.sources(version) if source != version.id]:
            yield f"source {', '.join(map(written, sources[:_MOST_LISTED]))}"

    def _of_passage(self, claim: Claim, passage: Message | Chunk) -> Iterator[str]:
        """A passage's marks: who said it or where it is, what has changed since, and its id."""
        day = self._day(said_at(claim))
        if isinstance(passage, Message):
            yield f"said by {written(passage.speaker or passage.role)} on {day}"
            if passage.said_at is not None:
                yield f"revised {self._day(claim.learned_at)}"
        else:
            reader, ids = self._view.reader, [passage.document]
            editions = entries(reader, [claim.space], Document, ids, claim.learned_at)
            title = editions[-1].record.title if editions else passage.document
            section = f", {written(passage.section)}" if passage.section else ""
            yield f"{written(title)}{section}, page {passage.page}; learned {day}"
        if stale := self._outdated.get(claim):
            for version, change in stale.changes[:_MOST_LISTED]:
                yield f"since {change}: {self._statement(version)}"
            if (more := len(stale.changes) - _MOST_LISTED) > 0:
                yield f"{more} more since changed"
        yield from self._doubts(claim)
        yield f"source {written(passage.id)}"

    def _reasons(self, version: Version) -> list[str]:
        """The marks for the last few reasons that were given for a statement or for its changes."""
        if version.space not in self._reasoned:
            return []
        seqs = [support.seq for support in self._view.supports(version)]
        claims = {claim.seq: claim for claim in self._view.reader.claims(version.space, seqs)}
        marks = dict.fromkeys(
            f"{_REASONS.get(type(claim.body), 'because')} {_quoted(reason, _LONGEST_QUOTE)}"
            for seq in seqs
            if (claim := claims.get(seq)) and (reason := claim.origin.because)
        )
        return list(marks)[-_MOST_LISTED:]

    def _doubts(self, row: Version | Claim) -> Iterator[str]:
        """The marks that quote the later messages by which an item may be out of date."""
        for later in self._overtaken.get(row, ()):
            where = f"message {written(later.message.id)} of {self._day(said_at(later.claim))}"
            yield f"may be out of date: {where} says {_quoted(later.sentence, _LONGEST_QUOTE)}"

    def _statement(self, version: Version) -> str:
        text = with_status(self._view.plain_text(version), version.content.status)
        return _quoted(text, _LONGEST_QUOTE)

    def _day(self, instant: int) -> str:
        return day_text(to_wall_clock(instant, self._view.zone) // DAY)


def _quoted(text: str, longest: int | None) -> str:
    return written(text if longest is None or len(text) <= longest else f"{text[:longest]}…")
