"""The handle's calls as coroutines. Each runs in a worker thread."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from functools import cache, partial, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar
from weakref import WeakValueDictionary

from hitherto.errors import StoreError
from hitherto.handle.base import connection_of
from hitherto.handle.calls import Calls

P = ParamSpec("P")
T = TypeVar("T")

_LANE_WIDTH = 32
_lanes: WeakValueDictionary[object, asyncio.Semaphore] = WeakValueDictionary()
"""For each space's reads, and for its other calls, how many more may have a thread. So those that
wait for one space leave threads for its readers, for other spaces and for the application."""


@cache
def _workers(process: int) -> ThreadPoolExecutor:
    """A process's worker threads. A forked child has none of its parent's."""
    return ThreadPoolExecutor(2000, "hitherto_aio")


@dataclass
class _TransactionThread:
    """A transaction belongs to a thread, so a task that has one open sends every call there."""

    executor: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))
    is_open: bool = True


_threads: ContextVar[dict[object, _TransactionThread]] = ContextVar("hitherto_threads")


def _awaitable(
    method: Callable[Concatenate[Calls, P], T], only_reads: bool = False
) -> Callable[Concatenate[AsyncDatabase, P], Coroutine[Any, Any, T]]:
    """Make a coroutine method of a handle's call, with the same signature and docstring."""

    @wraps(method)
    async def call(self: AsyncDatabase, /, *args: P.args, **kwargs: P.kwargs) -> T:
        work: Callable[[], T] = partial(getattr(self._database, method.__name__), *args, **kwargs)
        work = partial(copy_context().run, work)  # so that its spans are the task's
        loop = asyncio.get_running_loop()
        if thread := self._thread():
            return await loop.run_in_executor(thread.executor, work)
        lane = loop, self._root, self._space, only_reads and not kwargs.get("trace")
        async with _lanes.setdefault(lane, asyncio.Semaphore(_LANE_WIDTH)):
            return await loop.run_in_executor(_workers(os.getpid()), work)

    return call


class AsyncDatabase:
    """The calls of `Database` as coroutines, run in worker threads. Get one from `db.aio`."""

    def __init__(self, database: Calls) -> None:
        self._database = database
        self._root = connection_of(database).root
        self._space = connection_of(database).rights.spaces[0]

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def space(
        self, name: str, reads: Sequence[str] = (), *, own_ontology: bool = False
    ) -> AsyncDatabase:
        """Return a handle that writes to one space, and reads that and those in `reads`."""
        return AsyncDatabase(self._database.space(name, reads, own_ontology=own_ontology))

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Self]:
        """Open a transaction: this task's calls inside it are committed together, or not at all."""
        outer = self._thread()
        own = outer or _TransactionThread()
        thread, token = own.executor, _threads.set(_threads.get({}) | {self._root: own})
        stack = ExitStack()
        try:
            try:
                await asyncio.wrap_future(
                    thread.submit(stack.enter_context, self._database.transaction())
                )
                yield self
            except BaseException as error:
                own.is_open = bool(outer and outer.is_open)
                await asyncio.shield(
                    asyncio.wrap_future(thread.submit(stack.__exit__, type(error), error, None))
                )
                raise
            own.is_open = bool(outer and outer.is_open)
            await asyncio.shield(asyncio.wrap_future(thread.submit(stack.close)))
        finally:
            _threads.reset(token)
            if outer is None:
                thread.shutdown(wait=False)

    def _thread(self) -> _TransactionThread | None:
        """The thread of this task's open transaction on this store, if it has one."""
        thread = _threads.get({}).get(self._root)
        if thread and not thread.is_open:
            raise StoreError(
                "this task began in a transaction that has ended, so its call was not made",
                "await the task inside the block, or start it outside",
            )
        return thread

    close = _awaitable(Calls.close)
    run = _awaitable(Calls.run)
    query = _awaitable(Calls.query, only_reads=True)
    dry_run = _awaitable(Calls.dry_run)
    cypher = _awaitable(Calls.cypher, only_reads=True)
    define = _awaitable(Calls.define)
    add = _awaitable(Calls.add)
    find = _awaitable(Calls.find, only_reads=True)
    import_table = _awaitable(Calls.import_table)
    import_claims = _awaitable(Calls.import_claims)
    import_rdf = _awaitable(Calls.import_rdf)
    export = _awaitable(Calls.export, only_reads=True)
    check = _awaitable(Calls.check)
    compact = _awaitable(Calls.compact)
    backup = _awaitable(Calls.backup)
    resolve = _awaitable(Calls.resolve, only_reads=True)
    sweep = _awaitable(Calls.sweep)
    remember = _awaitable(Calls.remember)
    remember_many = _awaitable(Calls.remember_many)
    ingest = _awaitable(Calls.ingest)
    pending = _awaitable(Calls.pending, only_reads=True)
    set_aside = _awaitable(Calls.set_aside, only_reads=True)
    flush = _awaitable(Calls.flush)
    recall = _awaitable(Calls.recall, only_reads=True)
    get = _awaitable(Calls.get, only_reads=True)
    messages = _awaitable(Calls.messages, only_reads=True)
    spaces = _awaitable(Calls.spaces, only_reads=True)
    profile = _awaitable(Calls.profile, only_reads=True)
    revise = _awaitable(Calls.revise)
    embed = _awaitable(Calls.embed)
    note = _awaitable(Calls.note)
    roll_back_note = _awaitable(Calls.roll_back_note)
    decay = _awaitable(Calls.decay)
    forget = _awaitable(Calls.forget)
    restore = _awaitable(Calls.restore)
    consolidate = _awaitable(Calls.consolidate)
    merge_notes = _awaitable(Calls.merge_notes)
    prune_notes = _awaitable(Calls.prune_notes)
    ask = _awaitable(Calls.ask)
    feedback = _awaitable(Calls.feedback)
    learn = _awaitable(Calls.learn)
    teach = _awaitable(Calls.teach)
    drop_lesson = _awaitable(Calls.drop_lesson)
    roll_back_playbook = _awaitable(Calls.roll_back_playbook)
    skill = _awaitable(Calls.skill, only_reads=True)
    prune_traces = _awaitable(Calls.prune_traces)
