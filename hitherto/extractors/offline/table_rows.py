"""A table's row in a document, as `Column: cell; Column: cell`."""

from __future__ import annotations

import re

from hitherto.extractors.proposals import Proposal
from hitherto.nlp.dates.narrative import time_phrases
from hitherto.nlp.english.clauses import Clause
from hitherto.ontology.schema.declarations import Ontology

_LONGEST = 400
_CELL = re.compile(r"(?:^|; )([\w ]{1,40}): ([^;]+)")
_TIME_COLUMNS = ("from", "since", "start", "on", "date"), ("until", "to", "end")


def read_row(line: str, ontology: Ontology) -> list[Proposal]:
    """What a row says, if its columns are the roles of one predicate."""
    cells = {name.lower().replace(" ", "_"): cell for name, cell in _CELL.findall(line[:_LONGEST])}
    start, end = (
        next((cells[name] for name in names if name in cells), None) for names in _TIME_COLUMNS
    )
    found = []
    for predicate in ontology.predicates.values() if len(cells) > 1 else ():
        fillers: dict[str, object] = {}
        for id, role in predicate.roles.items():
            names = *predicate.role_names(id), str(role.type_name), str(role.type)
            if cell := next(filter(None, (cells.get(name.lower()) for name in names)), None):
                fillers[id] = cell
            elif not role.optional:
                break
        else:
            end = end if end and time_phrases(f"until {end}") else None
            clause = Clause(line, line, 0)
            found.append(Proposal(line, predicate.id, fillers, start=start, end=end, clause=clause))
    most = max((len(proposal.fillers) for proposal in found), default=0)
    fullest = [proposal for proposal in found if len(proposal.fillers) == most]
    return fullest if len(fullest) == 1 else []
