"""Whom a text means by "I", by "my sister", by a surname alone, or by a name in another language."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

from anyascii import anyascii
from msgspec.structs import replace
from rapidfuzz import fuzz

from hitherto.errors import AmbiguousError, InvalidError, NotFoundError, quoted
from hitherto.extractors.checks.words import has_phrase, share_named
from hitherto.extractors.english import cues
from hitherto.extractors.english.clauses import clauses_of
from hitherto.extractors.english.idioms import wording_of
from hitherto.extractors.english.relatives import NAME, PETS, SPOUSES, Relative, relative_of
from hitherto.extractors.names.resolver import Context
from hitherto.extractors.names.settling import Settler
from hitherto.extractors.names.spelling import is_given_name
from hitherto.extractors.proposals import SELF, Reading
from hitherto.graph import identity
from hitherto.graph.transaction import Stamp
from hitherto.graph.writer import Writer
from hitherto.ontology.claims import Merge
from hitherto.ontology.content import Mention
from hitherto.ontology.instants import LATEST
from hitherto.ontology.names import checked_name, digest, name_key
from hitherto.ontology.period import Period
from hitherto.store.lookups import CLAIMS, MERGES, VERSIONS_BY_ENTITY
from hitherto.store.port import Filter

_PRONOUNS = frozenset(
    "he him his she her it its they them their you this that there someone".split()
)
_TRANSLATED = 52  # of 100: "Köln" and "Cologne" are this alike, and two names by chance seldom are


class Mentions:
    """Binds the names of one piece of text to entities, which it creates where need be."""

    def __init__(
        self,
        writer: Writer,
        settler: Settler,
        reading: Reading,
        named_speaker: bool,
        notices: list[str],
    ) -> None:
        self._writer = writer
        self._settler = settler
        self._reading = reading
        self._named_speaker = named_speaker
        self._speaker = reading.turn.speaker
        self._shown = "\n".join(reading.shown())
        self._story = "\n".join(turn.text for turn in (*reading.earlier, reading.turn))
        self._notices = notices

    def plain(self, mention: Mention) -> Mention:
        """The mention under the name that the graph would know it by. Nothing is written."""
        name = (mention.name or "").strip()
        # A text may not add a type to the ontology, which every space shares.
        type = mention.type if mention.type in self._writer.tx.ontology.parents else None
        if name_key(name) in SELF and name not in ("US", "ME"):
            if self._reading.document:
                raise InvalidError("a document has no speaker")
            return Mention(self._speaker, None, type)
        if name_key(name) in _PRONOUNS and not name.isupper():
            raise InvalidError(f"it does not say who {quoted(name)} is")
        if relative := self._relative(name):
            return Mention(relative.name or self._stand_in(relative), None, type)
        return Mention(self._in_full(re.sub("^(?:the|an?) ", "", name), type), None, type)

    def bound(self, given: Sequence[Mention], at: Period | None, stamp: Stamp) -> list[Mention]:
        """The ids of the participants of one statement."""
        plain = {mention: self.plain(mention) for mention in given}
        if len(given) == 2 and len({name_key(own.name or "") for own in plain.values()}) == 1:
            raise InvalidError(f"it joins {quoted(given[0].name)} to itself")
        settled: dict[Mention, Mention] = {}
        for mention, own in plain.items():
            beside = [settled.get(other, plain[other]) for other in plain if other != mention]
            context = Context(beside, self._recent(), at)
            relative = self._relative(mention.name or "")
            if own.name == self._speaker and not self._reading.document:
                found = self._the_speaker(own, context, stamp)
            elif relative and not relative.name:
                found = self._the_relative(relative, own, context, stamp)
            else:
                found = self._named(own, [str(m.name) for m in plain.values()], context, stamp)
            [id] = self._writer.binder.bind([found], stamp)
            settled[mention] = Mention(None, id, own.type)
        return [settled[mention] for mention in given]

    def same(self, name: str, other: str, stamp: Stamp) -> None:
        """Take two names for one entity, if the text bears that out."""
        if name_key(other) in SELF or self._relative(other):
            name, other = other, name
        name, other = checked_name(name), checked_name(other)
        if name_key(name) == name_key(other) or (name_key(name) in SELF and other == self._speaker):
            return
        if name_key(name) in SELF:
            self._introduce(other, stamp)
        elif (relative := self._relative(name)) and not relative.name:
            self._name_relative(relative, other, stamp)
        elif not relative:
            self._equate(name, other, stamp)

    def _relative(self, name: str) -> Relative | None:
        """A bare "sister" is the speaker's only where the text says so."""
        relative = relative_of(name)
        if relative is None or (relative.owner is None and self._reading.document):
            return None
        if relative.owner and name_key(relative.owner) in _PRONOUNS:
            return None
        owned = re.search(
            rf"(?i)\b(?:my|our) (?:\w+ )?{re.escape(name.split()[-1])}\b", self._story
        )
        bare = not re.match(r"(?i)my |our |.*['\u2019]", name)
        return None if bare and not owned else relative

    def _stand_in(self, relative: Relative) -> str:
        return f"{self._in_full(relative.owner, None) if relative.owner else self._speaker}'s {relative.tie}"

    def _in_full(self, name: str, type: str | None) -> str:
        """ "Calloway" as "Ruth Calloway", where the text has named one such person."""
        fits, entities = self._writer.tx.ontology.fits, self._writer.binder.entities()
        if " " in name or not name[:1].isupper() or (type and not fits(type, "Person")):
            return name
        if name == self._speaker or entities.find(Mention(name)):
            return name
        heading = (
            self._reading.earlier[0].text
            if self._reading.document and self._reading.earlier
            else ""
        )
        for text in (heading.partition(":")[0], self._story):
            people = set()
            for found in re.findall(NAME, text):
                words = found.split()
                words = words[
                    next((n for n, w in enumerate(words) if is_given_name(w.lower())), 0) :
                ]
                known = any(fits(e.type, "Person") for e in entities.find(Mention(" ".join(words))))
                personal = known or is_given_name(words[0].lower()) or (type and name == words[-1])
                if (
                    len(words) > 1
                    and personal
                    and name in (words[0], words[-1])[not (type or known) :]
                ):
                    people.add(" ".join(words))
            if len(people) == 1:
                return people.pop()
        return name

    def _recent(self) -> frozenset[str]:
        return frozenset(e.id for e in self._writer.binder.entities().named_in(self._story))

    def _the_speaker(self, mention: Mention, context: Context, stamp: Stamp) -> Mention:
        """The caller gave this name, so it is never taken for another spelling of someone else's."""
        entities = self._writer.binder.entities()
        for owner in entities.owners(mention):
            if entities.ref(owner.id).id != owner.id and self._was_matched(owner.id):
                with suppress(NotFoundError):  # the match may be later than this message
                    identity.unmerge(
                        self._writer,
                        Mention(id=owner.id),
                        _because(stamp, "it is a speaker's name"),
                    )
                    self._notices.append(
                        f"{quoted(owner.name)} speaks, so is no longer taken for {quoted(entities.name(owner.id))}"
                    )
        return self._exactly(mention, context, stamp)

    def _was_matched(self, id: str) -> bool:
        claims = self._writer.tx.overlay.rows(CLAIMS, self._writer.space, [MERGES])
        merges = [
            c
            for c in sorted(claims, key=lambda c: c.seq)
            if isinstance(c.act, Merge) and c.act.entity == id
        ]
        return bool(merges) and (getattr(merges[-1].act, "score", None) or 1) < 1

    def _exactly(self, mention: Mention, context: Context, stamp: Stamp) -> Mention:
        with suppress(AmbiguousError):
            self._writer.binder.find(mention)
            return mention
        return self._settler.settle(mention, context, stamp)[0]

    def _the_relative(
        self, relative: Relative, mention: Mention, context: Context, stamp: Stamp
    ) -> Mention:
        """Whoever was named as that relative; or else an entity that stands in for them."""
        entities = self._writer.binder.entities()
        owners = entities.owners(mention)
        if relative.kind in SPOUSES and (
            spouse := self._spouse_of(relative.owner or self._speaker)
        ):
            return Mention(None, spouse, mention.type)
        if relative.one_at_a_time and owners:
            return Mention(None, max(owners, key=lambda o: (o.learned_at, o.id)).id, mention.type)
        just_named = [ref for ref in entities.find(mention) if ref.id in context.recent]
        if len(just_named) == 1:
            return Mention(None, just_named[0].id, mention.type)
        return self._exactly(mention, context, stamp)

    def _spouse_of(self, name: str) -> str | None:
        tx, entities = self._writer.tx, self._writer.binder.entities()
        own = {ref.id for ref in entities.find(Mention(name))}
        spouses = {
            entities.ref(id).id
            for predicate in tx.ontology.predicates.values()
            if wording_of(predicate) == "is married to"
            for version in tx.settled().rows(
                VERSIONS_BY_ENTITY,
                self._writer.space,
                entities.members(own),
                Filter(replaced_after=LATEST, predicate=predicate.name, reach_after=tx.now),
            )
            for _, id in version.content.entities
            if version.content.status == "actual"
        } - own
        return spouses.pop() if len(spouses) == 1 else None

    def _named(
        self, mention: Mention, beside: list[str], context: Context, stamp: Stamp
    ) -> Mention:
        name, spelling = checked_name(mention.name), None
        if not name[0].islower() and not name[0].isdigit() and not share_named(self._shown, name):
            spelling = self._spelling_of(name, beside)
            if self._writer.binder.entities().find(Mention(spelling)):
                return self._exactly(replace(mention, name=spelling), context, stamp)
        own, match = self._settler.settle(mention, context, stamp)
        if match:
            took = f"took {quoted(name)} to be {quoted(match.entity)}"
            self._notices.append(f"{took} ({match.reason}; score {match.score:.2f})")
        if spelling:
            identity.alias(self._writer, spelling, own, stamp)
            self._notices.append(f"took {quoted(spelling)} to be {quoted(name)}")
        return own

    def _spelling_of(self, name: str, beside: list[str]) -> str:
        """The text's own spelling of a name that the model has translated: München for Munich."""
        words = re.findall(r"[^\W\d_][\w-]{2,}", self._reading.turn.text)
        free = {w for w in words if not w.islower() and not any(has_phrase(n, w) for n in beside)}
        likeness = {w: fuzz.ratio(anyascii(w).lower(), anyascii(name).lower()) for w in free}
        best = max(sorted(likeness), key=likeness.__getitem__, default=None)
        if best is None or likeness[best] < _TRANSLATED:
            raise InvalidError(f"the message does not name {quoted(name)}")
        return best

    def _introduce(self, name: str, stamp: Stamp) -> None:
        """Someone known only by their role has given their name."""
        if self._named_speaker or self._reading.document:
            return
        cue = r"(?:\bI(?: a|['\u2019])?m|name is|name['\u2019]s|call me|this is|it['\u2019]s) "
        text = self._reading.turn.text
        told = re.search(f"(?i){cue}{re.escape(name)}|{re.escape(name)} here", text)
        if not has_phrase(text, name) or not (
            told or len(text.split()) < 5 or not cues.is_english(text)
        ):
            raise InvalidError("the message does not say this")
        writer, role = self._writer, Mention(self._speaker)
        known = writer.binder.find(role)
        named = Mention(id=writer.binder.bind([Mention(name)], stamp)[0])
        if known is None:
            role = Mention(id=writer.binder.create(role, stamp))
        if known is None or writer.binder.entities().ref(known.id).id == known.id:
            identity.merge(writer, role, named, _because(stamp, "the speaker gave their name"), 1.0)
        self._speaker = name

    def _name_relative(self, relative: Relative, name: str, stamp: Stamp) -> None:
        """From now on the tie leads to this name, and so does what was said of it with no name."""
        if not any(has_phrase(c.sentence, name) for c in clauses_of(self._reading.turn.text)):
            raise InvalidError(f"the message does not name {quoted(name)}")
        writer, tie = self._writer, self._stand_in(relative)
        type = "Pet" if relative.kind in PETS else "Person"
        [named] = self.bound([Mention(name, None, type)], None, stamp)
        entities = writer.binder.entities()
        owners = entities.owners(Mention(tie))
        if any(entities.ref(owner.id) == entities.ref(str(named.id)) for owner in owners):
            return
        nameless = [owner.id for owner in owners if entities.ref(owner.id).id == owner.id]
        if len(owners) == len(nameless) == 1 and not relative.new:
            id = nameless[0]
            self._notices.append(f"took {quoted(tie)} to be {quoted(name)}")
        else:
            id = writer.binder.create(Mention(tie, f"e{digest(name_key(tie), named.id)}"), stamp)
        identity.merge(writer, Mention(id=id), named, _because(stamp, "the text names them"), 1.0)

    def _equate(self, name: str, other: str, stamp: Stamp) -> None:
        """Two names are merged where one sentence ties them. Otherwise that is only suggested."""
        for one in (name, other):
            if not has_phrase(self._shown, one):
                raise InvalidError(f"the message does not name {quoted(one)}")
        a, b = map(re.escape, (name, other))
        joined = re.compile(
            rf"{a} (?:\(|is |and ){b}(?:\)|\W*$| are the same)|{b} (?:\(|is ){a}(?:\)|\W*$)"
        )
        sentences = {
            clause.sentence for clause in clauses_of(self._reading.turn.text) if not clause.doubt
        }
        tied = any(
            has_phrase(s, name)
            and has_phrase(s, other)
            and (cues.RENAMES.search(s) or joined.search(s))
            for s in sentences
        )
        kept = self._settler.settle(Mention(other), Context(), stamp)[0]
        alike = [
            candidate
            for candidate in self._settler.candidates(Mention(name), Context())
            if has_phrase(candidate.entity.name, other)
        ]
        if not (tied or alike):
            raise InvalidError("the message does not say that they are one")
        ids = self._writer.binder.bind([Mention(name), kept], stamp)
        if ids[0] != ids[1]:
            because = _because(stamp, "the text says that they are one")
            identity.merge(self._writer, Mention(id=ids[0]), Mention(id=ids[1]), because, 1.0)
            self._notices.append(f"took {quoted(name)} to be {quoted(other)}")


def _because(stamp: Stamp, reason: str) -> Stamp:
    return Stamp(stamp.learned, replace(stamp.origin, quote=None, because=reason))
