"""Finding the later messages that may have overtaken an item, though extraction did not see it.

Such a message may share no word with the question, so it is looked for from the item: it is later,
comes from the item's subject or names them, and tells of a change to the same thing.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hitherto.graph.reading.records import entries, said_at, said_order
from hitherto.graph.reading.view import View
from hitherto.graph.search.segment import Numbers
from hitherto.memory.recall.index.features import ItemKind
from hitherto.memory.recall.outdating import is_over
from hitherto.memory.recall.signals import Meaning
from hitherto.memory.recall.visible_items import Mask, VisibleItems
from hitherto.nlp.dates.phrases import times_in
from hitherto.nlp.english.changes import REPLACING_WORDS, ChangeCue, Remark, StatedTerms, remarks_of
from hitherto.nlp.english.topics import TOPICS
from hitherto.nlp.search_terms import terms
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.claims.content import EntityRef, value_text
from hitherto.ontology.claims.records import Message, speaker_of
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import name_key
from hitherto.providers.local_embedder import LocalEmbedder
from hitherto.store.lookups import SUPPORTS_BY_SOURCE
from hitherto.store.port import known_at

_MOST_READ = 40
"""Of the messages that have the right words, only the latest so many are read for one item."""
_MOST_FOUND = 2
_NEAR = {LocalEmbedder.name: 0.3}
"""The cosine at which a message is on a question's topic. Each model has a scale of its own."""


class Overtaker(NamedTuple):
    """A later message, and the sentence of it that tells of a change."""

    number: int
    claim: Claim
    message: Message
    sentence: str
    asked: bool
    """Whether the question touches on what it changes."""


Overtaken = dict[Version | Claim, Sequence[Overtaker]]
"""For each item that may be out of date, the messages that suggest so, the latest first."""


@dataclass(eq=False)
class _Earlier:
    """Something that was stated, and may have changed."""

    state: StatedTerms
    space: str
    last_said: tuple[int, int]
    """When it was last said to hold, in the order of the fold."""
    speakers: Collection[str]
    """The names, as keys, of those who say "I" of it."""
    version: Version | None = None


class Overtaking:
    """Searches for the later messages that may have overtaken the hits of one question.

    Like the signals, it uses only what was known at the time.
    """

    def __init__(
        self,
        view: View,
        visible: VisibleItems,
        question: Collection[str] = (),
        meaning: Meaning | None = None,
    ) -> None:
        """`question` has its terms, and `meaning` its vectors."""
        self._view, self._visible, self._index = view, visible, visible.index
        self._question, self._meaning = frozenset(question), meaning
        kindred = (topic.words for topic in TOPICS if topic.words & self._question)
        self._related = self._question.union(*kindred)
        self._best: Collection[Version] = ()
        self._postings: dict[str, Numbers] = {}
        self._drawn: dict[Claim, dict[int, Version]] = {}
        self._of_statements: dict[Version, _Earlier | None] = {}

    def among(self, rows: Sequence[Version | Claim]) -> Overtaken:
        """The rows that may be out of date, with their later messages. Give the best hit first."""
        if not (
            rows and self._visible.items.kind.max() >= ItemKind.MESSAGE and self._messages.any()
        ):
            return {}
        self._best = self._sole_statement(rows[0])
        stated = {row: self._stated_by(row) for row in rows}
        suspects = {one: self._suspects(one) for own in stated.values() for one in own}
        self._index.rows({number for own in suspects.values() for number in own})  # all at once
        later = {earlier: list(self._later(earlier, own)) for earlier, own in suspects.items()}
        found = {row: [m for earlier in own for m in later[earlier]] for row, own in stated.items()}
        return {row: _latest(messages) for row, messages in found.items() if messages}

    @cached_property
    def _messages(self) -> Mask:
        """A mask of the messages that are known, and were said by the last instant asked about."""
        items = self._visible.items
        said: Mask = self._visible.believed & (items.kind == ItemKind.MESSAGE)
        for start_by, end_after, _ in self._view.when.spans:
            said &= items.start_min <= max(start_by, end_after)
        return said

    def _stated_by(self, row: Version | Claim) -> list[_Earlier]:
        """All that an item states, and that may have changed."""
        if not isinstance(row, Version):
            return self._said_in(row)
        if row not in self._of_statements:
            self._of_statements[row] = self._stated(row)
        return list(filter(None, [self._of_statements[row]]))

    def _said_in(self, claim: Claim) -> list[_Earlier]:
        """What a message states: its statements, and its other clauses that are asked about."""
        if not isinstance(message := claim.body, Message) or not _speaks_for_itself(message):
            return []
        speaker, drawn = speaker_of(message), self._drawn_from(claim)
        name = frozenset(terms(speaker))
        found = [earlier for version in drawn.values() for earlier in self._stated_by(version)]
        for clause in remarks_of(message.text):
            if self._related.isdisjoint(terms(clause.text)):
                continue
            state = StatedTerms.said_in(clause, name)
            if state and self._is_asked(state) and not self._quotes(claim.space, drawn, clause):
                found.append(_Earlier(state, claim.space, said_order(claim), [name_key(speaker)]))
        return found

    def _sole_statement(self, row: Version | Claim) -> Collection[Version]:
        """The statement that a hit is, or the only one that was drawn from it."""
        if isinstance(row, Version):
            return [row]
        drawn = self._drawn_from(row) if isinstance(row.body, Message) else {}
        return drawn.values() if len(drawn) == 1 else ()

    def _is_asked(self, state: StatedTerms) -> bool:
        """Whether the question has a word for what was stated."""
        return not self._question.isdisjoint(state.words)

    def _stated(self, version: Version) -> _Earlier | None:
        """What a statement states, when it was last said, and by whom.

        None for what cannot be overtaken: it is over, or was never said to be so.
        """
        view, content = self._view, version.content
        is_fact = content.kind == "fact"
        may_change = content.status == "planned" or (is_fact and content.status == "actual")
        over = is_over(is_fact, version.validity.end_max, view)
        if over or not may_change or not content.entities:
            return None
        people = [entity for _, entity in view.participants(version)]
        supports, ids = view.supports(version), view.sources(version)
        sources = entries(view.reader, [version.space], Message, ids, view.when.known)
        said = {source.record.id: said_order(source.claim) for source in sources}
        last_said = max(said.get(s.source or "", (s.learned_at, s.seq)) for s in supports)
        speakers = {name_key(name) for entity in people for name in self._names(entity)}
        if not any(view.ontology.fits(entity.type, "Person") for entity in people[:1]):
            speakers |= {name_key(speaker_of(source.record)) for source in sources}
        return _Earlier(self._state_of(version), version.space, last_said, speakers, version)

    def _state_of(self, version: Version) -> StatedTerms:
        """The terms of a statement's text, subject and values, to compare messages with."""
        view, content = self._view, version.content
        subject, *others = (entity for _, entity in view.participants(version))
        name = frozenset(terms(" ".join(self._names(subject))))
        values = [*(entity.name for entity in others), *(value_text(v) for _, v in content.values)]
        predicate = view.ontologies[version.space].predicates.get(content.predicate)
        text = view.plain_text(version)
        exclusive = predicate is None or bool(predicate.one)
        value_terms = frozenset(terms(" ".join(values))) - name
        return StatedTerms.of(Remark(text, text), name, value_terms, exclusive)

    def _names(self, entity: EntityRef) -> list[str]:
        return self._view.entities[entity.space].names_of(entity.id)

    def _is_touched(self, earlier: _Earlier) -> bool:
        """Whether the question is about something stated, by its words or by its best hit."""
        return earlier.version in self._best or self._is_asked(earlier.state)

    def _suspects(self, earlier: _Earlier) -> dict[int, bool]:
        """The messages that may tell of a change, latest first; and if each is near in meaning."""
        near = self._near_in_meaning(earlier) if self._is_touched(earlier) else set()
        return {n: n in near for n in self._latest_first(self._by_words(earlier) | near)}

    def _later(self, earlier: _Earlier, suspects: dict[int, bool]) -> Iterator[Overtaker]:
        """The first few of some messages that do tell of a change to something stated."""
        state, found, asked = earlier.state, 0, self._is_touched(earlier)
        for number, is_near in suspects.items():
            [claim] = self._index.rows([number])
            assert isinstance(claim, Claim) and isinstance(claim.body, Message)
            if claim.space != earlier.space or not _speaks_for_itself(claim.body):
                continue
            for clause, change in self._index.changes.changes_to(state, claim.body.text, is_near):
                if self._overtakes(earlier, claim, clause, change):
                    yield Overtaker(number, claim, claim.body, clause.sentence, asked)
                    found += 1
                    break
            if found == _MOST_FOUND:
                return

    def _by_words(self, earlier: _Earlier) -> set[int]:
        """The later messages that have the words for such a change."""
        state = earlier.state
        on_topic = self._having(state.words)
        cued = on_topic[self._visible.items.cues_a_change[on_topic] > 0]
        typical = self._having(state.change_words)
        return {*self._since(earlier, cued).tolist(), *self._since(earlier, typical).tolist()}

    def _near_in_meaning(self, earlier: _Earlier) -> set[int]:
        """The later messages that replace something, and are on the question's topic."""
        if self._meaning is None or self._meaning.items.model not in _NEAR:
            return set()
        vectors, without_speakers = self._meaning.items, self._meaning.question[1:2]
        numbers = self._since(earlier, self._having(REPLACING_WORDS))
        [cosines], _ = vectors.cosines(without_speakers, numbers)
        return set(numbers[cosines >= _NEAR[vectors.model]].tolist())

    def _since(self, earlier: _Earlier, numbers: Numbers) -> Numbers:
        """The latest of these messages that follow `earlier`, and are by or about its subject."""
        items, (last_at, last_seq) = self._visible.items, earlier.last_said
        at, seq = items.cells("start_min", numbers), -items.cells("key", numbers)
        kept = (at > last_at) | ((at == last_at) & (seq > last_seq))
        speakers = [n for name in earlier.speakers for n in self._speakers.get(name, ())]
        theirs = np.isin(items.speaker[numbers], speakers)
        kept &= theirs | np.isin(numbers, self._having(earlier.state.subject))
        in_order = numbers[kept][np.lexsort((seq[kept], at[kept]))]
        latest: Numbers = in_order[np.diff(in_order, prepend=-1) != 0][-_MOST_READ:]
        return latest

    def _latest_first(self, messages: Collection[int]) -> list[int]:
        items, numbers = self._visible.items, np.fromiter(messages, np.intp)
        order = np.lexsort((items.cells("key", numbers), -items.cells("start_min", numbers)))
        return list(numbers[order].tolist())

    def _overtakes(
        self, earlier: _Earlier, claim: Claim, clause: Remark, change: ChangeCue
    ) -> bool:
        """Whether the change is to the same person, is recent, and is not in the graph."""
        state, message = earlier.state, claim.body
        assert isinstance(message, Message)
        own = name_key(speaker_of(message)) in earlier.speakers
        named = not state.subject.isdisjoint(terms(message.text))
        if not {"speaker": own, "he or she": named and not own}.get(change.actor, own or named):
            return False
        times = times_in(clause.text, said_at(claim), self._view.zone)
        before = [span.period.last < earlier.last_said[0] for _, span in times]
        if before and all(before) and not change.names_the_value:
            return False  # it recounts an older change
        return not self._was_understood(earlier, claim, clause)

    def _was_understood(self, earlier: _Earlier, claim: Claim, clause: Remark) -> bool:
        """Whether a statement drawn from the message is the earlier one, or stands beside it."""
        if (old := earlier.version) is None:
            return False
        subject = self._view.participants(old)[0][1]
        for seq, version in self._drawn_from(claim).items():
            new = version.content
            if new.kind == old.content.kind and any(
                entity == subject for _, entity in self._view.participants(version)
            ):
                alike = (new.predicate, new.label) == (old.content.predicate, old.content.label)
                if alike or (not new.predicate and self._quotes(claim.space, [seq], clause)):
                    return True
        return False

    def _drawn_from(self, claim: Claim) -> dict[int, Version]:
        """The statements that a message stands behind, by the claims that were made of it."""
        if claim not in self._drawn:
            assert isinstance(claim.body, Message)
            view, where = self._view, known_at(self._view.when.known)
            supports = view.reader.rows(SUPPORTS_BY_SOURCE, claim.space, [claim.body.id], where)
            self._drawn[claim] = {
                support.seq: version
                for support in sorted(supports, key=lambda support: support.seq)
                if support.statement
                for version in view.statements(support.statement, ever=True)
                if version.space == claim.space
            }
        return self._drawn[claim]

    def _quotes(self, space: str, seqs: Collection[int], clause: Remark) -> bool:
        """Whether any of these claims was drawn from a clause. One with no quote may have been."""
        said = _bare(clause.text)
        claims = self._view.reader.claims(space, seqs) if seqs else []
        return any(said in (q := _bare(claim.origin.quote or "")) or q in said for claim in claims)

    def _having(self, words: Iterable[str]) -> Numbers:
        """The messages that have any of these terms, once for each that they have."""
        lists = [np.zeros(0, np.intp)]
        for word in words:
            if word not in self._postings:
                numbers = self._index.items.having(word)
                self._postings[word] = numbers[self._messages[numbers]].astype(np.intp)
            lists.append(self._postings[word])
        return np.concatenate(lists)

    @cached_property
    def _speakers(self) -> dict[str, list[int]]:
        """The speakers' numbers in the index, by name. Someone who gave none goes by their role."""
        numbers = {name_key(speaker_of(Message("", ""))): [0]}
        for number, name in enumerate(self._index.items.labels("speaker")[1:], 1):
            numbers.setdefault(name_key(name), []).append(number)
        return numbers


def _speaks_for_itself(message: Message) -> bool:
    """Whether a message can be news: it is a user's, or is marked for extraction.

    An assistant mostly repeats what it was told.
    """
    return message.role == "user" or message.extract


def _bare(text: str) -> str:
    return name_key(text).strip(".! ")


def _latest(found: Iterable[Overtaker]) -> list[Overtaker]:
    """The few distinct messages to show: those on what is asked first, and then the latest."""
    distinct = {one.number: one for one in sorted(found, key=lambda one: one.asked)}.values()
    order = sorted(distinct, key=lambda one: (one.asked, said_order(one.claim)), reverse=True)
    return order[:_MOST_FOUND]
