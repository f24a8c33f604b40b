"""Extraction, on stories: dated messages, and what must and must not hold after them."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from hitherto import database
from hitherto.errors import Error, FileError, quoted
from hitherto.evaluation.data import COSTS, count_costs, extractor_name, share
from hitherto.progress import Progress, tracked
from hitherto.results.rows import Rows

TITLE = re.compile(r"^\s*==", re.MULTILINE)
_MESSAGE = re.compile(r"(\d\S*)\s+(.+?):\s+(.+)")
_CHECK = re.compile(r"([-+])\s+(\S+)\s+(.+)")
_FORMS = "write `2024-03-01 Ana: text`, `+ 2024-04-01 words` or `- 2024-04-01 words`"


class _StoryMessage(NamedTuple):
    line: int
    at: str
    speaker: str
    text: str


class _Check(NamedTuple):
    """A line of a story that says what must (`+`) or must not (`-`) hold on a day."""

    line: int
    wanted: bool
    day: str
    words: list[re.Pattern[str]]
    """One statement that holds must have them all, or none may."""


@dataclass
class _Story:
    title: str
    steps: list[_StoryMessage | _Check] = field(default_factory=list)


def evaluate(
    name: str, text: str, ontology: str, limit: int | None, progress: Progress | None
) -> Rows:
    """Run each story in a new store, and score the `+` checks met and the `-` checks broken.

    Each miss is a notice.
    """
    counts: Counter[str] = Counter()
    notices: list[str] = []
    stories = list(_stories(name, text))[:limit]
    for story in tracked(stories, progress):
        with database.open(embedder=False) as db:
            db.run(ontology)
            for step in story.steps:
                try:
                    for miss in _misses(db, step, counts):
                        notices.append(f"{story.title}, line {step.line}: {miss}")
                except Error as error:
                    raise FileError(
                        f"{name}, line {step.line}: {error.message}", error.hint
                    ) from None
    marks = share(counts["found"], counts["wanted"]), share(counts["wrong"], counts["forbidden"])
    cells = extractor_name(), len(stories), counts["wanted"], counts["forbidden"], *marks
    columns = "extractor", "stories", "wanted", "forbidden", "found", "wrong", *COSTS
    return Rows(columns, [(*cells, *(counts[name] for name in COSTS))], notices)


def _misses(
    db: database.Database, step: _StoryMessage | _Check, counts: Counter[str]
) -> Iterator[str]:
    """Remember a message or make a check, add it to the counts, and yield what went wrong."""
    if isinstance(step, _StoryMessage):
        at = f"{step.at}T12:00" if len(step.at) == len("2024-03-01") else step.at
        message = {"text": step.text, "speaker": step.speaker, "at": at, "conversation": "story"}
        [report] = db.remember_many([message])
        count_costs(counts, report)
        yield from filter(None, [report.error])
        return
    held = [row.text for row in db.query("find * as-of $day return text", day=step.day)]
    matching = [text for text in held if all(word.search(text) for word in step.words)]
    counts["wanted" if step.wanted else "forbidden"] += 1
    counts["found" if step.wanted else "wrong"] += bool(matching)
    if step.wanted and not matching:
        yield f"not found among {', '.join(map(quoted, held)) or 'no statements'}"
    elif matching and not step.wanted:
        yield f"{quoted(matching[0])} holds as of {step.day}"


def _stories(name: str, text: str) -> Iterator[_Story]:
    """Parse a file of stories. What comes before the first title is skipped."""
    story = None
    lines = unicodedata.normalize("NFC", text).splitlines()  # as the store spells names
    for number, line in enumerate(map(str.strip, lines), 1):
        if TITLE.match(line):
            yield from filter(None, [story])
            story = _Story(line.lstrip("= "))
        elif story and line:
            story.steps.append(_step(name, number, line))
    yield from filter(None, [story])


def _step(name: str, number: int, line: str) -> _StoryMessage | _Check:
    if check := _CHECK.fullmatch(line):
        try:
            words = [re.compile(word, re.IGNORECASE) for word in check[3].split()]
        except re.error as error:
            raise FileError(f"{name}, line {number}: a word is not a pattern ({error})") from None
        return _Check(number, check[1] == "+", check[2], words)
    if said := _MESSAGE.fullmatch(line):
        return _StoryMessage(number, *said.groups())
    raise FileError(
        f"{name}, line {number}: {quoted(line)} is neither a message nor a check", _FORMS
    )
