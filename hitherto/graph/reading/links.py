"""Links between statements, as a view knows them."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from hitherto.graph.reading.ordering import sorted_in_time
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.bodies import LinkKind
from hitherto.ontology.fold.rows import Linkage, Version
from hitherto.store.lookups import ALL, LINKAGES, NAMINGS, SUPPORTS_BY_STEM, VERSIONS
from hitherto.store.port import Filter, Prefetch, known_at

_STORY_DEPTH = 20
_STATUS_IN_WORDS = {
    "negated": "It is not true that",
    "cancelled": "It was cancelled, so it is not true that",
    "planned": "It is only planned, and not yet a fact, that",
    "hypothetical": "It is only supposed, and not a fact, that",
}


def with_status(text: str, status: str) -> str:
    """A statement's text after words for its status, so that it cannot be read as a fact."""
    return f"{_STATUS_IN_WORDS[status]} {text}" if status in _STATUS_IN_WORDS else text


class LinkReader:
    """Follows the links between statements. One counts while both its statements are believed."""

    def __init__(
        self,
        view: View,
        where: Filter | None = None,
        hides: Callable[[Version], bool] | None = None,
    ) -> None:
        """No link counts that has a statement which `hides` is true of."""
        self._view, self._hides = view, hides
        self._where = where or known_at(view.when.known)
        self._statements: dict[tuple[str, str], Version | None] = {}
        self._links: dict[Version, list[tuple[Linkage, Version, Version]]] = {}

    def links(self, version: Version) -> list[tuple[Linkage, Version, Version]]:
        """Each link that the statement is in, with the statements at its tail and head."""
        if not self._view.reader.count(LINKAGES, version.space, ALL, None, 1):
            return []
        if version not in self._links:
            ids = {version.id, *(support.id for support in self._view.supports(version))}
            rows = self._view.reader.rows(LINKAGES, version.space, ids, self._where)
            self._links[version] = list(self._resolved(rows))
        return self._links[version]

    def neighbours(self, version: Version, kind: LinkKind, forwards: bool = True) -> list[Version]:
        """The statements one link away, in order of time. `similar` is followed both ways."""
        found: dict[Version, None] = {}
        for link, tail, head in self.links(version):
            if link.kind == kind:
                if tail == version and (forwards or kind == "similar"):
                    found[head] = None
                if head == version and (not forwards or kind == "similar"):
                    found[tail] = None
        return sorted_in_time(self._view, list(found))

    def reachable(
        self, version: Version, kind: LinkKind, forwards: bool = True
    ) -> Iterator[Version]:
        """The statements one link away or more, nearest first."""
        queue, seen = [version], set()
        for current in queue:
            self._view.check_time()
            for neighbour in self.neighbours(current, kind, forwards):
                if neighbour not in seen and not (kind == "similar" and neighbour == version):
                    seen.add(neighbour)
                    queue.append(neighbour)
                    yield neighbour

    def all(self, kind: LinkKind | None = None) -> Iterator[tuple[Linkage, Version, Version]]:
        """Every link, or every link of one kind, with the statements at its tail and head."""
        for space in self._view.spaces:
            rows = self._view.reader.rows(LINKAGES, space, [ALL], self._where)
            rows = [row for row in rows if kind in (None, row.kind)]
            ends = {VERSIONS: {id for row in rows for id in (row.tail, row.head)}}
            self._view.reader.prefetch(space, Prefetch(ends, (SUPPORTS_BY_STEM, LINKAGES, NAMINGS)))
            yield from self._resolved(rows)

    def tails(self, kind: LinkKind) -> list[Version]:
        """Every statement from which such a link starts."""
        found: dict[Version, None] = {}
        for _, tail, head in self.all(kind):
            found |= dict.fromkeys((tail, head) if kind == "similar" else (tail,))
        return sorted_in_time(self._view, list(found))

    def outermost(self, version: Version) -> Version:
        """The fact or event at the top of the story that a statement is told in."""
        for _ in range(_STORY_DEPTH):
            above = [
                *self.neighbours(version, "contains", forwards=False),
                *self.neighbours(version, "clarifies"),
            ]
            above = [v for v in above if v.content.kind != "note" and self._view.judge(v)]
            if not above:
                break
            version = above[0]
        return version

    def story(self, version: Version, for_a_prompt: bool = False) -> str:
        """Its text, with what clarifies it in parentheses and what it contains in brackets.

        For a prompt, each status is put in words, and the parts are dated.
        """
        return self._story(version, set(), _STORY_DEPTH, for_a_prompt)

    def _story(self, version: Version, told: set[Version], depth: int, for_a_prompt: bool) -> str:
        """A statement's story. One in `told`, or too deep, is given without its parts."""
        if for_a_prompt:
            text = with_status(self._view.plain_text(version), version.content.status)
            text = f"{text} {version.validity}".rstrip() if told else text
        else:
            text = self._view.text(version)
        if version in told or not depth:
            return text
        told.add(version)
        for related, opening, closing in (
            (self.neighbours(version, "clarifies", forwards=False), "(", ")"),
            (self.neighbours(version, "contains"), "[", "]"),
        ):
            if related:
                parts = [self._story(other, told, depth - 1, for_a_prompt) for other in related]
                text += f" {opening}{'; '.join(parts)}{closing}"
        return text

    def _resolved(self, links: list[Linkage]) -> Iterator[tuple[Linkage, Version, Version]]:
        """The links whose ends are two believed statements, each with those statements."""
        for link in links:
            tail, head = (self._statement(link.space, id) for id in (link.tail, link.head))
            if tail and head and tail != head:
                yield link, tail, head

    def _statement(self, space: str, id: str) -> Version | None:
        if (space, id) not in self._statements:
            found = [v for v in self._view.statements(id) if v.space == space]
            found = [] if found and self._hides and self._hides(found[0]) else found
            self._statements[space, id] = found[0] if found else None
        return self._statements[space, id]
