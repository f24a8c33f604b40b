"""The predicates that a model is offered for a text, and how each is shown."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from hitherto.extractors.proposals import Briefing
from hitherto.nlp.english.relevance import relevance, stems_of
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.schema.label import Role
from hitherto.ontology.schema.predicate import Predicate
from hitherto.providers.token_count import tokens_in

_LONGEST_LABEL = 300
_FEW = 16  # in a larger ontology, a name stands for a label that adds nothing to it


class Slots(NamedTuple):
    """The roles that a reply's `subject` and `object` fill, and those that it gives by name."""

    subject: Role
    object: Role | None
    others: tuple[Role, ...]


class Offer(NamedTuple):
    """The predicates that a model is offered, and the text that lists them in the prompt."""

    predicates: list[Predicate]
    text: str


def slots_of(predicate: Predicate) -> Slots:
    """Share out a predicate's roles among a reply's fields, the required ones first.

    In "{people+} met[ in {place}]", both the subject and the object are people.
    """
    first, *others = sorted(predicate.roles.values(), key=lambda role: role.optional)
    if first.many and all(role.optional for role in others):
        return Slots(first, first, tuple(others))
    return Slots(first, others[0] if others else None, tuple(others[1:]))


def offer(briefing: Briefing, room: int) -> Offer:
    """As many predicates as fit in so many tokens, those that bear most on the text first.

    They are listed as they were declared, so that a server can reuse its work on the prompt.
    """
    ontology = briefing.ontology
    everything = list(ontology.predicates.values())
    text = " ".join(turn.text for turn in (*briefing.earlier[-1:], briefing.turn))
    in_use = {known.predicate for known in briefing.known}
    scores = relevance(text, list(map(_stems, everything)))
    worth = {p.id: s + 0.5 * (p.id in in_use) for p, s in zip(everything, scores, strict=True)}
    # A name is paid for twice where the schema lists it too.
    listed = {p.id: briefing.strict * (tokens_in(p.name) + 1) for p in everything}
    brief = len(everything) > _FEW
    lines: dict[str, list[str]] = {}
    for predicate in sorted(everything, key=lambda p: -worth[p.id]):
        shown = {line for own in lines.values() for line in own}
        own = [_line(predicate, brief), *(t for t in _types(predicate, ontology) if t not in shown)]
        if (size := sum(map(_cost, own)) + listed[predicate.id]) <= room or not lines:
            lines[predicate.id] = own
            room -= size
        elif room < 20:
            break
    chosen = [predicate for predicate in everything if predicate.id in lines]
    types = (line for predicate in chosen for line in lines[predicate.id][1:])
    return Offer(chosen, "\n".join([*(lines[p.id][0] for p in chosen), *types]))


@lru_cache(maxsize=8192)
def _stems(predicate: Predicate) -> set[str]:
    declared = predicate.declared
    return stems_of(f"{predicate.name} {declared.label} {declared.description or ''}")


@lru_cache(maxsize=8192)
def _cost(line: str) -> int:
    return tokens_in(line)


@lru_cache(maxsize=8192)
def _line(predicate: Predicate, brief: bool) -> str:
    """A predicate's line in the prompt: its name, label, rule and description.

    A `brief` line omits a label that adds nothing.
    """
    subject, object, others = slots_of(predicate)
    names = {role.id: role.name for role in others} | {subject.id: "subject"}
    names |= {object.id: "object"} if object and object != subject else {}

    def placeholder(id: str) -> str:
        role = predicate.roles[id]
        marks = f"{':' + role.type_name if role.type_name else ''}{'+' * role.many}"
        also = f" and {{object{marks}}}" if role == subject == object else ""
        return f"{{{names[role.id]}{marks}}}{also}"

    label = ""
    for part in predicate.label.parts:
        words = "".join(p if isinstance(p, str) else placeholder(p.id) for p in part.pieces)
        label += f"[{words}]" if part.optional else words
    line = f"{predicate.name}: {label[:_LONGEST_LABEL]}"
    just_two_roles = object and not others
    if brief and just_two_roles and stems_of(predicate.label.words) <= stems_of(predicate.name):
        line = predicate.name + (f" ({object.type_name})" if object and object.type else "")
    if predicate.one:
        one, per = (
            ", ".join(sorted(names[r] for r in side)) for side in (predicate.one, predicate.per)
        )
        line += f" (one {one} per {per} at a time)"
    description = predicate.declared.description
    return " ".join(f"{line}{f' -- {description}' if description else ''}".split())


def _types(predicate: Predicate, ontology: Ontology) -> list[str]:
    """A line for each of a predicate's entity types that has a description."""
    types = dict.fromkeys(role.type for role in predicate.roles.values() if role.type)
    return [
        " ".join(f"(A {ontology.type_name(type)} is: {description})".split())
        for type in types
        if type in ontology.types and (description := ontology.types[type].description)
    ]
