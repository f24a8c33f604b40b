"""The calls that only the REPL, the commands and the explorer make. None is public."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from hitherto.dsl.parser import parse
from hitherto.graph import views
from hitherto.graph.result import Rows
from hitherto.handle.base import Handle, served
from hitherto.ontology.claims import Declare
from hitherto.ontology.clauses import When
from hitherto.progress import Progress

if TYPE_CHECKING:
    from hitherto.memory.chatting import Turn


class FrontEndCalls(Handle):
    @served
    def _run(
        self,
        script: str,
        parameters: Mapping[str, object],
        pinned: When,
        part: int | None = None,
        progress: Progress | None = None,
    ) -> Rows:
        """A script, or one of its statements by position."""
        commands = parse(script)
        interpreter = replace(self._interpreter, pinned=pinned, progress=progress)
        return interpreter.execute(
            script, commands if part is None else [commands[part]], parameters
        )

    @served
    def _erasure_counts(self, script: str) -> dict[str, int]:
        return self._interpreter.erasure_counts(script)

    @served
    def _declarations(self) -> list[Declare]:
        with self._access.graph.reading() as snapshot:
            return list(snapshot.ontology.declarations())

    @served
    def _names(self, text: str, type: str | None = None) -> list[views.Named]:
        with self._access.viewing({}) as scene:
            return views.names(self._access.graph, scene, text, type)

    @served
    def _around(
        self, entities: Sequence[str], as_of: str | None = None, known_at: str | None = None
    ) -> dict[str, Any]:
        with self._access.viewing(self._clauses(as_of=as_of, known_at=known_at)) as scene:
            return views.around(scene, entities)

    @served
    def _respond(
        self,
        text: str,
        speaker: str | None,
        conversation: str,
        earlier: list[dict[str, str]],
        id: str,
    ) -> Turn:
        from hitherto.memory.chatting import respond

        return respond(self._mind, text, speaker, conversation, earlier, id)
