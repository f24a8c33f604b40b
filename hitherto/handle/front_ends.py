"""The calls that only the REPL, the commands and the explorer make. None is public."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from hitherto.dsl.parser import parse
from hitherto.graph.querying import explorer
from hitherto.handle.base import Handle, served
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.time.clauses import When
from hitherto.progress import Progress
from hitherto.results.names import NameMatch
from hitherto.results.rows import Rows

if TYPE_CHECKING:
    from hitherto.results.memory import ChatTurn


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
    def _names(self, text: str, type: str | None = None) -> list[NameMatch]:
        with self._access.viewing({}) as view:
            return explorer.names(self._access.graph, view, text, type)

    @served
    def _around(
        self, entities: Sequence[str], as_of: str | None = None, known_at: str | None = None
    ) -> dict[str, Any]:
        with self._access.viewing(self._clauses(as_of=as_of, known_at=known_at)) as view:
            return explorer.around(view, entities)

    @served
    def _respond(
        self,
        text: str,
        speaker: str | None,
        conversation: str,
        earlier: list[dict[str, str]],
        id: str,
    ) -> ChatTurn:
        from hitherto.memory.chatting import respond

        return respond(self._memory, text, speaker, conversation, earlier, id)
