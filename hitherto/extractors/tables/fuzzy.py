"""`--fuzzy`: resolving a table's names before its rows are written."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from hitherto.errors import AmbiguousError, quoted
from hitherto.extractors.names.linker import EntityLinker
from hitherto.extractors.names.resolver import NameContext
from hitherto.extractors.tables.table_writes import TableWrite, mentions_in
from hitherto.graph.access import Access
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.content import Mention
from hitherto.progress import Progress, tracked

_LISTED = 20


def match_names(
    access: Access,
    writer: Writer,
    writes: Iterable[TableWrite],
    default: Stamp,
    progress: Progress | None,
) -> list[str]:
    """Link each name that has no id and finds no entity, and return notices of the matches.

    The commonest spelling goes first, whatever the order of the rows.
    """
    uses: Counter[Mention] = Counter()
    learned: dict[Mention, int] = {}
    for write in writes:
        at = write.stamp.learned
        for mention in mentions_in(write):
            if mention.id is None:
                uses[mention] += 1
                learned[mention] = min(at, learned.get(mention, at))
    linker = EntityLinker(access.graph, writer)
    matched = []
    for mention in tracked(sorted(uses, key=lambda m: (-uses[m], m.name, m.type or "")), progress):
        with suppress(AmbiguousError):  # its rows are refused when they are written
            if not writer.binder.find(mention):
                linker.catch_up()
                stamp = Stamp(learned[mention], default.origin)
                _, match = linker.entity_for(mention, NameContext(), stamp)
                if match:
                    matched.append(f"took {quoted(mention.name)} to be {quoted(match.entity)}")
    if len(matched) > _LISTED:
        matched[_LISTED:] = [f"and {len(matched) - _LISTED:,} more, which `matches` lists"]
    return matched
