"""`Connection`: the one interface between the front ends and a store.

The commands, the REPL, the tools and the servers use a handle's public calls, and its connection
for everything else. The calls of either that are marked `@served` need the store itself. They are
the protocol between processes, so `VERSION` covers their names, arguments and results.
"""

from __future__ import annotations

import copy
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from io import BytesIO
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack

from msgspec import structs

from hitherto.dsl import typed
from hitherto.dsl.declaring.declarations import declare_all
from hitherto.dsl.interpreter import Interpreter
from hitherto.dsl.parser import parse
from hitherto.dsl.spelling import in_current_names
from hitherto.errors import StoreError
from hitherto.extractors.tables.options import TableOptions
from hitherto.files import checked_file
from hitherto.graph.access import Access
from hitherto.graph.rights import Rights
from hitherto.graph.writing.writer import Writer
from hitherto.memory.context import MemoryContext, ModelChoice
from hitherto.nlp.dates.time_clauses import ClauseReader
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.time.clauses import When
from hitherto.progress import Progress
from hitherto.results.memory import ChatTurn, Ingested
from hitherto.results.names import NameMatch
from hitherto.results.rdf import RdfReport
from hitherto.results.rows import Rows
from hitherto.results.tables import ImportReport
from hitherto.store.port import Settings

if TYPE_CHECKING:
    from hitherto.explorer.context import ExplorerContext
    from hitherto.extractors.texts.places import FileListing
    from hitherto.memory.recall.filters import Narrowing

F = TypeVar("F", bound=Callable[..., Any])

VERSION = 2
"""A new call, or a new argument or field with a default, keeps the version. Any other change to
a released version raises it, and `server/` keeps a decoder for the one before."""

_SERVED: list[object] = []


def served(method: F) -> F:
    """Mark a call that needs the store itself. All that it takes and gives can be sent."""
    _SERVED.append(method)
    return method


def served_calls(cls: type) -> list[str]:
    """The names of a class's `@served` calls."""
    return [name for name in dir(cls) if getattr(cls, name) in _SERVED]


class Connection:
    """A handle's rights, its lifetime, and the calls on the store that are not public."""

    def __init__(
        self, rights: Rights, memory: MemoryContext | None, release: Callable[[], None]
    ) -> None:
        """`memory` is None where another process holds the store. `release` is called once."""
        self.rights = rights
        self.is_local = memory is not None
        self._memory = memory
        self._owner: Self | None = None
        self._closed = False
        self._release = weakref.finalize(self, release)

    def within(
        self, rights: Rights, receipt: str | None = None, model: ModelChoice | None = None
    ) -> Self:
        """A connection with these rights, cut down to this one's.

        `receipt` makes its write happen only once, however often it is sent. `model` replaces the
        model and its instructions.
        """
        self.check_open()
        other = copy.copy(self)
        other.rights, other._owner = rights.within(self.rights), self.root
        if memory := self._memory:
            access = Access(memory.access.graph, other.rights, receipt)
            other._memory = replace(memory, access=access, **structs.asdict(model) if model else {})
        return other

    def close(self) -> None:
        """Refuse further calls. Closing the root releases the store, and closes all the others."""
        self._closed = True
        if self._owner is None:
            self._release()

    def check_open(self) -> None:
        """Raise if this connection, or its root, has been closed."""
        if self._closed or (self._owner and self._owner._closed):
            raise StoreError("this handle is closed")

    @property
    def root(self) -> Self:
        """The connection that opened the store, from which `within` made this one."""
        return self._owner or self

    @property
    def memory(self) -> MemoryContext:
        """The store and the models. Only a `@served` call can be sure to have them."""
        self.check_open()
        assert self._memory, "a call that needs the store must be `served`"
        return self._memory

    @property
    def access(self) -> Access:
        """The graph, within this connection's rights."""
        return self.memory.access

    @property
    def interpreter(self) -> Interpreter:
        """An interpreter of the language on this connection."""
        return Interpreter(self.access, self._answer_verb, after_removal=_follow_forgotten)

    def clauses(self, **clauses: Any) -> dict[str, Any]:
        """The time clauses by name, with their periods read."""
        return structs.asdict(self.when(**clauses))

    @served
    def when(self, **clauses: Any) -> When:
        """Read time clauses in the store's zone, against its present."""
        if not any(map(ClauseReader.needs_now, clauses.values())):
            return ClauseReader(self.access.graph.zone, 0).when(**clauses)
        with self.access.reading() as snapshot:
            return ClauseReader(snapshot.zone, snapshot.now).when(**clauses)

    @served
    def settings(self) -> Settings:
        """What was fixed when the store was created."""
        return self.access.graph.store.settings

    @served
    def run(
        self,
        script: str,
        parameters: Mapping[str, object],
        pinned: When,
        part: int | None = None,
        progress: Progress | None = None,
        narrowing: Narrowing | None = None,
    ) -> Rows:
        """Run a script, or one of its statements by position, under pinned time clauses."""
        commands, verbs = parse(script), partial(self._answer_verb, narrowing=narrowing)
        interpreter = replace(self.interpreter, memory=verbs, pinned=pinned, progress=progress)
        chosen = commands if part is None else [commands[part]]
        return interpreter.execute(script, chosen, parameters)

    @served
    def dry_run(
        self, script: str, parameters: Mapping[str, object], progress: Progress | None = None
    ) -> Rows:
        """List what a script would change. Nothing is written."""
        return replace(self.interpreter, progress=progress).dry_run(script, parameters)

    @served
    def erasure_counts(self, script: str) -> dict[str, int]:
        """Count what a script's erasures would remove. Nothing is written."""
        return self.interpreter.erasure_counts(script)

    @served
    def declarations(self) -> list[Declare]:
        """The ontology, as its declarations under their current names."""
        with self.access.reading() as snapshot:
            ontology = snapshot.ontology
            return [in_current_names(ontology, declared) for declared in ontology.declarations()]

    @served
    def names(self, text: str, type: str | None = None) -> list[NameMatch]:
        """The names that complete what has been typed."""
        from hitherto.explorer.names import completions

        return completions(self._explorer(), text, type)

    @served
    def around(
        self, entities: Sequence[str], as_of: str | None = None, known_at: str | None = None
    ) -> dict[str, Any]:
        """The graph around some entities."""
        from hitherto.explorer.neighbourhood import around

        return around(self._explorer(as_of, known_at), entities)

    @served
    def explore(self, request: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Answer one of the explorer's requests. `as_of` and `known_at` are its sliders."""
        from hitherto.explorer.requests import answer

        given = dict(arguments)
        context = self._explorer(given.pop("as_of", None), given.pop("known_at", None))
        return answer(context, request, given)

    @served
    def respond(
        self,
        text: str,
        speaker: str | None,
        conversation: str,
        earlier: list[dict[str, str]],
        id: str,
    ) -> ChatTurn:
        """Take one turn of a chat: recall, reply, and remember both sides."""
        from hitherto.memory.chatting import respond

        return respond(self.memory, text, speaker, conversation, earlier, id)

    @served
    def take_up_pending(self) -> None:
        """Extract in the background what any space has pending, until the store is closed."""
        from hitherto.memory.extraction.sweeping import take_up_pending

        take_up_pending(self.memory)

    @served
    def declare(self, declarations: Sequence[Declare]) -> list[str]:
        """Write the declarations of some classes, and return the notices of rules that are lost."""
        return self.access.write(lambda writer: declare_all(writer, declarations))

    @served
    def add(
        self,
        declarations: Sequence[Declare],
        content: Any,
        types: Sequence[Declare],
        clauses: Mapping[str, Any],
    ) -> str:
        """Write an instance that `split_instance` has split up, and return its id.

        `content` is a statement's fillers by role, or else an entity's mention.
        """
        if isinstance(content, Mapping):
            return self.access.write(
                lambda w: typed.add_statement(w, declarations, content, types, clauses)
            )
        return self.access.write(lambda w: typed.add_entity(w, declarations, content, clauses))

    @served
    def find(
        self,
        predicate: str,
        roles: Mapping[str, Any],
        clauses: Mapping[str, Any],
        types: Sequence[str] = (),
    ) -> list[typed.Found]:
        """The fillers and columns of a predicate's statements, to make instances from."""
        times = dict(clauses)
        status = times.pop("status", None) or "actual"
        return typed.find(self.access, predicate, roles, self.when(**times), status, types)

    @served
    def import_table(self, table: object, /, **options: Unpack[TableOptions]) -> ImportReport:
        """Load a file or a list of rows. Text is never taken as a path."""
        from hitherto.dsl.row_scripts import compile_script
        from hitherto.extractors.tables.importing import import_table

        return import_table(self.access, table, options, compile_script)

    @served
    def import_claims(self, file: object, dry_run: bool, progress: Progress | None = None) -> int:
        """Load a claims file: into the chosen space, or as a whole store if none was chosen."""
        from hitherto.exchange.claims_file import import_claims

        space = None if self.rights.whole else self.access.space
        return import_claims(self.access, checked_file(file), space, dry_run, progress)

    @served
    def import_rdf(
        self, file: object, *, source: str | None, base: str, encoding: str | None, dry_run: bool
    ) -> RdfReport:
        """Load a file of RDF into the space that it writes."""
        from hitherto.exchange.rdf.importing import import_rdf

        return import_rdf(
            self.access,
            checked_file(file),
            declare_all,
            source=source,
            base=base,
            encoding=encoding,
            dry_run=dry_run,
        )

    @served
    def exported(self, format: str, clauses: Mapping[str, Any]) -> tuple[bytes, int]:
        """An export as bytes, and the number of claims or statements in it."""
        from hitherto.exchange.exporting import export_file

        count = export_file(
            self.access, stream := BytesIO(), format, self.clauses(**clauses), in_current_names
        )
        return stream.getvalue(), count

    @served
    def document_places(self) -> list[tuple[tuple[str, ...], str]]:
        """For each stored document, the digests of its file's folders, and its path."""
        from hitherto.memory.ingest.document_files import stored_places

        return stored_places(self.memory)

    @served
    def ingest(
        self,
        files: Sequence[object],
        listing: FileListing | None = None,
        *,
        dry_run: bool = False,
        progress: Progress | None = None,
        **options: Any,
    ) -> Ingested:
        """Store files as chats and documents. The options are the fields of `IngestOptions`."""
        from hitherto.memory.ingest.ingesting import IngestOptions, ingest

        return ingest(self.memory, files, IngestOptions(**options), dry_run, progress, listing)

    def _explorer(self, as_of: object = None, known_at: object = None) -> ExplorerContext:
        from hitherto.explorer.context import ExplorerContext

        sliders = self.when(as_of=as_of, known_at=known_at)
        return ExplorerContext(self.memory, self.interpreter, sliders)

    def _answer_verb(self, *request: Any, **options: Any) -> Rows:
        """Run a verb of the language that needs memory, such as `recall` or `notes`."""
        from hitherto.memory.record_queries import answer_verb

        return answer_verb(self.memory, *request, **options)


def _follow_forgotten(writer: Writer) -> None:
    from hitherto.memory.forgetting import follow_forgotten

    follow_forgotten(writer)
