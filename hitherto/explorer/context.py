"""What each of the explorer's requests is answered from, and what is kept between them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from hitherto.dsl.interpreter import Interpreter, Reshape
from hitherto.graph.access import Access
from hitherto.graph.reading.view import View
from hitherto.memory.context import MemoryContext
from hitherto.ontology.claims.claim import NO_SPACE
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.period import instant_period
from hitherto.results.rows import Rows

T = TypeVar("T")
Json = dict[str, Any]

_MOST_CACHED = 16


@dataclass(frozen=True)
class ExplorerContext:
    """A store within a client's rights, and the clauses that the page's two sliders give."""

    memory: MemoryContext
    interpreter: Interpreter
    sliders: When

    @contextmanager
    def viewing(self, when: When | None = None, access: Access | None = None) -> Iterator[View]:
        """A view under some clauses. By default they are the sliders', where none means now.

        It has all the client's spaces, unless it is given a narrower `access`.
        """
        access = access or self.memory.access
        with access.reading() as snapshot:
            now = When(as_of=instant_period(snapshot.now))
            yield access.view(snapshot, self.sliders.under(now) if when is None else when)

    def query(self, text: str, pinned: When, reshape: Reshape | None = None) -> Rows:
        """Run a script that only reads, under pinned clauses."""
        return replace(self.interpreter, pinned=pinned, reshape=reshape).query(text, {})

    def cached(self, view: View, make: Callable[..., T], *arguments: Hashable) -> T:
        """`make(view, *arguments)`, kept until the arguments change or the spaces are written.

        A slider asks the same of the store many times a second. The result must not depend on the
        view's clauses, unless they are among the arguments.
        """
        graph = self.memory.access.graph
        if graph.in_transaction:
            return make(view, *arguments)
        kept: dict[Hashable, tuple[object, T]] = graph.caches.setdefault(ExplorerContext, {})
        heads = [view.snapshot.stored.head(space) for space in (NO_SPACE, *view.spaces)]
        key, state = (make, *view.spaces), (heads, arguments)
        if (entry := kept.get(key)) is None or entry[0] != state:
            if len(kept) >= _MOST_CACHED:
                kept.clear()
            entry = kept[key] = state, make(view, *arguments)
        return entry[1]
