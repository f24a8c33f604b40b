"""`why` of a derived fact: the stored statements that one of its derivations rests on."""

from __future__ import annotations

from collections.abc import Iterator

from hitherto.graph.query_tree import Cells, WhyDerived
from hitherto.graph.querying.history import WHY_COLUMNS
from hitherto.graph.querying.operators.base import Execution
from hitherto.graph.querying.operators.planner import Derivations, Planner
from hitherto.graph.querying.operators.truths import ONE_QUESTION
from hitherto.graph.reading.view import View
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.fold.spells import grounds
from hitherto.ontology.time.period import instant_period

COLUMNS = (*WHY_COLUMNS, "derives")


def why_derived(view: View, question: WhyDerived) -> Iterator[Cells]:
    """A row for each stored statement behind each fact that matches and meets the time clauses.

    Of a fact's spells it takes the surest, and of those the earliest.
    """
    planner = Planner(Execution(view, ONE_QUESTION), Derivations(view, question.rules))
    facts: dict[object, tuple[int, Version]] = {}
    for batch in planner.scan(question.pattern).batches():
        for truth, *_, spell in batch:
            key = spell.space, spell.content
            if truth >= view.when.least and (key not in facts or truth > facts[key][0]):
                facts[key] = truth, spell
    if not facts:
        name = view.ontology.predicate_name(question.pattern.predicate or "")
        view.notice(f"`{name}` derives no such fact")
    for _, spell in facts.values():
        view.check_time()
        view.prefetch_supports(statements := grounds(spell, view.when))
        for one in statements:
            text, sources = f"{view.text(one)} {one.validity}".rstrip(), view.sources(one)
            yield (
                *("rests on", one.id, text, instant_period(one.learned_at)),
                *(", ".join(sources) or None, None, None, None, None, view.text(spell)),
            )
