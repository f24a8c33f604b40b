"""An item as one line for a prompt: quoted, dated, marked and cited.

Stored text appears only inside JSON strings on one line, so it cannot pose as a heading or an item.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from hitherto.graph.ledger import entries
from hitherto.graph.result import printable
from hitherto.graph.scene import Scene
from hitherto.graph.stories import Stories, with_status
from hitherto.memory.recall.outdating import is_over, outdated
from hitherto.memory.recall.overtaking import Overtaken
from hitherto.ontology.claims import Claim, Correct, End
from hitherto.ontology.instants import DAY, day_text, to_wall_clock
from hitherto.ontology.names import written
from hitherto.ontology.records import Chunk, Document, Message
from hitherto.ontology.rows import Version
from hitherto.ontology.validity import Truth

UNCERTAIN = "uncertain at the time asked"
_MOST_LISTED = 3  # sources, reasons or changed statements
_LONGEST_QUOTE = 200  # characters, inside a mark
_REASONS: dict[type, str] = {End: "ended because", Correct: "corrected because"}


class Lines:
    def __init__(
        self,
        scene: Scene,
        rows: Sequence[Version | Claim],
        overtaken: Overtaken,
        longest: int | None = None,
    ) -> None:
        """`longest` cuts an item's text, and never its marks."""
        self._scene, self._overtaken, self._longest = scene, overtaken, longest
        self._outdated = outdated(scene, rows)
        spaces = {row.space for row in rows if isinstance(row, Version)}
        self._reasoned = {space: scene.view.reasoned_claims(space) for space in spaces}
        self.stories = Stories(scene)

    def of(
        self, row: Version | Claim, parts: Sequence[Version] = (), uncertain: bool = False
    ) -> str:
        """`parts` are the statements within a story that were recalled, whose marks it takes."""
        if isinstance(row, Version):
            text = self.stories.story(row, for_a_prompt=True)
            marks = list(self._of_statement(row, parts, uncertain))
        else:
            assert isinstance(row.act, Message | Chunk)
            text, marks = row.act.text, list(self._of_passage(row, row.act))
        return printable(f"{_quoted(text, self._longest)} ({'; '.join(filter(None, marks))})")

    def _of_statement(
        self, version: Version, parts: Sequence[Version], uncertain: bool
    ) -> Iterator[str]:
        scene, content = self._scene, version.content
        dated = content.kind != "note"
        earlier = scene.statements(version.id, ever=True) if version.change != "asserted" else []
        if dated:
            yield str(version.validity)
        if is_over(content.kind == "fact", version.validity.end_max, scene):
            yield "ended"
        if any(one.change == "corrected" for one in earlier):
            yield "corrected"
        if uncertain or (dated and scene.judge(version) is Truth.POSSIBLY):
            yield UNCERTAIN
        if version.confidence < 1:
            yield f"confidence {version.confidence:g}"
        for one in dict.fromkeys((version, *parts)):
            whose = "" if one == version else f"{self._statement(one)} "
            yield from (whose + mark for mark in (*self._reasons(one), *self._doubts(one)))
        yield f"learned {self._day(version.learned_at)}"
        if sources := [source for source in scene.sources(version) if source != version.id]:
            yield f"source {', '.join(map(written, sources[:_MOST_LISTED]))}"

    def _of_passage(self, claim: Claim, passage: Message | Chunk) -> Iterator[str]:
        day = self._day(claim.learned_at)
        if isinstance(passage, Message):
            yield f"said by {written(passage.speaker or passage.role)} on {day}"
        else:
            editions = entries(
                self._scene.view, [claim.space], Document, [passage.document], claim.learned_at
            )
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
        claims = self._reasoned[version.space]
        seqs = [support.seq for support in self._scene.supports(version)] if claims else []
        marks = dict.fromkeys(
            f"{_REASONS.get(type(claim.act), 'because')} {_quoted(reason, _LONGEST_QUOTE)}"
            for seq in seqs
            if (claim := claims.get(seq)) and (reason := claim.origin.because)
        )
        return list(marks)[-_MOST_LISTED:]

    def _doubts(self, row: Version | Claim) -> Iterator[str]:
        for later in self._overtaken.get(row, ()):
            where = f"message {written(later.message.id)} of {self._day(later.claim.learned_at)}"
            yield f"may be out of date: {where} says {_quoted(later.sentence, _LONGEST_QUOTE)}"

    def _statement(self, version: Version) -> str:
        text = with_status(self._scene.plain_text(version), version.content.status)
        return _quoted(text, _LONGEST_QUOTE)

    def _day(self, instant: int) -> str:
        return day_text(to_wall_clock(instant, self._scene.zone) // DAY)


def _quoted(text: str, longest: int | None) -> str:
    return written(text if longest is None or len(text) <= longest else f"{text[:longest]}…")
