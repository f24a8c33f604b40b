"""Reading what a model says of a text, whether it was asked or is an agent calling `remember`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, TypeVar

import msgspec

from hitherto.errors import InvalidError, listed, quoted, suggestion
from hitherto.extractors.offline.extractor import restated
from hitherto.extractors.prompting.offering import slots_of
from hitherto.extractors.prompting.predicate_lookup import predicate_for, with_intended_predicate
from hitherto.extractors.proposals import (
    Briefing,
    Extraction,
    How,
    Proposal,
    ProposedChange,
    ProposedLink,
)
from hitherto.nlp.dates.narrative import is_time
from hitherto.nlp.english.own_labels import in_third_person, label_of
from hitherto.ontology.claims.content import DEFAULT_IMPORTANCE
from hitherto.ontology.schema.predicate import Predicate
from hitherto.providers.completions import Malformed, decoded

T = TypeVar("T")

STATUSES: dict[str, dict[str, Any]] = {
    "current": {},
    "ended": {"over": True},
    "happened": {"kind": "event"},
    "planned": {"status": "planned", "kind": "event"},
    "cancelled": {"status": "cancelled", "kind": "event"},
    "denied": {"status": "negated"},
    "alongside": {"alongside": True},
}
"""What a reply may say of a statement, and what each makes of its proposal."""
_OTHER_STATUSES: dict[str, dict[str, Any]] = {
    **{status: {"status": status} for status in ("actual", "hypothetical", "negated")},
    "mistaken": {"mistaken": True},
}
_MOST_ITEMS = 200
_NOTHING = re.compile(
    r"\W*|unknown|none|null|n/a|not (?:given|stated|specified)|present", re.IGNORECASE
)


class _Says(msgspec.Struct):
    """A predicate with its roles by name, or a whole label."""

    predicate: str | None = None
    roles: dict[str, Any] = {}
    label: str | None = None
    kind: Literal["fact", "event"] = "fact"


class _RepliedStatement(msgspec.Struct):
    """One statement of a reply. It has either `says`, or a subject and a predicate."""

    says: _Says | None = None
    subject: str | None = None
    predicate: str | None = None
    object: str | float | bool | None = None
    more: list[str] = []
    quote: str | None = None
    start: str | int | None = None
    end: str | int | None = None
    over: bool = False
    status: str = "current"
    importance: int = DEFAULT_IMPORTANCE
    corrects: int | None = None


class _RepliedChange(msgspec.Struct):
    known: int
    quote: str
    how: How = "ended"
    when: str | None = None
    end: str | None = None


class _RepliedSameNames(msgspec.Struct):
    name: str
    other: str


class _ExtractionReply(msgspec.Struct):
    statements: list[Any]
    changes: list[Any] = []
    endings: list[Any] = []
    same: list[Any] = []
    links: list[Any] = []
    speaker: str | None = None


def read_reply(text: str, briefing: Briefing) -> Extraction:
    """The extraction in a model's reply.

    A malformed element of a list is dropped and the rest kept. If that leaves no proposal and no
    change, `Malformed` is raised.
    """
    reply = decoded(text, _ExtractionReply)
    found = read_statements(reply.statements, briefing)
    for _, change in _items([*reply.changes, *reply.endings], _RepliedChange, "change", found):
        when = _given(change.when or change.end)
        found.changes.append(ProposedChange(change.known, change.quote, change.how, when))
    pairs = _items(reply.same, _RepliedSameNames, "name", found)
    found.same = [(pair.name, pair.other) for _, pair in pairs]
    found.same += [("I", reply.speaker)] if reply.speaker else []
    found.links = [link for _, link in _items(reply.links, ProposedLink, "link", found)]
    malformed = [reason for reason in found.dropped if " is malformed " in reason]
    if malformed and not (found.proposals or found.changes):
        raise Malformed(malformed[0])
    return found


def read_statements(statements: list[Any], briefing: Briefing) -> Extraction:
    """The proposals in a list of statements. What cannot be used goes to `dropped`, with why."""
    found = Extraction()
    for number, statement in _items(statements, _RepliedStatement, "statement", found):
        unused: list[str] = []
        unknown = statements[number - 1].keys() - set(_RepliedStatement.__struct_fields__)
        for name in sorted(unknown):
            found.dropped.append(f"{quoted(name)} of statement {number}: there is no such field")
        try:
            found.proposals[number] = _proposal(statement, briefing, unused)
            found.dropped += (
                f"{quoted(item)} of statement {number}: it fills no role" for item in unused
            )
        except msgspec.ValidationError as error:
            found.dropped.append(f"statement {number} is malformed ({error})")
        except InvalidError as error:
            found.dropped.append(f"statement {number}: {error}")
    for number, proposal in found.proposals.items():
        if meant := with_intended_predicate(proposal, found.proposals.values(), briefing):
            found.proposals[number] = meant
            wrong, right = briefing.name_of(proposal), briefing.name_of(meant)
            found.dropped.append(f"`{wrong}` of statement {number}: the text says `{right}`")
    return found


def _items(raw: list[Any], kind: type[T], noun: str, found: Extraction) -> Iterator[tuple[int, T]]:
    """Each element that has the right shape, with its number. The others go to `found.dropped`."""
    for number, item in enumerate(raw[:_MOST_ITEMS], 1):
        try:
            yield number, msgspec.convert(item, kind)
        except msgspec.ValidationError as error:
            found.dropped.append(f"{noun} {number} is malformed ({error})")
    if len(raw) > _MOST_ITEMS:
        found.dropped.append(f"every {noun} after the first {_MOST_ITEMS}")


def _proposal(statement: _RepliedStatement, briefing: Briefing, unused: list[str]) -> Proposal:
    """The proposal that a statement makes. Words that fill no role are added to `unused`."""
    implied = (STATUSES | _OTHER_STATUSES).get(statement.status)
    if implied is None:
        raise msgspec.ValidationError(f"its status must be {listed([*STATUSES, 'mistaken'], 'or')}")
    if says := statement.says:
        said = Proposal(None, says.predicate, says.roles, says.label)
        if declared := briefing.ontology.named(says.predicate or ""):
            roles = {declared.role_id(name): filler for name, filler in says.roles.items()}
            said = replace(said, predicate=declared.id, fillers=roles)
        implied = implied | {"kind": says.kind}
    elif statement.subject is not None and statement.predicate is not None:
        subject, verb = statement.subject.strip(), statement.predicate.strip()
        said = _sentence(statement, subject, verb, briefing, unused)
    else:
        raise msgspec.ValidationError("it needs a `subject` and a `predicate`")
    if said.predicate is None:
        said = replace(said, label=in_third_person(said.label or "", briefing.turn.text))
    said = replace(
        said,
        quote=statement.quote,
        start=_given(statement.start),
        end=_given(statement.end),
        over=statement.over or said.over,
        importance=statement.importance,
        corrects=statement.corrects,
    )
    return replace(said, **implied)


def _sentence(
    statement: _RepliedStatement, subject: str, verb: str, briefing: Briefing, unused: list[str]
) -> Proposal:
    """The proposal for a subject, a verb and an object.

    It has a declared predicate, found by its name or in other words; or else a label of its own.
    """
    subject = "I" if subject == briefing.turn.speaker and not briefing.document else subject
    object = _given(statement.object) or ""
    if "_" in object and not any("_" in text for text in briefing.shown()):
        object = object.replace("_", " ")  # it was written like a predicate's name
    # A small model puts times here too, and code reads those from the text.
    more = [item for item in statement.more if _given(item) and not is_time(item)]
    if declared := predicate_for(verb, object, briefing):
        return Proposal(None, declared.id, _fillers(declared, subject, object, more, unused))
    words = verb.replace("_", " ")
    unused += more
    for wording in (words, f"is {words}", f"has the {words.removeprefix('has ')} of"):
        sentence = f"{subject} {wording} {object}"
        if same := restated(sentence, briefing):
            return replace(same, clause=None, alongside=" also " in sentence)
    if briefing.strict:
        names = [predicate.name for predicate in briefing.ontology.predicates.values()]
        raise InvalidError(f"there is no predicate {quoted(verb)}", suggestion(verb, names))
    return Proposal(None, label=label_of(subject, words, object))


def _fillers(
    predicate: Predicate, subject: str, object: str, more: list[str], unused: list[str]
) -> dict[str, object]:
    """A predicate's fillers by role, from a statement's subject, object and `more`."""
    slots = slots_of(predicate)
    given = [(slots.subject, subject), *([(slots.object, object)] if slots.object else [])]
    unused += [] if slots.object or not object else [object]
    for item in more:
        name, _, value = (part.strip() for part in item.partition(":"))
        role = predicate.role_named(name.lower()) or predicate.role_named(name)
        if role and value and (role.many or role in slots.others):
            given.append((role, value))
        else:
            unused.append(item)
    fillers: dict[str, Any] = {}
    for role, value in given:
        if role.many:
            fillers.setdefault(role.id, []).extend(filter(None, map(_given, value.split(";"))))
        elif _given(value):
            fillers[role.id] = value
    return {name: fillers[name] for name in predicate.roles if name in fillers}


def _given(value: object) -> str | None:
    """A value as text, or None for what a model writes where it has nothing to say."""
    text = "" if value is None else str(value).strip()
    return None if _NOTHING.fullmatch(text) else text
