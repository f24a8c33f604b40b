"""Whom a text means by "I", "my sister", a surname alone, or a name in another language."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

from anyascii import anyascii
from msgspec.structs import replace
from rapidfuzz import fuzz

from hitherto.errors import AmbiguousError, InvalidError, NotFoundError, quoted
from hitherto.extractors.checks.words import has_phrase, share_named
from hitherto.extractors.names.linker import EntityLinker, because
from hitherto.extractors.names.resolver import NameContext
from hitherto.extractors.proposals import Briefing, is_first_person
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing import identity
from hitherto.graph.writing.writer import Writer
from hitherto.nlp.english.idioms import wording_of
from hitherto.nlp.english.relatives import NAME, SPOUSES, Relative, relative_of
from hitherto.nlp.spelling import is_given_name
from hitherto.ontology.claims.bodies import Merge
from hitherto.ontology.claims.content import Mention
from hitherto.ontology.names import checked_name, name_key
from hitherto.ontology.time.instants import LATEST
from hitherto.ontology.time.period import Period
from hitherto.store.lookups import CLAIMS, MERGES, VERSIONS_BY_ENTITY
from hitherto.store.port import Filter

_PRONOUNS = frozenset(
    "he him his she her it its they them their you this that there someone".split()
)
_TRANSLATED = 52  # of 100: "Köln" and "Cologne" are this alike, and two names by chance seldom are


class Mentions:
    """Binds the names of one piece of text to entities, which it creates where need be."""

    def __init__(
        self, writer: Writer, linker: EntityLinker, briefing: Briefing, notices: list[str]
    ) -> None:
        self._writer = writer
        self._linker = linker
        self._briefing = briefing
        self.speaker = briefing.turn.speaker
        self._shown = "\n".join(briefing.shown())
        turns = (turn.text for turn in (briefing.turn, *briefing.earlier))
        self._story = "\n".join((*turns, briefing.preceding))
        self._notices = notices

    def plain(self, mention: Mention) -> Mention:
        """The mention under the name that the graph would know it by. Nothing is written."""
        name = (mention.name or "").strip()
        # A text may not add a type to the ontology, which every space shares.
        type = mention.type if self._writer.ontology.has_type(mention.type) else None
        if is_first_person(name):
            if self._briefing.document:
                raise InvalidError("a document has no speaker")
            return Mention(self.speaker, None, type)
        if name_key(name) in _PRONOUNS and not name.isupper():
            raise InvalidError(f"it does not say who {quoted(name)} is")
        if relative := self.relative(name):
            return Mention(relative.name or self.stand_in(relative), None, type)
        return Mention(self._in_full(re.sub("^(?:the|an?) ", "", name), type), None, type)

    def bound(
        self, given: Sequence[Mention], sentence: str, at: Period | None, stamp: Stamp
    ) -> list[Mention]:
        """The participants of one statement as ids, creating those that are new.

        `sentence` is the one that makes the statement, and `at` is its date.
        """
        plain = {mention: self.plain(mention) for mention in given}
        if len(given) == 2 and len({name_key(own.name or "") for own in plain.values()}) == 1:
            raise InvalidError(f"it joins {quoted(given[0].name)} to itself")
        bound: dict[Mention, Mention] = {}
        for mention, own in plain.items():
            beside = [bound.get(other, plain[other]) for other in plain if other != mention]
            others = self._others(own.name or "", sentence)
            context = NameContext(beside, self._recent(), at, others)
            relative = self.relative(mention.name or "")
            if own.name == self.speaker and not self._briefing.document:
                found = self._the_speaker(own, context, stamp)
            elif relative and not relative.name:
                found = self._the_relative(relative, own, context, stamp)
            else:
                found = self._named(own, [str(m.name) for m in plain.values()], context, stamp)
            [id] = self._writer.binder.bind([found], stamp)
            bound[mention] = Mention(None, id, own.type)
        return [bound[mention] for mention in given]

    def relative(self, name: str) -> Relative | None:
        """The relative that a name stands for, if any. A bare "sister" needs "my" in the text."""
        relative = relative_of(name)
        if relative is None or (relative.owner is None and self._briefing.document):
            return None
        if relative.owner and name_key(relative.owner) in _PRONOUNS:
            return None
        noun = re.escape(name.split()[-1])
        owned = re.search(rf"(?i)\b(?:my|our) (?:\w+ )?{noun}\b", self._story)
        bare = not re.match(r"(?i)my |our |.*['\u2019]", name)
        return None if bare and not owned else relative

    def stand_in(self, relative: Relative) -> str:
        """The name of the entity for a relative who has none: "Ana's sister"."""
        owner = self._in_full(relative.owner, None) if relative.owner else self.speaker
        return f"{owner}'s {relative.tie}"

    def _in_full(self, name: str, type: str | None) -> str:
        """A name in full, where the text names one such person: "Ruth Calloway" for "Calloway"."""
        fits, entities = self._writer.ontology.fits, self._writer.binder.entities()
        if " " in name or not name[:1].isupper() or (type and not fits(type, "Person")):
            return name
        if name == self.speaker or entities.find(Mention(name)):
            return name
        earlier = self._briefing.earlier
        title = earlier[0].text.partition(":")[0] if self._briefing.document and earlier else ""
        for text in (title, self._story):
            names = re.findall(NAME, text)
            people = {full for found in names if (full := self._person(found, name, type))}
            if len(people) == 1:
                return people.pop()
        return name

    def _person(self, found: str, short: str, type: str | None) -> str | None:
        """The person's name in some capitalised words, if `short` is a part that stands for it."""
        words = found.split()
        words = words[next((n for n, word in enumerate(words) if is_given_name(word.lower())), 0) :]
        fits, full = self._writer.ontology.fits, " ".join(words)
        namesakes = self._writer.binder.entities().find(Mention(full))
        known = any(fits(entity.type, "Person") for entity in namesakes)
        # "Tom" beside "Tom Hanks" is someone else, unless it was the model that shortened it.
        shortened = not has_phrase(self._briefing.turn.text.replace(full, ""), short)
        part = short == words[-1] or (short == words[0] and (shortened or self._briefing.document))
        personal = type or known or is_given_name(words[0].lower())
        return full if len(words) > 1 and part and personal else None

    def _recent(self) -> frozenset[str]:
        """The ids of the entities that are named in the text, or just before it."""
        return frozenset(e.id for e in self._writer.binder.entities().named_in(self._story))

    def _others(self, name: str, sentence: str) -> frozenset[str]:
        """The ids of those whom a name's sentence calls something else, and who are not it.

        In "Liz met Elizabeth Moss", Liz is not Elizabeth Moss.
        """
        if not has_phrase(sentence, name):
            return frozenset()
        named = self._writer.binder.entities().named_in(sentence)
        return frozenset(e.id for e in named if not has_phrase(e.name, name))

    def _the_speaker(self, mention: Mention, context: NameContext, stamp: Stamp) -> Mention:
        """The mention to write for the speaker, after undoing any guessed merge of their name.

        The caller gave this name, so it is never taken for a spelling of someone else's.
        """
        entities = self._writer.binder.entities()
        for owner in entities.owners(mention):
            if entities.ref(owner.id).id != owner.id and self._was_matched(owner.id):
                with suppress(NotFoundError):  # the match may be later than this message
                    reasoned = because(stamp, "it is a speaker's name")
                    identity.unmerge(self._writer, Mention(id=owner.id), reasoned)
                    other = quoted(entities.name(owner.id))
                    self._notices.append(f"{quoted(owner.name)} is no longer taken for {other}")
        return self._exactly(mention, context, stamp)

    def _was_matched(self, id: str) -> bool:
        """Whether the latest merge of an entity was a guess, with a score below 1."""
        claims = self._writer.tx.overlay.rows(CLAIMS, self._writer.space, [MERGES])
        bodies = (claim.body for claim in sorted(claims, key=lambda claim: claim.seq))
        merges = [body for body in bodies if isinstance(body, Merge) and body.entity == id]
        return bool(merges) and (merges[-1].score or 1) < 1

    def _exactly(self, mention: Mention, context: NameContext, stamp: Stamp) -> Mention:
        """The mention as it is, unless several entities have its name: then the linker chooses."""
        with suppress(AmbiguousError):
            self._writer.binder.find(mention)
            return mention
        return self._linker.entity_for(mention, context, stamp)[0]

    def _the_relative(
        self, relative: Relative, mention: Mention, context: NameContext, stamp: Stamp
    ) -> Mention:
        """Whoever was named as that relative; or else an entity that stands in for them."""
        entities = self._writer.binder.entities()
        owners = entities.owners(mention)
        if relative.kind in SPOUSES and (spouse := self._spouse_of(relative.owner or self.speaker)):
            return Mention(None, spouse, mention.type)
        if relative.one_at_a_time and owners:
            return Mention(None, max(owners, key=lambda o: (o.learned_at, o.id)).id, mention.type)
        just_named = [ref for ref in entities.find(mention) if ref.id in context.recent]
        if len(just_named) == 1:
            return Mention(None, just_named[0].id, mention.type)
        return self._exactly(mention, context, stamp)

    def _spouse_of(self, name: str) -> str | None:
        """The id of the one person whom the graph has as married to someone now, or None."""
        tx, entities = self._writer.tx, self._writer.binder.entities()
        own = {ref.id for ref in entities.find(Mention(name))}
        spouses = {
            entities.ref(id).id
            for predicate in self._writer.ontology.predicates.values()
            if wording_of(predicate) == "is married to"
            for version in tx.fold_pending().rows(
                VERSIONS_BY_ENTITY,
                self._writer.space,
                entities.members(own),
                Filter(replaced_after=LATEST, predicate=predicate.id, reach_after=tx.now),
            )
            for _, id in version.content.entities
            if version.content.status == "actual"
        } - own
        return spouses.pop() if len(spouses) == 1 else None

    def _named(
        self, mention: Mention, beside: list[str], context: NameContext, stamp: Stamp
    ) -> Mention:
        """The mention to write for an ordinary name, as the linker resolves it.

        If the model has translated the name, the text's own spelling becomes an alias.
        """
        name, spelling = checked_name(mention.name), None
        if not name[0].islower() and not name[0].isdigit() and not share_named(self._shown, name):
            spelling = self._spelling_of(name, beside)
            if self._writer.binder.entities().find(Mention(spelling)):
                return self._exactly(replace(mention, name=spelling), context, stamp)
        own, match = self._linker.entity_for(mention, context, stamp)
        if match:
            took = f"took {quoted(name)} to be {quoted(match.entity)}"
            self._notices.append(f"{took} ({match.reason}; score {match.score:.2f})")
        if spelling:
            identity.alias(self._writer, spelling, own, stamp)
            self._notices.append(f"took {quoted(spelling)} to be {quoted(name)}")
        return own

    def _spelling_of(self, name: str, beside: list[str]) -> str:
        """The text's own spelling of a name that the model has translated: München for Munich."""
        words = re.findall(r"[^\W\d_][\w-]{2,}", self._briefing.turn.text)
        free = {w for w in words if not w.islower() and not any(has_phrase(n, w) for n in beside)}
        likeness = {w: fuzz.ratio(anyascii(w).lower(), anyascii(name).lower()) for w in free}
        best = max(sorted(likeness), key=likeness.__getitem__, default="")
        if not best or likeness[best] < _TRANSLATED:
            raise InvalidError(f"the message does not name {quoted(name)}")
        return str(best)
