"""One statement, with its versions and the claims behind it, the newest first."""

from __future__ import annotations

from hitherto.errors import NotFoundError
from hitherto.explorer.cards import marking_names, paged, statement_cards
from hitherto.explorer.context import ExplorerContext, Json
from hitherto.graph.expression_tree import StatementId
from hitherto.graph.querying import history
from hitherto.graph.reading.view import View
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import checked_name, written, written_id
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.instants import instant_text
from hitherto.results.rows import Rows, plain

_PAGE = 10


def statement(
    context: ExplorerContext, id: str, versions_page: int = 1, claims_page: int = 1
) -> Json:
    """A statement of the first space, as it was known. If it was not yet, when it came to be."""
    id = checked_name(id, "an id")
    own = context.memory.access.own()
    with context.viewing(access=own) as view:
        if not (versions := view.statements(id, ever=True)[::-1]):
            if later := view.at(When()).statements(id, ever=True):
                return {"first_learned": instant_text(later[0].learned_at)}
            sought = f"{written_id('#', id)} in the space {written(own.space)}"
            raise NotFoundError(f"there is no statement {sought}")
        marking = marking_names(view)
        claims = list(history.why(marking, StatementId(id)))
        claims.sort(key=lambda claim: claim[history.WHY_COLUMNS.index("learned_at")])
        shown_versions, versions_paging = paged(versions, versions_page, _PAGE)
        shown_claims, claims_paging = paged(claims[::-1], claims_page, _PAGE)
        [card] = statement_cards(view, versions[:1])
        return {
            "statement": card,
            "retracted_at": plain(history.replaced_at(view, versions[0])),
            "versions": [_version_card(marking, version) for version in shown_versions],
            "versions_paging": versions_paging,
            "claims": Rows(history.WHY_COLUMNS, shown_claims).to_dicts(),
            "claims_paging": claims_paging,
        }


def _version_card(view: View, version: Version) -> Json:
    return {
        "sentence": view.text(version),
        "validity": str(version.validity),
        "superseded": version.validity.ended == "superseded",
        "confidence": version.confidence,
        "importance": version.importance,
        "learned_at": instant_text(version.learned_at),
        "replaced_at": plain(history.replaced_at(view, version)),
    }
