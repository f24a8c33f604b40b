"""What an erasure is aimed at: entities, with every name that they go by in one space."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple, cast

from hitherto.graph.upkeep.erasure.names import ErasedNames, owner_in
from hitherto.graph.upkeep.erasure.spellings import plain, undecorated, words_of
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.content import Mention
from hitherto.ontology.claims.records import Message
from hitherto.ontology.fold.rows import Naming
from hitherto.ontology.names import name_key
from hitherto.store.lookups import ALL, CLAIMS, NAMINGS, record_term


class Targets(NamedTuple):
    """The entities that are erased, their names, and the ids of the messages that they said."""

    entities: set[str]
    names: ErasedNames
    messages: set[str]


def targets_of(writer: Writer, mentions: Sequence[Mention]) -> Targets:
    """What some mentions stand for. A name needs no entity: it may be a speaker's, or in texts."""
    if not mentions:
        return Targets(set(), ErasedNames(()), set())
    binder, reader = writer.binder, writer.tx.fold_pending()

    def namings() -> Iterator[Naming]:
        return (
            naming for page in reader.pages(NAMINGS, writer.space, ALL) for naming in page.values()
        )

    def messages() -> Iterator[Message]:
        pages = reader.pages(CLAIMS, writer.space, record_term(Message))
        return (cast(Message, claim.body) for page in pages for claim in page.values())

    def survivors() -> Iterator[Naming]:
        return (naming for naming in namings() if naming.id not in entities)

    bound = (binder.existing(m) if m.id else binder.find(m) for m in mentions)
    given = {mention.name for mention in mentions if mention.name and not mention.id}
    ids = {*(entity.id for entity in bound if entity), *_respelt(namings(), given)}
    known = binder.entities()
    entities = set(known.members({known.ref(id).id for id in ids}))
    erased = given | {
        name for n in reader.rows(NAMINGS, writer.space, entities) for name in n.names
    }
    entities |= _named_after(survivors(), erased)
    accounts_of: dict[str, set[str | None]] = defaultdict(set)
    for message in (message for message in messages() if message.speaker):
        accounts_of[message.speaker or ""].add(message.account)
    names = ErasedNames(erased, (name for n in survivors() for name in n.names), accounts_of)
    accounts = {
        account for speaker in names.speakers for account in accounts_of[speaker] if account
    }
    said = {m.id for m in messages() if m.speaker in names.speakers or m.account in accounts}
    return Targets(entities, names, said)


def _respelt(namings: Iterable[Naming], names: Collection[str]) -> set[str]:
    """The entities that were made by spacing, quoting or decorating a name in another way."""
    spellings = {words for words in map(undecorated, names) if len(words) > 1}
    exact = set(map(name_key, names))
    longest = [max(words, key=len) for words in spellings]
    likely = (n for n in namings if any(word in plain(n.name).casefold() for word in longest))
    return {
        n.id for n in likely if undecorated(n.name) in spellings and name_key(n.name) not in exact
    }


def _named_after(survivors: Iterable[Naming], names: Collection[str]) -> set[str]:
    """The entities that are known only by one of these names, as "Ana's sister" is."""
    owned: dict[tuple[str, ...], set[str]] = {words_of(name): set() for name in names}
    for naming in survivors:
        for name in naming.names:
            owned.pop(words_of(name), None)
        if owner := owner_in(naming.name):
            owned.get(words_of(owner), set()).add(naming.id)
    return {id for ids in owned.values() for id in ids}
