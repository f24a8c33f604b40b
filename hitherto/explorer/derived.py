"""Facts that rules derive: those of an entity, and what one of them rests on."""

from __future__ import annotations

from msgspec.structs import replace

from hitherto.dsl.parser import parse
from hitherto.errors import InvalidError, quoted
from hitherto.explorer.cards import paged, statement_cards
from hitherto.explorer.context import ExplorerContext, Json
from hitherto.graph.expression_tree import Field, Shape
from hitherto.graph.query_tree import Question
from hitherto.graph.reading.fields import ITSELF
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.content import value_text
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.fold.spells import grounds
from hitherto.ontology.names import written, written_id
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.spans import chronological

_PAGE = 10


def derived(context: ExplorerContext, entities: list[str], page: int = 1) -> Json:
    """A page of the facts that rules derive of some entities, those that hold first."""
    with context.viewing() as view:
        patterns = [
            f"{rule.name}({role.name}: {written_id('@', id)})"
            for rule in view.ontology.rules.values()
            for role in rule.roles.values()
            if not role.takes_value
            for id in entities
        ]
    spells = {spell: None for pattern in patterns for spell in _spells(context, pattern)}
    with context.viewing() as view:
        ordered = sorted(spells, key=lambda s: (-view.judge(s), -chronological(s.validity)))
        shown, paging = paged(ordered, page, _PAGE)
        return {"statements": _cards(view, list(shown)), "paging": paging}


def explanation(context: ExplorerContext, pattern: str, validity: str | None = None) -> Json:
    """The spells of a derived fact, and the stored statements that one of them rests on.

    That is the spell with this `validity`, or else the one that holds best.
    """
    spells = sorted(_spells(context, pattern), key=lambda spell: chronological(spell.validity))
    with context.viewing() as view:
        if not spells:
            return {"statement": None}
        spell = max(spells, key=lambda one: (str(one.validity) == validity, view.judge(one)))
        if (rule := view.ontologies[spell.space].rules.get(spell.content.predicate)) is None:
            raise InvalidError(f"{quoted(pattern)} is not the pattern of a rule")
        premises = grounds(spell, view.when if view.judge(spell) else None)
        [card] = _cards(view, [spell])
        return {
            "statement": card,
            "rule": rule.name,
            "premises": statement_cards(view, premises),
            "other_spells": _cards(view, [one for one in spells if one != spell][:_PAGE]),
            "spell_count": len(spells),
        }


def pattern_of(view: View, spell: Version) -> str:
    """The pattern that finds a derived fact, which has no id to be found by."""
    rule = view.ontologies[spell.space].rules[spell.content.predicate]
    terms = dict.fromkeys(rule.roles, "null")
    terms |= {role: written_id("@", entity.id) for role, entity in view.participants(spell)}
    for role, value in spell.content.values:
        terms[role] = written(value) if isinstance(value, str) else value_text(value)
    return f"{rule.name}({', '.join(terms.values())})"


def _cards(view: View, spells: list[Version]) -> list[Json]:
    return [
        {**card, "pattern": pattern_of(view, spell)}
        for spell, card in zip(spells, statement_cards(view, spells), strict=True)
    ]


def _spells(context: ExplorerContext, pattern: str) -> list[Version]:
    """What matches a pattern in the first space, at any time, as known at the slider."""

    def itself(_: Question, shape: Shape) -> Shape:
        return replace(shape, columns=((ITSELF, Field(None, ITSELF)),))

    find, *others = parse(query := f"find {pattern}")
    if others or find.clauses or [part.kind for part in find.operands] != ["call"]:
        raise InvalidError(f"{quoted(pattern)} is not a pattern")
    rows = context.query(query, When(known_at=context.sliders.known_at), itself)
    space = context.memory.access.space
    return [row[0].version for row in rows if row[0].version.space == space]
