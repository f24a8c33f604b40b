"""Playbooks: the lessons for each topic, or class of question. They change by small edits."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from hitherto.errors import InvalidError, NotFoundError, listed, quoted, suggestion
from hitherto.graph.reading.records import entries, latest
from hitherto.graph.reading.view import View
from hitherto.graph.writing.writer import Writer
from hitherto.memory.repeats import Gist
from hitherto.memory.tags import canonical_tag
from hitherto.ontology.claims.records import GENERAL, PHASES, Lesson, Phase, Trace
from hitherto.ontology.names import checked_name, checked_text, digest, written
from hitherto.ontology.time.period import to_period
from hitherto.providers.token_count import tokens_in

_MOST_LESSONS = 30
LONGEST_LESSON = 300

_MOST_TOPICS = 40
_GUIDANCE, _GUIDANCE_TOKENS = 5, 150


def topics(view: View) -> list[str]:
    """The topics in use: those with lessons, and then those that are asked about most."""
    traces = entries(view.reader, view.spaces, Trace, known=view.when.known)
    asked = Counter(trace.topic for trace, _ in traces if trace.topic)
    found = [lesson.topic for lesson in _kept(view)] + [topic for topic, _ in asked.most_common()]
    return list(dict.fromkeys(found))[:_MOST_TOPICS]


def lessons_for(view: View, topic: str) -> list[Lesson]:
    """The lessons that a question of a topic may be given: its own, and the general ones."""
    return [lesson for lesson in _kept(view) if lesson.topic in (topic, GENERAL)]


def guidance(lessons: Iterable[Lesson], phases: Sequence[Phase], question: str) -> list[Lesson]:
    """The best few lessons for a question and some phases, within a budget of tokens.

    One that mostly harms is left out.
    """
    words = Gist.of(question).words

    def promise(lesson: Lesson) -> float:
        return worth(lesson) + 0.1 * min(3, len(words & Gist.of(lesson.text).words))

    chosen, room = [], _GUIDANCE_TOKENS
    fitting = (one for one in lessons if one.phase in phases and one.harmed <= one.helped + 1)
    for lesson in sorted(fitting, key=promise, reverse=True):
        if (size := tokens_in(lesson.text)) <= room:
            chosen.append(lesson)
            room -= size
    return chosen[:_GUIDANCE]


def worth(lesson: Lesson) -> float:
    """The share of a lesson's uses that helped, smoothed so that an untried one has a half."""
    return (lesson.helped + 1) / (lesson.helped + lesson.harmed + 2)


class PlaybookEditor:
    """Edits the playbooks of a writer's space. Each edit is a new version of a lesson."""

    def __init__(
        self, writer: Writer, origins: Sequence[str] = (), reads: Sequence[str] = ()
    ) -> None:
        self._writer = writer
        self._origins, self._reads = origins, reads
        found = latest(writer.tx.overlay, [writer.space], Lesson)
        self.lessons = {id: entry.record for id, entry in found.items()}

    def of(self, topic: str) -> list[Lesson]:
        """The lessons of a topic that are not dropped."""
        return [one for one in self.lessons.values() if one.topic == topic and not one.dropped]

    def named(self, id: str) -> Lesson:
        """The lesson with this id, even if it is dropped. Raises if there is none."""
        if checked_name(id, "a lesson's id") not in self.lessons:
            raise NotFoundError(f"there is no lesson {quoted(id)}", "`playbook` lists them")
        return self.lessons[id]

    def topic(self, given: str) -> str:
        """The topic in use that the given one is a spelling of; or else a new one, made plain."""
        known = [*topics(self._writer.view()), *(lesson.topic for lesson in self.lessons.values())]
        return canonical_tag(checked_name(given, "a topic"), known) or GENERAL

    def add(self, topic: str, phase: str, text: str) -> str:
        """Add a lesson and return its id; or return the id of a lesson that it repeats.

        A full playbook first drops the lesson of least worth.
        """
        text, gist = _checked(text), Gist.of(text)
        for old in self.of(topic):
            if old.phase == phase and (old.text == text or gist.repeats(Gist.of(old.text))):
                return old.id
        if len(own := self.of(topic)) >= _MOST_LESSONS:
            self.drop(min(own, key=worth).id)
        id = f"l{digest(topic, text, len(self.lessons))}"
        self._write(self._with_origins(Lesson(id, topic, _checked_phase(phase), text)))
        return id

    def reword(self, id: str, text: str, phase: str | None = None) -> None:
        """Give a lesson another text, and perhaps another phase. It keeps its counts."""
        old = self.named(id)
        if old.dropped:
            raise InvalidError(f"the lesson {quoted(id)} has been dropped", "teach it again")
        new = replace(old, text=_checked(text), phase=_checked_phase(phase or old.phase))
        self._write(self._with_origins(new))

    def merge(self, ids: Sequence[str], text: str) -> None:
        """Merge lessons into the first, which takes the sums of their counts. Drop the rest."""
        first, *others = parts = [self.named(id) for id in ids]
        merged = replace(
            first,
            text=_checked(text or first.text),
            helped=sum(part.helped for part in parts),
            harmed=sum(part.harmed for part in parts),
            drawn_from=tuple(id for part in parts for id in part.drawn_from),
            reads=tuple(space for part in parts for space in part.reads),
        )
        self._write(self._with_origins(merged))
        for other in others:
            self.drop(other.id)

    def drop(self, id: str) -> None:
        """Take a lesson out of its playbook. Its earlier versions stay in the ledger."""
        self._write(replace(self.named(id), dropped=True))

    def count(self, id: str, helped: bool) -> None:
        """Count one use of a lesson, as having helped or harmed."""
        old = self.named(id)
        self._write(replace(old, helped=old.helped + helped, harmed=old.harmed + (not helped)))

    def roll_back(self, to: object, topic: str | None) -> int:
        """Make the lessons as they were at the close of a period. Returns how many changed."""
        tx = self._writer.tx
        known = to_period(to, tx.zone, tx.now).last
        then = latest(tx.overlay, [self._writer.space], Lesson, known=known)
        wanted = None if topic is None else self.topic(topic)
        return sum(
            self._write(then[id].record if id in then else replace(lesson, dropped=True))
            for id, lesson in list(self.lessons.items())
            if wanted in (None, lesson.topic)
        )

    def _with_origins(self, lesson: Lesson) -> Lesson:
        """The lesson, marked with the items and spaces that this editor's edits are drawn from."""
        origins, reads = (*lesson.drawn_from, *self._origins), (*lesson.reads, *self._reads)
        return replace(
            lesson, drawn_from=tuple(dict.fromkeys(origins)), reads=tuple(dict.fromkeys(reads))
        )

    def _write(self, lesson: Lesson) -> bool:
        """Append a version of a lesson if it differs from the last, and return whether it did."""
        if changed := lesson != self.lessons.get(lesson.id):
            self.lessons[lesson.id] = lesson
            self._writer.append(lesson, self._writer.tx.stamp())
        return changed


def skill_file(view: View, topic: str | None) -> str:
    """The playbooks as a `SKILL.md`, in the Agent Skills format."""
    lessons = sorted(_kept(view), key=worth, reverse=True)
    names = sorted({lesson.topic for lesson in lessons})
    if topic is not None:
        wanted = canonical_tag(checked_name(topic, "a topic"), names)
        names = [name for name in names if name == wanted]
    if not names:
        raise NotFoundError(
            f"there is no playbook for {quoted(topic)}" if topic else "there is no playbook"
        )
    subject = re.findall("[a-z0-9]+", names[0]) if topic else ["questions"]
    purpose = f"Use for questions on {listed(names, limit=15)}."
    description = written(f"Lessons for answering questions from a Hitherto store. {purpose}")
    parts = [f"---\nname: {'-'.join(['answering', *subject])}\ndescription: {description}\n---"]
    for name in names:
        parts.append(f"# {name.capitalize()}")
        for phase in PHASES:
            if own := [one.text for one in lessons if (one.topic, one.phase) == (name, phase)]:
                parts += [f"## {phase.capitalize()}", "\n".join(f"- {text}" for text in own)]
    return "\n\n".join(parts) + "\n"


def _kept(view: View) -> list[Lesson]:
    """The latest version of each lesson that is not dropped."""
    found = latest(view.reader, view.spaces, Lesson, known=view.when.known)
    return [entry.record for entry in found.values() if not entry.record.dropped]


def _checked(text: str) -> str:
    if not (text := " ".join(checked_text(text, "a lesson", LONGEST_LESSON).split())):
        raise InvalidError("a lesson cannot be empty")
    return text


def _checked_phase(phase: str) -> Phase:
    if phase not in PHASES:
        hint = suggestion(str(phase), PHASES, f"use {listed(PHASES, 'or')}")
        raise InvalidError(f"there is no phase {quoted(phase)}", hint)
    return phase
